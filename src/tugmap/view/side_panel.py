"""The side panel, and the analyses that it can show. A function with `@register` is all that a new one needs."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tugmap.analysis.check import check
from tugmap.analysis.explain import explain
from tugmap.analysis.find import around_match, find
from tugmap.analysis.neighbors import neighbors
from tugmap.analysis.selection import chosen_rows
from tugmap.model.captions import cut, error_text
from tugmap.model.fields import Fields
from tugmap.model.messages import digest
from tugmap.model.panels import Message, Panel
from tugmap.model.tooltips import describe, neighbor_links, row_image, short_texts
from tugmap.model.view_model import ViewModel
from tugmap.render.geometry import bounds
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.job import Cancelled, Job
from tugmap.view.streaming import Comm
from tugmap.view.workers import BackgroundWorker


class Answer(NamedTuple):
    """An analysis's result for Python, its content for the browser, and the rows that it found and to zoom to."""

    result: Any
    content: Message | None
    select: Ints | None = None
    zoom_to: Ints | None = None


class Analysis(NamedTuple):
    """`run` takes the model, a panel, a job or None, and its own keywords. One with a `button` gets `rows`."""

    run: Callable[..., Answer]
    button: str = ""  # that is shown while there is a selection
    help: str = ""
    meanwhile: str = ""  # what the side panel says until the answer is there


ANALYSES: dict[str, Analysis] = {}


def register(name: str, **about: str) -> Callable[[Callable[..., Answer]], Callable[..., Answer]]:
    """Offer a function in the side panel. The keywords are those of `Analysis`."""

    def add(run: Callable[..., Answer]) -> Callable[..., Answer]:
        ANALYSES[name] = Analysis(run, **about)
        return run

    return add


def buttons() -> list[Message]:
    """The analyses that the browser offers for a selection."""
    return [{"name": name, "label": each.button, "help": each.help} for name, each in ANALYSES.items() if each.button]


class SidePanel:
    """Shows one answer at a time, about the maps as they are now."""

    def __init__(self, model: ViewModel, worker: BackgroundWorker, comm: Comm, select: Callable[[Ints], None]) -> None:
        self._model, self._worker, self._comm, self._select = model, worker, comm, select
        self._zooms = itertools.count()
        self._typed: tuple[Array | None, Array | None] | None = None  # the selection before a search, and after it

    def show(self, name: str, panel: Panel, job: Job | None = None, **keywords: Any) -> Any:
        """Run an analysis on the caller's thread, show its answer, and return its result."""
        basis = self._basis(name, panel, keywords)
        answer = ANALYSES[name].run(self._model, panel, job, **keywords)
        self._send(answer.content and answer.content | {"basis": basis}, job)
        if answer.select is not None:
            with self._model.history.together(job and "search"):  # one undo for all that was typed
                self._select_found(answer.select, typed=job is not None)
        if answer.zoom_to is not None and len(answer.zoom_to):
            self._model.arrange()
            boxes = [each.geometry and bounds(each.geometry, np.asarray(answer.zoom_to)) for each in self._model.panels]
            self._comm.store("_zoom_target", {"value": {"serial": next(self._zooms), "boxes": boxes}})
        return answer.result

    def show_later(self, name: str, panel: Panel, **keywords: Any) -> None:
        """The same in the background, in place of the question before. An error becomes the answer."""
        analysis = ANALYSES[name]

        def task(job: Job) -> None:
            try:
                if analysis.meanwhile:
                    self._send(_content(analysis.button, [analysis.meanwhile], working=True), job)
                self.show(name, panel, job, **keywords)
            except Cancelled:
                raise
            except Exception as error:
                reason = str(error) if isinstance(error, ValueError) else error_text(error)
                self._send(_content(analysis.button, [reason or ""], failed=True), job)

        self._worker.submit(task, replace=True)

    def close(self) -> None:
        """Hide it, and stop work on its answer."""
        self._worker.cancel()
        self._typed = None
        self._send(None, None)

    def _basis(self, name: str, panel: Panel, keywords: Message) -> Message:
        """What an answer rests on, by which the browser sees that it is out of date, and how to ask again."""
        index, rows = self._model.panels.index(panel), keywords.get("rows")
        basis = {"panel": index, "step": panel.run.iteration, "digest": None, "annotations": None}
        if rows is not None:  # naming the rows is the usual next step, and leaves the answer true
            return basis | {"digest": digest(rows), "again": {"type": "analyze", "name": name, "panel": index}}
        basis["annotations"] = self._model.dataset.metadata.annotations.revision
        if "query" in keywords:
            return basis | {"step": None, "again": {"type": "find", "query": cut(str(keywords["query"]), 10_000)}}
        row = int(chosen_rows(panel.run, keywords["row"])[0])
        return basis | {"again": {"type": "read", "panel": index, "row": row}}

    def _select_found(self, rows: Ints, typed: bool) -> None:
        """A search that finds nothing keeps the selection, even if its first few letters had found something."""
        now = self._model.scene.selected
        before = self._typed[0] if typed and self._typed and self._typed[1] is now else now
        if len(rows):
            self._select(rows)
        elif before is not now:
            self._select(np.empty(0, np.intp) if before is None else np.flatnonzero(before))
        self._typed = (before, self._model.scene.selected) if typed else None

    def _send(self, content: Message | None, job: Job | None) -> None:
        if job is not None:
            job.check()
        self._comm.store("_side_panel", {"value": content})


