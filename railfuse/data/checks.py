"""What looks wrong in a dataset."""

from contextlib import suppress

import numpy as np
import pandas as pd

from railfuse.data.places import metres
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing


def extremes(signals: np.ndarray) -> np.ndarray:
    """The share of each channel's points that sit on a plateau at its maximum or minimum: 1 if it is constant."""
    at_limit = (signals == signals.max(axis=-1, keepdims=True)) | (signals == signals.min(axis=-1, keepdims=True))
    return (at_limit[..., 1:] & (signals[..., 1:] == signals[..., :-1])).mean(axis=-1)


def suspicions(samples: Samples, sheet: Sheet, label: str) -> list[str]:
    found = _copies(samples) + _channels(samples)
    return found + _giveaways(samples, sheet, label) if "label" in samples.meta else found


def _copies(samples: Samples) -> list[str]:
    rows = samples.meta.drop_duplicates("recording").set_index("recording")
    copies = rows[rows["copy_of"] != rows.index]
    found = [f"copies: {listing((f'{name} repeats {first}' for name, first in copies['copy_of'].items()), 5)}"]
    if "label" in rows and (differing := list(copies.index[copies["label"] != copies["copy_of"].map(rows["label"])])):
        found.append(f"copies with another label than their original: {listing(differing, 5)}")
    return found if len(copies) else []


def _channels(samples: Samples) -> list[str]:
    found, recordings = [], samples.meta["recording"]
    for name, modality in samples.modalities.items():
        if modality.kind == "signal":
            for channel, shares in zip(modality.channel_names(name), modality.derive(extremes).T, strict=True):
                for fault, where in (
                    ("constant", shares == 1),
                    ("clipped", (shares > 0.005) & (shares * modality.lengths() > 3) & (shares < 1)),
                ):
                    if where.any():
                        found.append(
                            f"{channel} is {fault} in {where.sum()} samples: {listing(recordings[where].unique(), 3)}"
                        )
        elif modality.kind == "image":
            if blank := list(recordings[[bool((image == image[0, 0]).all()) for image in modality]]):
                found.append(f"{name} is constant in {len(blank)} samples: {listing(blank, 3)}")
        elif constant := list(np.array(modality.channels)[np.ptp(modality.values(), axis=0) == 0]):
            found.append(f"constant features: {listing(constant)}")
    return found


def _giveaways(samples: Samples, sheet: Sheet, label: str) -> list[str]:
    """Columns whose value alone tells the class, by category or by ranges that do not overlap."""
    cells = sheet.cells[sheet.cells[label] != ""]
    labels, found = cells[label].str.casefold(), []
    features = {
        name for modality in samples.modalities.values() if modality.kind == "table" for name in modality.channels
    }
    for column in cells.columns.difference([label, "group", *samples.modalities]):
        values = cells[column]
        tells = (
            1 < values.nunique() <= max(len(values) // 4, labels.nunique())
            and labels.groupby(values).nunique().max() == 1
        )
        with suppress(UserError):  # the column holds neither numbers nor chainage
            ranges = (
                pd.Series(metres(Sheet(sheet.path, cells, sheet.decimal_mark), column), values.index)
                .groupby(labels)
                .agg(["min", "max"])
                .sort_values("min")
                .to_numpy()
            )
            tells |= len(ranges) > 1 and bool((ranges[:-1, 1] < ranges[1:, 0]).all())
        if tells:
            meaning = "it is used as a feature, so remove it if it was derived from the label"
            meaning = meaning if column in features else "no model sees it, but one may learn it in place of the fault"
            found.append(f"column {column} gives the label away; {meaning}")
    return found
