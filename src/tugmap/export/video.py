"""A clip of the maps forming, or of a dial being turned. Frames go to ffmpeg one by one, so memory stays flat."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tugmap.export.figure import compose, fixed_theme, printed_labels, with_options
from tugmap.export.replay import PanelFrame, Replay, StepInfo, StepRange
from tugmap.model.captions import final_scores_text, untitled
from tugmap.model.dials import dials_of
from tugmap.model.panels import Panel
from tugmap.model.titles import settings_text
from tugmap.model.view_model import ViewModel
from tugmap.render.colors import FIRST_CODE
from tugmap.render.figure import FigureSpec, window_for
from tugmap.render.raster import Rasterizer
from tugmap.runtime.arrays import Array
from tugmap.runtime.compiled import kernel
from tugmap.settings import Config

_OPENING, _CLOSING = 0.04, 0.14  # the shares of a clip for which the first and the last frame are held
_H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-movflags", "+faststart"]
# Players guess a video's colour matrix unless it is named, and the legend's colours then shift.
_BT709 = ["-vf", "scale=out_color_matrix=bt709,format=yuv420p,setparams=color_primaries=bt709:color_trc=bt709"]


def write_mp4(model: ViewModel, file: IO[bytes], options: Config) -> None:
    """H.264, which slides and browsers play."""
    with tempfile.TemporaryDirectory(prefix="tugmap-") as folder:
        video = Video(model, options, width=1280 if model.comparison else 900, fps=30)
        _encode(video, [*_BT709, *_H264], Path(folder, "clip.mp4"), file)


def write_gif(model: ViewModel, file: IO[bytes], options: Config) -> None:
    """One palette serves all frames, with no dithering: so nothing flickers, and the file is small."""
    with tempfile.TemporaryDirectory(prefix="tugmap-") as folder:
        video = Video(model, options, width=800 if model.comparison else 560, fps=12.5)
        # ffmpeg's own palette maker would hold every frame in memory.
        exact = model.scene.coloring.tables[fixed_theme(options)][FIRST_CODE:]
        _palette(video.samples(), exact, int(options.colors)).save(Path(folder, "palette.png"))
        arguments = ["-i", str(Path(folder, "palette.png")), "-lavfi", "paletteuse=dither=none"]
        _encode(video, arguments, Path(folder, "clip.gif"), file)


class Video:
    """The frames of a clip, as (height, width, 4) uint8 arrays. Each overwrites the one before.

    The figure is drawn once, and each frame's maps and captions are laid over a copy of it.
    """

    def __init__(self, model: ViewModel, options: Config, *, width: int, fps: float) -> None:
        from tugmap.render.matplotlib_canvas import MatplotlibCanvas

        if not options.sweep and not any(run.iteration > run.timeline.earliest for run in model.runs):
            raise ValueError("No map here has taken a step, so there is nothing to film. Export a .png, .svg or .pdf.")
        self.fps, self._options, self._comparison = options.fps or fps, options, model.comparison
        if options.sweep:  # the caption has that dial's value, so a title must not
            model = model.copy([_without(panel, options.sweep[0]) for panel in model.panels], model.viewport)
        self._replay = Replay(model, options.sweep)
        width, height = options.size[0] or width, options.size[1]
        font_size = max(10, width / (85 if model.comparison else 54))
        # At 72 dpi a point is a pixel. H.264 needs even sides.
        canvas = self._canvas = MatplotlibCanvas(72, fixed_theme(options), options.font)
        even = 2 * round(width / 2), height and 2 * round(height / 2)
        spec = with_options(model, FigureSpec(*even, font_size, screen=True, live_captions=options.caption), options)
        self._figure = compose(model, canvas, spec, [""] * len(model.panels), options.title)
        self._labels = printed_labels(model, self._figure, options)
        self._rasterizer = Rasterizer(model.scene, canvas.theme, model.viewport.highlight, aggregate=False)
        self._ratio = max(1.0, font_size / 13)
        self._buffer = canvas.take_layer()
        self._backdrop, self.size = self._buffer.copy(), self._buffer.shape[1::-1]
        # matplotlib would take longer over one caption than a whole map takes.
        self._font = ImageFont.truetype(canvas.font_file(), font_size)

    def __iter__(self) -> Iterator[Array]:
        count = max(2, round(self._options.seconds * self.fps))
        opening, closing = int(_OPENING * count), int(_CLOSING * count)
        moving = count - opening - closing
        for index, panels in enumerate(self._replay.frames(moving)):
            last = index == moving - 1
            held = closing if last else opening if index == 0 else 0
            yield from itertools.repeat(self._draw(panels, last), 1 + held)

    def samples(self) -> list[Array]:
        """A few frames from all over the clip."""
        frames = (self._draw(panels, index == 3) for index, panels in enumerate(self._replay.frames(4)))
        return [frame[..., :3].copy() for frame in frames]

    def _draw(self, panels: list[PanelFrame], last: bool) -> Array:
        self._buffer[:] = self._backdrop
        parts = zip(self._figure.rects, panels, self._labels, self._replay.ranges, strict=True)
        for rect, (geometry, info), labels, steps in parts:
            left, top = round(rect.left), round(rect.top)
            points = self._rasterizer.draw(geometry, window_for(rect, geometry), *rect.pixels, self._ratio)
            _lay_over(self._buffer, points, left, top)
            if self._options.caption:
                caption = self._caption_image(" · ".join(self._caption(steps, info, last)), rect.pixels[0])
                _lay_over(self._buffer, caption, left, top - len(caption))
            if last:
                self._figure.draw_labels(rect, labels, geometry, points)
        if last:
            _lay_over(self._buffer, self._canvas.take_layer(), 0, 0)
        return self._buffer

    def _caption(self, steps: StepRange, info: StepInfo, last: bool) -> list[str]:
        panel, sweep, step = steps.panel, self._options.sweep, f"step {info.step:,}"
        run = panel.run
        if sweep and steps.moves:
            said = settings_text(run, info.settings, [sweep[0]])
            return [step, said.pop(sweep[0]), *untitled(panel, said)]
        if last or not steps.moves:
            parts = [*(final_scores_text(panel) if last else []), *untitled(panel, settings_text(run, info.settings))]
            return parts if self._comparison else [step, *parts]
        # A phase such as "early exaggeration" has a setting of its own, which overrides the dial.
        own = info.phase.replace(" ", "_")
        if value := info.settings.get(own):
            said = settings_text(run, info.settings, panel.parts)
            said.pop(own, None)
            return [step, f"{info.phase} {value:g}", *untitled(panel, said)]
        main = list(panel.parts) if self._comparison else list(dials_of(run))[:1]
        return [step, info.phase, *untitled(panel, settings_text(run, info.settings, main))]

    def _caption_image(self, caption: str, width: int) -> Array:
        kept, height = caption, round(self._figure.line)
        while kept and self._font.getlength(caption) > width:
            kept = kept.rpartition(" · ")[0]
            caption = f"{kept} …"
        strip = Image.new("RGBA", (width, height), f"{self._canvas.soft}00")
        ImageDraw.Draw(strip).text((0, height / 2), caption, self._canvas.soft, self._font, "lm")
        return np.array(strip)


def _without(panel: Panel, setting: str) -> Panel:
    parts = {name: text for name, text in panel.parts.items() if name != setting}
    return replace(panel, parts=parts or {"": panel.run.method.label}) if setting in panel.parts else panel


@kernel
def _lay_over(canvas: Array, picture: Array, left: int, top: int) -> None:
    """Most of a map's picture is empty. This skips that, and copies nothing."""
    for row in range(min(picture.shape[0], canvas.shape[0] - top)):
        for column in range(min(picture.shape[1], canvas.shape[1] - left)):
            alpha = picture[row, column, 3] / 255
            if alpha > 0:
                for channel in range(3):
                    under = canvas[top + row, left + column, channel]
                    canvas[top + row, left + column, channel] = (
                        alpha * picture[row, column, channel] + (1 - alpha) * under + 0.5
                    )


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


def _encode(video: Video, arguments: Iterable[str], draft: Path, file: IO[bytes]) -> None:
    import imageio_ffmpeg

    source = ["-f", "rawvideo", "-pix_fmt", "rgb0", "-s", "{}x{}".format(*video.size), "-r", str(video.fps), "-i", "-"]
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *source, *arguments, str(draft)]
    log = draft.with_suffix(".log")
    with log.open("wb") as errors:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors)
    try:
        with ffmpeg:
            assert ffmpeg.stdin is not None
            for frame in video:
                ffmpeg.stdin.write(frame.data)
    except OSError:  # a broken pipe, which Windows calls an invalid argument
        if not ffmpeg.wait():
            raise
    if ffmpeg.wait():
        raise RuntimeError(f"ffmpeg could not write the clip: {log.read_text(errors='replace')[-600:].strip()}")
    with draft.open("rb") as made:
        shutil.copyfileobj(made, file)