@register("find")
def _find(model: ViewModel, panel: Panel, job: Job | None, query: str, **options: Any) -> Answer:
    """What the view shows, and all values that it was given, are searched too. A click on a match reads it."""
    encodings = model.encodings
    shown = [encodings.classes, *encodings.text_columns, *encodings.given.values()]
    if not encodings.color_is_derived:
        shown.append(encodings.color)
    if model.shows_islands and not panel.run.status.running:
        shown.append(model.islands(panel, job).as_field())
    also = [column for column in dict.fromkeys(shown) if column is not None and column.kind in ("category", "text")]
    if options.get("within") is not None:
        options["within"] = Fields(model).column(options["within"])
    # Not under `job`: the next keystroke cancels that, and would need the same folded texts.
    matches = find(panel.run, query, also=also, **options)
    if not query.strip():
        return Answer(matches, None, matches.rows)
    lines = [
        line | {"match": around_match(cut(match, 300), matches.query)}
        for line, match in zip(_row_lines(model, matches.first["row"].tolist(), 0), matches.first["match"], strict=True)
    ]
    content = _content("", matches.summary(), matches=True, lists=[_list("", lines)] if lines else [])
    return Answer(matches, content, matches.rows, matches.rows[: matches.exact or None])


@register("read")
def _read(model: ViewModel, panel: Panel, job: Job | None, row: int | str, **options: Any) -> Answer:
    """A row in full, with its neighbours. A click on one of them reads that."""
    found, index = neighbors(panel.run, row, job=job, **options), model.panels.index(panel)
    model.arrange()

    def listed(title: str, table: Any, flag: str) -> Message:
        lines = zip(_row_lines(model, table["row"].tolist(), index), table[flag].tolist(), strict=True)
        return _list(title, [line | {"flag": flag if on else None} for line, on in lines])

    info = describe(model, found.row, longest=20_000)
    info["neighbors"] = neighbor_links(model, found, index)
    lists = [listed("In the data", found.true, "torn"), listed("On the map", found.on_map, "false")]
    return Answer(found, _content(info["title"], found.summary()[1:], row=info, lists=lists if found.count else []))


@register(
    "check",
    button="Check",
    help="How well does the data support this island?",
    meanwhile="Mapping noise, and the data from other starts…",
)
def _check(model: ViewModel, panel: Panel, job: Job | None, rows: Any, **options: Any) -> Answer:
    """Evidence for a group of rows, and no verdict."""
    evidence = check(panel.run, rows, job=job, **{"labels": model.island_classes, **options})
    leads = [_line(each["name"], f"{each['share']:.1%}") for each in evidence.leads.to_dict("records")]
    lists = [_list(title, leads) for title in evidence.tables() if leads]
    return Answer(evidence, _content("Check", evidence.summary(), lists=lists))


@register("explain", button="Explain", help="What sets these rows apart?", meanwhile="Comparing…")
def _explain(model: ViewModel, panel: Panel, job: Job | None, rows: Any, **options: Any) -> Answer:
    """A click on a feature colours the map by it."""
    explanation = explain(panel.run, rows, job=job, **{"labels": model.island_classes, **options})
    tables = {title: table for title, table in explanation.tables().items() if len(table)}
    greatest = max((table["effect"].abs().max() for table in tables.values()), default=1)
    fields = Fields(model)

    def line(feature: str, effect: float) -> Message:
        command = {"type": "show_feature", "name": cut(fields.feature_spec(feature), 10_000)}
        return _line(feature, f"{effect:+.1f}") | {"bar": float(effect / greatest), "command": command}

    lists = [_list(title, list(map(line, table["feature"], table["effect"]))) for title, table in tables.items()]
    return Answer(explanation, _content("Explain", explanation.summary(), lists=lists))


def _content(title: str, sentences: list[str], **parts: Any) -> Message:
    empty: Message = {"working": False, "failed": False, "matches": False, "basis": None, "row": None, "lists": []}
    return {"title": cut(title), "sentences": [cut(sentence, 600) for sentence in sentences], **empty, **parts}


def _list(title: str, lines: list[Message]) -> Message:
    return {"title": cut(title), "lines": lines}


def _line(text: str, value: str = "") -> Message:
    return {"text": cut(text, 200), "value": value, "bar": None, "flag": None, "image": None, "command": None}


def _row_lines(model: ViewModel, rows: list[int], panel: int) -> list[Message]:
    """Rows as this view shows them: by their columns, and with their images."""
    return [
        _line(text) | {"image": row_image(model, row), "command": {"type": "read", "panel": panel, "row": row}}
        for row, text in zip(rows, short_texts(model, rows), strict=True)
    ]
