"""What `leave_out` and `transfer` share: testing at a value of some column that was not trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data.labels import as_names, meaning
from railfuse.data.manifest import Manifest
from railfuse.data.readers.cells import key
from railfuse.data.samples import Samples
from railfuse.errors import listing, require, suggest
from railfuse.protocols import specimens
from railfuse.protocols.base import INNER_FOLDS, Caption, Protocol, require_classes
from railfuse.protocols.folds import Fold, assign_folds, groups_per_class, learned_groups
from railfuse.protocols.intervals import AcrossValues
from railfuse.protocols.values import values_of, without_feature

GROUP_FOLDS = 4  # where groups are held out as well
HALVES = 2


class Pair(NamedTuple):
    """A fold before any groups are set aside: its names, and a boolean per sample for each side."""

    tested: str
    trained_on: str
    is_source: np.ndarray
    is_target: np.ndarray


@dataclass(kw_only=True)
class Conditions(Protocol):
    """A subclass supplies `pairs`.

    Parameters
    ----------
    by : any column, such as a load, a speed, a rig or `date`.
    bins : the borders at which to cut a numeric column into ranges.
    test : the values to test; by default all.
    hold_out_groups : whether the tested groups are also kept out of training, at every value. Each seed then tests
        one of up to four stratified folds of the groups.
    adapt : whether half of the target's groups are set aside, unlabelled, for methods that adapt. Every method is then
        tested on the other half. It is on wherever such a method is run.

    The others are `Protocol`'s.
    """

    by: str | None = None
    bins: list[float] | None = None
    test: list[str | int | float] | str | int | float | None = None
    hold_out_groups: bool = False
    adapt: bool = False

    interval = AcrossValues()
    most_values = 100

    def pairs(self, values: pd.Categorical) -> Iterator[Pair]:
        raise NotImplementedError

    @property
    def column(self) -> str:
        require(self.by, f"split={self.name} needs a column to go by; add one, as in split.by=load")
        return key(str(self.by))

    def values(self, samples: Samples) -> pd.Categorical:
        return values_of(samples, self.column, self.bins)

    def adjusted(self, samples: Samples, source: Manifest | None) -> Samples:
        return without_feature(samples, self.column)

    def with_adaptation(self) -> Protocol:
        return replace(self, adapt=True)

    def check(self, samples: Samples) -> None:
        require(self.column != "label", "split.by=label would test on a class that was never seen; name another column")
        names = list(self.values(samples).categories)
        specimens.require_choice(samples, but=self.column)
        require(len(names) > 1, f"every {self.column} of {samples.name} is {names[0]}; split by another column")
        require(
            len(names) <= self.most_values,
            f"{self.column} has {len(names):,} values, and split={self.name} takes up to {self.most_values}; "
            "cut numbers into ranges, as in split.bins=[1000,1500], or split by another column",
        )
        for wanted in as_names(self.test):
            is_known = meaning(wanted) in map(meaning, names)
            require(is_known, f"split.test names no {self.column} {wanted!r}; {suggest(wanted, names)}")

    def draw(self, samples: Samples, seeds: Sequence[int]) -> list[Fold]:
        require_classes(samples)
        self.check(samples)
        folds = self._folds(samples, self._tested_pairs(samples), seeds)
        require(
            folds,
            f"no {self.column} leaves two classes to train on and anything to test; record several classes at each "
            f"{self.column}, or split by another column",
        )
        return folds

    def prepare(self, train: Samples) -> Samples:
        """Inner splits go by the column too, unless that would cut through groups that the outer split keeps whole."""
        values = self.values(train)
        has_two_values = groups_per_class(train.with_present_classes().codes, values.codes).min() > 1
        if not has_two_values or (self.hold_out_groups and _share_groups(train, values)):
            return train
        return replace(train, meta=train.meta.assign(split_group=values.astype(str)))

    def inner(self, train: Samples, seed: int) -> list[Fold]:
        values = self.values(train)
        turns = np.random.default_rng(seed).permutation(len(values.categories)) % INNER_FOLDS
        is_tested = [turns[values.codes] == turn for turn in np.unique(turns)]
        pairs = [Pair("", "", ~is_target, is_target) for is_target in is_tested]
        seeds = range(self._group_folds(train)) if self.hold_out_groups and _share_groups(train, values) else [seed]
        return replace(self, adapt=False)._folds(train, pairs, seeds) or super().inner(train, seed)

    def caption(self, samples: Samples) -> Caption:
        values = self.values(samples)
        held_out = self.column
        leak = specimens.leak(samples, values.codes, but=self.column)
        if self.hold_out_groups and _share_groups(samples, values):
            held_out += f" and {samples.grouping.column or 'recording'}"
            leak = leak and specimens.leak(samples, samples.split_groups, but=self.column)
        return Caption(self.name, held_out, leaky=bool(leak), leak=leak, confounds=list(samples.confounds))

    def notes(self, samples: Samples, folds: list[Fold]) -> list[str]:
        notes = []
        if not self.hold_out_groups and _share_groups(samples, self.values(samples)):
            notes.append(f"Groups recur at several values of {self.column}; split.hold_out_groups=true holds them out.")
        if self.adapt:
            notes.append("Every method is tested on half of the target's groups; the other half is for adapting to.")
        drawn = {(fold.name, fold.trained_on) for fold in folds}
        if missing := [pair for pair in self._tested_pairs(samples) if pair[:2] not in drawn]:
            titles = listing(Fold.title_of(pair.tested, pair.trained_on) for pair in missing)
            notes.append(f"Not run, for want of two classes to train on or of anything to test: {titles}.")
        return [*notes, *super().notes(samples, folds)]

    def fingerprint(self, samples: Samples) -> list[str]:
        return list(self.values(samples))

    def _tested_pairs(self, samples: Samples) -> list[Pair]:
        wanted = set(map(meaning, as_names(self.test)))
        return [pair for pair in self.pairs(self.values(samples)) if not wanted or meaning(pair.tested) in wanted]

    def _group_folds(self, samples: Samples) -> int:
        return HALVES if self.adapt else int(np.clip(min(learned_groups(samples).values()), HALVES, GROUP_FOLDS))

    def _folds(self, samples: Samples, pairs: list[Pair], seeds: Sequence[int]) -> list[Fold]:
        codes = samples.codes
        groups = samples.split_groups
        holds_out = self.hold_out_groups and _share_groups(samples, self.values(samples))
        count = self._group_folds(samples)
        is_learned = samples.is_learned
        least_classes = 1 if samples.learned else 2
        folds = []
        for seed in seeds:
            in_turn = assign_folds(codes, groups, count, seed // count) == seed % count if holds_out else None
            for pair in pairs:
                is_test = pair.is_target.copy()
                is_train = pair.is_source
                if in_turn is not None:
                    is_test &= in_turn
                    is_train = is_train & ~in_turn
                elif self.adapt:
                    is_test[pair.is_target] = self._half(codes, groups, pair, seed)
                unlabelled = pair.is_target & ~is_test & self.adapt
                if is_test.any() and len(np.unique(codes[is_train & is_learned])) >= least_classes:
                    train, test, adapt = map(np.flatnonzero, (is_train, is_test, unlabelled))
                    folds.append(Fold(pair.tested, train, test, seed, pair.trained_on, adapt))
        return folds

    def _half(self, codes: np.ndarray, groups: np.ndarray, pair: Pair, seed: int) -> np.ndarray:
        """Of the target's samples, those that this seed tests."""
        groups = groups[pair.is_target]
        require(
            len(np.unique(groups)) > 1,
            f"{self.column} {pair.tested} has one group, so none can be set aside to adapt to; add a group, or say "
            "that the recordings are independent with dataset.group=recording",
        )
        return assign_folds(codes[pair.is_target], groups, HALVES, seed // HALVES) == seed % HALVES


def _share_groups(samples: Samples, values: pd.Categorical) -> bool:
    return bool(pd.Series(values.codes).groupby(samples.split_groups).nunique().max() > 1)
