"""The one lookup of all that has a value for each row. No name hides another, since each can be given with its kind."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from tugmap.analysis.export import coloring, coloring_names, label_columns, label_specs
from tugmap.data.columns import Column
from tugmap.io.text import text_columns
from tugmap.model.encodings import hover_specs, same_values
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.runtime.job import Job
from tugmap.runtime.messages import unknown

Kind = Literal["column", "annotation", "given", "map", "feature"]
_KINDS: tuple[Kind, ...] = ("column", "annotation", "given", "map", "feature")  # a bare name is the first that has it
_SYNONYMS = {"word": "feature", "gene": "feature"}
_TEMPERATURE = "temperature"
_MOST_UNNAMED = 12  # for each keyword, so that a loop that recolours does not fill the memory


class Measure(NamedTuple):
    """A value for each point of one panel's map."""

    panel: Panel
    name: str

    @property
    def live(self) -> bool:
        """Whether the run gives it at every step. The others are taken when the map rests."""
        return self.name == _TEMPERATURE

    def title(self, model: ViewModel) -> str:
        """As "recall", or in a comparison "recall in UMAP"."""
        return f"{self.name} in {self.panel.title}" if model.comparison else self.name

    def is_called(self, name: str) -> bool:
        """In a comparison, a name without a panel fits every panel's."""
        return name in (self.name, f"{self.name} in {self.panel.name}", f"{self.name} in {self.panel.title}")

    def take(self, model: ViewModel, job: Job | None) -> Column:
        """Its values now. The run must be ready."""
        run = self.panel.run
        if self.name == "island":
            return model.islands(self.panel, job).as_field()
        if not self.live:
            return coloring(run, self.name, job)
        snapshot = run.snapshot()
        assert snapshot is not None
        values = snapshot.point_values.get(self.name, np.full(run.dataset.n, np.nan))
        shown = True if snapshot.placed is None else snapshot.placed
        return Column(self.name, "number", np.where(shown, values * run.plan.unit, np.nan))


class Field(NamedTuple):
    """A column of the data, the annotations, values that the view was given, a measure of a map, or a word or gene."""

    kind: Kind
    name: str


