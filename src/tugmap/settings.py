"""Every setting, declared, checked and documented once."""

import difflib
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Annotated, Any, TypedDict, get_type_hints

import numpy as np
from numpy.typing import ArrayLike

Check = Callable[[str, Any], Any]


@dataclass(frozen=True)
class Dial:
    """How a view offers a live setting. `marks` are (value, name) pairs; `whole` keeps to whole numbers."""

    label: str
    low: float
    high: float
    log: bool = False
    marks: tuple[tuple[float, str], ...] = ()
    whole: bool = False


@dataclass(frozen=True)
class Rule:
    """A setting's meaning, default and check. Methods may bring defaults of their own."""

    doc: str
    default: Any = None
    check: Check = lambda name, value: value
    dial: Dial | None = None


def _number(low: float, high: float = math.inf, whole: bool = False, infinite: bool = False) -> Check:
    def check(name: str, value: Any) -> float:
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and low <= value <= high and (infinite or math.isfinite(value))):
            span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"{name} must be a {'whole ' * whole}number {span}, not {value!r}.")
        return int(value) if whole else float(value)

    return check


def _choice(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if not (isinstance(value, str) and value in choices):
            raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
        return value

    return check


def _optional(inner: Check) -> Check:
    return lambda name, value: None if value is None else inner(name, value)


def _several(inner: Check, count: int | None = None) -> Check:
    def check(name: str, value: Any) -> tuple[Any, ...]:
        values = tuple(inner(name, item) for item in (value if np.ndim(value) else [value]))
        if not values or len(values) != (count or len(values)):
            raise ValueError(f"{name} needs {count or 'one or more'} values, not {value!r}.")
        return values

    return check


def _start(name: str, value: Any) -> Any:
    """Arrays are checked later, against the data."""
    return _choice("pca", "eigenmaps", "random")(name, value) if isinstance(value, str) else value


_SPECTRUM = ((1, "t-SNE"), (4, "UMAP"), (30, "ForceAtlas2"), (300, "eigenmaps"))
_TAILS = ((0.5, "finer"), (1, "t-SNE"), (math.inf, "SNE"))


class DataSettings(TypedDict, total=False):
    """How the input is read. The readers check these against the data."""

    metric: Annotated[str | None, Rule("How rows are compared. Euclidean, or cosine for text.")]
    reduce: Annotated[str | int | None, Rule("Components to map in place of the columns; 50 for genes.", "auto")]
    scale: Annotated[str | bool | None, Rule("Whether a table's columns are standardised.", "auto")]
    missing: Annotated[str | float | None, Rule("What fills a table's empty cells.", "auto")]
    features: Annotated[Any, Rule("The columns or genes to map: names, a mask, or a mapping from names to weights.")]
    exclude: Annotated[Any, Rule("Columns or genes to leave out of the map.")]
    transpose: Annotated[bool, Rule("Whether the points are the input's columns, as when genes are rows.", False)]
    counts: Annotated[bool | None, Rule("Whether the values are raw counts, to be normalised and logged.")]
    header: Annotated[bool | None, Rule("Whether a file's first row names the columns. Needed only if unclear.")]
    id: Annotated[Any, Rule("The table's column of row ids.")]
    text: Annotated[Any, Rule("The column of texts: mapped, or beside `features`, searched and named by.")]
    use: Annotated[str | None, Rule("The AnnData matrix to map.")]


class LiveSettings(TypedDict, total=False):
    """The settings that can be changed between two steps."""

    exaggeration: Annotated[
        float,
        Rule(
            "Attraction against repulsion, after the early phase.",
            1.0,
            _number(1e-3, 1e6),
            Dial("exaggeration", 0.5, 300, log=True, marks=_SPECTRUM),
        ),
    ]
    dof: Annotated[
        float,
        Rule(
            "The kernel's tail: inf is SNE, and below 1 splits clusters finer.",
            1.0,
            _number(0.2, infinite=True),
            Dial("tail (dof)", 0.2, math.inf, log=True, marks=_TAILS),
        ),
    ]
    tether: Annotated[
        float, Rule("The pull towards a distance-preserving layout.", 0.0, _number(0, 1), Dial("tether", 0, 1))
    ]
    min_dist: Annotated[
        float, Rule("How closely UMAP lets points pack.", 0.1, _number(0, 1), Dial("min. distance", 0, 1))
    ]
    negative_samples: Annotated[
        int,
        Rule(
            "Repelling points that UMAP draws for each attracting one.",
            5,
            _number(1, 1000, whole=True),
            Dial("negative samples", 1, 100, log=True, marks=((5, "UMAP"),), whole=True),
        ),
    ]
    reach: Annotated[
        float,
        Rule(
            "How far FDP-MDS's springs stay stiff: 0 keeps near distances, 1 far ones.",
            0.1,
            _number(0, 1),
            Dial("reach", 0, 1),
        ),
    ]
    steepness: Annotated[
        float,
        Rule(
            "How sharply stiffness falls with distance.", 1.0, _number(0.01, 100), Dial("steepness", 0.25, 4, log=True)
        ),
    ]
    temperature: Annotated[
        float, Rule("The random force on strained points.", 0.5, _number(0, 100), Dial("temperature", 0, 1.5))
    ]
    axes: Annotated[
        tuple[int, int],
        Rule("The two components shown, counted from 0.", (0, 1), _several(_number(0, whole=True), count=2)),
    ]


class Settings(DataSettings, LiveSettings, total=False):
    """The keywords of `watch`, `compare`, `embed`, `Run` and `Embedding`."""

    method: Annotated[str, Rule("The method that makes the map.", "tsne")]
    affinity: Annotated[
        str,
        Rule("How neighbours are weighted.", "ranked", _choice("ranked", "uniform", "gaussian", "fuzzy", "given")),
    ]
    n_neighbors: Annotated[int, Rule("Neighbours of each row in the graph.", None, _number(1, whole=True))]
    duplicates: Annotated[str, Rule("Whether identical rows are mapped as one.", "merge", _choice("merge", "keep"))]
    perplexity: Annotated[
        float | Sequence[float] | None,
        Rule(
            "Gaussian affinities in place of uniform ones; several are averaged.", None, _optional(_several(_number(1)))
        ),
    ]
    stiffness: Annotated[
        str,
        Rule(
            "Whether a spring's stiffness follows its 'data' distance, or the 'smaller' of its data and map distances.",
            "smaller",
            _choice("smaller", "data"),
        ),
    ]
    prototypes: Annotated[
        int, Rule("Rows that are laid out against one another.", 1000, _number(3, 10_000, whole=True))
    ]
    dims: Annotated[int, Rule("Components computed, of which `axes` are shown.", 10, _number(2, whole=True))]
    init: Annotated[str | ArrayLike, Rule("The start: 'pca', 'eigenmaps', 'random' or an (n, 2) array.", "pca", _start)]
    early_exaggeration: Annotated[float, Rule("Exaggeration in the early phase.", 12.0, _number(1e-3, 1e6))]
    early_steps: Annotated[
        int, Rule("Steps in the early phase: 250, or fewer in a short run.", None, _number(0, whole=True))
    ]
    steps: Annotated[int | None, Rule("Steps in all phases together.", None, _optional(_number(0, whole=True)))]
    learning_rate: Annotated[
        float | None, Rule("The step size; t-SNE's is n / max(exaggeration, 1).", None, _optional(_number(1e-12)))
    ]
    seed: Annotated[int, Rule("The seed of every random draw.", 0, _number(0, 2**32 - 1, whole=True))]
    threads: Annotated[
        int | None,
        Rule(
            "Threads to use; all cores by default. Never changes the result.",
            None,
            _optional(_number(1, 1024, whole=True)),
        ),
    ]


RULES: dict[str, Rule] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Settings, include_extras=True).items()
}
DATA_SETTINGS = frozenset(DataSettings.__annotations__)
LIVE_SETTINGS = tuple(LiveSettings.__annotations__)


def reject_unknown(names: Collection[str], allowed: Collection[str], owner: str) -> None:
    """Raise a ValueError that names the right settings, if one of `names` is not allowed."""
    for name in names:
        if name not in allowed:
            close = difflib.get_close_matches(name, allowed, n=1) if name not in RULES else []
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"{owner} has no setting {name!r}.{hint} It takes: {', '.join(sorted(allowed))}.")


class Config(Mapping[str, Any]):
    """Checked settings that never change, read as attributes or as a mapping."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = dict(values)

    def changed(self, **changes: Any) -> "Config":
        """A copy with some settings checked and replaced."""
        return Config(self._values | {name: RULES[name].check(name, value) for name, value in changes.items()})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._values:
            raise AttributeError(name)
        return self._values[name]

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Config({self._values!r})"
