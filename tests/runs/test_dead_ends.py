"""Input and accidents that must end in one clear line, or simply work."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from fakes import edit, feature_table, paired, recordings, train_on

from railfuse import Auto, PjrGafn, UserError
from railfuse.features import backbone
from railfuse.runs import devices, fitting, mlflow_store
from railfuse.runs.folders import DRAFT
from railfuse.runs.prediction import Predictor

QUICK = "method=majority", "seeds=2", "output_dir=run"
DAMAGE = {
    "cut": lambda old: old[: len(old) // 2],
    "empty": lambda old: b"",
    "{}": lambda old: b"{}",
    "[]": lambda old: b"[]",
}


@pytest.mark.parametrize("name", ["samples.parquet", "details.json", "result.json", "run.json"])
def test_report_names_a_damaged_file(railfuse, name):
    railfuse(*train_on(feature_table()), *QUICK)
    file = next(Path("run").rglob(name))
    whole = file.read_bytes()
    for damage in [*DAMAGE, "gone"]:
        file.unlink() if damage == "gone" else file.write_bytes(DAMAGE[damage](whole))
        railfuse("report", "run", "output_dir=out", figures=True).refused("run" if name == "run.json" else str(file))
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dataset.window_s=inf"], ["dataset.window_s", "null"]),
        (["dataset.window_s=nan"], ["dataset.window_s"]),
        (["dataset.rate=inf"], ["dataset.rate"]),
        (["noise_db=[inf]"], ["noise_db"]),
        (["seeds=10000000"], ["at most 1,000"]),
        (["-m", "method.keep=range(1,100000)"], ["up to 1,000 configurations"]),
        (["-m", "method.keep=" + ",".join(map(str, range(100_000)))], ["up to 1,000 configurations"]),
        (["-m", "method.keep=range(1,100)", "dataset.rate=range(1,100)"], ["up to 1,000 configurations"]),
        (["-m", "method.keep=range(1,200)", "seeds=1000"], ["trials exceed"]),
        (["+hydra.sweeper.params=3"], ["-m method="]),
        (["hydra.sweeper.nope=3"], ["hydra.sweeper.nope"]),
        (["--config-dir", "nowhere"], ["'nowhere' does not exist"]),
    ],
    ids=lambda value: " ".join(value)[:50],
)
def test_a_senseless_size_is_refused_before_any_work(railfuse, arguments, words):
    railfuse(*train_on(recordings()), "method=pnn", *arguments).refused(*words)
    assert not list(Path().rglob("run.json"))


def test_a_window_longer_than_any_recording_keeps_each_whole(railfuse):
    assert "8 samples" in railfuse(*train_on(recordings()), *QUICK, "dataset.window_s=1e300").out


@pytest.mark.parametrize(
    "option", ["+hydra.sweeper.params.method=majority,pnn", "+hydra.sweeper.params={method:'majority,pnn'}"]
)
def test_hydras_sweeper_params_sweep(railfuse, option):
    assert railfuse(*train_on(feature_table()), option, "seeds=1", "output_dir=run").code == 0
    assert set(pd.read_csv("run/results.csv")["method"]) == {"majority", "pnn"}


@pytest.mark.parametrize("name", ["${seeds}", "a ${ b", "c\\${d}", "e%20f?"])
def test_a_path_is_only_a_path(railfuse, monkeypatch, name):
    Path(name).mkdir()
    monkeypatch.chdir(name)
    ran = railfuse(*train_on(recordings(name)), "method=majority", "seeds=1", f"output_dir=out{name}", mlflow=True)
    assert "1 trial added" in ran.out, ran.out + ran.err
    assert railfuse("predict", f"model=out{name}", f"input={name}").code == 0
    assert Path("outputs/mlflow.db").is_file() and [path.name for path in Path("..").iterdir()] == [name]


def test_mlflow_takes_any_class_name_in_a_setting(railfuse):
    edit(feature_table(), lambda table: table.replace("a", "inner+outer"))
    command = *train_on("data"), "method=rbf", "method.class_weights={inner+outer:2}", "seeds=1"
    assert "1 trial added" in railfuse(*command, mlflow=True).out
    with mlflow_store.connect() as (client, experiment):
        assert client.search_runs([experiment])[0].data.params["method.class_weights"] == "{'inner+outer': 2.0}"


def test_a_killed_monitor_leaves_its_folder_free(railfuse):
    command = "monitor", f"dataset.path={recordings()}", "output_dir=out"
    process = subprocess.Popen([sys.executable, "-m", "railfuse", *command], stdout=subprocess.DEVNULL)
    while not Path("out", DRAFT, "weights.csv").exists() and process.poll() is None:
        time.sleep(0.005)
    os.kill(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    assert railfuse(*command, figures=True).code == 0
    assert Path("out/report.html").exists() and not Path("out", DRAFT).exists()


def test_ctrl_c_says_what_is_true_of_each_command(railfuse, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    railfuse(*train_on(feature_table()), *QUICK)
    monkeypatch.setattr(Predictor, "predict", interrupt)
    ran = railfuse("predict", "model=run", "input=data", "output_dir=out")
    assert ran.code == 130 and "nothing was written" in ran.err and not Path("out").exists()


def small_backbones():
    import transformers as t

    tiny = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 8}
    swin = {"embed_dim": 4, "depths": [1, 1], "num_heads": [1, 1]}
    return {
        "clip": lambda: t.CLIPModel(t.CLIPConfig(text_config=tiny, vision_config=tiny, projection_dim=4)),
        "siglip": lambda: t.SiglipModel(t.SiglipConfig(text_config=tiny, vision_config=tiny)),
        "swin": lambda: t.SwinModel(t.SwinConfig(**swin)),
        "convnext": lambda: t.ConvNextModel(t.ConvNextConfig(num_stages=2, hidden_sizes=[4, 8], depths=[1, 1])),
        "bert": lambda: t.BertModel(t.BertConfig(vocab_size=9, **tiny)),
    }


@pytest.mark.parametrize("name", ["clip", "siglip", "swin", "convnext"])
@pytest.mark.parametrize("shape", [(32, 32), (20, 90)], ids=str)
def test_other_kinds_of_backbone_work(name, shape):
    small_backbones()[name]().save_pretrained(name)
    folder = str(Path(name).absolute())
    backbone.require_usable(folder)
    images = np.random.default_rng(0).integers(0, 255, (3, *shape, 3), np.uint8)
    for function in (backbone.last_layer, backbone.many_layers):
        features = function(images, folder, "", "cpu")
        assert features.ndim == 2 and len(np.unique(features, axis=0)) == 3
        np.testing.assert_allclose(function(images[:1], folder, "", "cpu"), features[:1], atol=1e-4)


def test_a_network_for_text_is_refused_before_training():
    small_backbones()["bert"]().save_pretrained("bert")
    with pytest.raises(UserError, match="no network for pictures"):
        Auto(backbone=str(Path("bert").absolute())).prepare(paired())


def test_a_gpu_that_is_listed_but_does_not_work_is_not_trusted(railfuse, monkeypatch):
    ones = torch.ones

    def old_driver(*size, device=None, **others):
        if str(device).startswith("cuda"):
            raise RuntimeError("The NVIDIA driver on your system is too old")
        return ones(*size, device=device, **others)

    monkeypatch.setattr(devices, "lists_a_gpu", lambda: True)
    monkeypatch.setattr(torch, "ones", old_driver)
    command = *train_on(feature_table()), "method=cnn", "method.epochs=1", "seeds=1"
    ran = railfuse(*command)
    assert ran.code == 0 and "does not work, so the CPU is used" in ran.out
    railfuse(*command, "device=cuda").refused("driver on your system is too old")


def test_workers_take_the_cards_in_turn_and_make_them_repeat(monkeypatch):
    from railfuse.runs import pool

    taken = []
    monkeypatch.setattr(devices, "lists_a_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", taken.append)
    monkeypatch.setattr(torch, "ones", lambda *_, **__: torch.zeros(1))
    together = multiprocessing.Barrier(3)

    def work():
        together.wait(60)
        device = devices.choose_device("auto")
        return device, *taken, torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.allow_tf32

    with pool.workers([work], 3) as start:
        found = sorted(future.result() for future in [start(0) for _ in range(3)])
    assert found == [("cuda", card, True, False) for card in (0, 0, 1)]


def test_a_job_asks_for_a_gpu_by_what_its_method_declares_and_not_by_what_is_imported(monkeypatch, tiny_backbone):
    from railfuse.runs.listener import Listener
    from railfuse.runs.plan import Configuration, make_plan

    monkeypatch.setattr(fitting, "choose_device", lambda wanted: f"what {wanted} finds")
    both = paired()
    cases = [(both, Auto(backbone=tiny_backbone)), (both.only(["vibration"]), Auto()), (both, PjrGafn())]
    chosen = []
    for planned in make_plan([Configuration(*case) for case in cases], Listener()).planned:
        with fitting.fitter(planned, planned.protocol, planned.folds[0]) as fitter:
            chosen.append(fitter.device)
    assert chosen == ["what auto finds", "cpu", "what auto finds"]
