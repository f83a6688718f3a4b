"""DINOv2's summaries of rail_images, against transformers in float32, batched, on the same pixels."""

import numpy as np
import torch
from transformers import AutoModel

from railfuse.data.manifest import Manifest
from railfuse.features import backbone as ours
from railfuse.features.planes import resized
from railfuse.methods.estimators.ridge import Ridge
from scripts.benchmarks.case import Case, real_data
from scripts.benchmarks.peers import held_out

BATCH = 32


def backbone() -> Case:
    samples = Manifest(path=real_data("rail_images")).load()
    pictures = samples.modalities["image"].values()
    network = AutoModel.from_pretrained(ours.locate(ours.USUAL)).eval()
    mean, spread = (255 * torch.tensor(values)[:, None, None] for values in ours.USUAL_COLOURS.values())
    ours.last_layer(pictures[:1], ours.USUAL, "", "cpu")  # so that both have their network loaded

    @torch.inference_mode()
    def peer() -> np.ndarray:
        batches = torch.tensor(resized(pictures, ours.SIDE, ours.SIDE, smooth=True)).split(BATCH)
        return torch.cat([network((batch - mean) / spread).pooler_output for batch in batches]).numpy()

    def accuracy(features: np.ndarray) -> float:
        codes = samples.codes
        ridges = [
            (Ridge().fit(features[~test], codes[~test], samples.split_groups[~test]), test)
            for test in held_out(samples)
        ]
        return np.mean(
            [np.mean(ridge.predict_proba(features[test]).argmax(axis=1) == codes[test]) for ridge, test in ridges]
        )

    def accuracies(one: list, other: list) -> str:
        return f"Accuracy {accuracy(one[0]):.3f} against {accuracy(other[0]):.3f}."

    return Case(lambda: ours.last_layer(pictures, ours.USUAL, "", "cpu"), peer, 2, 1, accuracies)


CASES = {"backbone": backbone}
