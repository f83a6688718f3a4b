"""From a manifest's cell to the recording's values in the cache. Each file is parsed once."""

import functools
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from railfuse.data import cache
from railfuse.data.readers import signals
from railfuse.data.readers.cells import tidy
from railfuse.data.readers.images import IMAGES, read_image
from railfuse.errors import UserError
from railfuse.files import digest, file_digest

SUFFIXES = set(signals.OPENERS) | IMAGES
CELL = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))})) ?(?:#(.*))?", re.IGNORECASE)


@dataclass(frozen=True)
class Recording:
    """A file and the channels wanted of it."""

    path: Path
    wanted: tuple[str, ...] = ()

    @classmethod
    def from_cell(cls, cell: str, folder: Path) -> "Recording":
        match = CELL.fullmatch(cell.replace("\\", "/"))
        if not match:
            raise ValueError(f"is in no known format; use one of {' '.join(sorted(SUFFIXES))}")
        wanted = tuple(word.strip() for word in (match[2] or "").split("#") if word.strip())
        return cls(_locate(folder / Path(match[1]).expanduser()), wanted)

    @property
    def is_image(self) -> bool:
        return self.path.suffix.lower() in IMAGES

    def entry(self) -> cache.Entry:
        content = _content(self.path, self.path.stat().st_ctime_ns)
        key = digest(cache.code_stamp(Path(signals.__file__).parent), content, self.path.suffix, self.wanted)
        return cache.Entry(key, functools.partial(self._parse, content)).ensure()

    def _parse(self, content: str) -> cache.Content:
        if _content(self.path, self.path.stat().st_ctime_ns) != content:
            raise UserError(f"{self.path} changed during the run; start it again")
        with _reading(self.path):
            if self.is_image:
                return [read_image(self.path)], {}
            chosen = signals.select(self.path, _open(self.path, content), self.wanted)
        facts = {"channels": list(chosen), "rate": next(iter(chosen.values())).rate, "varies": False}
        return self._watch(signals.blocks(self.path, chosen), facts), facts

    def _watch(self, blocks: Iterable[np.ndarray], facts: dict) -> Iterator[np.ndarray]:
        with _reading(self.path):
            for block in blocks:
                facts["varies"] = facts["varies"] or bool((block[:99] != block[0]).any() or (block != block[0]).any())
                yield block


def resampled(entry: cache.Entry, rate: float, new_rate: float) -> cache.Entry:
    make = functools.partial(_resample, entry, rate, new_rate)
    return cache.Entry(digest(entry.key, rate, new_rate), make).ensure()


def _resample(entry: cache.Entry, rate: float, new_rate: float) -> cache.Content:
    import soxr

    size = signals.BLOCK_POINTS
    stream = soxr.ResampleStream(rate, new_rate, entry.facts["shape"][1], dtype="float32")
    level = entry.read(0, size).mean(axis=0)  # taken out and put back, or the ends would ring on it
    blocks = (
        stream.resample_chunk(entry.read(start, start + size) - level, last=start + size >= len(entry)) + level
        for start in range(0, len(entry), size)
    )
    return blocks, {"channels": entry.facts["channels"], "rate": new_rate}


def forget() -> None:
    """Drop what is remembered of files between the cells of one manifest."""
    for memory in (_content, _open, _listing):
        memory.cache_clear()


@functools.lru_cache(maxsize=8)
def _content(path: Path, changed: int) -> str:
    return file_digest(path)


@functools.lru_cache(maxsize=2)
def _open(path: Path, content: str) -> dict[str, signals.Channel]:
    return signals.open_channels(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise UserError(f"{path} cannot be read ({error}); replace it or remove its row") from error


def _locate(path: Path) -> Path:
    """The file itself, or the only one whose name differs in letter case, spacing or accent form."""
    if path.exists():
        return path
    matches = _listing(_locate(path.parent)).get(tidy(path.name).casefold(), [])
    if len(matches) != 1:
        raise ValueError(f"is not there (looked for {path}); paths start at the manifest's folder")
    return matches[0]


@functools.lru_cache(maxsize=64)
def _listing(folder: Path) -> dict[str, list[Path]]:
    names: dict[str, list[Path]] = {}
    for path in folder.glob("*"):
        names.setdefault(tidy(path.name).casefold(), []).append(path)
    return names
