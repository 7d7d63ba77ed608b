"""The background side of a view: what it starts, wakes and stops."""

from collections.abc import Callable

from tugmap.view.audience import Audience
from tugmap.view.board import Board
from tugmap.view.chore import Chore
from tugmap.view.frames import Message
from tugmap.view.keepsake import Keepsake
from tugmap.view.notebook import Notebook
from tugmap.view.pacing import Pacer
from tugmap.view.scoring import Scorer
from tugmap.view.stream import Stream, Wire


class Presenter:
    """Follows the runs with three chores: frames, scores and the saved picture. None has a thread while all rests."""

    def __init__(self, board: Board, notebook: Notebook, wire: Wire, report: Callable[[], Message]) -> None:
        self._board = board
        self.error: Exception | None = None
        self.audience = Audience(notebook)
        self.pacer = Pacer(board.runs, self.audience)
        self.stream = Stream(board, self.audience, wire, report)
        self.keepsake = Keepsake(board, notebook)
        self._scorer = Scorer(board, self._poke)
        self._frames = Chore("frames", self.stream.tick, self.fail)
        self._chores = [
            Chore("scores", self._scorer.tick, self.fail),
            self._frames,
            Chore("picture", self.keepsake.tick, self.fail),
        ]
        self._unsubscribers = [run.subscribe(self._poke) for run in board.runs]

    def refresh(self) -> None:
        """Show a change that the user made, without waiting for the next frame's turn."""
        self._frames.hurry()
        self._poke()

    def fail(self, error: Exception | None) -> None:
        """Show one of the view's own errors; None takes it away."""
        news, self.error = repr(error) != repr(self.error), error
        if news:
            self._frames.hurry()

    def finish(self) -> None:
        """Block until the scores, the last frames and the picture are out. The runs must be at rest."""
        for chore in self._chores:
            chore.finish()

    def leave(self) -> None:
        """Nobody is looking any more."""
        self.audience.dismiss()
        self._board.abandon()
        self._scorer.cancel()

    def close(self) -> None:
        """Stop for good."""
        for unsubscribe in self._unsubscribers:
            unsubscribe()
        for chore in self._chores:
            chore.stop()
        self.pacer.release()
        self.leave()

    def _poke(self) -> None:
        self._scorer.keep_up()
        for chore in self._chores:
            chore.poke()
