"""The methods by name, and the check of a call's settings against the one it names."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from tugmap.methods.method import Method
from tugmap.settings import RULES, Config, reject_unknown

_REGISTERED = (
    "tsne:TSNE",
    "tsne:SNE",
    "umap:UMAP",
    "forceatlas2:FORCEATLAS2",
    "pacmap:PACMAP",
    "fdp_mds:FDP_MDS",
    "mds:MDS",
    "manifolds:ISOMAP",
    "manifolds:LLE",
    "closed:EIGENMAPS",
    "closed:PCA",
)
METHODS: dict[str, Method] = {
    method.name: method for method in (resolve_name(f"{__package__}.{place}") for place in _REGISTERED)
}


def find_method(name: Any) -> Method:
    """The method of that name, or a ValueError that lists them."""
    if not isinstance(name, str) or name not in METHODS:
        raise ValueError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    return METHODS[name]


def check_settings(settings: Mapping[str, Any], method: Method | None = None) -> Config:
    """All the settings of a call: those given, checked, and the method's defaults for the rest."""
    method = method or find_method(settings.get("method", RULES["method"].default))
    reject_unknown(settings, method.uses, method.label)
    if settings.get("perplexity") is not None and "n_neighbors" in settings:
        raise ValueError("Give n_neighbors (uniform affinities) or perplexity (Gaussian ones), not both.")
    return check_together(method.default_settings().changed(**{**settings, "method": method.name}))


def check_together(settings: Config) -> Config:
    """Check the settings that limit one another."""
    if "axes" in settings and max(settings.axes) >= settings.dims:
        raise ValueError(f"axes count from 0, so with dims={settings.dims} they cannot be {settings.axes}.")
    return settings
