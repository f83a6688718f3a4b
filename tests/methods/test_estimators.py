import numpy as np
import pytest
from fakes import impacts
from scipy.special import softmax
from sklearn.datasets import load_wine
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge as ReferenceRidge
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from railfuse import Manifest
from railfuse.methods.auto import pooling
from railfuse.methods.baselines.envelope_forest import EnvelopeForest
from railfuse.methods.estimators import ridge
from railfuse.methods.estimators.forest import Forest
from railfuse.methods.estimators.held_out import HeldOut
from railfuse.methods.estimators.svm import SupportVectors
from railfuse.methods.estimators.temperature import fit_inverse_temperature
from railfuse.methods.pso_rbf import RbfClassifier

WINE, GROWERS = scale(load_wine().data), load_wine().target


def test_a_flat_forest_equals_scikit_learns():
    fitted = ExtraTreesClassifier(20, min_samples_leaf=2, random_state=0).fit(WINE[::2], GROWERS[::2])
    np.testing.assert_allclose(Forest.of(fitted).predict_proba(WINE), fitted.predict_proba(WINE), atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_support_vector_margins_equal_scikit_learns(classes):
    codes = GROWERS % classes
    margins = SVC(C=10, gamma=1 / 13, decision_function_shape="ovo").fit(WINE, codes).decision_function(WINE)
    first = -margins if classes == 2 else margins[:, :2].min(axis=1)
    np.testing.assert_allclose(SupportVectors().fit(WINE, codes, []).scores(WINE)[:, 0], first, atol=1e-8)


def test_ridge_is_calibrated_on_true_leave_one_out_scores(monkeypatch):
    seen, features, codes = [], scale(WINE[::6]), GROWERS[::6]
    monkeypatch.setattr(ridge, "fit_inverse_temperature", lambda scores, *_: seen.append(scores) or 1.0)
    ridge.Ridge().fit(features, codes)
    targets = 2 * np.eye(3)[codes] - 1
    left_out = [
        ReferenceRidge(a).fit(features[1:], targets[1:]).predict(features[:1])[0] for a in 13 * np.logspace(-5, 1, 13)
    ]
    assert np.abs(np.array(left_out) - seen[0][0]).max(axis=1).min() < 1e-6


@pytest.mark.parametrize("columns", [5, 200])
def test_held_out_groups_in_closed_form_equal_a_refit_without_each_fold(columns):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(8), 7)
    features, targets = rng.normal(size=(56, columns)), rng.normal(size=(56, 2))
    held_out = HeldOut(groups % 2, groups)
    left, values, _ = np.linalg.svd(features, full_matrices=False)
    expected = []
    for fold in held_out.folds:
        rest = np.flatnonzero(~np.isin(groups, groups[fold]))
        refit = ReferenceRidge(3, fit_intercept=False).fit(features[rest], targets[rest])
        expected.append(targets[fold] - refit.predict(features[fold]))
    found = held_out.residuals(left, values**2 / (values**2 + 3), targets)
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-9)


@pytest.mark.parametrize("columns", [5, 200])
def test_ridge_equals_scikit_learns_at_its_penalty(columns):
    features, codes = scale(np.random.default_rng(0).normal(size=(30, columns))), np.arange(30) % 3
    fitted = ridge.Ridge().fit(features, codes, groups=codes)  # a group a class, so nothing is tuned
    reference = ReferenceRidge(ridge.USUAL_PENALTY * columns).fit(features, 2 * np.eye(3)[codes] - 1)
    np.testing.assert_allclose(features @ fitted.weights_ + fitted.offsets_, reference.predict(features), atol=1e-6)


@pytest.mark.parametrize("learner", [ridge.Ridge, RbfClassifier])
def test_random_group_labels_are_learned_with_confidence_only_if_the_groups_are_ignored(learner):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(14), 10)
    confidence = []
    for _ in range(10):
        features = rng.normal(size=(14, 40))[groups] + rng.normal(0, 0.3, (140, 40))
        fits = [learner().fit(features, groups % 2, given) for given in (groups, None)]
        confidence.append([fit.predict_proba(features).max(axis=1).mean() for fit in fits])
    grouped, ignored = np.median(confidence, axis=0)
    assert grouped < 0.75 and ignored > 0.95


