"""What is said of a map in words, in the view and in the files made from it."""

import math
from collections.abc import Mapping

from tugmap.metrics.api import score
from tugmap.model.panels import Panel
from tugmap.model.scores import SCORE_NAMES
from tugmap.model.titles import settings_text
from tugmap.model.view_model import ViewModel
from tugmap.render.geometry import rows_within
from tugmap.run.run import Run

EDITED = "edited by hand"


def cut(text: str, most: int = 120) -> str:
    """Shorten a text to `most` characters, and replace what UTF-8 cannot carry."""
    short = text if len(text) <= most else f"{text[: most - 1]}…"
    return short.encode(errors="replace").decode()


def error_text(error: BaseException | None) -> str | None:
    """An error as the view shows it."""
    return None if error is None else cut(f"{type(error).__name__}: {error}", 600)


def scores_text(scores: Mapping[str, float]) -> list[str]:
    """The scores that are defined."""
    return [f"{'CPD' if name == 'cpd' else name} {value:.2f}" for name, value in scores.items() if math.isfinite(value)]


def paused_text(run: Run) -> list[str]:
    """Where a run stands, if that is before its end."""
    status = run.status
    return (
        []
        if status.finished
        else [f"{'running' if status.running else 'paused'} at step {status.iteration:,} of {status.steps:,}"]
    )


def phase_at(run: Run) -> str:
    """The phase that the run's timeline has for its present step."""
    return next((name for first, name in reversed(run.timeline.phases) if first <= run.iteration), "")


def untitled(panel: Panel, settings: dict[str, str]) -> list[str]:
    """The settings that a panel's title does not give."""
    titled = settings_text(panel.run, panel.run.settings, panel.parts)
    return [text for name, text in settings.items() if name not in panel.parts or text != titled.get(name)]


def final_scores_text(panel: Panel) -> list[str]:
    """The scores of a map at rest. A comparison has them already."""
    if not (snapshot := panel.run.snapshot()) or snapshot.placed is not None:
        return []
    return scores_text(panel.scores or score(panel.run, panel.run.positions, only=SCORE_NAMES))


def figure_caption(panel: Panel) -> str:
    """The line under a map's title in a figure."""
    run = panel.run
    return " · ".join(
        [*paused_text(run), *final_scores_text(panel), *untitled(panel, settings_text(run, run.settings))]
    )


def preview_caption(panel: Panel) -> str:
    """The same for the saved picture, from the scores that the view has measured already."""
    scores = panel.scores or ({"recall": panel.curve[-1][1]} if panel.curve else {})
    run = panel.run
    return " · ".join([*scores_text(scores), *paused_text(run), *untitled(panel, settings_text(run, run.settings))])


def footnotes(model: ViewModel) -> list[str]:
    """What the reader of a file must know of all panels."""
    scene, notes = model.scene, []
    if count := len(model.runs[0].parked):
        notes.append(f"{count:,} unplaced {'row' if count == 1 else 'rows'} parked under the map")
    if scene.graph is not None and scene.edges and (drawn := len(scene.edges.pairs)) < scene.graph.nnz // 2:
        notes.append(f"{drawn:,} of {scene.graph.nnz // 2:,} edges drawn")
    views = zip(model.viewport.panels, model.geometries, strict=False)
    if any(seen.window and len(rows_within(each.positions, seen.window)) < model.dataset.n for seen, each in views):
        notes.append("zoomed in on part of the map")
    return notes
