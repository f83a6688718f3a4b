"""WAV and FLAC files. Full scale is 1 at any bit depth."""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from railfuse.data.readers.channel import Channel
from railfuse.data.readers.clocks import Timing
from railfuse.errors import UserError

SOUND = {".wav", ".flac"}
UNKNOWN_LENGTH = 0x7FFF0000  # and above: what a logger writes before it knows
LONGEST_CHUNK = 0xFFFFFFFF
HEADER_BYTES = 1 << 16
FULL_SCALE_16_BIT = np.float32(1 << 15)


def open_sound(path: Path) -> dict[str, Channel]:
    with _opened(path) as file:
        # libsndfile reads what is left of a cut file, and mentions the loss only in its log.
        cut = re.search(r"^data : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE)
        if cut and int(cut[2]) < int(cut[1]) < UNKNOWN_LENGTH:
            raise UserError(f"{path} is cut short ({cut[2]} of {cut[1]} bytes of sound); copy it again")
        read = partial(read_sound, path)
        timing = Timing(float(file.samplerate))
        return {
            str(place + 1): Channel(read, place, file.frames, timing, file.subtype) for place in range(file.channels)
        }


def read_sound(path: Path, start: int, stop: int) -> np.ndarray:
    """(points, channels) in float32."""
    with _opened(path) as file:
        file.seek(min(start, file.frames))
        count = max(min(stop, file.frames) - start, 0)
        if file.subtype == "PCM_16":  # numpy scales these faster than libsndfile, to the same values
            return file.read(count, "int16", always_2d=True) * (1 / FULL_SCALE_16_BIT)
        return file.read(count, "float32", always_2d=True)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """A logger that was switched off leaves a length of 0. In a private copy of the header, that is put right."""
    import soundfile

    with soundfile.SoundFile(path) as file:
        if file.frames or file.format == "FLAC":
            yield file
            return
    with path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_COPY) as patched:
        data_at = patched.find(b"data\0\0\0\0", 0, HEADER_BYTES)
        for chunk in (0, data_at) if data_at > 0 else ():  # each has four letters, and then the length of its rest
            struct.pack_into("<I", patched, chunk + 4, min(len(patched) - chunk - 8, LONGEST_CHUNK))
        with soundfile.SoundFile(patched) as file:
            yield file
