import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from railfuse.data.samples import Samples
from railfuse.methods.pso_rbf import MutualInformationSelector, PsoRbf, RbfClassifier, Swarm
from railfuse.methods.pso_rbf.method import Rbf
from railfuse.methods.pso_rbf.network import SwarmLoss
from railfuse.methods.pso_rbf.swarm import FIXED

WINE, GROWERS = datasets.load_wine(return_X_y=True)


def test_schedules_follow_the_paper():
    expected = {0: (0.9, 1.8, 0.5), 100: (0.9, 1.15, 1.15), 150: (0.554, 0.825, 1.475), 200: (0.4, 0.5, 1.8)}
    for step, values in expected.items():
        assert Swarm().coefficients(step) == pytest.approx(values, abs=5e-4)
    assert [Swarm(inertia="decay").coefficients(step)[0] for step in (2, 99)] == pytest.approx([0.9 * 0.95**2, 0.4])
    assert Swarm(schedules=False).coefficients(0) == Swarm(schedules=False).coefficients(199)


def test_the_swarm_keeps_its_clamp_and_its_stopping_rule():
    visited = []

    def bowl(positions):
        visited.append(positions.copy())
        return ((positions - 1) ** 2).sum(axis=1)

    best, history = Swarm(max_speed=0.1).minimise(bowl, np.zeros(3), np.ones(3), np.random.default_rng(0))
    assert np.abs(np.diff(visited, axis=0)).max() == pytest.approx(0.1, abs=1e-6)
    assert history == sorted(history, reverse=True) and np.allclose(best, 1, atol=0.1)
    flat = Swarm().minimise(lambda p: np.ones(len(p)), np.zeros(3), np.ones(3), np.random.default_rng(0))[1]
    assert len(flat) == 21


def test_small_steady_gains_stop_the_swarm_and_its_inertia_has_fallen_by_then(monkeypatch):
    losses = iter(1 - np.cumsum([0.01] * 31 + [5e-5] * 200))
    coefficients, inertias = Swarm.coefficients, []
    monkeypatch.setattr(Swarm, "coefficients", lambda *given: inertias.append(coefficients(*given)[0]) or FIXED)
    history = Swarm().minimise(
        lambda p: np.full(len(p), next(losses)), np.zeros(3), np.ones(3), np.random.default_rng(0)
    )[1]
    assert len(history) == 1 + 30 + 20 and np.diff(inertias).max() < 1e-9
    assert inertias[0] == 0.9 and inertias[-1] == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize("count", [30, 1100])
def test_the_whole_swarms_loss_equals_a_loop_over_particles(count):
    rng = np.random.default_rng(count)
    features, codes, weights = rng.normal(size=(count, 6)), np.arange(count) % 4, rng.uniform(1, 2, count)
    particles, expected = rng.normal(0, 0.5, (5, 165)).astype(np.float32), []
    for particle in particles:
        centres, widths, outputs = particle[:90].reshape(15, 6), np.exp(particle[90:105]), particle[105:].reshape(4, 15)
        scores = np.exp(np.exp(-((features[:, None] - centres) ** 2).sum(axis=2) / (2 * widths**2)) @ outputs.T)
        errors = (scores / scores.sum(axis=1, keepdims=True) - np.eye(4)[codes]) ** 2
        expected.append(np.average(errors.mean(axis=1), weights=weights))
    np.testing.assert_allclose(SwarmLoss(features, codes, weights, 15)(particles), expected, rtol=1e-5)


@pytest.mark.parametrize("estimator", ["knn", "kde"])
def test_mutual_information_is_in_bits(estimator):
    rng, codes = np.random.default_rng(0), np.arange(2000) % 4
    table = np.column_stack(
        [codes + rng.normal(0, 0.01, 2000), codes // 2 + rng.normal(0, 0.01, 2000), rng.normal(size=2000)]
    )
    selector = MutualInformationSelector(2, estimator).fit(table, codes)
    np.testing.assert_allclose(selector.scores_, [2, 1, 0], atol=0.15)
    assert selector.get_support().tolist() == [True, True, False]
    assert MutualInformationSelector(6, estimator).fit_transform(table, codes).shape == table.shape


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [MutualInformationSelector(), RbfClassifier(swarm=Swarm(iterations=3))], ids=type)
def test_they_pass_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [r["check_name"] for r in results if r["status"] == "failed" and "class_weight" not in r["check_name"]] == []


def test_they_work_in_a_pipeline():
    pipeline = make_pipeline(MutualInformationSelector(), StandardScaler(), RbfClassifier(swarm=Swarm()))
    assert cross_val_score(pipeline, WINE, GROWERS).mean() > 0.93


def test_ablations_and_the_field_variants_settings():
    samples = Samples.from_arrays({"features": WINE}, GROWERS)
    whole, plain = PsoRbf().fit(samples), Rbf().fit(samples)
    assert whole.kept_.sum() == 6 and PsoRbf(mi=False).fit(samples).kept_.all()
    assert whole.classifier_.history_[-1] < whole.classifier_.history_[0]
    np.testing.assert_array_equal(PsoRbf(pso=False).fit(samples).predict_proba(samples), plain.predict_proba(samples))
    weighted = Rbf(class_weights={"1": 20.0}).fit(samples)
    assert weighted.predict_proba(samples)[:, 1].mean() > plain.predict_proba(samples)[:, 1].mean()
    assert sorted(Rbf(emphasis={"7": 1.5}).fit(samples).emphasis_) == [1] * 5 + [1.5]


@pytest.mark.parametrize("name", ["wine", "iris", "breast_cancer"])
def test_real_tables_through_the_command(railfuse, name):
    getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "label"}).to_csv(
        "t.csv", index=False
    )
    assert railfuse("train", "dataset.path=t.csv", "method=pso_rbf", "output_dir=run").code == 0
    assert pd.read_csv("run/results.csv")["accuracy"].mean() >= 0.94
