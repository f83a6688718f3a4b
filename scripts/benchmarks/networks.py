"""PJR-GAFN through the whole command, against a plain PyTorch script that is handed ready planes."""

import numpy as np

from railfuse.features import planes
from railfuse.simulate.dataset import Simulated
from railfuse.simulate.rail import rail
from scripts.benchmarks.case import Case, accuracies, script, train
from scripts.benchmarks.peers import held_out

EPOCHS = 40  # 480 steps, about what early stopping takes


def prepare() -> None:
    samples = Simulated(simulator=rail).load()
    image, vibration = samples.modalities.values()
    np.savez(
        "planes.npz",
        image=image.derive(planes.resized, height=32, width=200, contrast=False)[:, :1].astype(np.float32),
        vibration=vibration.derive(planes.spectrogram, rate=vibration.rate, height=32, width=200),
        labels=samples.codes,
        tests=held_out(samples),
    )


def plain(epochs: int, seeds: int) -> float:
    return float(script("scripts.benchmarks.plain_pjr_gafn", "planes.npz", epochs, *range(seeds)).split()[-1])


def steps() -> Case:
    prepare()
    return Case(
        lambda: train("method=pjr_gafn_paper", f"method.epochs={EPOCHS}"), lambda: plain(EPOCHS, 10), 3, 1, accuracies
    )


def table() -> Case:
    """One seed's first 100 epochs are timed, and scaled to ten seeds of 600."""
    prepare()
    return Case(
        lambda: train("method=pjr_gafn"), lambda: plain(100, 1), 20, 1, lambda ours, _: f"Accuracy {ours[0]:.3f}.", 60
    )


CASES = {"pjr_gafn_steps": steps, "pjr_gafn_table": table}