def test_the_envelope_forest_learns_impact_rates_through_unseen_resonances():
    train, test = (Manifest(path=impacts(name, seed)).load() for seed, name in enumerate(["train", "test"]))
    assert (EnvelopeForest(trees=100).fit(train).predict(test) == test.labels).mean() >= 7 / 8


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3))
    codes = (3 * logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_inverse_temperature(logits, codes) == pytest.approx(3, rel=0.05)
    families = np.stack([softmax(logits, axis=1), rng.dirichlet([1] * 3, len(logits))])
    np.testing.assert_allclose(pooling.fit_exponents(families, codes, len(codes)), [3, 0], atol=0.25)


def test_auto_trusts_held_out_scores_in_proportion_to_their_groups():
    few, many = (pooling.member_weights(np.array([0.8, 0.7]), np.ones(2), groups) for groups in (6, 600))
    assert few[0] / few[1] == pytest.approx(np.exp(0.2 * 6**0.5)) and many.tolist() == [1, 0]


@pytest.mark.parametrize("classes", [2, 7])
def test_our_extra_trees_agree_with_scikit_learns(classes):
    from sklearn.datasets import make_classification
    from sklearn.ensemble import ExtraTreesClassifier

    from railfuse.methods.estimators.extra_trees import extra_trees

    x, y = make_classification(400, 12, n_informative=5, n_classes=classes, random_state=0)
    ours, shares = extra_trees(x[:300], y[:300], trees=1200, tried=4, most_rows=1000, seed=0)
    theirs = ExtraTreesClassifier(1200, max_features=4, random_state=0).fit(x[:300], y[:300])
    assert np.abs(ours.predict_proba(x[300:]) - theirs.predict_proba(x[300:])).mean() < 0.03
    np.testing.assert_array_equal(ours.predict_proba(x[:300]), np.eye(classes)[y[:300]])
    np.testing.assert_allclose(shares, theirs.feature_importances_, atol=0.012)
    assert len(ours.children) == pytest.approx(sum(tree.tree_.node_count for tree in theirs.estimators_), rel=0.03)


def test_extra_trees_pass_over_constant_features_and_vote_at_random_where_rows_are_equal():
    from railfuse.methods.estimators.extra_trees import extra_trees

    x = np.column_stack([np.ones(40), np.arange(40) // 20])
    forest, shares = extra_trees(x, np.repeat([0, 1, 2], [15, 5, 20]), trees=500, tried=1, most_rows=100, seed=0)
    np.testing.assert_allclose(forest.predict_proba(x[[0, -1]]), [[0.75, 0.25, 0], [0, 0, 1]], atol=0.06)
    assert shares.tolist() == [0, 1]


def test_a_large_ridge_is_the_small_one(monkeypatch):
    from railfuse.methods.estimators import ridge

    rng = np.random.default_rng(0)
    codes = np.arange(120) % 3
    features = rng.normal(size=(120, 200)) + codes[:, None] * rng.normal(size=200) / 4
    exact = ridge.Ridge().fit(features, codes).predict_proba(features + 0.5)
    monkeypatch.setattr(ridge, "MOST_EXACT", 50)
    np.testing.assert_allclose(ridge.Ridge().fit(features, codes).predict_proba(features + 0.5), exact, atol=1e-3)


def test_attention_finds_the_one_patch_that_tells():
    from railfuse.methods.estimators.attention import Attention

    rng = np.random.default_rng(0)
    codes = np.arange(160) % 2
    bags = rng.normal(size=(160, 12, 6))
    bags[np.arange(160), rng.integers(12, size=160), :2] = np.column_stack([np.full(160, 6), 4 * codes - 2])
    fitted = Attention().fit(bags[:100].astype(np.float16), codes[:100], seed=0)
    assert (fitted.predict_proba(bags[100:].astype(np.float16)).argmax(axis=1) == codes[100:]).mean() > 0.95
