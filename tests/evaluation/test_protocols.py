"""Other operating conditions, few labels, and adaptation."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import soundfile
from fakes import edit, recordings, write_manifest

import railfuse as package
from railfuse import Grouped, LeaveOut, Method, Samples, Transfer, UserError
from railfuse.methods.baselines.coral import Coral
from railfuse.methods.baselines.dann import Dann
from scripts.false_alarms import CASES, rejection_rates

pytestmark = pytest.mark.usefixtures("no_mirror", "no_figures")


def loaded(groups=12, loads=3, seed=0, shift=0.0):
    """Every group at every load. The first feature shows the class, and moves with the load by `shift`."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), 2 * loads)
    load = np.arange(len(group)) % loads
    features = rng.normal(0, 0.2, (len(group), 3))
    features[:, 0] += group % 2 + shift * load
    return Samples.from_arrays({"features": features}, np.array(["bad", "good"])[group % 2], group, load=load)


def table_file(samples, name="t.csv"):
    table = pd.DataFrame(samples.modalities["features"].values(), columns=["x", "y", "z"])
    table.assign(label=samples.labels, group=samples.column("group"), load=samples.metadata["load"]).to_csv(
        name, index=False
    )
    return name


@pytest.mark.parametrize("kind", [LeaveOut, Transfer])
@pytest.mark.parametrize("hold_out", [False, True])
@pytest.mark.parametrize("adapt", [False, True])
def test_no_fold_trains_on_what_it_tests(kind, hold_out, adapt):
    samples = loaded()
    load, group = samples.metadata["load"].to_numpy(), samples.split_groups
    protocol = kind(by="Load", hold_out_groups=hold_out, adapt=adapt)
    folds = protocol.trials(samples, range(4))
    assert len(folds) == 4 * (3 if kind is LeaveOut else 6) and protocol.caption(samples).leaky != hold_out
    for fold in folds:
        assert set(load[fold.test]) == {fold.name} and fold.name not in load[fold.train]
        assert set(load[fold.train]) == ({fold.trained_on} if kind is Transfer else set(load) - {fold.name})
        assert bool(set(group[fold.test]) & set(group[fold.train])) != hold_out
        assert len(fold.adapt) == adapt * len(fold.test) and not set(group[fold.adapt]) & set(group[fold.test])
        train = samples.take(fold.train)
        for inner in protocol.inner(train, fold.seed):
            shares_load = set(load[fold.train][inner.train]) & set(load[fold.train][inner.test])
            shares_group = set(train.split_groups[inner.train]) & set(train.split_groups[inner.test])
            assert not (shares_load and kind is LeaveOut) and not (shares_group and hold_out)
    assert set(np.concatenate([fold.test for fold in folds])) == set(range(len(samples)))


@pytest.mark.parametrize("name", ["grouped", "fixed", "leave_out", "transfer, a value per group"])
def test_equally_good_methods_are_rarely_told_apart(name):
    assert rejection_rates(CASES[name], worlds=100, seeds=6)[0] <= 0.08


def test_the_matrix_of_a_table_whose_load_is_no_feature(railfuse):
    path = table_file(loaded(shift=0.4))
    command = "train", f"dataset.path={path}", "split=transfer", "split.by=load", "seeds=1", "output_dir=run"
    ran = railfuse(*command, "-m", "method=pnn,majority")
    results = pd.read_csv("run/results.csv").query("method == 'pnn'")
    means = results.pivot(index="trained_on", columns="fold", values="accuracy")
    assert np.isnan(np.diag(means)).all() and means.loc[0, 2] < means.loc[0, 1]
    assert "leaky: each group is on both sides" in ran.out and f"{means.loc[0, 2]:.3f}" in ran.out
    assert pd.read_csv("run/summary.csv")["accuracy_mean"][0] == pytest.approx(results["accuracy"].mean())
    assert len(pd.read_csv("run/folds.csv")) == 12
    assert package.load_model("run", "pnn").inputs.sensors["features"].channels == ["x", "y", "z"]
    assert "0 trials to run" in railfuse(*command, "-m", "method=pnn,majority").out


def test_values_are_read_as_people_write_them_and_belong_to_a_trials_identity(railfuse):
    path = recordings()
    days = ["2024-03-15", "15 Mar 2024 10:30", "2024-04-15 08:00", "15.04.2024"] * 2
    edit(path, lambda table: table.assign(date=days, Rig=["A 1", "a_1", "10", "10.0"] * 2, rpm=range(1000, 1800, 100)))
    samples = package.Manifest(path=path).load()
    assert list(LeaveOut(by="date").values(samples).categories) == ["2024-03-15", "2024-04-15"]
    assert list(LeaveOut(by="rig").values(samples).categories) == ["10", "A 1"]
    assert list(LeaveOut(by="rpm", bins=[1250]).values(samples).categories) == ["1000 to under 1250", "1250 or more"]
    command = "train", f"dataset.path={path}", "method=majority", "split=leave_out", "seeds=1", "output_dir=run"
    assert "leaky" not in railfuse(*command, "split.by=rig").out
    edit(path, lambda table: table.assign(Rig=["a", "b"] * 4))
    railfuse(*command, "split.by=rig").refused("other data")
    railfuse(*command).refused("split.by=")
    railfuse(*command, "split.by=rigg").refused("did you mean rig?")
    railfuse(*command, "split.by=rig", "split.test=c").refused("split.test names no rig")
    edit(path, lambda table: table.assign(Rig=["a", "b", "a", ""] * 2))
    railfuse(*command, "split.by=rig").refused("no rig for 2 recordings", "r03.csv")


