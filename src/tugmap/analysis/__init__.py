"""Questions about a map, and ways out for its results. Each function takes a Run first."""

# Not lazy: several functions share their module's name, and must take its place here.
from tugmap.analysis.check import check
from tugmap.analysis.explain import explain
from tugmap.analysis.export import coloring, coloring_names, to_anndata, to_frame
from tugmap.analysis.find import find
from tugmap.analysis.islands import islands
from tugmap.analysis.neighbors import neighbors
from tugmap.analysis.selection import annotate, remap

__all__ = [
    "annotate",
    "check",
    "coloring",
    "coloring_names",
    "explain",
    "find",
    "islands",
    "neighbors",
    "remap",
    "to_anndata",
    "to_frame",
]
