"""Which of a table's columns are features.

Every column of numbers is one, unless the user says otherwise or its values show that it measures nothing. A name
counts only as a whole word, and only with values that agree.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from tugmap.data.columns import FEW_LEVELS, Column, as_text, head_word, is_class_name, name_words
from tugmap.data.metadata import Metadata
from tugmap.data.table import Table
from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import listed

_IDENTIFIED = "case customer gene geo geoname item movie object order patient pm product row sample subject tax user"
ID_WORDS = frozenset({"id", "uid", "uuid", "zip", "zipcode", "postcode", "fips"}).union(
    f"{thing}id" for thing in _IDENTIFIED.split()
)
SERIAL_WORDS = frozenset({"index", "idx", "key", "row", "code", "no", "nr", "serial", "barcode"})
DATE_WORDS = frozenset({"date", "datetime", "timestamp"})
# Row numbers as pandas and R name them, which repeat once tables are stacked; and codes of places.
ID_NAMES = re.compile(r"Unnamed: 0(\.\d+)*|index|level_0|\.\.\.1|(?i:(zip|post|postal)[ _]code)")
SHORTEST_COUNTER = 10  # fewer consecutive numbers than this may be chance
# As a spreadsheet's serial numbers (1968 to 2064), as 20240131, and as Unix time in seconds or milliseconds.
DATE_RANGES = ((25e3, 60e3), (1800e4, 2200e4), (3e8, 3e9), (3e11, 3e12))
NUMBER_AS_TEXT = re.compile(r"[\s(+\-−$€£]*(\d{1,3}([\s.,']\d{3})+|\d+)([.,]\d+)?([eE][-+]?\d+)?\s*[%)\-€]?\s*")


@dataclass(frozen=True)
class ReservedColumns:
    """What the caller has another use for."""

    labels: Sequence[Any] = ()  # to colour or score by: names, or a value for each row
    layout: Collection[str] = ()
    id: str | None = None


def select_features(
    table: Table, reserved: ReservedColumns, exclude: Any = None, *, taxa: bool = False
) -> tuple[list[str], list[str]]:
    """Return the columns to map by default, and notes on the others.

    With `taxa`, the names are those of genes or species, where "group" and "id" are just words.
    """
    excluded, labels = set(() if exclude is None else table.pick(exclude)), _label_columns(table, reserved.labels)
    features: list[str] = []
    ignored: dict[str, list[str]] = defaultdict(list)
    for name in table.columns:
        if name in excluded:
            continue
        if name == reserved.id or name in reserved.layout:
            kind: str | None = "ids" if name == reserved.id else "the map"
        elif name in labels:
            kind = "text" if table.numbers(name) is None else "labels"
        else:
            kind = _kind(table, name, "" if taxa and len(name_words(name)) > 1 else name)
        (features if kind is None else ignored[kind]).append(name)
    notes = [f"ignored as {kind}: {listed(names)}" for kind, names in ignored.items()]
    if not features:
        raise ValueError(
            f"The table has no column of measurements ({'; '.join(notes) or 'it has no columns'}). "
            "Name the columns to map with features=, or a column of texts with text=."
        )
    return features, notes


def named_features(table: Table, features: Any, exclude: Any = None) -> dict[str, float]:
    """Return the columns that `features` names, less the excluded ones, with their weights."""
    weights = feature_weights(features)
    chosen = dict.fromkeys(table.pick(features), 1.0) if weights is None else weights
    table.pick(list(chosen))
    excluded = set(() if exclude is None else table.pick(exclude))
    if not (chosen := {name: weight for name, weight in chosen.items() if weight and name not in excluded}):
        raise ValueError("features names no column.")
    return chosen


def feature_weights(features: Any) -> dict[str, float] | None:
    """Return the checked weights in a mapping or a Series of floats; None if `features` gives no weights."""
    if not (isinstance(features, Mapping) or (is_a(features, "pandas", "Series") and features.dtype.kind == "f")):
        return None
    for name, weight in features.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise ValueError(f"The weight of {name!r} in features= must be a number of 0 or more, not {weight!r}.")
    return {str(name): float(weight) for name, weight in features.items()}


def degree_columns(table: Table) -> list[str] | None:
    """Return the columns named as latitude and longitude, in that order, if there is one of each."""
    found = [
        [name for name in table.columns if words.intersection(name_words(name))]
        for words in ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
    ]
    return [names[0] for names in found] if all(len(names) == 1 for names in found) else None


def _label_columns(table: Table, labels: Sequence[Any]) -> set[str]:
    """Return the columns of classes that are given as labels, by name or as a Series."""
    metadata, found = Metadata(table.n, table.index, table.columns), set()
    for spec in labels:
        name = str(spec if isinstance(spec, str | int) else getattr(spec, "name", None))
        if name in table.columns and (given := metadata.resolve(spec)).kind == "category":
            numbers = table.numbers(name)
            if numbers is None or _same_classes(Column(name, "number", numbers).as_category(), given):
                found.add(name)
    return found


def _same_classes(one: Column, other: Column) -> bool:
    first, second = one.values.astype(np.int64) + 1, other.values + 1
    return len(np.unique(first * (len(other.levels) + 1) + second)) == len(np.unique(first)) == len(np.unique(second))


def _kind(table: Table, column: str, name: str) -> str | None:
    """Return what a column holds in place of measurements, if anything. `name` is what may count as evidence."""
    numbers, words = table.numbers(column), name_words(name) or [""]
    head, is_class = head_word(name), is_class_name(name)
    is_id = bool(ID_NAMES.fullmatch(name)) or words[0] == "id" or head in ID_WORDS
    if numbers is None:
        cells = table.columns[column]
        if not isinstance(cells, Column) and cells.dtype.kind in "mM":
            return "dates"
        if not (is_id or is_class or head in SERIAL_WORDS | DATE_WORDS):
            refuse_stray_cells(table, column)
        return "text"
    present = numbers[~np.isnan(numbers)] if numbers.dtype.kind == "f" else numbers
    if not len(present):
        return "empty"
    if head in DATE_WORDS and any(low < present.min() <= present.max() < high for low, high in DATE_RANGES):
        return "dates"
    if numbers.dtype.kind == "f" and not (np.isfinite(present) & (np.rint(present) == present)).all():
        return None
    if is_class and _are_classes(present):
        return "labels"
    if numbers.dtype.kind != "b" and present.min() >= 0:
        if is_id or (_is_counter(present) and "rank" not in words):
            return "ids"
        if head in SERIAL_WORDS and _are_serial_numbers(present):
            return "ids"
    return None


def _are_classes(whole: Array) -> bool:
    """Whether the numbers repeat, and are few or are numbered off."""
    levels, n = len(np.unique(whole)), len(whole)
    numbered_off = abs(int(whole.min())) <= 1 and int(whole.max()) <= 1.25 * levels
    return levels < n and (numbered_off or levels <= max(min(FEW_LEVELS, n / 2), n / 10))


def _is_counter(whole: Array) -> bool:
    """Whether the numbers go up or down by one, row by row. In another order they are a ranking."""
    if len(whole) < SHORTEST_COUNTER or abs(int(whole[-1]) - int(whole[0])) != len(whole) - 1:
        return False
    return bool((np.abs(np.diff(whole.astype(np.int64))) == 1).all())


def _are_serial_numbers(whole: Array) -> bool:
    """Whether the numbers are distinct, and are in order, packed closely, or long and all of one length."""
    low, high = int(whole.min()), int(whole.max())
    in_order, alike = bool((whole[1:] > whole[:-1]).all()), len(str(low)) == len(str(high)) >= 5
    return len(np.unique(whole)) == len(whole) and (in_order or alike or high - low < 1.25 * len(whole))


def refuse_stray_cells(table: Table, name: str) -> None:
    """One stray cell turns measurements into text, and the map would then go on without them."""
    column = table.columns[name]
    if isinstance(column, Column) or column.dtype.kind not in "OU":
        return
    sample = column[:: max(1, table.n // 500)]
    if sum(bool(as_text(cell)) for cell in sample if np.ndim(cell) == 0) < 20:
        sample = column
    cells = [text for cell in sample if np.ndim(cell) == 0 and (text := as_text(cell))]
    strays = [cell for cell in cells if not NUMBER_AS_TEXT.fullmatch(cell)]
    # A few words that keep coming back, as "unknown" or "<0.5" do, may fill more of a column than slips would.
    most = (len(cells) - 1) // 2 if len(set(strays)) <= 5 else len(cells) // 10
    if not cells or len(strays) > most:
        return
    if not all(
        (cell.isdigit() and cell.isascii()) or not cell for cell in map(as_text, column)
    ):  # digits kept as text are codes
        raise not_numbers(table, name)


def not_numbers(table: Table, name: str) -> ValueError:
    """Return the error for a column that should hold numbers, with the first cell at fault."""
    cells = [as_text(cell) for cell in table.cells(name)]
    plain = re.compile(r"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?", re.ASCII)
    faults = [row for row, cell in enumerate(cells) if not plain.fullmatch(cell)]
    if not faults:
        return ValueError(f"Column {name!r} holds numbers as text. Convert it, or leave it out with exclude=.")
    row = next((row for row in faults if not NUMBER_AS_TEXT.fullmatch(cells[row])), faults[0])
    return ValueError(
        f"Column {name!r} holds {cells[row][:60]!r} at row {row} (from 0, below the header), which is not a plain "
        f"number. Correct or empty such cells, or leave the column out with exclude=[{name!r}]."
    )
