"""Give columns in different units an equal say, leave those that share one as they are, and normalise counts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from tugmap.data.columns import name_words
from tugmap.runtime.arrays import Array, Floats
from tugmap.space.matrices import Matrix, column_ranges, power_of_two, row_values
from tugmap.space.remote import RemoteMatrix

ALIKE = 2  # spreads within this factor of one another leave every column a say
WIDE = 16  # so many columns of one kind were not measured one by one
AXIS_WORDS = frozenset(
    "pc pca pcoa comp component dim dimension axis umap tsne mds nmds svd lsi dc emb embedding latent pixel px".split()  # noqa: SIM905
)
_SAMPLE = 2000  # rows
_NEIGHBOR = 15


def standard_spreads(matrix: Floats, names: list[str], spreads: Floats) -> tuple[Floats, str | None]:
    """Return what to divide each column by so that all have an equal say, and why that is needed, if it is.

    Columns that share a unit get one divisor, which keeps their proportions.
    """
    varying = np.flatnonzero(spreads > 0)
    families = [[int(varying[place]) for place in family] for family in _families([names[i] for i in varying])]
    everything = varying.tolist()
    divisors = spreads.copy()
    for family in [everything, *(family for family in families if len(family) < len(everything))]:
        if len(family) > 1 and _share_a_unit(matrix, family, names, spreads[family], family in families):
            divisors[family] = np.hypot.reduce(spreads[family]) / np.sqrt(len(family))
            if family is everything:
                break
    if not everything:
        return np.ones(len(spreads)), None
    widest, narrowest = varying[divisors[varying].argmax()], varying[divisors[varying].argmin()]
    ratio = divisors[widest] / divisors[narrowest]
    reason = f"{names[widest]} spreads {ratio:,.{0 if ratio > 10 else 1}f} times as wide as {names[narrowest]}"
    return np.where(divisors > 0, divisors, 1.0), reason if ratio > ALIKE else None


def _families(names: list[str]) -> list[list[int]]:
    """Group the columns that are named alike: x, y, z; PC1, PC2; AAC, AAG; or with the same unit in brackets."""
    groups: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        groups[_pattern(name)].append(place)
    return [group for group in groups.values() if len(group) > 1]


def _pattern(name: str) -> str:
    if re.fullmatch("[ACGTU]{2,}", name):
        return f"\0bases {len(name)}"
    if name.lower() in ("lat", "latitude", "lon", "lng", "long", "longitude"):
        return "\0degrees"
    if axis := re.fullmatch(r"(.*[\W_])?([xyz])([\W_]\D*)?", name, re.IGNORECASE):
        return f"\0axis {axis[1]} {axis[2].isupper()} {axis[3]}"
    if unit := re.search(r"[(\[]([^\d()\[\]]{1,5})[)\]]$", name):
        return f"\0unit {unit[1]}"
    return re.sub(r"\d+(\.\d+)?", " ", name)


def _share_a_unit(matrix: Floats, family: list[int], names: list[str], spreads: Floats, named_alike: bool) -> bool:
    """Whether these are coordinates, components, an embedding, pixels or parts of a whole."""
    sample, d = matrix[:: max(1, len(matrix) // _SAMPLE), family].astype(np.float64), len(family)
    ratio = spreads.max() / spreads.min()
    fractional = bool((sample != np.rint(sample)).any(axis=0).all())
    if named_alike:
        pattern = _pattern(names[family[0]])
        is_axis = pattern.startswith("\0axis") or (pattern[:1] != "\0" and AXIS_WORDS.intersection(name_words(pattern)))
        if is_axis or (pattern == "\0degrees" and d == len(names)) or (pattern.startswith("\0bases") and d >= 10):
            return True
        # A unit in the names, or numbered coordinates, if no column drowns another.
        if ratio <= (5 if d <= 3 or pattern[0] == "\0" else 3) and (
            pattern.startswith("\0unit") or (pattern[0] != "\0" and fractional)
        ):
            return True
    low, high, means = sample.min(axis=0), sample.max(axis=0), sample.mean(axis=0)
    if d >= 3 and np.mean(high == high.max()) >= 0.5 and np.mean(low == low.min()) >= 0.5:
        return True  # the same bounds: pixels, or answers on one scale
    if d >= WIDE and spreads.max() <= 30 * np.median(spreads):
        share = 1 / np.sum((spreads / spreads.max()) ** 2)  # of the variance, in the widest column
        if share <= 0.25 and np.mean(low == 0) >= 0.9 and (np.median(high) > 1 or fractional):
            return True  # amounts of genes or species
        even = np.quantile(spreads, 0.9) <= 4 * np.quantile(spreads, 0.1)
        if share <= 0.5 and even and fractional and np.mean((low < 0) & (high > 0)) >= 0.8:
            return True  # an embedding
    if len(sample) <= 3 or not fractional:
        return False
    unit = sample / np.abs(sample).max()
    if ratio <= 20 and max(within := [_spread_within_groups(np.sort(each)) for each in unit.T]) <= ALIKE * min(within):
        return True  # some columns are wider only because they tell clusters apart
    sizes = unit.sum(axis=1) if low.min() >= 0 else np.linalg.norm(unit, axis=1)
    if np.ptp(sizes) < min(1e-3 * sizes.mean(), 0.05 * np.median(spreads) / np.abs(sample).max()):
        return True  # shares of a whole, or directions
    return _are_components(matrix, family, spreads, means)


def _spread_within_groups(ordered: Floats) -> float:
    """Return the standard deviation that is left once a column has been cut at its clear gaps."""
    centred, n = ordered - ordered.mean(), len(ordered)
    sizes = np.arange(1, n)
    between = np.cumsum(centred)[:-1] ** 2 / (sizes * (n - sizes))  # the variance that each cut accounts for
    if n < 20 or between.max() <= 0.85 * centred.var():  # cutting an even spread accounts for 0.75
        return float(centred.std())
    parts = np.split(ordered, [between.argmax() + 1])
    return float(np.sqrt(sum(len(part) * _spread_within_groups(part) ** 2 for part in parts) / n))


def _are_components(matrix: Floats, family: list[int], spreads: Floats, means: Floats) -> bool:
    """Principal components are centred and narrow one by one. A few must also be less correlated than by chance."""
    if (np.abs(means) > 0.5 * spreads).any() or (spreads[1:] > 1.25 * spreads[:-1]).any():
        return False
    if len(spreads) >= 100 or (len(spreads) >= 8 and spreads[0] < 100 * spreads[-1]):
        return True
    standard = matrix[:, family] / spreads
    correlations = np.corrcoef(standard.T) - np.eye(len(spreads))
    return bool(max(np.abs(correlations).max(), np.abs(standard.mean(axis=0)).max()) < 0.1 / np.sqrt(len(matrix)))


def moments(values: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation: exactly 0 for a constant, and with no overflow."""
    if not len(values) or values.min() == values.max():
        return float(values.max(initial=0) + values.min(initial=0)), 0.0
    unit = power_of_two(np.abs(values).max())
    values = values / unit
    return values.mean() * unit, values.std() * unit


