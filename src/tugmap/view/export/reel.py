"""The animation of a page, as small as it can be kept. js/src/page/player.ts plays it."""

import zlib

import numpy as np

from tugmap.render.placement import Placement, place
from tugmap.runtime.arrays import Array
from tugmap.view.board import Board
from tugmap.view.export.replay import Replay
from tugmap.view.export.subject import phase_at
from tugmap.view.frames import Look, Message, PointEncoder

_MOST_FRAMES, _FEWEST_FRAMES = 120, 4
_DROPPED_BITS = 6  # of 16: a moving point is placed to a thousandth of the map
_USUAL_BYTES = 1.3  # a point and frame, compressed


def reel(board: Board, budget: float) -> Message:
    """The resting frame of each panel, and before it as many moving ones as compress to `budget` bytes."""
    ends = [_frame(board, panel.placement, True) for panel in board.panels if panel.placement]
    count = int(min(_MOST_FRAMES, budget / (_USUAL_BYTES * board.dataset.n * len(board.panels))))
    if count >= _FEWEST_FRAMES and (replay := Replay(board)).last:
        while count >= _FEWEST_FRAMES:
            scenes = _scenes(board, replay, count)
            size = sum(len(zlib.compress(frame["data"])) for scene in scenes for frame in scene["frames"] if frame)
            if size <= budget:
                return {"scenes": scenes, "ends": ends, "droppedBits": _DROPPED_BITS}
            count = min(count - 1, int(0.9 * count * budget / size))
    return {"scenes": [], "ends": ends, "droppedBits": _DROPPED_BITS}


def _scenes(board: Board, replay: Replay, count: int) -> list[Message]:
    """Each frame holds the change from the one before. A panel that never moves has none."""
    scenes: list[Message] = []
    before = np.zeros((len(board.panels), 2 * board.dataset.n), np.int16)
    for _, placements in zip(range(count), replay.frames(count + 1, 1), strict=False):
        frames: list[Message | None] = []
        for stretch, placement, known in zip(replay.stretches, placements, before, strict=True):
            if stretch.first == stretch.last:
                frames.append(None)
                continue
            frame = _frame(board, place(placement.positions), False)
            coarse = (np.frombuffer(frame["data"], np.uint16) >> _DROPPED_BITS).astype(np.int16)
            frames.append(frame | {"data": _planes(coarse - known)})
            known[:] = coarse
        runs = [stretch.now.run for stretch in replay.stretches]
        scenes.append({"frames": frames, "steps": [run.iteration for run in runs], "phases": [*map(phase_at, runs)]})
    return scenes


def _frame(board: Board, placement: Placement, resting: bool) -> Message:
    frame = PointEncoder().encode(placement, board.scene, Look(()), 0, resting)
    return frame | {"box": list(placement.box), "resting": resting}


def _planes(changes: Array) -> bytes:
    """Small changes of either sign as small numbers; all their low bytes, then all their high ones."""
    folded = ((changes << 1) ^ (changes >> 15)).astype("<u2")
    return folded.view(np.uint8).reshape(-1, 2).T.tobytes()
