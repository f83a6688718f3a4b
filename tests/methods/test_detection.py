"""The alarm's rate, its allowance for speed, the memory of patches, and when an alarm has persisted."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from railfuse.data.samples import Samples
from railfuse.methods.detection import memory
from railfuse.methods.detection.alarm import Alarm, as_probabilities, as_scores, limit_for
from railfuse.methods.detection.novelty import Novelty
from railfuse.runs.alarms import persisting
from railfuse.tasks import Detect, base


@pytest.mark.parametrize(("groups", "each", "between"), [(5, 40, 2), (12, 8, 1), (60, 1, 0), (30, 10, 0.5)])
@pytest.mark.parametrize("draw", ["normal", "exponential"])
def test_unseen_healthy_groups_raise_the_alarm_at_about_the_stated_rate(groups, each, between, draw):
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(groups), each)
    noise = getattr(rng, draw)
    unseen = between * rng.normal(size=20_000) + noise(size=20_000)
    limits = [
        limit_for(between * rng.normal(size=groups)[owners] + noise(size=len(owners)), owners, 0.05) for _ in range(300)
    ]
    assert 0.02 < np.mean([(unseen > limit).mean() for limit in limits]) < 0.075


def test_a_score_survives_its_way_through_a_probability():
    scores = np.random.default_rng(0).normal(1, 30, 200)
    probabilities = as_probabilities(scores)
    np.testing.assert_allclose(as_scores(probabilities[:, 1]), scores)
    assert (probabilities.argmax(axis=1) == (scores > 1)).all()


def test_a_recording_is_scored_by_its_mean_score_as_predict_does():
    outputs = as_probabilities(np.array([0, 0, 0, 9, 0.9, 0.9, 0.9, 0.9]))
    tested = base.Tested(["good", "bad"], np.repeat([1, 0], 4), outputs, np.repeat(["a", "b"], 4))
    assert Detect("good").scores(tested)["recording_accuracy"] == 1


def test_a_level_that_is_usual_at_high_speed_is_a_fault_at_a_low_one():
    rng = np.random.default_rng(0)

    def machines(rpm, gain=1):
        signals = rng.normal(size=(len(rpm), 1, 800)) * (gain * rpm / 1000)[:, None, None] ** 2
        return Samples.from_arrays(
            {"vibration": signals}, ["good"] * len(rpm), np.arange(len(rpm)), {"vibration": 800}, rpm=rpm
        )

    alarm = Alarm(detector=Novelty()).fit(machines(rng.uniform(700, 1500, 60)))
    assert (alarm.scores(machines(np.full(20, 1450.0))) > 1).mean() <= 0.2
    assert (alarm.scores(machines(np.full(20, 900.0), gain=1.4)) > 1).all()


def test_a_patchs_distance_is_to_the_nearest_of_another_group_and_the_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(memory, "is_rough", lambda device: False)
    grids = np.random.default_rng(0).normal(size=(500, 1, 3, 4, 8)).astype(np.float16)
    groups, read = np.arange(500) % 5, []

    def pictures(rows):
        read.extend(rows)
        return iter(grids[rows])

    kept = memory.Memory.of(pictures, groups, 100, seed=0)
    assert kept.patches.shape == (1, 100, 8) and len(read) == memory.MOST_PICTURES
    [found] = kept.distances(iter(grids[:1]), "cpu", groups[:1])
    others = kept.patches[0, kept.groups[0] != groups[0]]
    np.testing.assert_allclose(found.ravel(), cdist(grids[0].reshape(-1, 8), others).min(axis=1), rtol=1e-4)


@pytest.mark.parametrize(
    ("alarms", "first"),
    [("0000111", 4), ("0101011", None), ("1110000000000111", 13), ("011101111111", 1), ("1", None), ("11", None)],
)
def test_an_alarm_persists_from_three_in_a_row_that_mostly_go_on(alarms, first):
    dates = pd.Series(pd.date_range("2024-01-01", periods=len(alarms)))
    verdicts = pd.DataFrame({"alarm": [digit == "1" for digit in alarms], "score": 0.0}).sample(frac=1, random_state=0)
    since = persisting(verdicts, dates, pd.Series("pump", dates.index))["persists_from"].item()
    assert pd.isna(since) if first is None else since == dates[first]
