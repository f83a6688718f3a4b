import numpy as np
import pandas as pd
import pytest
import scipy.stats
from fakes import paired
from sklearn import metrics as reference

from railfuse.protocols.intervals import TRIAL, GroupBootstrap, Layout, Scores
from railfuse.protocols.statistics import corrected_t, holm
from railfuse.tasks import Classify, base
from railfuse.tasks.metrics import calibration_error, weighted_scores
from railfuse.tasks.robustness import spoil


@pytest.mark.parametrize("seed", range(12))
def test_metrics_equal_scikit_learns(seed):
    rng, classes = np.random.default_rng(seed), 2 + seed % 4
    codes, weights = np.arange(40) % classes, rng.integers(1, 4, 40)
    probabilities = softened = rng.integers(1, 2 + seed, (40, classes)).astype(float)  # with ties; seed 0 is constant
    probabilities /= softened.sum(axis=1, keepdims=True)
    guess, weighted = probabilities.argmax(axis=1), {"sample_weight": weights}
    expected = {
        "accuracy": reference.accuracy_score(codes, guess, **weighted),
        "auc": reference.roc_auc_score(np.eye(classes)[codes], probabilities, **weighted),
        "f1": reference.f1_score(codes, guess, average="macro", **weighted),
        "mcc": reference.matthews_corrcoef(codes, guess, **weighted),
        "kappa": reference.cohen_kappa_score(codes, guess, **weighted),
        "balanced_accuracy": reference.balanced_accuracy_score(codes, guess, **weighted),
    }
    found = weighted_scores(codes, probabilities, weights[None])
    assert {name: values[0] for name, values in found.items()} == pytest.approx(expected)


def test_an_undefined_metric_is_nan():
    found = Classify().scores(base.Tested(["a", "b"], np.array([0, 0]), np.array([[0.9, 0.1], [0.8, 0.2]])))
    assert found["accuracy"] == 1 and np.isnan(found["auc"]) and np.isnan(found["kappa"])


def test_calibration_error_by_hand():
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65]])
    assert calibration_error(np.array([0, 1, 1]), probabilities) == pytest.approx((0.9 + 0.35) / 3)


def test_the_corrected_t_is_the_plain_one_with_a_wider_error():
    values = np.random.default_rng(0).normal(0.5, 1, 10)
    plain, widening = scipy.stats.ttest_1samp(values, 0), np.sqrt(1 + 10 / 3)
    assert corrected_t(values, 0)[1:] == pytest.approx((*plain.confidence_interval(), plain.pvalue))
    assert corrected_t(values, 1 / 3).p == pytest.approx(2 * scipy.stats.t.sf(abs(plain.statistic) / widening, 9))
    assert (corrected_t(np.zeros(5), 0.3).p, corrected_t(np.ones(5), 0.3).p) == (1, 0)
    assert np.isnan(corrected_t(np.array([0.5, np.nan]), 0.3).low)


def test_holm_by_hand():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, np.nan, 0.03, 0.9])), [0.09, 0.04, np.nan, 0.09, 0.9])


def test_the_bootstraps_error_is_that_of_a_mean_over_groups():
    hits = np.random.default_rng(0).random(30)
    is_test = np.arange(90)[None] < 30
    values = pd.DataFrame({"accuracy": [hits.mean()]}, pd.MultiIndex.from_tuples([(0, "", "")], names=TRIAL))
    layout = Layout(np.arange(90), np.zeros(1), ~is_test, is_test)
    scores = Scores(values, lambda: layout, lambda _, weights: {"accuracy": weights @ hits / weights.sum(axis=1)})
    found = GroupBootstrap().estimate("accuracy", scores)
    margin = scipy.stats.t.ppf(0.975, 29) * scipy.stats.sem(hits) * np.sqrt(1 + 30 / 60)
    assert found.high - found.mean == pytest.approx(margin, rel=0.06)


def test_a_plain_t_test_would_tell_equally_good_methods_apart():
    from scripts.false_alarms import CASES, rejection_rates

    assert rejection_rates(CASES["grouped"], worlds=100)[1] > 0.2


def test_noise_has_the_ratio_asked_for_and_a_dead_sensor_reads_zero():
    samples = paired()
    clean = samples.modalities["vibration"].values()
    noise = spoil(samples, ["vibration"], 10).modalities["vibration"].values() - clean
    assert 10 * np.log10(clean.var() / noise.var()) == pytest.approx(10, abs=0.2)
    dead = spoil(samples, ["image"], None).modalities
    assert not dead["image"].values().any() and dead["vibration"] is samples.modalities["vibration"]


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_the_roc_curve_is_scikit_learns_with_ties_too(decimals):
    from sklearn.metrics import roc_curve

    from railfuse.tasks.class_figures import FALSE_RATES, roc

    rng = np.random.default_rng(decimals)
    positive = rng.random(300) < 0.3
    values = rng.normal(positive).round(decimals)
    np.testing.assert_allclose(roc(positive, values), np.interp(FALSE_RATES, *roc_curve(positive, values)[:2]))
