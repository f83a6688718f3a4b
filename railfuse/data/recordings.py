"""From a manifest's cell to the recording's values in the cache. Each file is parsed once."""

import functools
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL.Image import DecompressionBombError

from railfuse.data import cache
from railfuse.data.bookkeeping import only_counts
from railfuse.data.readers import signals
from railfuse.data.readers.cells import tidy
from railfuse.data.readers.channel import Channel
from railfuse.data.readers.clocks import Clock
from railfuse.data.readers.images import IMAGES, WHITE_16_BIT, Picture, read_image
from railfuse.data.readers.sound import read_sound
from railfuse.errors import UserError, require
from railfuse.files import digest, file_digest

MOST_READINGS = 2_000_000  # of a speed or a position: 50 a second for ten hours
SUFFIXES = set(signals.OPENERS) | IMAGES
CELL = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, sorted(SUFFIXES)))})) ?(?:#(.*))?", re.IGNORECASE)
WITH_CHANNEL = re.compile(r".+\.[A-Za-z]\w{0,7}#.+")
STRIPS_KEPT = 4  # decoded, since windows overlap
LONGEST_PATH = 250  # bytes


@dataclass
class _Version:
    """A file as it was first read: when it had last changed, in nanoseconds, and the digest of its content."""

    path: Path
    changed: int
    content: str

    @classmethod
    def of(cls, path: Path) -> _Version:
        changed = path.stat().st_ctime_ns
        return cls(path, changed, _content(path, changed))

    def require_current(self) -> None:
        """A backup or a change of permissions moves the time too, so the content decides, once for each move."""
        if (changed := self.path.stat().st_ctime_ns) != self.changed:
            require(_content(self.path, changed) == self.content, f"{self.path} changed during the run; start it again")
            self.changed = changed


@dataclass(frozen=True)
class Recording:
    """A manifest's cell.

    Parameters
    ----------
    path : the file.
    wanted : the channels named after `#`. With none, every measured one is read.
    white_level : of a picture of over 8 bits.
    is_strip : whether a picture keeps its size, however large. It is then read from its file, and not from the cache.
    """

    path: Path
    wanted: tuple[str, ...] = ()
    white_level: int = WHITE_16_BIT
    is_strip: bool = False

    @classmethod
    def from_cell(cls, cell: str, folder: Path) -> Recording:
        name, picks = parts_of(cell)
        wanted = tuple(word.strip() for word in picks.split("#") if word.strip())
        path = _locate(folder / Path(name).expanduser())
        if path.is_dir():
            raise ValueError("is a folder; name a file")
        return cls(path, wanted)

    @property
    def is_image(self) -> bool:
        return self.path.suffix.lower() in IMAGES

    @staticmethod
    def names_image(cell: str) -> bool:
        return Path(cell).suffix.lower() in IMAGES

    def channels(self) -> dict[str, Channel]:
        """All that the file holds."""
        with _reading(self.path):
            return _open(self.path, _Version.of(self.path).content)

    def chosen(self) -> dict[str, Channel]:
        """Those that `entry` holds."""
        with _reading(self.path):
            return signals.select(self.path, self.channels(), self.wanted)

    def clock(self) -> Clock:
        """For a recording whose timing is not even."""
        with _reading(self.path):
            clock = signals.clock_of(next(iter(self.chosen().values())))
        if clock is None:
            raise UserError(f"{self.path} changed during the run; start it again")
        return clock

    def entry(self) -> cache.Entry:
        """The values in the cache: (points, channels), or (height, width, 3).

        Its facts give the file's `depth`, and whether each channel is `idle`. A signal's also give its `channels`, its
        `timing`, the file's own `titles` for them and the `names` of all that it holds. A picture's give its own
        `size` and, if it has over 8 bits, its `brightest` value.
        """
        version = _Version.of(self.path)
        entry = self._entry(self._parse, version)
        if self.path.suffix.lower() == ".wav":  # which is read as fast as a copy of it would be
            entry = cache.Unstored(entry.key, entry.make, functools.partial(self._points, version))
        if self.is_strip and self.is_image:
            entry = cache.Unstored(entry.key, entry.make, functools.partial(self._rows, version))
        return entry.ensure()

    def slow_channel(self) -> cache.Entry:
        """One channel of speed or position, (readings, 2), in double precision and with NaN for a blank.

        It keeps every `stride`-th of its `points`, each after its time in seconds, or NaN. Its other facts are its
        `name` and `timing`.
        """
        return self._entry(self._parse_slow, _Version.of(self.path)).ensure()

    def _entry(self, parse: Callable[[], cache.Content], version: _Version) -> cache.Entry:
        code = [cache.code_stamp(folder) for folder in (Path(signals.__file__).parent, Path(__file__).parent)]
        settings = self.path.suffix, self.wanted, self.white_level, self.is_strip, parse.__name__
        key = digest(code, version.content, *settings)
        return cache.Entry(key, functools.partial(self._unchanged, parse, version))

    def _unchanged(self, parse: Callable[[], cache.Content], version: _Version) -> cache.Content:
        version.require_current()
        with _reading(self.path):
            return parse()

    def _points(self, version: _Version, facts: dict, start: int, stop: int) -> np.ndarray:
        with _reading(self.path):
            version.require_current()
            values = read_sound(self.path, start, stop)
        columns = [int(title) - 1 for title in facts["titles"]]
        return values if columns == list(range(values.shape[1])) else values.take(columns, axis=1)

    def _rows(self, version: _Version, facts: dict, start: int, stop: int) -> np.ndarray:
        with _reading(self.path):
            version.require_current()
            return _strip(self.path, version.changed, self.white_level).pixels[start:stop]

    def _parse_slow(self) -> cache.Content:
        name, channel = signals.select_one(self.path, self.channels(), self.wanted)
        stride = 1 + channel.points // MOST_READINGS
        values = np.concatenate(list(signals.thinned(channel, stride)))
        clock = signals.clock_of(channel)
        unit_s = channel.times and channel.times.unit_s
        seconds = clock.times[::stride] * unit_s if clock and unit_s else np.full(len(values), np.nan)
        timing = signals.timing_of(self.path, channel)
        facts = {"name": _titled(name, channel), "timing": timing and asdict(timing)}
        return [np.column_stack([seconds, values])], facts | {"points": channel.points, "stride": stride}

    def _parse(self) -> cache.Content:
        if self.is_image:
            picture = read_image(self.path, self.white_level, shrink=not self.is_strip)
            is_blank = bool((picture.pixels == picture.pixels[0, 0]).all())
            looks = {"size": picture.size, "depth": picture.depth, "brightest": picture.brightest}
            return [picture.pixels], looks | {"idle": [is_blank]}
        channels = self.channels()
        chosen = signals.select(self.path, channels, self.wanted)
        timing = signals.timing_of(self.path, next(iter(chosen.values())))
        titles = {id(channel): _titled(name, channel) for name, channel in channels.items()}
        facts: dict = {"channels": list(chosen), "timing": timing and asdict(timing), "depth": signals.depth(chosen)}
        facts["names"] = list(channels)[: signals.MAX_CHANNELS]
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


def parts_of(cell: str) -> tuple[str, str]:
    """A cell's file, and what follows its `#`. A file with a known ending may have that mark in its name."""
    cell = cell.replace("\\", "/")
    if match := CELL.fullmatch(cell):
        return match[1], match[2] or ""
    name, _, picks = cell.partition("#")
    return name.strip(), picks


def looks_like_file(cell: str) -> bool:
    """By a known ending, or by any ending that a channel follows."""
    return "." in cell and (CELL.fullmatch(cell) or WITH_CHANNEL.fullmatch(cell)) is not None


def is_file(cell: str, folder: Path) -> bool:
    return len(cell.encode()) < LONGEST_PATH and (folder / parts_of(cell)[0]).is_file()


def _titled(name: str, channel: Channel) -> str:
    return f"{name} ({channel.unit.strip('[]()')})" if channel.unit else name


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


@functools.lru_cache(maxsize=STRIPS_KEPT)
def _strip(path: Path, changed: int, white_level: int) -> Picture:
    return read_image(path, white_level, shrink=False)


@functools.lru_cache(maxsize=2)
def _open(path: Path, content: str) -> dict[str, Channel]:
    return signals.open_channels(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError, MemoryError:
        raise
    except DecompressionBombError as error:
        raise UserError(
            f"{path} has too many pixels to read at once; cut it into frames, which a scan joins"
        ) from error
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
