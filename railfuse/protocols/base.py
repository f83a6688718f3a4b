"""What every protocol gives: its folds, the caption that says what they hold out, and its interval."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing, require
from railfuse.protocols import specimens
from railfuse.protocols.folds import Split
from railfuse.protocols.intervals import CorrectedT, Interval

USUAL_HELD_OUT = ("", "group", "sample")  # which the name of a protocol already implies


class Fold(NamedTuple):
    """One trial's indices and seed. `name` is the tested value where a protocol has such, and otherwise empty."""

    name: str
    train: np.ndarray
    test: np.ndarray
    seed: int


@dataclass
class Caption:
    """What every table must say of a split.

    Parameters
    ----------
    protocol : its name.
    held_out : the column whose values lie on one side only, `recording` or `sample`; empty if unknown.
    keeps_groups : False where samples are shuffled, whatever their group.
    leaky : whether a specimen lies on both sides.
    leak : how that comes about, unless it is by shuffling.
    confounds : whatever, other than the measurement, gives the label away.
    """

    protocol: str
    held_out: str
    keeps_groups: bool = True
    leaky: bool = False
    leak: str = ""
    confounds: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        """For a title: `grouped split by load_hp; leaky: each group is on both sides`."""
        name = f"{self.protocol} (leaky)" if self.leaky and not self.leak else self.protocol
        by = f" by {self.held_out}" if self.held_out else ""
        return "; ".join([f"{name} split{by}", *self._caveats()])

    @property
    def short(self) -> str:
        """For the `split` column: `grouped`, `paper (leaky)` or `grouped (by recording)`."""
        remarks = [] if self.held_out in USUAL_HELD_OUT else [f"by {self.held_out}"]
        if self.leaky and not self.leak:
            remarks.append("leaky")
        remarks += self._caveats()
        return f"{self.protocol} ({'; '.join(remarks)})" if remarks else self.protocol

    def _caveats(self) -> list[str]:
        leaks = [f"leaky: {self.leak}"] if self.leak else []
        return [*leaks, f"confounded by {listing(self.confounds)}"] if self.confounds else leaks


class Protocol:
    """A rule that divides samples for training and testing. A subclass supplies `is_test`, or else `draw`.

    Its fields are its settings. `name` stands in tables, and `interval` must suit the way in which its folds overlap.
    """

    name: ClassVar[str] = "custom"
    interval: ClassVar[Interval] = CorrectedT()

    def is_test(self, samples: Samples, seed: int) -> np.ndarray:
        """A boolean per sample."""
        raise NotImplementedError

    def draw(self, samples: Samples, seeds: Sequence[int]) -> list[Fold]:
        """The folds of these seeds, or an error where the split cannot be honest."""
        require(len(samples.classes) > 1, f"every label is {samples.classes[0]!r}; at least two classes are needed")
        self.check(samples)
        return [self._fold(samples, seed) for seed in seeds]

    def sides(self, samples: Samples, seed: int) -> Split:
        """One seed's train and test indices."""
        fold = self.draw(samples, [seed])[0]
        return Split(fold.train, fold.test)

    def check(self, samples: Samples) -> None:
        """Raise if these samples cannot be split so."""
        specimens.require_choice(samples)

    def prepare(self, samples: Samples) -> Samples:
        """The samples with `split_group` set to what this protocol keeps together, so that inner splits do the same."""
        return samples

    def caption(self, samples: Samples) -> Caption:
        leak = specimens.leak(samples, self.kept_together(samples))
        held_out = samples.grouping.column or "recording"
        return Caption(self.name, held_out, leaky=bool(leak), leak=leak, confounds=list(samples.confounds))

    def kept_together(self, samples: Samples) -> np.ndarray:
        """A number per sample. Samples with different ones may come to lie on different sides."""
        return samples.split_groups

    def _fold(self, samples: Samples, seed: int) -> Fold:
        is_test = self.is_test(samples, seed)
        if unseen := set(range(len(samples.classes))) - set(np.unique(samples.codes[~is_test])):
            raise UserError(
                f"class {samples.classes[min(unseen)]!r} would have no training samples; add recordings of it"
            )
        require(is_test.any(), "the split leaves no test samples; add recordings, or mark some as test")
        return Fold("", np.flatnonzero(~is_test), np.flatnonzero(is_test), seed)
