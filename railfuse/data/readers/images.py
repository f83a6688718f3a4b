"""Pictures as upright RGB bytes."""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from railfuse.errors import require

IMAGES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}
WHITE_16_BIT = 65_535
WHITE_LEVELS = (255, 1023, 4095, 16_383, WHITE_16_BIT)
OTHER_ORDER = {"B": ";16L", "L": ";16B", "N": ";16B" if sys.byteorder == "little" else ";16L"}
MAX_PIXELS = 512 * 512  # more than any method looks at; larger pictures are scaled down whole


class Picture(NamedTuple):
    """(height, width, 3) `pixels`, the file's own width and height as `size`, and how finely it was saved.

    `brightest` is the highest value of a picture of whole numbers over 8 bits, and otherwise None.
    """

    pixels: np.ndarray
    size: tuple[int, int]
    depth: str
    brightest: int | None


def white_level_for(brightest: int) -> int:
    """A camera's 10, 12 or 14 bits are saved in 16, and only the values show how many there are."""
    return next(level for level in WHITE_LEVELS if brightest <= level)


def read_image(path: Path, white_level: int = WHITE_16_BIT, shrink: bool = True) -> Picture:
    with Image.open(path) as file:
        pages = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        require(pages == 1, f"{path} holds {pages} pictures; save one per file")
        is_deep_colour = file.mode in ("RGB", "RGBA") and ";16" in str(file.tile)
        ImageOps.exif_transpose(file, in_place=True)
        image: Image.Image = file
    original_size = image.size
    coarseness = sum(map(sum, getattr(file, "quantization", {}).values()))  # of a JPEG file
    depth = f"{image.mode} {coarseness}"
    brightest = None
    if is_deep_colour:
        values = 256 * np.asarray(image.convert("RGB"), np.int32) + _low_bytes(path)
        brightest = int(values.max())
        image = image if white_level == WHITE_16_BIT else _as_bytes(path, values / white_level)
    elif image.mode.startswith("I"):
        brightest = int(np.asarray(image).max())
        image = _as_bytes(path, np.asarray(image) / white_level)
    elif image.mode == "F":
        image = _as_bytes(path, np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    image = image if image.mode == "RGB" else image.convert("RGB")
    scale = (MAX_PIXELS / (image.width * image.height)) ** 0.5
    if shrink and scale < 1:
        size = max(int(image.width * scale), 1), max(int(image.height * scale), 1)
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    return Picture(np.asarray(image), original_size, depth, brightest)


def _as_bytes(path: Path, fractions: np.ndarray) -> Image.Image:
    require(fractions.min() >= 0 and fractions.max() <= 1, f"{path} has no known white level; save it in 16 bits")
    return Image.fromarray(np.round(255 * fractions).astype(np.uint8))


def _low_bytes(path: Path) -> np.ndarray:
    """Of 16-bit colour Pillow keeps only the high bytes. Told the other byte order, it keeps the low ones."""

    def swapped(setting: Any) -> Any:
        if isinstance(setting, tuple):
            return tuple(map(swapped, setting))
        return re.sub(";16(.)", lambda order: OTHER_ORDER[order[1]], setting) if isinstance(setting, str) else setting

    with Image.open(path) as file:
        file.tile = [tile._replace(args=swapped(tile.args)) for tile in file.tile]
        return np.asarray(ImageOps.exif_transpose(file).convert("RGB"))
