"""How well a detector's heat maps lie on the defects that a manifest's masks mark."""

from pathlib import Path

import numpy as np
from PIL import Image

from railfuse.data.recordings import Recording
from railfuse.data.samples import Samples
from railfuse.methods.detection.alarm import Alarm
from railfuse.tasks.metrics import auc

MOST_PIXELS = 50_000  # of a picture, for its AUC


def heat_scores(alarm: Alarm, test: Samples) -> dict[str, float]:
    """Over the test pictures whose mask marks something: the share whose peak lies on it, and the mean pixel AUC."""
    if test.metadata is None or "mask" not in test.metadata:
        return {}
    hits = []
    areas = []
    for row in np.flatnonzero(test.metadata["mask"] != ""):
        marked = Recording(Path(test.metadata["mask"].iloc[row])).entry().read().max(axis=2)
        if not marked.any():
            continue
        [explanation] = alarm.explain(test.take([row]).without_labels())
        for heat in list(explanation.heat.values())[:1]:
            mask = np.asarray(Image.fromarray(marked > marked.max() / 2).resize(heat.shape[::-1])).ravel()
            step = 1 + mask.size // MOST_PIXELS
            hits.append(mask[heat.argmax()])
            with np.errstate(invalid="ignore"):
                areas.append(auc(mask[::step], heat.ravel()[::step], np.ones((1, len(mask[::step]))))[0])
    return {"peak_on_mask": float(np.mean(hits)), "pixel_auc": float(np.nanmean(areas))} if hits else {}
