"""Small pictures of an event on each sensor, drawn without a plotting library so that thousands stay quick."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from railfuse.data.passes.aligned import Pass
from railfuse.reporting.outline import outline

WIDTH = 480  # pixels
PICTURE_HEIGHT = 140  # at most
WAVE_HEIGHT = 64
SURROUNDINGS = 3  # times an event's length, that is shown
LEAST_POINTS = 400
LEAST_WIDTHS = 2.5  # of a picture's track, that are shown
MOST_VALUES = 1 << 22  # of a longer event, only the start is shown
MOST_CHANNELS = 3
PAPER = "#ffffff"
INK = "#0072b2"
SHADE = "#fde7d3"
MARK = "#ff7f2a"


def thumbnails(one: Pass, span: np.ndarray) -> list[str]:
    """A data URI for each sensor. All show the same track, left to right."""
    lead = one.lead
    length = max(SURROUNDINGS * np.ptp(span), LEAST_POINTS if lead.rate else LEAST_WIDTHS * lead.across)
    most = MOST_VALUES / max(len(tape) * tape.across / len(lead) for tape in one.tapes.values())
    start = span.mean() - length / 2 if length <= most else span[0] - most / 4
    length = min(length, most, one.stop - one.start)
    start = float(np.clip(start, one.start, one.stop - length))
    marked = WIDTH * (span - start) / length
    found = []
    for name, tape in one.tapes.items():
        first, last = np.round(one.on_tape(name, np.array([start, start + length]))).astype(int)
        values = one.read(name, first, max(last, first + 2))
        found.append(_uri(_waveform(values, marked), "PNG") if tape.rate else _uri(_picture(values, marked), "JPEG"))
    return found


def _picture(values: np.ndarray, marked: np.ndarray) -> Image.Image:
    along, across, _ = values.shape
    height = int(np.clip(WIDTH * across / along, WAVE_HEIGHT // 2, PICTURE_HEIGHT))
    picture = Image.fromarray(values).resize((height, WIDTH), Image.Resampling.BILINEAR)
    picture = ImageOps.autocontrast(picture.transpose(Image.Transpose.TRANSPOSE), cutoff=0.2, preserve_tone=True)
    ImageDraw.Draw(picture).rectangle((marked[0] - 2, 0, marked[1] + 2, height - 1), outline=MARK, width=2)
    return picture


def _waveform(values: np.ndarray, marked: np.ndarray) -> Image.Image:
    """The strongest channels, one above the other and on one scale."""
    centred = values - np.median(values[:: 1 + len(values) // WIDTH], axis=0)
    peaks = np.abs(centred).max(axis=0)
    shown = centred[:, np.sort(np.argsort(-peaks)[:MOST_CHANNELS])] / (peaks.max() or 1)
    places, extremes = outline(shown, WIDTH)
    picture = Image.new("P", (WIDTH, WAVE_HEIGHT * shown.shape[1]), PAPER)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((marked[0] - 1, 0, marked[1] + 1, picture.height), SHADE)
    across = places * WIDTH / len(shown)
    for row, channel in enumerate(extremes.T):
        pen.line(np.column_stack([across, WAVE_HEIGHT * (row + 0.5 - 0.48 * channel)]).ravel().tolist(), INK)
    return picture


def _uri(picture: Image.Image, kind: str) -> str:
    file = io.BytesIO()
    picture.save(file, kind)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
