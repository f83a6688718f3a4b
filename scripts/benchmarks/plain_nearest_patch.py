"""The peer: each DINOv2 patch's distance from the nearest healthy one. Arguments: the folder, and the test masks.

The pictures go through the network once, near their own size, and each fold remembers a tenth of its patches.
"""

import sys

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.metrics import roc_auc_score
from transformers import AutoModel

SIZE = (252, 630)
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
BATCH = 4
KEPT = 10  # one patch in this many
ODDEST = 8  # a hundredth of the patches


def pixels(path: str) -> torch.Tensor:
    picture = np.asarray(Image.open(path).convert("RGB").resize(SIZE), np.float32)
    return torch.from_numpy((picture / 255 - MEAN) / SPREAD).permute(2, 0, 1)


def fold_auc(patches: torch.Tensor, is_fault: np.ndarray, test: np.ndarray) -> float:
    healthy = patches[~test & ~is_fault].flatten(0, 1)
    memory = healthy[torch.randperm(len(healthy))[: len(healthy) // KEPT]].T
    scores = [(1 - (picture @ memory).amax(dim=1)).topk(ODDEST).values.mean() for picture in patches[test]]
    return roc_auc_score(is_fault[test], scores)


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    table = pd.read_csv(f"{sys.argv[1]}/manifest.csv")
    network = AutoModel.from_pretrained("facebook/dinov2-small", local_files_only=True).eval()
    batches = torch.stack([pixels(f"{sys.argv[1]}/{name}") for name in table["image"]]).split(BATCH)
    tokens = torch.cat([network(batch).last_hidden_state[:, 1:] for batch in batches])
    unit = torch.nn.functional.normalize(tokens, dim=2)
    faults = (table["label"] != "good").to_numpy()
    print(np.mean([fold_auc(unit, faults, test) for test in np.load(sys.argv[2])]))
