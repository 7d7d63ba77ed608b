"""Keep up to date all that is drawn on and around the maps. js/src/live.ts declares the shapes."""

import time
from collections.abc import Callable

from tugmap.runtime.job import Job
from tugmap.view.audience import Audience
from tugmap.view.board import Board
from tugmap.view.frames import Look
from tugmap.view.images import thumbnails
from tugmap.view.marks import marks
from tugmap.view.names import Namer
from tugmap.view.springs import springs, stiffness_chart
from tugmap.view.stream import Stream, Wire
from tugmap.view.timeline import timeline

TRAITS = ("_timeline", "_stiffness", "_marks", "_springs", "_thumbnails", "_name_tags")

_SHORTEST_GAP, _LONGEST_GAP, _CPU_SHARE = 0.1, 1.0, 0.006


class Adornments:
    """Each trait holds one kind, and is sent only when that has changed."""

    def __init__(self, board: Board, stream: Stream, audience: Audience, wire: Wire) -> None:
        self._board, self._stream, self._audience, self._wire = board, stream, audience, wire
        self.namers = [Namer(board, panel) for panel in board.panels]
        self._sent: dict[str, object] = {}
        self._seen: object = None
        self._job = Job(board.runs[0].settings.threads)

    def cancel(self) -> None:
        """Stop the search for islands, if one is in progress."""
        self._job.cancelled, self._job = True, Job(self._job.threads)

    def tick(self) -> float | None:
        """Returns the seconds until the next tick, or None if all is up to date."""
        board, look, began = self._board, self._stream.look, time.thread_time()
        if not (running := board.running):
            board.arrange()
        elif not self._audience.watching:
            return _LONGEST_GAP / 4
        seen = (
            [(p.placement, p.run.status.running, p.run.status.revision, id(p.newcomers)) for p in board.panels],
            (board.scene, board.names, board.pictures, board.springs, board.held, look),
            board.dataset.metadata.annotations.revision,
        )
        if seen == self._seen:
            return _SHORTEST_GAP if running else None
        for name, make in zip(TRAITS, self._makers(look), strict=True):
            if (value := make()) != self._sent.get(name):
                self._wire.store(name, {"value": value})
                self._sent[name] = value
        self._seen = seen
        gap = 0.0 if board.springs else (time.thread_time() - began) / _CPU_SHARE
        return min(max(gap, _SHORTEST_GAP), _LONGEST_GAP) if running else 0.0

    def _makers(self, look: Look) -> list[Callable[[], object]]:
        board = self._board
        return [
            lambda: timeline(board),
            lambda: stiffness_chart(board),
            lambda: [marks(board, panel) for panel in board.panels],
            lambda: [springs(panel) if board.springs else None for panel in board.panels],
            lambda: [thumbnails(board, look, index) for index in range(len(board.panels))],
            lambda: [namer.names(look, index, self._job) for index, namer in enumerate(self.namers)],
        ]
