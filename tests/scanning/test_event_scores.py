"""The mathematics of finding and scoring events."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from railfuse.data.passes.aligned import Marks
from railfuse.features.salience import salience
from railfuse.methods.scanning import boxes
from railfuse.methods.scanning.candidates import Candidates, hills, matches
from railfuse.tasks.event_scores import Tally


@pytest.mark.parametrize("seed", range(5))
def test_average_precision_is_scikit_learns_times_the_share_that_has_a_candidate(seed):
    rng = np.random.default_rng(seed)
    confidences, verdicts, weights = rng.random(60).round(1), rng.integers(4, size=60), rng.integers(1, 4, (2, 60))
    hits = weights @ (verdicts > 0)
    scores = Tally(confidences, verdicts, confidences > 0.5, weights, hits + 7, np.full(2, 0.5)).scores()
    for own, hit, score in zip(weights, hits, scores["average_precision"], strict=True):
        assert score == pytest.approx(
            average_precision_score(verdicts > 0, confidences, sample_weight=own) * hit / (hit + 7)
        )
    assert scores["false_alarms_per_km"][0] == 2 * weights[0, (verdicts == 0) & (confidences > 0.5)].sum()


def test_a_mark_is_matched_once_by_the_surest_at_three_tenths():
    rows = [(0, 10, 0.6), (1, 10, 0.9), (100, 102.9, 0.9), (200, 203, 0.5)]
    found = Candidates.of([(*row, np.ones(1)) for row in rows], 1)
    marks = Marks(np.array([[0, 10], [100, 110], [200, 210.0]]), np.array(list("abc")))
    assert matches(found, marks).tolist() == [-1, 0, -1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_hills_are_what_a_plain_loop_finds(seed):
    levels = np.random.default_rng(seed).random(60) ** 3
    expected = []
    for peak, level in enumerate(levels):
        start, stop = peak, peak + 1
        while start and levels[start - 1] > level / 2:
            start -= 1
        while stop < len(levels) and levels[stop] > level / 2:
            stop += 1
        if level >= max(0.02, levels[start:stop].max()):
            expected.append((start, stop, level))
    assert hills(levels) == expected


@pytest.mark.parametrize("seed", range(10))
def test_perfect_outputs_give_back_their_marks_however_long(seed):
    rng = np.random.default_rng(seed)
    spans = np.cumsum(np.column_stack([rng.uniform(3, 9, 6), rng.choice([1.5, 4, 9, 40, 200], 6)])).reshape(-1, 2)
    covered, reaches, codes, weights = boxes.targets(Marks(spans, np.zeros(6)), np.arange(6), int(spans.max()) + 5)
    found = Candidates.of(boxes.boxes(covered * (weights > 0), reaches, np.eye(6)[codes]), 6)
    np.testing.assert_allclose(found.spans, spans, atol=0.7)
    assert found.shares.argmax(axis=1).tolist() == list(range(6))


@pytest.mark.parametrize("seed", range(10))
def test_steps_that_disagree_list_no_event_twice(seed):
    rng = np.random.default_rng(seed)
    found = Candidates.of(boxes.boxes(rng.random(300), rng.lognormal(0, 0.8, (300, 2)), np.ones((300, 1))), 1)
    for first, second in itertools.combinations(found.spans, 2):
        common = min(first[1], second[1]) - max(first[0], second[0])
        assert common <= 0.5 * np.ptp([*first, *second])
    assert len(found) > 50


def test_salience_counts_standard_deviations_of_the_noise_nearby():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1, 200_000)) * np.repeat([1, 30], 100_000) + 1000
    levels = salience(noise, 512, is_picture=False)
    for half in np.split(levels, 2, axis=1):
        np.testing.assert_allclose(np.sqrt(np.mean(half[:, 2000:-2000] ** 2, axis=1)), 1, atol=0.1)
        assert half[:, 1000:-1000].max() < 6.5
