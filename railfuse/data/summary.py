"""What was read, in words."""

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import listing


def describe(samples: Samples) -> list[str]:
    meta = samples.meta
    recordings, groups = meta["recording"].nunique(), meta["group"].nunique()
    lines = [f"{samples.name}: {len(samples):,} samples from {recordings:,} recordings in {groups:,} groups"]
    if "label" in meta:
        sizes = meta["label"].value_counts()
        lines.append(f"  classes: {listing((f'{name} ({sizes[name]})' for name in samples.classes), 12)}")
    for name, modality in samples.modalities.items():
        if modality.kind == "signal":
            points = " to ".join(f"{n:,}" for n in np.unique(np.percentile(modality.lengths(), [0, 100]).astype(int)))
            channels = f"channel{'s' * (len(modality.channels) > 1)} {listing(modality.channels)}"
            lines.append(f"  {name}: {modality.rate:g} Hz, {points} points a sample, {channels}")
        elif modality.kind == "image":
            height, width, _ = next(iter(modality)).shape
            lines.append(f"  {name}: images, the first {width} x {height}")
        else:
            lines.append(f"  {name}: {listing(modality.channels, 40)}")
    return lines + [f"  {note}" for note in samples.notes]
