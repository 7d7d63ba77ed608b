"""The background side of a view: what it starts, wakes and stops."""

from collections.abc import Callable

from tugmap.view.adornments import Adornments
from tugmap.view.audience import Audience
from tugmap.view.board import Board
from tugmap.view.chore import Chore
from tugmap.view.errands import Errands
from tugmap.view.frames import Message
from tugmap.view.keepsake import Keepsake
from tugmap.view.notebook import Notebook
from tugmap.view.pacing import Pacer
from tugmap.view.scoring import Scorer
from tugmap.view.stream import Stream, Wire
from tugmap.view.styling import Styler


class Presenter:
    """Follows the runs with a chore each for frames, scores, colours and so on. None has a thread while all rests."""

    def __init__(self, board: Board, notebook: Notebook, wire: Wire, report: Callable[[], Message]) -> None:
        self._board = board
        self.error: Exception | None = None
        self.audience = Audience(notebook)
        self.pacer = Pacer(board.runs, self.audience, lambda: board.held)
        self.stream = Stream(board, self.audience, wire, report)
        self.keepsake = Keepsake(board, notebook)
        self.styler = Styler(board, self.stream, wire, self.refresh)
        self.adornments = Adornments(board, self.stream, self.audience, wire)
        self.errands = Errands(board.runs[0].settings.threads, self.fail)
        self._open = False
        self._scorer = Scorer(board, self._poke)
        self._frames = Chore("frames", self.stream.tick, self.fail)
        self._adorning = Chore("adornments", self.adornments.tick, self.fail)
        self._colors = Chore("colours", self.styler.tick, self.fail)
        self._chores = [
            Chore("scores", self._scorer.tick, self.fail),
            self._colors,
            self._frames,
            self._adorning,
            Chore("picture", self.keepsake.tick, self.fail),
        ]
        self._unsubscribers = [run.subscribe(self._poke) for run in board.runs]

    def begin(self) -> None:
        """The view is whole, and can be drawn."""
        self._open = True
        self.refresh()

    def refresh(self) -> None:
        """Show a change that the user made, without waiting for the next frame's turn."""
        if self._open:
            for chore in (self._frames, self._adorning, self._colors):
                chore.hurry()
            self._poke()

    def fail(self, error: Exception | None) -> None:
        """Show one of the view's own errors; None takes it away."""
        news, self.error = repr(error) != repr(self.error), error
        if news:
            self._frames.hurry()

    def finish(self) -> None:
        """Block until the scores, the last frames and the picture are out. The runs must be at rest."""
        self.errands.finish()
        for chore in self._chores:
            chore.finish()

    def leave(self) -> None:
        """Nobody is looking any more."""
        self.audience.dismiss()
        self._board.abandon()
        self._scorer.cancel()
        self.styler.cancel()
        self.adornments.cancel()

    def close(self) -> None:
        """Stop for good."""
        for unsubscribe in self._unsubscribers:
            unsubscribe()
        for chore in self._chores:
            chore.stop()
        self.errands.stop()
        self.pacer.release()
        self.leave()

    def _poke(self) -> None:
        if not self._open:
            return
        self._scorer.keep_up()
        for chore in self._chores:
            chore.poke()
