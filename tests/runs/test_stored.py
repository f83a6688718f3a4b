"""What a released railfuse stored opens whole, and gives the answers that it gave then."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import railfuse as package

STORED = Path(__file__).parents[1] / "stored"
ARCHIVES = sorted(path.name for path in STORED.glob("*.tar.xz"))


def unpack(name):
    shutil.unpack_archive(STORED / name, filter="data")


def assert_recorded_answers(method):
    found = package.load_model("run", method).predict("new")
    for name, table in (("predictions", found.samples), ("verdicts", found.verdicts)):
        recorded = pd.read_csv(f"expected/{method}/{name}.csv", dtype={"group": str})
        pd.testing.assert_frame_equal(table, recorded, atol=1e-4, check_dtype=False, obj=method)


@pytest.mark.parametrize("archive", ARCHIVES)
def test_a_stored_run_gives_its_tables_and_its_answers(railfuse, archive):
    unpack(archive)
    assert railfuse("report", "run", "output_dir=again").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("again/results.csv"), pd.read_csv("run/results.csv"))
    for method in pd.read_csv("run/results.csv")["method"].unique():
        assert_recorded_answers(method)


@pytest.mark.parametrize("method", ["auto", "cnn"])
def test_the_stored_answers_notice_a_changed_feature(monkeypatch, method):
    unpack("format1_12khz.tar.xz")
    monkeypatch.setattr("railfuse.features.envelopes.TOP_HZ", 1000)
    with pytest.raises((AssertionError, ValueError)):
        assert_recorded_answers(method)


def test_a_run_of_format_1_still_opens_and_predicts(railfuse):
    unpack("format1.tar.gz")
    assert railfuse("report", "run", "output_dir=again").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("again/results.csv"), pd.read_csv("run/results.csv"))
    for method, rows in pd.read_csv("run/predictions.csv").groupby("method"):
        found = package.load_model("run", method).predict("data").samples.set_index("sample")
        np.testing.assert_allclose(found.loc[rows["sample"], "p_bad"], rows["p_bad"], atol=1e-4, err_msg=method)
    assert railfuse("monitor", "model=survey", "dataset.path=data", "output_dir=later").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("later/features.csv"), pd.read_csv("survey/features.csv"))
