"""`Tape`: one sensor's files, end to end."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from railfuse.data.cache import Entry
from railfuse.data.shafts import Shaft

READ_AHEAD = 1 << 15  # points
BLOCKS_KEPT = 8  # of all tapes together, so that memory does not grow with their number


class Line(NamedTuple):
    """What the files of one pass share. Each is blank where the manifest does not give it."""

    run: str = ""
    section: str = ""
    side: str = ""
    date: object = ""
    direction: int = 1


@dataclass(eq=False)
class Piece:
    """A picture, or an unbroken part of a signal's file. A place in it counts points, or pixels along the track.

    Parameters
    ----------
    recording, row : the file as the manifest names it, and the manifest's row, from 0.
    entry : its values, (points, channels) or (height, width, 3).
    first, count : its part of that.
    knots : places, between which the next two are linear.
    travelled, positions : (knots,), in metres from its start and of chainage; NaN where unknown.
    rate : in Hz; 0 for a picture.
    start_s : the time in its file at which it begins.
    order : the place of each channel in the entry.
    is_turned : whether the track runs across the picture, and not down it.
    line : what must agree between the files of one pass.
    group : the manifest's.
    conditions : its `rpm` and fault orders.
    shaft : the shaft's speed, where a channel gives it.
    """

    recording: str
    row: int
    entry: Entry
    first: int
    count: int
    knots: np.ndarray
    travelled: np.ndarray
    positions: np.ndarray
    rate: float = 0.0
    start_s: float = 0.0
    order: list[int] = field(default_factory=list)
    is_turned: bool = False
    line: Line = field(default_factory=Line)
    group: str = ""
    conditions: Mapping[str, float] = field(default_factory=dict)
    shaft: Shaft | None = None

    @property
    def across(self) -> int:
        """Its pixels across the track, or its channels."""
        return len(self.order) if self.rate else self.entry.facts["shape"][0 if self.is_turned else 1]

    @property
    def length_m(self) -> float:
        return float(self.travelled[-1])

    def read(self, start: int, stop: int) -> np.ndarray:
        """(points, channels), or (along, across, 3)."""
        if self.rate:
            return self.entry.read(self.first + start, self.first + stop)[:, self.order]
        return self.entry.read()[:, start:stop].swapaxes(0, 1) if self.is_turned else self.entry.read(start, stop)

    def as_written(self, places: np.ndarray) -> np.ndarray:
        """In the unit of events.csv: seconds or pixels from the start of its file."""
        return self.start_s + places / (self.rate or 1)

    def place_of(self, written: np.ndarray) -> np.ndarray:
        return (written - self.start_s) * (self.rate or 1)


@dataclass(eq=False)
class Tape:
    """Pieces that follow each other. A place counts from the start of the first.

    Parameters
    ----------
    pieces : in the order of travel.
    channels, passband_hz, white_level : as in `Modality`.
    """

    pieces: list[Piece]
    channels: tuple[str, ...] = ()
    passband_hz: float | None = None
    white_level: int | None = None

    @property
    def rate(self) -> float:
        return self.pieces[0].rate

    @property
    def across(self) -> int:
        return self.pieces[0].across

    @cached_property
    def borders(self) -> np.ndarray:
        """(pieces + 1,)."""
        return np.cumsum([0, *(piece.count for piece in self.pieces)])

    def __len__(self) -> int:
        return int(self.borders[-1])

    @cached_property
    def knots(self) -> np.ndarray:
        return np.concatenate([piece.knots + start for piece, start in zip(self.pieces, self.borders, strict=False)])

    @cached_property
    def travelled(self) -> np.ndarray:
        starts = np.cumsum([0, *(piece.length_m for piece in self.pieces)])
        return np.concatenate([piece.travelled + start for piece, start in zip(self.pieces, starts, strict=False)])

    @cached_property
    def positions(self) -> np.ndarray:
        return np.concatenate([piece.positions for piece in self.pieces])

    @property
    def has_scale(self) -> bool:
        """Whether its length in metres is known."""
        return bool(self.travelled[-1] > 0)

    def metres_at(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, self.knots, self.travelled)

    def place_after(self, metres: np.ndarray) -> np.ndarray:
        return np.interp(metres, self.travelled, self.knots)

    def position_at(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, self.knots, self.positions)

    def piece_at(self, places: np.ndarray) -> np.ndarray:
        return (np.searchsorted(self.borders, places, side="right") - 1).clip(0, len(self.pieces) - 1)

    def read(self, start: int, stop: int) -> np.ndarray:
        """(points, channels), or (along, across, 3). Short windows of a signal are mostly asked for in order."""
        if not self.rate or stop - start > READ_AHEAD:
            return self._read(start, stop)
        first = start - start % READ_AHEAD
        return _block(self, first)[start - first : stop - first]

    def _read(self, start: int, stop: int) -> np.ndarray:
        first, last = self.piece_at(np.array([start, stop - 1]))
        parts = [
            piece.read(max(start - border, 0), min(stop - border, piece.count))
            for piece, border in zip(self.pieces[first : last + 1], self.borders[first:], strict=False)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


@lru_cache(maxsize=BLOCKS_KEPT)
def _block(tape: Tape, first: int) -> np.ndarray:
    """It holds every short window that starts in its first half."""
    return tape._read(first, min(first + 2 * READ_AHEAD, len(tape)))
