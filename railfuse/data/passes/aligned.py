"""`Pass`: the tapes of all sensors over one stretch of track, and what is marked on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from railfuse.data.passes.tape import Tape
from railfuse.files import digest


class Tie(NamedTuple):
    """Places on the leading tape and on another that show the same track. Between them it is linear."""

    lead: np.ndarray
    own: np.ndarray


@dataclass
class Marks:
    """Stretches that someone has marked.

    Parameters
    ----------
    spans : (marks, 2), the first and the last place of each.
    labels : (marks,).
    """

    spans: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, str))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def within(self, start: float, stop: float) -> Marks:
        inside = (self.spans[:, 1] > start) & (self.spans[:, 0] < stop)
        return Marks(self.spans[inside].clip(start, stop), self.labels[inside])

    def overlaps(self, spans: np.ndarray) -> np.ndarray:
        """(spans, marks): the length that each two have in common."""
        starts = np.maximum(spans[:, :1], self.spans[:, 0])
        return (np.minimum(spans[:, 1:], self.spans[:, 1]) - starts).clip(min=0)


@dataclass(eq=False)
class Pass:
    """One passage over a stretch of track. Its places are those of the first tape, which leads.

    Parameters
    ----------
    tapes, ties : by modality.
    start, stop : the part that every tape covers. Nothing beyond it is ever read.
    marks : only for training and scoring.
    """

    tapes: dict[str, Tape]
    ties: dict[str, Tie]
    start: int
    stop: int
    marks: Marks = field(default_factory=Marks)

    @property
    def lead_name(self) -> str:
        return next(iter(self.tapes))

    @property
    def lead(self) -> Tape:
        return self.tapes[self.lead_name]

    @property
    def bounds(self) -> np.ndarray:
        return np.array([self.start, self.stop])

    @property
    def length_m(self) -> float:
        """NaN where unknown."""
        return float(np.ptp(self.lead.metres_at(self.bounds)))

    def borders_between(self, places: np.ndarray) -> np.ndarray:
        """(places + 1,): its two ends, and the points midway between those places."""
        return np.concatenate([[self.start], (places[1:] + places[:-1]) / 2, [self.stop]])

    def on_tape(self, name: str, places: np.ndarray) -> np.ndarray:
        """The same track, as places of that modality."""
        return places if name == self.lead_name else np.interp(places, *self.ties[name])

    def from_tape(self, name: str, places: np.ndarray) -> np.ndarray:
        return places if name == self.lead_name else np.interp(places, self.ties[name].own, self.ties[name].lead)

    @cached_property
    def _own_bounds(self) -> dict[str, list[int]]:
        return {name: np.round(self.on_tape(name, self.bounds)).astype(int).tolist() for name in self.tapes}

    def read(self, name: str, start: int, stop: int) -> np.ndarray:
        """From that modality's own places, mirrored where they lie beyond the pass."""
        first, last = self._own_bounds[name]
        low = min(max(start, first), last - 1)
        high = max(min(stop, last), low + 1)
        values = self.tapes[name].read(low, high)
        if (low, high) == (start, stop):
            return values
        before = min(max(low - start, 0), stop - start - len(values))
        return np.pad(
            values, [(before, stop - start - len(values) - before)] + [(0, 0)] * (values.ndim - 1), "symmetric"
        )

    def part(self, start: int, stop: int) -> Pass:
        return replace(self, start=start, stop=stop, marks=self.marks.within(start, stop))

    def unmarked(self) -> Pass:
        return replace(self, marks=Marks())

    def only(self, names: Sequence[str]) -> Pass:
        """With these modalities, of which the first that it has leads."""
        lead, *others = (name for name in self.tapes if name in names)
        start, stop = self._own_bounds[lead]
        ties = {name: self.ties[name]._replace(lead=self.on_tape(lead, self.ties[name].lead)) for name in others}
        marks = Marks(self.on_tape(lead, self.marks.spans), self.marks.labels)
        return Pass({name: self.tapes[name] for name in (lead, *others)}, ties, start, stop, marks)

    def digest(self) -> str:
        """Changes with any value that can be read from it, but not with its marks."""
        parts = []
        for name, tape in self.tapes.items():
            bounds = self.on_tape(name, self.bounds)
            first, last = tape.piece_at(bounds - [0, 0.5])
            pieces = [
                (piece.entry.facts["checksum"], piece.first, piece.order, piece.is_turned, piece.travelled)
                for piece in tape.pieces[first : last + 1]
            ]
            parts.append((name, tape.rate, pieces, bounds, self.ties.get(name)))
        return digest(parts)
