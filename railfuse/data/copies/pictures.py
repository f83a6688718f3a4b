"""Pictures that are copies up to format, size, brightness and contrast.

A picture's fine texture is reduced to a bit per place. Stripes along either side do not count, since every picture
of a rail has them. Pictures that agree in a whole run of bits are proposed, and are copies if nearly all bits agree.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from railfuse.data.windows import Stream

SIDE = 31  # of the thumbnail, which leaves 30 × 30 bits
RUN = 20  # bits
FAINTEST = 0.02  # grey levels, below which a place is flat
AGREEMENT = 0.85  # unrelated textures agree in half their bits
RIVALS = 8  # pictures with the same run, that each is compared with


def copies(streams: Sequence[Stream]) -> list[tuple[int, int]]:
    """Pairs of rows."""
    rows = np.array([row for stream in streams for row in range(len(stream.entries))], int)
    textures = np.array([_texture(entry.read()) for stream in streams for entry in stream.entries], np.int8)
    if not len(rows):
        return []
    is_textured = (textures != 0).mean(axis=1) >= AGREEMENT
    rows = rows[is_textured]
    textures = textures[is_textured]
    pairs = set()
    runs = textures.shape[1] // RUN
    for run in range(runs):
        hashes = (textures[:, run::runs] > 0) @ (1 << np.arange(RUN))
        order = np.argsort(hashes, kind="stable")
        for apart in range(1, RIVALS + 1):
            same = hashes[order[apart:]] == hashes[order[:-apart]]
            earlier = order[:-apart][same]
            later = order[apart:][same]
            agree = (textures[earlier] * textures[later] > 0).mean(axis=1) >= AGREEMENT
            pairs |= set(zip(rows[earlier[agree]].tolist(), rows[later[agree]].tolist(), strict=True))
    return sorted((one, other) for one, other in pairs if one != other)


def _texture(picture: np.ndarray) -> np.ndarray:
    """The sign of the thumbnail's mixed difference, or 0 where it is flat or the picture is too small to tell."""
    if min(picture.shape[:2]) < SIDE / 2:
        return np.zeros((SIDE - 1) ** 2)
    thumbnail = Image.fromarray(picture).convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    twist = np.diff(np.diff(np.asarray(thumbnail), axis=0), axis=1).ravel()
    return np.sign(twist) * (np.abs(twist) > FAINTEST)
