"""Which samples a method may learn from, and which it is tested on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing, require

Sides = tuple[np.ndarray, np.ndarray]
ROLES = {"train": False, "training": False, "val": False, "valid": False, "validation": False}
ROLES |= {"test": True, "testing": True}


def units_per_class(samples: Samples) -> pd.Series:
    return samples.meta.groupby("label")["unit"].nunique()


def folds(samples: Samples, count: int, shuffle: int) -> np.ndarray:
    """Each sample's fold. Units stay whole, and each class's units are spread evenly, rarest class first."""
    unit = np.unique(np.char.lower(samples.column("unit")), return_inverse=True)[1]
    codes = samples.codes
    sizes = np.zeros((unit.max() + 1, codes.max() + 1), int)
    np.add.at(sizes, (unit, codes), 1)
    present, totals = sizes > 0, sizes.sum(axis=1).tolist()
    rng = np.random.default_rng(shuffle)
    fold, filled = np.full(len(sizes), -1), [0] * count
    for label in np.argsort(present.sum(axis=0), kind="stable"):
        held = np.bincount(fold[present[:, label] & (fold >= 0)], minlength=count).tolist()
        turns = rng.permutation(count).tolist()
        for member in rng.permutation(np.flatnonzero(present[:, label] & (fold < 0))).tolist():
            fold[member] = choice = min(turns, key=lambda f: (held[f], filled[f]))
            held[choice] += 1
            filled[choice] += totals[member]
    return fold[unit]


def inner_splits(samples: Samples, most: int, seed: int) -> list[Sides]:
    """Folds of a training side, for tuning; none where a class has a single unit. Usable as `cv=`."""
    count = min(most, units_per_class(samples).min())
    fold, codes = folds(samples, count, seed), samples.codes
    sides = [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(count)]
    return [(fit, check) for fit, check in sides if len(check) and set(codes[fit]) == set(codes)]


class Split:
    """A rule that draws a training and a test side from a seed."""

    resampled = True  # whether the seed changes the sides

    def sides(self, samples: Samples, seed: int) -> Sides:
        """The rows of each side, or an error where the split cannot be honest."""
        require(len(samples.classes) > 1, f"every label is {samples.classes[0]!r}; at least two classes are needed")
        is_test = self._test_mask(samples, seed)
        if unseen := set(samples.classes) - set(samples.labels[~is_test]):
            raise UserError(f"class {min(unseen)!r} would have no training samples; add recordings of it")
        require(is_test.any(), "the split leaves no test samples; add recordings, or mark some as test")
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def prepare(self, samples: Samples) -> Samples:
        """The samples with `unit` set to what this split keeps together, so that inner splits do the same."""
        return samples

    def leaks(self, samples: Samples) -> bool:
        return False

    def _test_mask(self, samples: Samples, seed: int) -> np.ndarray:
        raise NotImplementedError


@dataclass
class Grouped(Split):
    """Seed s tests fold s mod K of shuffle s div K, where K is `folds` or the rarest class's groups."""

    folds: int = 4

    def _test_mask(self, samples: Samples, seed: int) -> np.ndarray:
        require(self.folds >= 2, f"split.folds must be at least 2, got {self.folds}")
        counts = units_per_class(samples)
        if counts.min() < 2:
            copies = (
                " (copies count as one)" if samples.meta["unit"].nunique() < samples.meta["group"].nunique() else ""
            )
            raise UserError(
                f"class {counts.idxmin()!r} has one group{copies}, so it cannot be tested on an unseen one; add "
                "a group, pick another column with dataset.group=, or accept a leaky score with split=paper"
            )
        count = min(self.folds, counts.min())
        return folds(samples, count, seed // count) == seed % count


@dataclass
class Paper(Split):
    """Samples shuffled within each class, whatever their group, as the papers do."""

    test_share: float = 0.25

    def prepare(self, samples: Samples) -> Samples:
        return replace(samples, meta=samples.meta.assign(unit=samples.meta["sample"]))

    def leaks(self, samples: Samples) -> bool:
        return not samples.meta["unit"].is_unique

    def _test_mask(self, samples: Samples, seed: int) -> np.ndarray:
        require(0 < self.test_share < 1, f"split.test_share must lie between 0 and 1, got {self.test_share}")
        rng, is_test = np.random.default_rng(seed), np.zeros(len(samples), bool)
        order = np.argsort(samples.column("sample"))
        labels = samples.labels[order]
        for label in samples.classes:
            rows = order[labels == label]
            require(len(rows) > 1, f"class {label!r} has one sample; add more, or blank its label")
            count = np.clip(round(self.test_share * len(rows)), 1, len(rows) - 1)
            is_test[rng.choice(rows, count, replace=False)] = True
        return is_test


@dataclass
class Fixed(Split):
    """The manifest's `split` column. Validation rows join the training side, which methods split themselves."""

    resampled = False

    def _test_mask(self, samples: Samples, seed: int) -> np.ndarray:
        require("split" in samples.meta, "split=fixed needs a manifest column called split, with train or test")
        words = samples.meta["split"].str.casefold()
        unknown = [repr(word) for word in words.unique() if word not in ROLES]
        require(not unknown, f"the split column holds {listing(unknown)}; write train or test in every row")
        is_test, unit = words.map(ROLES).to_numpy(dtype=bool), samples.column("unit")
        if shared := sorted(set(unit[is_test]) & set(unit[~is_test])):
            raise UserError(
                f"group {listing(shared, 3)}, or a copy of its content, is marked both train and test; "
                "move it to one side, or set dataset.group=recording if the rows are independent"
            )
        return is_test
