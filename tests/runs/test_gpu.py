"""These run only where there is a GPU."""

import fakes
import numpy as np
import pandas as pd
import pytest
import runs_of_track

import railfuse as api
from railfuse.runs import devices

pytestmark = pytest.mark.skipif(not devices.lists_a_gpu(), reason="there is no GPU")

NETWORKS = "pjr_gafn,cnn,cnn_lstm_sw,ecarrnet,fast_rcnn,isae_lda_svc,mfdf_net,mrc_csn"


def predictions(railfuse, folder, *arguments):
    ran = railfuse(*arguments, "seeds=2", "device=cuda", f"output_dir={folder}")
    assert ran.code == 0 and not ran.err and "No model" not in ran.out, ran.out + ran.err
    return pd.read_csv(f"{folder}/predictions.csv").sort_values(["method", "seed", "sample"], ignore_index=True)


@pytest.mark.filterwarnings("error:.*deterministic")
def test_a_seed_of_every_network_repeats_exactly_whatever_the_jobs(railfuse):
    command = *fakes.train_on(fakes.pictures()), "-m", f"method={NETWORKS}", "method.budget=30"
    first = predictions(railfuse, "first", *command, "jobs=1")
    pd.testing.assert_frame_equal(first, predictions(railfuse, "second", *command, "jobs=4"), check_exact=True)


@pytest.mark.parametrize(
    ("task", "methods"), [("classify", "auto,pretrained"), ("detect", "auto,patchcore,anomaly_dino,mahalanobis")]
)
def test_a_model_on_a_backbone_predicts_alike_on_the_card_and_off_it(railfuse, tiny_backbone, task, methods):
    path = fakes.pictures()
    command = *fakes.train_on(path), "-m", f"task={task}", f"method={methods}", f"method.backbone={tiny_backbone}"
    predictions(railfuse, "run", *command)
    for method in methods.split(","):
        on_card = api.load_model("run", method, device="cuda")
        assert {part.device for part in on_card.models[0].parts_on_backbone()} == {"cuda"}
        found = [model.predict(path).samples.filter(like="p_") for model in (on_card, api.load_model("run", method))]
        np.testing.assert_allclose(*found, atol=0.05)  # the processor may work in bfloat16


def test_a_scan_lists_the_same_events_on_the_card_and_off_it(railfuse, tiny_backbone):
    pixels, truth = runs_of_track.strip()
    path = runs_of_track.strip_run("data", pixels)
    runs_of_track.write_events("events.csv", "0.png", truth, per=1)
    predictions(railfuse, "run", *fakes.train_on(path), "dataset.events=events.csv", f"method.backbone={tiny_backbone}")
    on_card, off_it = (api.load_model("run", device=device).scan(path).events for device in ("cuda", "cpu"))
    assert len(on_card) == len(truth) and list(on_card["label"]) == list(off_it["label"])
    np.testing.assert_allclose(on_card[["start", "end"]], off_it[["start", "end"]], atol=2)


def test_a_network_on_the_card_predicts_in_full_precision_whatever_the_batch():
    samples = fakes.paired(groups=40, by_group=True)
    method = api.PjrGafn(budget=30, patience=10, device=devices.choose_device("cuda")).fit(samples)
    together = method.predict_proba(samples)
    np.testing.assert_allclose(method.predict_proba(samples.take([5])), together[[5]], atol=1e-5)
    del method.network
    method.device = "cpu"
    np.testing.assert_allclose(method.predict_proba(samples), together, atol=1e-5)
