"""A clip of the maps forming, or of a dial being turned. Frames go to ffmpeg one by one, so memory stays flat."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from tugmap.render.coloring import FIRST_CODE
from tugmap.render.placement import place
from tugmap.render.raster import Rasterizer
from tugmap.runtime.arrays import Array
from tugmap.settings import RULES
from tugmap.view.captions import settings_text
from tugmap.view.export.options import Chosen
from tugmap.view.export.replay import Moment, Replay, Shot, Stretch, pose
from tugmap.view.export.subject import Subject, scored, untitled
from tugmap.view.export.tags import lettering

_SECONDS = 10
_OPENING, _CLOSING = 0.04, 0.14  # the shares of a clip for which the first and the last frame are held
_H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-movflags", "+faststart"]
# Players guess a video's colour matrix unless it is named, and the legend's colours then shift.
_BT709 = ["-vf", "scale=out_color_matrix=bt709,format=yuv420p,setparams=color_primaries=bt709:color_trc=bt709"]


def write_mp4(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """H.264, which slides and browsers play."""
    from tugmap.render.pen import drawing

    with drawing(chosen.font), tempfile.TemporaryDirectory(prefix="tugmap-") as folder:
        film = Film(subject, chosen, width=1280 if subject.board.comparison else 900, fps=30)
        _encode(film, [*_BT709, *_H264], Path(folder, "clip.mp4"), file)


def write_gif(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """One palette serves all frames, with no dithering: so nothing flickers, and the file is small."""
    from tugmap.render.pen import drawing

    with drawing(chosen.font), tempfile.TemporaryDirectory(prefix="tugmap-") as folder:
        film = Film(subject, chosen, width=800 if subject.board.comparison else 560, fps=12.5)
        # ffmpeg's own palette maker would hold every frame in memory.
        exact = subject.board.scene.coloring.tables[subject.ground][FIRST_CODE:]
        _palette(film.samples(), exact, int(chosen.colors)).save(Path(folder, "palette.png"))
        arguments = ["-i", str(Path(folder, "palette.png")), "-lavfi", "paletteuse=dither=none"]
        _encode(film, arguments, Path(folder, "clip.gif"), file)


class Film:
    """The frames of a clip, as (height, width, 4) uint8 arrays. Each overwrites the one before."""

    def __init__(self, subject: Subject, chosen: Chosen, *, width: int, fps: float) -> None:
        from tugmap.render.film import Projector
        from tugmap.render.sheet import Design
        from tugmap.view.export.layout import sheet_for

        board = subject.board
        if not chosen.sweep and not any(run.iteration > run.timeline.earliest for run in board.runs):
            raise ValueError("No map here has taken a step, so there is nothing to film. Export a .png, .svg or .pdf.")
        self.fps, self._chosen, self._comparison = chosen.fps or fps, chosen, board.comparison
        self._replay = Replay(board, chosen.sweep)
        final = [place(pose(placement.positions)) for placement in subject.placements]
        width, height = chosen.size[0] or width, chosen.size[1]
        # At 72 dpi a point is a pixel. H.264 needs even sides.
        font_size = max(10, width / (85 if board.comparison else 54))
        even = 2 * round(width / 2), height and 2 * round(height / 2)
        design = Design(*even, 72, font_size, subject.ground, screen=True, live_captions=chosen.caption)
        self._sheet = sheet_for(subject, chosen, design, [""] * len(final), [placement.box for placement in final])
        self._names = [lettering(board, panel, chosen, self._sheet.names_colors) for panel in board.panels]
        self._rasterizer = Rasterizer(board.scene, subject.ground, aggregate=False)
        self._ratio = max(1.0, font_size / 13)
        self._projector = Projector(self._sheet)
        self.size = self._projector.size

    def __iter__(self) -> Iterator[Array]:
        count = max(2, round((self._chosen.seconds or _SECONDS) * self.fps))
        opening, closing = int(_OPENING * count), int(_CLOSING * count)
        moving = count - opening - closing
        for index, shots in enumerate(self._replay.frames(moving)):
            last = index == moving - 1
            frame = self._draw(shots, last)
            yield from itertools.repeat(frame, 1 + (closing if last else opening * (index == 0)))

    def samples(self) -> list[Array]:
        """A few frames from all over the clip."""
        frames = (self._draw(shots, index == 3) for index, shots in enumerate(self._replay.frames(4)))
        return [frame[..., :3].copy() for frame in frames]

    def _draw(self, shots: list[Shot], last: bool) -> Array:
        sheet, pictures, names, captions = self._sheet, [], [], []
        for frame, shot, tags, stretch in zip(sheet.frames, shots, self._names, self._replay.stretches, strict=True):
            window = shot.placement.box.widened(frame.width / frame.height)
            pictures.append(self._rasterizer.draw(shot.placement, window, *frame.pixels, self._ratio))
            if last:
                names += sheet.name(frame, tags, shot.placement.positions, window, pictures[-1])
            captions.append(" · ".join(self._caption(stretch, shot.moment, last)) if self._chosen.caption else "")
        return self._projector.frame(pictures, captions, names)

    def _caption(self, stretch: Stretch, moment: Moment, last: bool) -> list[str]:
        panel, sweep, step = stretch.panel, self._chosen.sweep, f"step {moment.step:,}"
        run = panel.run
        if sweep and stretch.moves:
            said = settings_text(run, moment.settings, [sweep[0]])
            return [step, said.pop(sweep[0]), *untitled(panel, said)]
        if last or not stretch.moves:
            scores = scored(panel) if last else []
            return [*[step] * (not self._comparison), *scores, *untitled(panel, settings_text(run, moment.settings))]
        # A phase such as "early exaggeration" has a setting of its own, which overrides the dial.
        own = moment.phase.replace(" ", "_")
        if value := moment.settings.get(own):
            said = settings_text(run, moment.settings)
            said.pop(own, None)
            return [step, f"{moment.phase} {value:g}", *untitled(panel, said)]
        main = [name for name in run.dials if RULES[name].dial][: not self._comparison]
        return [step, moment.phase, *untitled(panel, settings_text(run, moment.settings, main))]


def _palette(samples: list[Array], exact: Array, colors: int) -> Image.Image:
    """The 16 x 16 image of colours that ffmpeg takes; its last entry is transparent.

    The ground is kept exactly, and so are the `exact` colours if they are few. The rest go where these serve worst.
    """
    pixels = np.concatenate([sample.reshape(-1, 3)[::3] for sample in samples])
    kept = np.vstack([pixels[0], exact if len(exact) < colors / 2 else exact[:0]])
    for color in kept:
        pixels = pixels[np.abs(pixels - color.astype(np.int16)).max(axis=1) > 600 / colors]
    spare, pixels = colors - 1 - len(kept), np.vstack([pixels, kept[0]])
    found = Image.fromarray(pixels[None]).quantize(spare, Image.Quantize.MAXCOVERAGE, kmeans=1 + len(pixels) // 200)
    chosen = np.vstack([kept, np.reshape(found.getpalette() or [], (-1, 3))[:spare]])
    table = np.full((256, 4), (*kept[0], 255), np.uint8)
    table[: len(chosen), :3], table[-1] = chosen, 0
    return Image.fromarray(table.reshape(16, 16, 4))


def _encode(film: Film, arguments: Iterable[str], draft: Path, file: IO[bytes]) -> None:
    import imageio_ffmpeg

    source = ["-f", "rawvideo", "-pix_fmt", "rgb0", "-s", "{}x{}".format(*film.size), "-r", str(film.fps), "-i", "-"]
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *source, *arguments, str(draft)]
    log = draft.with_suffix(".log")
    # If ffmpeg stops early, its log says why.
    with (
        suppress(BrokenPipeError),
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors) as ffmpeg,
    ):
        assert ffmpeg.stdin is not None
        for frame in film:
            ffmpeg.stdin.write(frame.data)
    if ffmpeg.wait():
        raise RuntimeError(f"ffmpeg could not write the clip: {log.read_text(errors='replace')[-600:].strip()}")
    with draft.open("rb") as made:
        shutil.copyfileobj(made, file)
