"""PJR-GAFN through the whole command, against a plain PyTorch script that is handed ready planes."""

import numpy as np

from railfuse.features import planes
from railfuse.simulate.dataset import Simulated
from railfuse.simulate.rail import rail
from scripts.benchmarks.case import Case, accuracies, script, train
from scripts.benchmarks.peers import held_out

EPOCHS = 40  # 480 steps, about what early stopping takes
PATIENCE = 10  # epochs, which are as many steps as ours


def prepare() -> None:
    samples = Simulated(simulator=rail).load()
    image, vibration = samples.modalities.values()
    np.savez(
        "planes.npz",
        image=image.derive(planes.resized, height=32, width=200, contrast=False)[:, :1].astype(np.float32),
        vibration=vibration.derive(planes.spectrogram, rate=vibration.rate, height=32, width=200),
        labels=samples.codes,
        groups=samples.split_groups,
        tests=held_out(samples),
    )


def plain(epochs: int, patience: int) -> float:
    return float(script("scripts.benchmarks.plain_pjr_gafn", "planes.npz", epochs, patience))


def steps() -> Case:
    prepare()
    return Case(
        lambda: train("method=pjr_gafn_paper", f"method.epochs={EPOCHS}"), lambda: plain(EPOCHS, 0), 2, 1, accuracies
    )


def table() -> Case:
    prepare()
    return Case(lambda: train("method=pjr_gafn"), lambda: plain(200, PATIENCE), 2, 1, accuracies)


CASES = {"pjr_gafn_steps": steps, "pjr_gafn_table": table}
