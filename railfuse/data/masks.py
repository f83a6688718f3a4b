"""Telling the masks in a folder from the pictures that they mark. A mask is the answer, and never an input."""

import re
from collections import defaultdict
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from railfuse.data.readers.cells import key
from railfuse.data.readers.images import IMAGES
from railfuse.errors import counted, listing

MASK = r"masks?|ground_?truths?|gt|labels?|annotations?|seg|segmentations?"
MOST_COLOURS = 16


def without_masks(folder: Path, names: list[Path], notes: list[str]) -> list[Path]:
    """A mask has a picture's name, and adds a word such as `_mask`, lies in a folder so called or has few colours."""
    by_name = defaultdict(list)
    for name in names:
        if name.suffix.lower() in IMAGES:
            by_name[re.sub(rf"_({MASK})$|^({MASK})_", "", key(name.stem))].append(name)
    masks = []
    for stem, alike in by_name.items():
        called = [
            name
            for name in alike
            if key(name.stem) != stem or any(re.fullmatch(MASK, key(part)) for part in name.parts[:-1])
        ]
        masks += called if len(called) < len(alike) else []
        beside = defaultdict(list)
        for name in set(alike) - set(called):
            beside[name.parent].append(name)
        for pair in beside.values():
            plain = [name for name in pair if len(pair) > 1 and _has_few_colours(folder / name)]
            masks += plain if len(plain) < len(pair) else []
    if masks:
        notes.append(f"{counted(len(masks), 'mask')} left out: {listing(sorted(masks), 3)}")
    left_out = set(masks)
    return [name for name in names if name not in left_out]


def _has_few_colours(path: Path) -> bool:
    try:
        with Image.open(path) as picture:
            return picture.format != "JPEG" and picture.convert("RGB").getcolors(MOST_COLOURS) is not None
    except UnidentifiedImageError, OSError:  # reading it will say so
        return False
