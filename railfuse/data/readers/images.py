"""Pictures as upright RGB bytes."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from railfuse.errors import require

IMAGES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"}
MAX_PIXELS = 512 * 512  # more than any method looks at; larger pictures are scaled down whole


def read_image(path: Path) -> np.ndarray:
    with Image.open(path) as file:
        pages = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        require(pages == 1, f"{path} holds {pages} pictures; save one per file")
        ImageOps.exif_transpose(file, in_place=True)
        image: Image.Image = file
    if image.mode == "F" or image.mode.startswith("I"):
        values = np.asarray(image) / (1 if image.mode == "F" else 65535)
        require(values.min() >= 0 and values.max() <= 1, f"{path} has no known white level; save it in 16 bits")
        image = Image.fromarray(np.round(255 * values).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    image = image if image.mode == "RGB" else image.convert("RGB")
    scale = (MAX_PIXELS / (image.width * image.height)) ** 0.5
    if scale < 1:
        size = max(int(image.width * scale), 1), max(int(image.height * scale), 1)
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    return np.asarray(image)
