"""The checks for leaks that a manifest's data gets when it is read, for samples that came from arrays.

The user chose those columns and channels, so none is left out. One that measures nothing is named as a confound.
"""

from dataclasses import replace

import numpy as np

from railfuse.data import bookkeeping, cues
from railfuse.data.copies import rows as table_rows
from railfuse.data.copies.joining import sharing, with_copies
from railfuse.data.samples import Modality, Samples
from railfuse.files import digest


def checked(samples: Samples) -> Samples:
    """With exact copies joined, and with `confounds`. Samples from a manifest are returned as they are."""
    if "copy_of" in samples.meta:
        return samples
    pairs = [pair for modality in samples.modalities.values() for pair in exact_copies(modality)]
    samples = replace(samples, meta=with_copies(samples.meta, pairs))
    confounds = [found for name in samples.modalities for found in _confounds(samples, name)]
    return replace(samples, confounds=[*samples.confounds, *confounds])


def exact_copies(modality: Modality) -> list[tuple[int, int]]:
    if modality.kind == "table":
        return table_rows.copies(modality.values())
    return sharing([digest(sample)] if np.ptp(sample) else [] for sample in modality)


def _confounds(samples: Samples, name: str) -> list[str]:
    modality = samples.modalities[name]
    codes = samples.codes
    groups = samples.split_groups
    idle = {}
    if modality.kind == "table":
        for column, values in zip(modality.channels, modality.values().T, strict=True):
            if bookkeeping.purpose(values, codes, groups):
                idle[f"column {column}"] = values
    else:
        for place, channel in enumerate(modality.channels):
            if all(bookkeeping.only_counts(sample[place]) for sample in modality):
                idle[f"channel {channel} of {name}"] = np.array([sample[place].mean() for sample in modality])
    return [what for what, values in idle.items() if cues.predicts(values, codes, groups)]
