"""Checks what a user passes to a score, and pairs the map with its data."""

from numbers import Real
from typing import Any, cast

from tugmap.graph.study import Study
from tugmap.metrics.classes import Classes, class_codes
from tugmap.metrics.pairing import Pairing
from tugmap.metrics.positions import read_positions, require_finite
from tugmap.metrics.reference import Reference, require_whole
from tugmap.runtime.job import Job
from tugmap.settings import DATA_SETTINGS, DataSettings, reject_unknown


class Options(DataSettings, total=False):
    """What every score takes, beside the settings that say how the data is read."""

    k: int
    """Neighbours a row, cut to fit small data. Default 10."""
    sample: int | None
    """Rows to score. By default all of up to 2,000, and otherwise 1,000."""
    seed: int
    """Chooses the sample. Default 0."""
    class_k: int | None
    """Neighbours a class, for "class_recall". By default a third of the other classes, at most 10."""
    perplexity: float | None
    """For "kl": Gaussian affinities in place of k uniform neighbours."""
    dof: float
    """For "kl": the kernel's tail. Default 1."""
    threads: int | None
    """Threads to use. They never change the result."""
    job: Job | None
    """Takes the place of `threads`, for a caller that may cancel the work."""


def pair_up(X: Any, Y: Any, labels: Any, options: Options, *, every_row: bool = False, depth: int = 0) -> Pairing:
    """Validate everything before any work starts. X may be a Run, which is then also the default for Y."""
    _check(options)
    if Y is None and not hasattr(X, "study"):
        raise ValueError("A score needs a map as well as the data: pass (X, Y), or a Run alone.")
    settings = cast(DataSettings, {name: value for name, value in options.items() if name in DATA_SETTINGS})
    study = _study(X, labels, settings)
    dataset = study.dataset
    positions = read_positions(X if Y is None else Y, dataset.n)[dataset.usable]
    require_finite(positions, dataset.usable)
    codes = None if labels is None else class_codes(dataset.fields.resolve(labels))[dataset.usable]
    reference = Reference(
        study,
        options.get("job") or Job(options.get("threads")),
        k=options.get("k", 10),
        sample=options.get("sample"),
        seed=options.get("seed", 0),
        every_row=every_row,
        depth=depth,
    )
    classes = None if codes is None else Classes(reference, positions, codes)
    return Pairing(
        reference, positions, classes, options.get("class_k"), options.get("perplexity"), options.get("dof", 1.0)
    )


def _study(X: Any, labels: Any, settings: DataSettings) -> Study:
    opened = getattr(X, "study", X)  # a table may have a column of that name
    if not isinstance(opened, Study):
        return Study.of(X, [str(labels)] if isinstance(labels, str | int) else [], **settings)
    if settings:
        raise ValueError(f"This data has been read already, so {', '.join(settings)} cannot be changed.")
    return opened


def _check(options: Options) -> None:
    reject_unknown(options, list(Options.__annotations__), "Scoring")
    for name in ("class_k", "threads"):
        if options.get(name) is not None:
            require_whole(name, options.get(name), 1)
    for name in ("dof", "perplexity"):
        value = options.get(name, 1.0)
        if not (isinstance(value, Real) and float(value) > 0) and (name, value) != ("perplexity", None):
            raise ValueError(f"{name} must be a number above 0, not {value!r}.")