def test_a_class_that_a_fold_lacks_is_stated():
    labels = list("aabbcc" + "aabb" + "aa")
    rigs = ["one"] * 6 + ["two"] * 4 + ["three"] * 2
    features = np.array([["abc".index(label) + row / 50] for row, label in enumerate(labels)])
    samples = Samples.from_arrays({"features": features}, labels, range(12), rig=rigs)
    results = package.evaluate(samples, "pnn", split=LeaveOut(by="rig"), seeds=1)
    assert results.table.set_index("fold")["accuracy"].to_dict() == pytest.approx({"one": 2 / 3, "two": 1, "three": 1})
    assert "counted as wrong: c (one)" in repr(results) and "mean: b (three), c (three, two)." in repr(results)
    assert "three to one, three to two" in repr(package.evaluate(samples, "pnn", split=Transfer(by="rig"), seeds=1))


def test_another_manifest_is_read_as_the_model_would_read_it(railfuse):
    def rig(folder, rate, labels, seed):
        rng = np.random.default_rng(seed)
        Path(folder).mkdir()
        for row in range(6):
            wave = np.sin(2 * np.pi * (40 + 60 * (row % 2)) * np.arange(2 * rate) / rate) + rng.normal(0, 0.2, 2 * rate)
            soundfile.write(f"{folder}/{row}.wav", wave / 3, rate)
        return write_manifest(folder, [{"label": labels[row % 2], "sound": f"{row}.wav"} for row in range(6)])

    rig("a", 400, ("low", "high"), 0)
    rig("b", 800, ("Low", "HIGH"), 1)
    command = "train", "split=transfer", "method=sklearn.linear_model.LogisticRegression", "method.features=spectrum"
    ran = railfuse(*command, "dataset.path=a", "split.to=b", "seeds=1", "output_dir=run")
    [row] = pd.read_csv("run/results.csv").to_dict("records")
    assert (row["trained_on"], row["fold"], row["accuracy"]) == ("a", "b", 1) and "leaky" not in ran.out
    predicted = package.load_model("run").predict("b").samples
    np.testing.assert_allclose(predicted["p_low"], pd.read_csv("run/predictions.csv")["p_low"], atol=1e-6)
    railfuse(*command, "dataset.path=b", "split.to=a").refused("dataset.max_rate=400")
    soundfile.write("b/0.wav", soundfile.read("a/2.wav")[0], 400)
    assert "leaky: a recording or its copy" in railfuse(*command, "dataset.path=a", "split.to=b", "seeds=1").out


def test_shots_are_nested_recordings_against_one_test_set(railfuse):
    path = recordings(groups=8)
    samples = package.Manifest(path=path).load()
    for seed in range(3):
        folds = [Grouped(shots=shots).sides(samples, seed) for shots in (1, 3, None)]
        assert all((fold.test == folds[0].test).all() for fold in folds)
        assert set(folds[0].train) < set(folds[1].train) < set(folds[2].train)
        assert samples.meta.iloc[folds[1].train].groupby("label")["recording"].nunique().tolist() == [3, 3]
    command = "train", f"dataset.path={path}", "method=pnn", "seeds=2", "output_dir=run"
    ran = railfuse(*command, "-m", "split.shots=1,9,null", figures=True)
    assert ran.code == 0 and "1 shot" in ran.out and "Short of 9 shots" in ran.out
    assert Path("run/figures/shots.pdf").exists() and len(list(Path("run/models").glob("*/*"))) == 3
    railfuse(*command, "split.shots=0").refused("split.shots")


@dataclass(kw_only=True, eq=False, repr=False)
class Spy(Method):
    """Answers with whether the sample was among those that it adapted to."""

    adapts: ClassVar[bool] = True

    def _fit(self, samples):
        self.seen_ = np.zeros(0)

    def _fit_adapted(self, samples, target):
        assert "label" not in target.meta and target.metadata is None and len(target)
        self.seen_ = target.modalities["features"].values()[:, 0]

    def _predict_proba(self, samples):
        return np.eye(2)[np.isin(samples.modalities["features"].values()[:, 0], self.seen_).astype(int)]


def test_every_method_is_tested_on_the_half_that_none_adapted_to():
    results = package.evaluate(loaded(), [Spy(), "majority"], split=LeaveOut(by="load"), seeds=2)
    tested = results.predictions.groupby(["method", "seed", "fold"])["sample"].agg(frozenset).unstack(0)
    assert (tested.nunique(axis=1) == 1).all() and set(tested.map(len).values.ravel()) == {12}
    assert not results.predictions.query("method != 'majority'")["p_good"].any()
    with pytest.raises(UserError, match="split=transfer"):
        package.evaluate(loaded(), Spy())


@pytest.mark.parametrize("method", [Coral(), Dann()], ids=["coral", "dann"])
def test_adaptation_undoes_a_shift_that_defeats_its_control(method):
    rng = np.random.default_rng(0)
    codes = np.arange(300) % 2
    features = codes[:, None] + rng.normal(0, 0.15, (300, 2))
    features[100:, 0] += 1.5  # at the target, this sensor has an offset
    samples = Samples.from_arrays({"features": features}, codes)
    train, target, test = (samples.take(np.arange(start, start + 100)) for start in (0, 100, 200))
    adapted, control = (method.with_settings({"adaptation": on}).fit(train, target) for on in (True, False))
    assert (control.predict(test) == test.labels).mean() < 0.7 and (adapted.predict(test) == test.labels).mean() > 0.9
