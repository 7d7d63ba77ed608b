"""The one way in: whatever a user brings becomes a checked Dataset here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np

from tugmap.data.dataset import Dataset, coordinate_names
from tugmap.data.example import Example
from tugmap.io.arrays import open_array
from tugmap.io.files import load
from tugmap.settings import DATA_SETTINGS, RULES, DataSettings, reject_unknown
from tugmap.space.metrics import FORMS, metric_name


def open_data(
    X: Any, *, labels: Sequence[Any] = (), layouts: Sequence[Any] = (), **settings: Unpack[DataSettings]
) -> Dataset:
    """Check X and describe it as a Dataset. Nothing is reduced, and no work is left running.

    `labels` is what the caller will colour, hover or score by, as given: named columns of classes are no features.
    Nor are the columns that one of the `layouts` names, or the map would be judged against itself.
    """
    reject_unknown(settings, DATA_SETTINGS, "Reading data")
    if isinstance(X, Example):
        return X.labelled(open_data(X.X, labels=labels, layouts=layouts, **cast(DataSettings, X.settings | settings)))
    given: dict[str, Any] = {name: value for name, value in settings.items() if not _is_default(name, value)}
    if "metric" in given:
        given["metric"] = metric_name(given["metric"])
    if isinstance(X, np.ndarray) and X.ndim == 2 and given.get("metric") not in FORMS and "id" not in given:
        return open_array(X, given)
    # The commonest input needs none of the other readers.
    from tugmap.io.column_selection import Roles
    from tugmap.io.formats import open_form
    from tugmap.io.ids import with_ids

    X, file_notes = load(X)
    shown = {str(label) for label in ([labels] if isinstance(labels, str) else labels) if isinstance(label, str | int)}
    dataset = open_form(X, Roles(shown, {name for layout in layouts for name in coordinate_names(layout)}), given)
    if "id" in given:
        dataset = with_ids(dataset, given["id"])
    return replace(dataset, notes=file_notes + dataset.notes) if file_notes else dataset


def _is_default(name: str, value: Any) -> bool:
    default = RULES[name].default
    return value is default or (isinstance(value, str) and value == default)