class Fields:
    """Finds a model's fields by name, as "recall", or by kind and name, as "word:recall"."""

    def __init__(self, model: ViewModel) -> None:
        self._model, self._metadata = model, model.dataset.metadata

    def names(self, kind: Kind) -> list[str]:
        """The names of one kind."""
        names: dict[Kind, Callable[[], Any]] = {
            "column": lambda: self._metadata.columns,
            "annotation": lambda: [self._metadata.annotation_name],
            "given": lambda: self._model.encodings.given,
            "map": lambda: [each.title(self._model) for each in self._measures()],
            "feature": self._metadata.feature_names,
        }
        return list(names[kind]())

    def find(self, spec: Any) -> Field | None:
        """The field that a name stands for. None if `spec` is not a name."""
        if not isinstance(spec, str | int | np.integer):
            return None
        prefix, _, rest = str(spec).partition(":")
        kinds = [Field(kind, rest) for kind in _KINDS if rest and kind == _SYNONYMS.get(prefix, prefix)]
        for field in [*(Field(kind, str(spec)) for kind in _KINDS), *kinds]:
            if self._has(field):
                return field
        raise unknown("column", str(spec), [name for kind in _KINDS for name in self.names(kind)])

    def spec(self, field: Field) -> str:
        """The shortest name that finds a field."""
        if self.find(field.name) == field:
            return field.name
        return f"{self.feature_noun if field.kind == 'feature' else field.kind}:{field.name}"

    def feature_spec(self, name: str) -> str:
        """The same for what Explain lists: a word or a gene if there is one of this name, and otherwise a column."""
        return self.spec(Field("feature", name)) if self._has(Field("feature", name)) else name

    @property
    def feature_noun(self) -> str:
        """What the columns of the data's matrix are called."""
        return "word" if text_columns(self._model.dataset) else "feature"

    def measure(self, field: Field) -> Measure:
        """A field of the kind "map". In a comparison, a name without a panel means the first that has it."""
        return next(each for each in self._measures() if each.is_called(field.name))

    def column(self, spec: Any) -> Column:
        """The values, as they are now, of a Field, a name, or n values."""
        field = spec if isinstance(spec, Field) else self.find(spec)
        if field is None:
            return self._metadata.resolve(spec)
        match field.kind:
            case "column":  # a sub-map's are typed, and so coloured, as the whole data's are
                whole, rows = self._model.encodings.whole or (self._metadata, None)
                column = whole.resolve(field.name)
                return column if rows is None else column.take(rows)
            case "annotation":
                return self._metadata.annotated() or Column(field.name, "category", np.full(self._metadata.n, -1))
            case "given":
                return self._model.encodings.given[field.name]
            case "map":
                return replace(self.measure(field).take(self._model, None), name=field.name)
            case "feature":
                return replace(self._metadata.feature(field.name), name=self.spec(field))

    def keep(self, keyword: str, column: Column) -> None:
        """Let values that were given for a keyword be found by their name, or as "color, as given" if they lack one."""
        given, name = self._model.encodings.given, column.name
        if name in self._metadata.columns and same_values(column, self.column(Field("column", name))):
            return
        if not name:
            if any(not known.name and same_values(column, known) for known in given.values()):
                return
            first = f"{keyword}, as given"
            names = [first, *(f"{first} ({number})" for number in range(2, _MOST_UNNAMED + 1))]
            name = next((each for each in names if each not in given), names[-1])
        self._model.update(given={**given, name: column})

    def for_names(self, spec: Any) -> Column | str | None:
        """What `names=` asks for: "auto", "islands", "annotation", a column, or None for no labels."""
        if spec is None or spec is False:
            return None
        if isinstance(spec, str) and spec in ("auto", "islands"):
            return spec
        field = self.find(spec)
        if field and field.kind == "map" and self.measure(field).name == "island":
            return "islands"
        return self._unchanging("names", spec) or "annotation"

    def for_hover(self, spec: Any) -> dict[str, Column] | None:
        """The columns, by label, that `hover=` asks for. A tooltip has the annotation in any case."""
        if spec is None:
            return None
        found = (self._unchanging("hover", each, label) for label, each in hover_specs(spec, self._metadata.n).items())
        return {column.name: column for column in found if column}

    def labels(self, spec: Any) -> list[Column]:
        """What `to_frame(labels=)` asks for. By default, the data's categories and those that were given."""
        if spec is None:
            labels, encodings = label_columns(self._model.dataset), self._model.encodings
            given = [
                column if column.name or same_values(column, encodings.classes) else replace(column, name=name)
                for name, column in encodings.given.items()
                if column.kind == "category"
            ]
            return [*labels, *given]
        return [self.column(each) for each in label_specs(self._model.dataset, spec)]

    def _unchanging(self, keyword: str, spec: Any, label: str = "") -> Column | None:
        """None for the annotations, which are read anew wherever they are shown."""
        field = self.find(spec)
        if field and field.kind == "annotation":
            return None
        if field and field.kind == "map":
            word = Field("feature", field.name)
            raise ValueError(
                f"{spec!r} is a measure of the map, which {keyword} cannot follow. Colour by it to see it on hover."
                + (f" The {self.feature_noun} is {self.spec(word)!r}." if self._has(word) else "")
            )
        column = self.column(field or spec)
        column = replace(column, name=label or column.name)
        if field is None or label not in ("", spec):
            self.keep(keyword, column)
        return column

    def _has(self, field: Field) -> bool:
        if field.kind == "column":
            return self._metadata.has_column(field.name)
        if field.kind == "map":
            return any(each.is_called(field.name) for each in self._measures())
        return field.name in (self._features if field.kind == "feature" else self.names(field.kind))

    @cached_property
    def _features(self) -> set[str]:
        return set(self.names("feature"))

    def _measures(self) -> list[Measure]:
        return [
            Measure(panel, name)
            for panel in self._model.panels
            for name in [*coloring_names(panel.run), _TEMPERATURE]
            if name != _TEMPERATURE or name in panel.run.dials
        ]
