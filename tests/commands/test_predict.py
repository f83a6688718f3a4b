from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from fakes import RATE, edit, recordings, train_on

import railfuse as package


@pytest.fixture
def trained(railfuse):
    assert railfuse(*train_on(recordings()), "-m", "method=svm,majority", "seeds=2", "output_dir=run").code == 0
    edit(recordings("new", groups=2, seed=5), lambda table: table.drop(columns="label"))
    return "predict", "model=run", "configuration=svm"


def test_verdicts_from_the_command_and_from_python(railfuse, trained):
    assert railfuse(*trained, "input=new/manifest.csv", "output_dir=out").code == 0
    predictions, verdicts = pd.read_csv("out/predictions.csv"), pd.read_csv("out/verdicts.csv")
    assert list(predictions) == ["sample", "recording", "group", "predicted", "p_bad", "p_good"]
    assert verdicts["predicted"].tolist() == ["bad", "bad", "good", "good"] and not verdicts["unfamiliar"].any()
    model = package.load_model("run", "svm")
    [whole] = model.models
    np.testing.assert_allclose(predictions[["p_bad", "p_good"]], whole.method.predict_proba(model.read("new")))
    np.testing.assert_allclose(model.predict("new").verdicts["confidence"], verdicts["confidence"])


def test_a_plain_folder_at_another_rate_gives_the_same_verdicts(railfuse, trained):
    Path("loose").mkdir()
    for file in Path("new").glob("r*.csv"):
        table = pd.read_csv(file)[["acc", "mic"]]
        pd.DataFrame(scipy.signal.resample(table, 3 * len(table)), columns=table.columns).to_csv(
            f"loose/{file.name}", index=False
        )
    ran = railfuse(*trained, "input=loose", f"rate={3 * RATE}", "output_dir=out")
    assert "resampled from 1200 to 400 Hz" in ran.out
    assert pd.read_csv("out/verdicts.csv")["predicted"].tolist() == ["bad", "bad", "good", "good"]


def test_input_unlike_training_is_marked(railfuse, trained):
    edit("new/r00.csv", lambda table: table.assign(acc=np.random.default_rng(0).normal(0, 50, len(table))))
    edit("new/r10.csv", lambda table: table.assign(mic=0))
    assert "2 are unlike anything" in railfuse(*trained, "input=new", "output_dir=out").out
    assert pd.read_csv("out/verdicts.csv")["unfamiliar"].tolist() == [True, False, True, False]


def test_what_is_missing_is_named(railfuse, trained):
    railfuse("predict", "model=run", "input=new").refused("'svm'", "'majority'")
    edit("new/manifest.csv", lambda table: table.drop(columns="sound"))
    railfuse(*trained, "input=new", "output_dir=out").refused("needs sound")
    assert not Path("out").exists()
    next(Path("run").glob("models/svm*/model.safetensors")).write_bytes(b"cut")
    railfuse(*trained, "input=new").refused("damaged")


def test_a_feature_tables_columns_are_matched_by_name(railfuse):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["x", "y"])
    table.assign(label=np.where(table["x"] > 0, "up", "down")).to_csv("t.csv", index=False)
    railfuse(*train_on("t.csv"), "method=auto", "seeds=1", "output_dir=run")
    Path("new.csv").write_text("extra,Y,X\n1,-1.5,1.5\n2,1.5,-1.5\n")
    assert package.load_model("run").predict("new.csv").verdicts["predicted"].tolist() == ["up", "down"]


def test_a_models_one_channel_is_picked_from_files_that_have_more(railfuse):
    railfuse(*train_on(recordings()), "dataset.modalities=[vibration]", "method=pnn", "seeds=1", "output_dir=run")
    recordings("new", groups=1, seed=5).unlink()
    assert package.load_model("run").predict("new", rate=RATE).verdicts["predicted"].tolist() == ["bad", "good"]
