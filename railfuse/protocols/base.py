"""What every protocol gives: its folds, the caption that says what they hold out, and its interval."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing, require
from railfuse.protocols import shots, specimens
from railfuse.protocols.folds import NO_ROWS, Fold, Split, inner_splits
from railfuse.protocols.intervals import CorrectedT, Interval

USUAL_HELD_OUT = ("", "group", "sample")  # which the name of a protocol already implies
INNER_FOLDS = 4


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
    notes : sentences for below a table, such as on a class that a fold lacks.
    """

    protocol: str
    held_out: str
    keeps_groups: bool = True
    leaky: bool = False
    leak: str = ""
    confounds: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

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


@dataclass(kw_only=True, eq=False)
class Protocol:
    """A rule that divides samples for training and testing. A subclass supplies `is_test`, or else `draw`.

    Its fields are its settings. `name` stands in tables, and `interval` must suit the way in which its folds overlap.

    Parameters
    ----------
    shots : train on only so many recordings a class. The test set stays as it is.
    """

    shots: int | None = None

    name: ClassVar[str] = "custom"
    interval: ClassVar[Interval] = CorrectedT()

    def is_test(self, samples: Samples, seed: int) -> np.ndarray:
        """A boolean per sample."""
        raise NotImplementedError

    def draw(self, samples: Samples, seeds: Sequence[int]) -> list[Fold]:
        """The folds of these seeds, or an error where the split cannot be honest."""
        require_classes(samples)
        self.check(samples)
        return [self._fold(samples, seed) for seed in seeds]

    def trials(self, samples: Samples, seeds: Sequence[int]) -> list[Fold]:
        """As `draw`, with the training sets thinned to the classes that are learned from, and to the `shots`."""
        is_learned = samples.is_learned
        folds = [fold._replace(train=fold.train[is_learned[fold.train]]) for fold in self.draw(samples, seeds)]
        if self.shots is None:
            return folds
        require(self.shots >= 1, f"split.shots must be at least 1, got {self.shots}")
        return [shots.thinned(fold, samples, self.shots) for fold in folds]

    def inner(self, train: Samples, seed: int) -> list[Fold]:
        """Folds of a training set that are of this protocol's kind, to tune on. There may be none."""
        splits = inner_splits(self.prepare(train).with_present_classes(), INNER_FOLDS, seed)
        return [Fold("", *split, seed) for split in splits]

    def final(self, samples: Samples) -> Fold:
        """What the stored model is fitted on."""
        return Fold("", np.flatnonzero(samples.is_learned), NO_ROWS, seed=0)

    def sides(self, samples: Samples, seed: int) -> Split:
        """One seed's train and test indices."""
        fold = self.trials(samples, [seed])[0]
        return Split(fold.train, fold.test)

    def check(self, samples: Samples) -> None:
        """Raise if these samples cannot be split so."""
        specimens.require_choice(samples)

    def adjusted(self, samples: Samples, source: Manifest | None) -> Samples:
        """The dataset as this protocol needs it. `source` is what it was read from, if from files."""
        return samples

    def fingerprint(self, samples: Samples) -> list[str]:
        """Whatever the folds depend on that the samples' own digest does not cover."""
        return []

    def with_adaptation(self) -> Protocol | None:
        """This protocol with unlabelled samples of the target in each fold, if it has a target."""
        return None

    def prepare(self, train: Samples) -> Samples:
        """With `split_group` set to what this protocol keeps together, so that a method's inner splits do the same."""
        return train

    def caption(self, samples: Samples) -> Caption:
        leak = specimens.leak(samples, self.kept_together(samples))
        held_out = samples.grouping.column or "recording"
        return Caption(self.name, held_out, leaky=bool(leak), leak=leak, confounds=list(samples.confounds))

    def notes(self, samples: Samples, folds: list[Fold]) -> list[str]:
        """What a reader must know of these folds, as sentences."""
        shortfalls = shots.shortfalls(folds, samples, self.shots) if self.shots else []
        if samples.learned:
            faultless = sum(samples.is_learned[fold.test].all() for fold in folds)
            blank = f"{faultless} of {len(folds)} test sets hold no fault, and give only accuracy and false alarms."
            return [blank, *shortfalls] if faultless else shortfalls
        untrained = _lacking(samples, [(fold.title, fold.train, fold.test) for fold in folds])
        untested = _lacking(samples, [(fold.name, fold.test, slice(None)) for fold in folds])
        notes = [f"Not trained on, and so counted as wrong: {untrained}."] if untrained else []
        if untested:
            notes.append(f"Not in the test set, whose AUC is then blank and left out of the mean: {untested}.")
        return notes + shortfalls

    def kept_together(self, samples: Samples) -> np.ndarray:
        """A number per sample. Samples with different ones may come to lie on different sides."""
        return samples.split_groups

    def _fold(self, samples: Samples, seed: int) -> Fold:
        is_test = self.is_test(samples, seed)
        if unseen := set(np.unique(samples.codes[samples.is_learned])) - set(np.unique(samples.codes[~is_test])):
            raise UserError(
                f"class {samples.classes[min(unseen)]!r} would have no training samples; add recordings of it"
            )
        require(is_test.any(), "the split leaves no test samples; add recordings, or mark some as test")
        return Fold("", np.flatnonzero(~is_test), np.flatnonzero(is_test), seed)


def require_classes(samples: Samples) -> None:
    require(
        len(samples.classes) > 1 or samples.learned,
        f"every label is {samples.classes[0]!r}; at least two classes are needed, or task=detect to learn from one",
    )


def _lacking(samples: Samples, cases: list[tuple[str, np.ndarray, np.ndarray | slice]]) -> str:
    """The classes that the first rows of each named case lack and its second rows have: `ball (hit, ims)`."""
    codes = samples.codes
    classes = samples.classes
    where: dict[str, dict[str, None]] = {}
    for name, rows, wanted in cases:
        for code in np.setdiff1d(codes[wanted], codes[rows]):
            where.setdefault(classes[code], {})[name] = None
    return listing(f"{label} ({listing(names, 4)})" if any(names) else label for label, names in where.items())
