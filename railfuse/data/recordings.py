"""From a manifest's cell to the recording's values in the cache. Each file is parsed once."""

import functools
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from railfuse.data import cache
from railfuse.data.bookkeeping import only_counts
from railfuse.data.readers import signals
from railfuse.data.readers.cells import tidy
from railfuse.data.readers.images import IMAGES, read_image
from railfuse.errors import UserError
from railfuse.files import digest, file_digest

MOST_READINGS = 2_000_000  # of a speed or a position: 50 a second for ten hours
SUFFIXES = set(signals.OPENERS) | IMAGES
CELL = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))})) ?(?:#(.*))?", re.IGNORECASE)


@dataclass(frozen=True)
class Recording:
    """A manifest's cell.

    Parameters
    ----------
    path : the file.
    wanted : the channels named after `#`. With none, every measured one is read.
    """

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

    @staticmethod
    def names_image(cell: str) -> bool:
        return Path(cell).suffix.lower() in IMAGES

    def channel_names(self) -> list[str]:
        """Those that `entry` would hold."""
        content = _content(self.path, self.path.stat().st_ctime_ns)
        with _reading(self.path):
            return list(signals.select(self.path, _open(self.path, content), self.wanted))

    def entry(self) -> cache.Entry:
        """The values in the cache: (points, channels), or (height, width, 3).

        Its facts give the file's `depth`, and whether each channel is `idle`; for a signal also its `channels`, its
        `rate`, the file's own `titles` for them and the `names` of all that it holds; for a picture its own `size`.
        """
        return self._cached(self._parse)

    def slow_channel(self) -> cache.Entry:
        """One channel of speed or position, (readings,), in double precision and with NaN for a blank.

        It keeps every `stride`-th of its `points`. Its other facts are its `name` and `rate`.
        """
        return self._cached(self._parse_slow)

    def _cached(self, parse: Callable[[str], cache.Content]) -> cache.Entry:
        content = _content(self.path, self.path.stat().st_ctime_ns)
        code = [cache.code_stamp(folder) for folder in (Path(signals.__file__).parent, Path(__file__).parent)]
        key = digest(code, content, self.path.suffix, self.wanted, parse.__name__)
        return cache.Entry(key, functools.partial(self._unchanged, parse, content)).ensure()

    def _unchanged(self, parse: Callable[[str], cache.Content], content: str) -> cache.Content:
        if _content(self.path, self.path.stat().st_ctime_ns) != content:
            raise UserError(f"{self.path} changed during the run; start it again")
        return parse(content)

    def _parse_slow(self, content: str) -> cache.Content:
        with _reading(self.path):
            name, channel = signals.select_one(self.path, _open(self.path, content), self.wanted)
            stride = 1 + channel.points // MOST_READINGS
            facts = {"name": name, "rate": channel.rate, "points": channel.points, "stride": stride}
            return list(signals.thinned(channel, stride)), facts

    def _parse(self, content: str) -> cache.Content:
        with _reading(self.path):
            if self.is_image:
                picture = read_image(self.path)
                is_blank = bool((picture.pixels == picture.pixels[0, 0]).all())
                return [picture.pixels], {"size": picture.size, "depth": picture.depth, "idle": [is_blank]}
            channels = _open(self.path, content)
            chosen = signals.select(self.path, channels, self.wanted)
            rate = next(iter(chosen.values())).rate
            facts: dict[str, Any] = {"channels": list(chosen), "rate": rate, "depth": signals.depth(chosen)}
        facts["names"] = list(channels)[: signals.MAX_CHANNELS]
        titles = {id(channel): name for name, channel in channels.items()}
        facts["titles"] = [titles[id(channel)] for channel in chosen.values()]
        facts["idle"] = [True] * len(chosen)
        return self._watch(signals.blocks(self.path, chosen), facts), facts

    def _watch(self, blocks: Iterable[np.ndarray], facts: dict) -> Iterator[np.ndarray]:
        """Pass the blocks on, and note which channels are constant or only count."""
        with _reading(self.path):
            for block in blocks:
                facts["idle"] = [
                    idle and only_counts(values) for idle, values in zip(facts["idle"], block.T, strict=True)
                ]
                yield block


@contextmanager
def remembered() -> Iterator[None]:
    """Within this, the cells of one manifest share what is known of their files."""
    try:
        yield
    finally:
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
