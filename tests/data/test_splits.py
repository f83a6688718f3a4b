from collections import Counter

import numpy as np
import pytest

from railfuse.data.samples import Samples
from railfuse.data.splits import Fixed, Grouped, Paper
from railfuse.errors import UserError
from railfuse.protocols.folds import inner_splits


def layout(labels, groups, **meta):
    return Samples.from_arrays({"x": np.zeros((len(labels), 1))}, list(labels), list(groups), **meta)


@pytest.mark.parametrize("seed", range(20))
def test_grouped_folds_keep_groups_whole_and_test_each_once(seed):
    rng = np.random.default_rng(seed)
    per_class = rng.integers(2, 9, 3)
    groups = np.repeat(np.arange(per_class.sum()), rng.integers(1, 6, per_class.sum()))
    samples, count, tested = layout(np.repeat(range(3), per_class)[groups], groups), min(4, per_class.min()), Counter()
    for trial in range(count, 2 * count):
        train, test = Grouped().sides(samples, trial)
        assert not set(groups[train]) & set(groups[test]) and len(train) + len(test) == len(samples)
        assert set(samples.labels[train]) == set(samples.labels[test]) == set("012")
        tested.update(set(groups[test]))
    assert tested == Counter(set(groups))


def test_splits_change_with_the_seed_but_not_with_row_order():
    samples = layout(np.arange(80) % 2, np.arange(80) // 4)
    shuffled = samples.take(np.random.default_rng(0).permutation(80))
    for split in (Grouped(), Paper()):
        one, same, other = (
            set(s.column("sample")[split.sides(s, seed)[1]]) for s, seed in ((samples, 0), (shuffled, 0), (samples, 4))
        )
        assert one == same != other and len(one) == 20


def test_inner_splits_are_of_the_outer_kind():
    samples = layout("aaaabbbb", "11223344")
    for split, shared in ((Grouped(), False), (Paper(), True)):
        groups = samples.column("group")
        sides = inner_splits(split.prepare(samples), 4, 0)
        assert (
            any(set(groups[fit]) & set(groups[check]) for fit, check in sides) == shared == split.caption(samples).leaky
        )
    assert inner_splits(layout("aabb", "1123"), 4, 0) == [] and not Paper().caption(layout("ab", "12")).leaky


def test_fixed_follows_the_column():
    samples = layout("abab", "1234", split=["Train", "val", "TEST", "test"])
    assert [side.tolist() for side in Fixed().sides(samples, 7)] == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("split", "samples", "cause"),
    [
        (Grouped(), layout("aabb", "1123"), "class 'a' has one group.*split=paper"),
        (Grouped(), layout("aa", "12"), "two classes"),
        (Paper(), layout("abb", "123"), "'a' has one sample"),
        (Fixed(), layout("abab", "1234"), "column called split"),
        (Fixed(), layout("abab", "1231", split=["train", "train", "test", "test"]), "group 1.*both"),
        (Fixed(), layout("abab", "1234", split=["train", "test", "test", "test"]), "'b' would have no training"),
        (Fixed(), layout("abab", "1234", split=["train", "train", "", "test"]), "holds ''"),
    ],
)
def test_a_split_that_cannot_be_honest_is_refused(split, samples, cause):
    with pytest.raises(UserError, match=cause):
        split.sides(samples, 0)
