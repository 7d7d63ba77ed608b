"""Points that find their places one by one, on springs to prototypes that are already placed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tugmap.forces.moment import Moment, Term
from tugmap.forces.springs import Stiffness, adding, as_anchors, heat_of, padded, pulls_on
from tugmap.knn.sharded import Use
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

_LOCATING_ROUNDS = 8


def locator(anchors: Floats, curve: Stiffness) -> Use:
    """Relaxes points, each alone, on springs to fixed anchors, from beside the nearest.

    It takes their rest lengths (m, anchors), and returns (m, 4): x, y, temperature and the nearest anchor.
    """
    return partial(_located, curve.law, as_anchors(anchors))


def _located(law: Floats, anchors: Floats, lengths: Floats) -> Floats:
    out = np.empty((len(lengths), 4), np.float32)
    _locate(law, padded(lengths), anchors, lengths.shape[1], out)
    return out


@kernel
def _locate(law: Floats, lengths: Floats, anchors: Floats, count: int, out: Floats) -> None:
    for i in range(len(out)):
        nearest, shortest, fingerprint = 0, lengths[i, 0], lengths[i, count - 1]
        for j in range(count):
            if lengths[i, j] < shortest:
                nearest, shortest = j, lengths[i, j]
        # Off the anchor, in a direction that depends on this point alone, so that no two begin on one line.
        angle, offset = np.float32(2.4 * nearest) + fingerprint, np.float32(0.05) * shortest
        x, y = anchors[0, nearest] + offset * np.cos(angle), anchors[1, nearest] + offset * np.sin(angle)
        vx = vy = heat = np.float32(0)
        for _ in range(_LOCATING_ROUNDS):
            fx, fy, heat = pulls_on(law, x, y, lengths[i], anchors, count, -8)
            vx, vy = np.float32(0.3) * vx + fx, np.float32(0.3) * vy + fy
            x, y = x + vx, y + vy
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = x, y, heat, nearest


@dataclass(frozen=True)
class Arrivals:
    """Takes the rows `arriving` to where a `locator` puts them among the leading `anchors` rows.

    A row that is no prototype then rides along with its nearest prototype, until it is located again.
    """

    over_lengths: Callable[[range, int, Use, Job], Floats]  # uses the rest lengths from rows to leading anchors
    prototypes: int

    def __call__(self, moment: Moment) -> Term | None:
        arriving, y = moment.dials["arriving"], moment.positions
        leaders = moment.memory.get("leaders", np.empty(0, np.int32))
        term, moves = None, moment.memory.get("velocity", y[:0])
        if arriving:
            first, count = arriving.start, moment.dials["anchors"]
            found = self.over_lengths(arriving, count, locator(y[:count], moment.dials["curve"]), moment.job)
            term = adding(found[:, :2] - y[first : arriving.stop], first)
            heat_of(moment)[first : arriving.stop] = found[:, 2]
            if first >= self.prototypes:
                parts = leaders[: first - self.prototypes], found[:, 3], leaders[arriving.stop - self.prototypes :]
                leaders = np.concatenate(parts, dtype=np.int32, casting="unsafe")
        elif len(leaders) and len(moves) == self.prototypes:
            term = adding(moves.take(leaders, axis=0), self.prototypes)
        moment.keep.update(leaders=leaders, placed=max(moment.memory.get("placed", 0), arriving.stop))
        return term
