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
from tugmap.render.placement import Placement, place
from tugmap.render.raster import Rasterizer
from tugmap.runtime.arrays import Array
from tugmap.settings import RULES
from tugmap.view.export.options import Chosen
from tugmap.view.export.replay import Replay, Stretch, pose
from tugmap.view.export.subject import EDITED, Subject, phase_at, scores_text, settings_text
from tugmap.view.export.tags import lettering, names_by_color

_SECONDS = 10
_OPENING, _CLOSING = 0.04, 0.14  # the shares of a clip for which the first and the last frame are held
_CAMERA_SECONDS = 0.8
_H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-movflags", "+faststart"]
# Players guess a video's colour matrix unless it is named, and the legend's colours then shift.
_BT709 = ["-vf", "scale=out_color_matrix=bt709,format=yuv420p,setparams=color_primaries=bt709:color_trc=bt709"]


def write_mp4(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """H.264, which slides and browsers play."""
    from tugmap.render.sheet import drawing

    with drawing(chosen.font), tempfile.TemporaryDirectory(prefix="tugmap-") as folder:
        film = Film(subject, chosen, width=1280 if subject.board.comparison else 900, fps=30)
        _encode(film, [*_BT709, *_H264], Path(folder, "clip.mp4"), file)


def write_gif(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """One palette serves all frames, with no dithering: so nothing flickers, and the file is small."""
    from tugmap.render.sheet import drawing

    with drawing(chosen.font), tempfile.TemporaryDirectory(prefix="tugmap-") as folder:
        film = Film(subject, chosen, width=800 if subject.board.comparison else 560, fps=12.5)
        # ffmpeg's own palette maker would hold every frame in memory.
        exact = subject.board.scene.coloring.tables[subject.ground][FIRST_CODE:]
        _palette(film.samples(), exact, int(chosen.colors)).save(Path(folder, "palette.png"))
        arguments = ["-i", str(Path(folder, "palette.png")), "-lavfi", "paletteuse=dither=none"]
        _encode(film, arguments, Path(folder, "clip.gif"), file)


class Film:
    """The frames of a clip, as (height, width, 3) uint8 arrays."""

    def __init__(self, subject: Subject, chosen: Chosen, *, width: int, fps: float) -> None:
        from tugmap.render.sheet import Design, Heading, Sheet

        board = subject.board
        if not chosen.sweep and not any(run.iteration > run.timeline.earliest for run in board.runs):
            raise ValueError("No map here has taken a step, so there is nothing to film. Export a .png, .svg or .pdf.")
        self.fps, self._chosen, self._comparison = chosen.fps or fps, chosen, board.comparison
        self._edited = [run.status.edited for run in board.runs]
        self._replay = Replay(board, chosen.sweep)
        final = [place(pose(placement.positions)) for placement in subject.placements]
        width, height = chosen.size[0] or width, chosen.size[1]
        # At 72 dpi a point is a pixel. H.264 needs even sides.
        font_size = max(10, width / (85 if board.comparison else 54))
        even = 2 * round(width / 2), height and 2 * round(height / 2)
        title, names = chosen.title if board.comparison else None, names_by_color(board, chosen)
        design = Design(*even, 72, font_size, subject.ground, names, chosen.legend, title, board.columns, True)
        titles = [p.title if board.comparison or chosen.title is None else chosen.title for p in board.panels]
        headings = [Heading(t, " " * chosen.caption, EDITED * e) for t, e in zip(titles, self._edited, strict=True)]
        self._sheet = Sheet(design, board.scene.coloring, headings, [placement.box for placement in final])
        self._names = [lettering(board, panel, chosen, self._sheet.names_colors) for panel in board.panels]
        self._rasterizer = Rasterizer(board.scene, subject.ground, aggregate=False)
        self._ratio = max(1.0, font_size / 13)
        self._backdrop = self._sheet.pixels()
        self.size = self._backdrop.shape[1], self._backdrop.shape[0]

    def __iter__(self) -> Iterator[Array]:
        count = max(2, round((self._chosen.seconds or _SECONDS) * self.fps))
        opening, closing = int(_OPENING * count), int(_CLOSING * count)
        moving = count - opening - closing
        for index, placements in enumerate(self._replay.frames(moving, _CAMERA_SECONDS * self.fps)):
            last = index == moving - 1
            frame = self._draw(placements, last)
            yield from itertools.repeat(frame, 1 + (closing if last else opening * (index == 0)))

    def samples(self) -> list[Array]:
        """A few frames from all over the clip."""
        return [self._draw(placements, index == 3) for index, placements in enumerate(self._replay.frames(4, 1))]

    def _draw(self, placements: list[Placement], last: bool) -> Array:
        sheet, picture, names = self._sheet, Image.fromarray(self._backdrop), []
        for frame, placement, tags in zip(sheet.frames, placements, self._names, strict=True):
            window = placement.box.widened(frame.width / frame.height)
            points = self._rasterizer.draw(placement, window, *frame.pixels, self._ratio)
            picture.paste(layer := Image.fromarray(points), (round(frame.left), round(frame.top)), layer)
            if last:
                names += sheet.name(frame, tags, placement.positions, window, points)
        captions = [self._caption(stretch, last) * self._chosen.caption for stretch in self._replay.stretches]
        return sheet.letter(np.asarray(picture), captions, names)

    def _caption(self, stretch: Stretch, last: bool) -> str:
        panel, sweep = stretch.now, self._chosen.sweep
        run, scores = panel.run, scores_text(panel) * last
        if stretch.first == stretch.last or scores:
            return " · ".join(scores or settings_text(panel))
        if sweep:
            said = settings_text(panel, [sweep[0]])
            said.sort(key=lambda text: not text.startswith(sweep[0]))
            return " · ".join([f"step {run.iteration:,}", *said])
        phase = "finished" if last and run.status.finished else phase_at(run)
        main = [name for name in run.dials if RULES[name].dial][: not self._comparison]
        # A phase such as "early exaggeration" has a setting of its own, which overrides the dial.
        own = run.settings.get(phase.replace(" ", "_"))
        said = settings_text(panel, () if own else main)
        if own:
            said = [text for text in said if not text.startswith(phase.replace(" ", "_"))]
        return " · ".join([f"step {run.iteration:,}", f"{phase} {own:g}" if own else phase, *said])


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

    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*film.size), "-r", str(film.fps), "-i", "-"]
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
            ffmpeg.stdin.write(frame.tobytes())
    if ffmpeg.wait():
        raise RuntimeError(f"ffmpeg could not write the clip: {log.read_text(errors='replace')[-600:].strip()}")
    with draft.open("rb") as made:
        shutil.copyfileobj(made, file)
