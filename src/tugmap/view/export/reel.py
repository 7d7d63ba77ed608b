"""The animation of a page, as small as it can be kept. js/src/page/player.ts plays it."""

import numpy as np

from tugmap.render.placement import Placement, place
from tugmap.runtime.arrays import Array
from tugmap.view.board import Board
from tugmap.view.export.packing import pack
from tugmap.view.export.replay import Replay
from tugmap.view.frames import Look, Message, PointEncoder

DROPPED_BITS = 6  # of 16: a moving point is placed to a thousandth of the map
_MOST_FRAMES, _FEWEST_FRAMES = 120, 4
_USUAL_BYTES = 1.3  # a point and frame, compressed


def resting_frames(board: Board) -> list[Message]:
    """Each panel's map, at full precision."""
    return [_frame(board, panel.placement, True) for panel in board.panels if panel.placement]


def packed_scenes(board: Board, budget: float) -> bytes:
    """As many moving frames as fit in `budget` bytes."""
    count = int(min(_MOST_FRAMES, budget / (_USUAL_BYTES * board.dataset.n * len(board.panels))))
    if count >= _FEWEST_FRAMES and (replay := Replay(board)).last:
        while count >= _FEWEST_FRAMES:
            packed = pack(_scenes(board, replay, count), prose=False)
            if len(packed) <= budget:
                return packed
            count = min(count - 1, int(0.9 * count * budget / len(packed)))
    return pack([])


def _scenes(board: Board, replay: Replay, count: int) -> list[Message]:
    """Each frame holds the change from the one before. A panel that never moves has none."""
    scenes: list[Message] = []
    before = np.zeros((len(board.panels), 2 * board.dataset.n), np.int16)
    for _, shots in zip(range(count), replay.frames(count + 1), strict=False):
        frames: list[Message | None] = []
        for stretch, (placement, _), known in zip(replay.stretches, shots, before, strict=True):
            if not stretch.moves:
                frames.append(None)
                continue
            frame = _frame(board, place(placement.positions), False)
            coarse = (np.frombuffer(frame["data"], np.uint16) >> DROPPED_BITS).astype(np.int16)
            frames.append(frame | {"data": _planes(coarse - known), "camera": list(placement.box)})
            known[:] = coarse
        steps, phases = [shot.moment.step for shot in shots], [shot.moment.phase for shot in shots]
        scenes.append({"frames": frames, "steps": steps, "phases": phases})
    return scenes


def _frame(board: Board, placement: Placement, resting: bool) -> Message:
    frame = PointEncoder().encode(placement, board.scene, Look(()), 0, resting)
    return frame | {"box": list(placement.box), "resting": resting}


def _planes(changes: Array) -> bytes:
    """Small changes of either sign as small numbers; all their low bytes, then all their high ones."""
    folded = ((changes << 1) ^ (changes >> 15)).view(np.uint16)
    return folded.astype(np.uint8).tobytes() + (folded >> 8).astype(np.uint8).tobytes()