def neighbor_distance(matrix: Floats) -> float:
    """Return how far a typical row is from its fifteenth neighbour, copies aside; 1 at most.

    If rows of different categories were further apart than that, each combination would be an island of its own.
    """
    from scipy.spatial.distance import cdist

    rows = np.unique(matrix[:: -(-len(matrix) // (10 * _SAMPLE))], axis=0)
    if len(rows) <= _NEIGHBOR:
        return 1.0
    distances = cdist(rows[:: -(-len(rows) // 200)], rows)
    return min(float(np.median(np.partition(distances, _NEIGHBOR, axis=1)[:, _NEIGHBOR])), 1.0)


def sampled_values(matrix: Matrix) -> Array:
    """Return the values other than 0 in some rows."""
    sample = matrix[:: max(1, matrix.shape[0] // 200)]
    values = sample.data if sparse.issparse(sample) else sample
    return np.asarray(values[values != 0])


def are_whole(values: Array) -> bool:
    """Whether these are whole and positive but for a few, as counts are after a correction."""
    return bool(not len(values) or (values.min() > 0 and np.mean(np.rint(values) == values) >= 0.95))


def looks_like_counts(matrix: Matrix) -> bool:
    """Whether these are whole amounts, other than marks, genotypes or a scale that starts at 1."""
    values = sampled_values(matrix)
    if not are_whole(values) or values.max(initial=0) <= 2:
        return False
    rows = len(range(0, matrix.shape[0], max(1, matrix.shape[0] // 200)))
    return bool(len(values) < rows * matrix.shape[1] or values.max() > 10)


def usual_depth(matrix: Matrix) -> float:
    """Return the median total of the rows that counted anything."""
    if (least := column_ranges(matrix)[0].min()) < 0:
        raise ValueError(f"counts=True takes raw counts, which cannot be negative, but the data holds {least:g}.")
    totals = row_values(matrix, _totals)
    return float(np.median(totals[totals > 0])) if (totals > 0).any() else 1.0


def log_normalised(matrix: Matrix, depth: float, columns: Sequence[int] | None = None) -> Matrix:
    """Return log(1 + count), with each whole row scaled to the total `depth`, in float32, for all columns or some.

    Left as they are, counts would sort cells or samples by how deeply each was sequenced.
    """
    if isinstance(matrix, RemoteMatrix):
        return matrix.derived(partial(log_normalised, depth=depth, columns=columns))
    totals = row_values(matrix, _totals)
    factors = (depth / np.where(totals > 0, totals, 1)).astype(np.float32)
    matrix = (matrix if columns is None else matrix[:, columns]).astype(np.float32)
    values = matrix.data if sparse.issparse(matrix) else matrix
    if not values.min(initial=0) >= 0:
        raise ValueError(f"The map is made from raw counts, but the data holds {values.min():g}.")
    values *= np.repeat(factors, np.diff(matrix.indptr)) if sparse.issparse(matrix) else factors[:, None]
    np.log1p(values, out=values)
    return matrix


def counts_note(depth: float) -> str:
    """Return the note on what log_normalised did."""
    return f"raw counts became log(1 + counts per {depth:,.0f})"


def _totals(block: Matrix) -> Floats:
    return np.asarray(block.astype(np.float64).sum(axis=1))
