"""How a setting is declared and checked, and the settings that all methods share. Each method declares its own."""

import difflib
import inspect
import math
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Annotated, Any, TypedDict, TypeVar, get_type_hints

import numpy as np

Check = Callable[[str, Any], Any]
Function = TypeVar("Function", bound=Callable[..., Any])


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
class Setting:
    """A setting's help, default and check. One that has a `dial`, or is `live`, can change during a run."""

    doc: str
    default: Any = None
    check: Check = lambda name, value: value
    dial: Dial | None = None
    live: bool = False
    type: Any = Any  # for the help


def number(low: float, high: float = math.inf, whole: bool = False, infinite: bool = False) -> Check:
    """A check for a number in a range."""

    def check(name: str, value: Any) -> float:
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and low <= value <= high and (infinite or math.isfinite(value))):
            span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise ValueError(f"{name} must be a {'whole number' if whole else 'number'} {span}, not {value!r}.")
        return int(value) if whole else float(value)

    return check


def choice(*choices: str) -> Check:
    """A check for one of some words."""

    def check(name: str, value: Any) -> str:
        if not (isinstance(value, str) and value in choices):
            raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
        return value

    return check


def optional(inner: Check) -> Check:
    """A check that lets None through."""
    return lambda name, value: None if value is None else inner(name, value)


def several(inner: Check, count: int | None = None) -> Check:
    """A check for one or more values, which gives a tuple."""

    def check(name: str, value: Any) -> tuple[Any, ...]:
        values = tuple(inner(name, item) for item in (value if np.ndim(value) else [value]))
        if not values or len(values) != (count or len(values)):
            raise ValueError(f"{name} needs {count or 'one or more'} values, not {value!r}.")
        return values

    return check


positive_count = number(1, whole=True)


class DataSettings(TypedDict, total=False):
    """How the input is read. The readers check these against the data."""

    metric: Annotated[str | None, Setting("How rows are compared. Euclidean, or cosine for text.")]
    reduce: Annotated[str | int | None, Setting("Components to map in place of the columns; 50 for genes.", "auto")]
    scale: Annotated[str | bool | None, Setting("Whether a table's columns are standardised.", "auto")]
    missing: Annotated[str | float | None, Setting("What fills a table's empty cells.", "auto")]
    features: Annotated[Any, Setting("The columns or genes to map: names, a mask, or a mapping from names to weights.")]
    exclude: Annotated[Any, Setting("Columns or genes to leave out of the map.")]
    transpose: Annotated[bool, Setting("Whether the points are the input's columns, as when genes are rows.", False)]
    counts: Annotated[bool | None, Setting("Whether the values are raw counts, to be normalised and logged.")]
    header: Annotated[bool | None, Setting("Whether a file's first row names the columns. Needed only if unclear.")]
    id: Annotated[Any, Setting("The table's column of row ids.")]
    text: Annotated[Any, Setting("The column of texts: mapped, or beside `features`, searched and named by.")]
    use: Annotated[str | None, Setting("The AnnData matrix to map.")]


class RunSettings(DataSettings, total=False):
    """What every method takes."""

    method: Annotated[
        str, Setting("The method that makes the map, such as 'tsne', 'umap', 'fdp-mds' or 'pca'.", "tsne")
    ]
    seed: Annotated[int, Setting("The seed of every random draw.", 0, number(0, 2**32 - 1, whole=True))]
    threads: Annotated[
        int | None,
        Setting(
            "Threads to use; all cores by default. Never changes the result.",
            None,
            optional(number(1, 1024, whole=True)),
        ),
    ]


def declared(*groups: type) -> dict[str, Setting]:
    """The declarations of some TypedDicts of `Annotated[type, Setting]`, by name."""
    hints = (hint for group in groups for hint in get_type_hints(group, include_extras=True).items())
    return {name: replace(hint.__metadata__[0], type=hint.__origin__) for name, hint in hints}


def with_keywords(settings: Mapping[str, Setting]) -> Callable[[Function], Function]:
    """Spell out a function's or a class's `**keywords`, for Shift-Tab and completion.

    Their NumPy-style entries take the place of the line `{keywords}` in the docstring.
    """

    def decorate(target: Function) -> Function:
        function = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
        signature = inspect.signature(function)
        parameters = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        entries = []
        for name, setting in settings.items():
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=setting.default))
            shown = inspect.formatannotation(setting.type)
            shown = shown.replace("collections.abc.", "").replace("typing.", "")
            entries.append(f"{name} : {shown}, default {setting.default!r}")
            entries += textwrap.wrap(
                setting.doc, 88, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
            )
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        target.__doc__ = inspect.cleandoc(target.__doc__ or "").replace("{keywords}", "\n".join(entries))
        return target

    return decorate


RUN_SETTINGS = declared(RunSettings)
DATA_SETTINGS = frozenset(DataSettings.__annotations__)

# What scikit-learn, umap-learn, openTSNE and scanpy call our settings.
_OUR_WORDS = {
    "random_state": "seed",
    "seed": "random_state",  # in the estimator
    "n_jobs": "threads",
    **dict.fromkeys(["n_epochs", "max_iter", "n_iter", "maxiter", "num_iters"], "steps"),
    **dict.fromkeys(["n_pcs", "n_comps"], "reduce"),
    "use_rep": "use",
    "initialization": "init",
    "init_pos": "init",
    "early_exaggeration_iter": "early_steps",
    "negative_sample_rate": "negative_samples",
    "unique": "duplicates",
    "verbose": "progress",
}


def reject_unknown(names: Collection[str], allowed: Collection[str], owner: str) -> None:
    """Raise a ValueError that names the right settings, if one of `names` is not allowed."""
    for name in names:
        if name in allowed:
            continue
        if _OUR_WORDS.get(name) in allowed:
            raise ValueError(f"{owner} has no setting {name!r}. Here it is called {_OUR_WORDS[name]!r}.")
        if name == "n_components":
            raise ValueError(f"{owner} has no setting {name!r}: its maps have two dimensions.")
        close = difflib.get_close_matches(name, allowed, n=1, cutoff=0.75)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ValueError(f"{owner} has no setting {name!r}.{hint} It takes: {', '.join(sorted(allowed))}.")


class Config(Mapping[str, Any]):
    """Checked settings that never change, read as attributes or as a mapping."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = dict(values)

    def changed(self, **changes: Any) -> "Config":
        """A copy with some settings replaced by values that are checked already."""
        return Config(self._values | changes)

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
