"""Which of a table's columns are features, and which of those share a unit."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tugmap.data.columns import FEW_LEVELS, Column, as_text, infer_column, is_class_name, name_words
from tugmap.data.table import Table
from tugmap.runtime.arrays import Array
from tugmap.runtime.messages import listed

ID_WORDS = frozenset({"index", "idx", "key", "row", "code", "no", "nr", "serial", "unnamed", "barcode", "uid", "uuid"})
DATE_WORDS = frozenset({"date", "datetime", "timestamp"})
NOT_IDS = ("acid", "lipid", "paid", "grid", "valid", "solid", "liquid", "fluid", "bid", "humid", "covid")
# Row numbers as pandas and R name them, which repeat once tables are stacked; and codes of places.
SHARED_IDS = re.compile(r"Unnamed: 0(\.\d+)*|index|level_0|\.\.\.1|(?i:zip|(zip|post|postal)[ _]?code|fips)")
SHORTEST_COUNT = 10  # fewer consecutive numbers than this may be chance
NUMBER_AS_TEXT = re.compile(r"[\s(+\-−$€£]*(\d{1,3}([\s.,']\d{3})+|\d+)([.,]\d+)?([eE][-+]?\d+)?\s*[%)\-€]?\s*")


@dataclass(frozen=True)
class ReservedColumns:
    """The columns that the caller has another use for."""

    labels: Collection[str]  # to colour or hover by
    layout: Collection[str]
    id: str | None = None


def select_features(table: Table, reserved: ReservedColumns) -> tuple[list[str], list[str]]:
    """Return the columns to map, and notes on those that were ignored."""
    features: list[str] = []
    ignored: dict[str, list[str]] = defaultdict(list)
    grouped = {name for group in families(list(table.columns)) for name in group}
    for name, column in table.columns.items():
        numbers = table.numbers(name)
        if name == reserved.id:
            ignored["as ids"].append(name)
        elif name in reserved.layout:
            ignored["as the map"].append(name)
        elif numbers is None:
            if name not in reserved.labels and not is_class_name(name) and not _named_as_id(name, unique=True):
                _refuse_spoilt_numbers(table, name)
            dates = not isinstance(column, Column) and column.dtype.kind in "mM"
            ignored["as dates" if dates else "as text"].append(name)
        elif numbers.dtype.kind == "f" and np.isnan(numbers).all():
            ignored["as empty"].append(name)
        elif DATE_WORDS.intersection(name_words(name)[-1:]):
            ignored["as dates"].append(name)
        elif (name in reserved.labels or is_class_name(name)) and infer_column(name, numbers).kind == "category":
            ignored["as labels"].append(name)
        elif (name not in grouped or SHARED_IDS.fullmatch(name)) and _holds_ids(name, numbers):
            ignored["as ids"].append(name)
        else:
            features.append(name)
    notes = [f"ignored {reason}: {listed(names)}" for reason, names in ignored.items()]
    if not features:
        raise ValueError(
            f"The table has no column of measurements ({'; '.join(notes) or 'it has no columns'}). "
            "Name numeric columns with features=, or a column of texts with text=."
        )
    return features, notes


def degree_columns(table: Table) -> list[str] | None:
    """Return the columns named as latitude and longitude, in that order, if there is one of each."""
    found = [
        [name for name in table.columns if words.intersection(name_words(name))]
        for words in ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
    ]
    return [names[0] for names in found] if all(len(names) == 1 for names in found) else None


def families(names: list[str]) -> list[list[str]]:
    """Group columns whose names say that they share a unit: x, y, z; DNA words; PC1, PC2..."""
    stems: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if re.fullmatch("[ACGTU]+", name):
            stems[f"{len(name)} bases"].append(name)
        elif axis := re.fullmatch(r"(.*[\W_])?([xyz])([\W_].*)?", name, re.IGNORECASE):
            stems[f"{axis[1]} {axis[2].isupper()} {axis[3]}"].append(name)  # R calls its row numbers X, whatever y is
        elif re.search(r"\d", name) and not re.fullmatch(r"column \d+", name):  # those are a headerless file's
            stems[re.sub(r"\d+(\.\d+)?", "#", name)].append(name)
    return [
        group
        for stem, group in stems.items()
        if len(group) > 1 and ("#" not in stem or len(group) >= min(len(names), 10) or _numbered_off(group))
    ]


def _numbered_off(names: list[str]) -> bool:
    """Tell PC1, PC2 from CD4, CD8."""
    numbers = [int(re.findall(r"\d+", name)[-1]) for name in names]
    return max(numbers) - min(numbers) < len(numbers)


def _named_as_id(name: str, unique: bool) -> bool:
    words = name_words(name) or [""]
    glued = words[-1].endswith("id") and not words[-1].endswith(NOT_IDS)  # "geonameid"
    named = "id" in (words[0], words[-1]) or bool(SHARED_IDS.fullmatch(name))
    return named or (unique and (glued or words[-1] in ID_WORDS))


def _holds_ids(name: str, numbers: Array) -> bool:
    """Whole numbers that are named as ids, or that count the rows."""
    present = numbers[np.isfinite(numbers)]
    if (
        numbers.dtype.kind == "b"
        or not len(present)
        or (numbers.dtype.kind == "f" and (np.rint(present) != present).any())
    ):
        return False
    counts_rows = len(present) >= SHORTEST_COUNT and int(present.max()) - int(present.min()) == len(present) - 1
    if not (counts_rows or _named_as_id(name, unique=True)):
        return False
    distinct = len(np.unique(present))
    return (counts_rows and distinct == len(present)) or _named_as_id(name, unique=distinct >= 0.9 * len(present))


def not_numbers(table: Table, name: str) -> ValueError:
    """Return the error for a column that should hold numbers, with the first cell at fault."""
    cells = [as_text(cell) for cell in table.cells(name)]
    plain = re.compile(r"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?", re.ASCII)
    faults = [row for row, cell in enumerate(cells) if not plain.fullmatch(cell)]
    if not faults:
        return ValueError(
            f"Column {name!r} holds numbers as text or categories. Convert it, or leave it out with features=."
        )
    row = next((row for row in faults if not NUMBER_AS_TEXT.fullmatch(cells[row])), faults[0])
    return ValueError(
        f"Column {name!r} holds {cells[row][:60]!r} at row {row} (from 0, below the header), which is not a plain "
        "number. Correct or empty such cells, or leave the column out with features=."
    )


def _refuse_spoilt_numbers(table: Table, name: str) -> None:
    """One stray cell turns measurements into text, and the map would then go on without them."""
    column = table.columns[name]
    if isinstance(column, Column) or column.dtype.kind not in "OU":
        return
    cells = [text for cell in column[:: max(1, table.n // 500)] if (text := as_text(cell))]
    numeric = {cell for cell in cells if NUMBER_AS_TEXT.fullmatch(cell)}
    strays = [cell for cell in cells if cell not in numeric]
    # A word that keeps coming back, as "unknown" or "<0.5" does, may fill more of a column than slips would.
    most = (len(cells) - 1) // 2 if len(set(strays)) <= 3 else len(cells) // 10
    if not numeric or len(strays) > max(len(cells) > 2, most):
        return
    # Digits alone may be codes: postcodes, or the chromosomes 1 to 22 beside X and Y.
    if all(cell.isdigit() for cell in numeric):
        few = len(numeric) <= FEW_LEVELS + 5 and len(numeric) < len(cells) // 2
        if few or all(text.isdigit() for cell in column if (text := as_text(cell))):
            return
    raise not_numbers(table, name)
