"""What looks wrong in a dataset. `inspect` and `train` both say so."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.places import metres
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing
from railfuse.tags import tagged

CLIPPED_SHARE = 0.005  # of a sample's points, and more than CLIPPED_POINTS of them, on a plateau at its limit
CLIPPED_POINTS = 3
ROWS_PER_VALUE = 4  # a column with fewer is too fine for its categories to prove anything


@tagged("share_at_limits")
def share_at_limits(signals: np.ndarray) -> np.ndarray:
    """The share of each channel's points that sit on a plateau at its maximum or minimum: 1 if it is constant."""
    at_limit = (signals == signals.max(axis=-1, keepdims=True)) | (signals == signals.min(axis=-1, keepdims=True))
    return (at_limit[..., 1:] & (signals[..., 1:] == signals[..., :-1])).mean(axis=-1)


@tagged("is_blank")
def is_blank(pictures: np.ndarray) -> np.ndarray:
    return (pictures == pictures[:, :1, :1]).all(axis=(1, 2, 3))


def suspicions(samples: Samples) -> list[str]:
    giveaways = _giveaways(samples) if "label" in samples.meta else ()
    return [*_copies(samples), *_faulty_channels(samples), *giveaways]


def _copies(samples: Samples) -> Iterator[str]:
    if "copy_of" not in samples.meta:
        return
    rows = samples.meta.drop_duplicates("recording").set_index("recording")
    copies = rows[rows["copy_of"] != rows.index]
    if len(copies):
        yield f"copies: {listing((f'{name} repeats {first}' for name, first in copies['copy_of'].items()), 5)}"
    if len(copies) and "label" in rows:
        labels = rows["label"].astype(str)
        if differing := list(copies.index[labels[copies.index] != copies["copy_of"].map(labels)]):
            yield f"copies with another label than their original: {listing(differing, 5)}"


def _faulty_channels(samples: Samples) -> Iterator[str]:
    def where(is_faulty: np.ndarray) -> str:
        return f"in {is_faulty.sum()} samples: {listing(samples.meta['recording'][is_faulty].unique(), 3)}"

    for name, modality in samples.modalities.items():
        if modality.kind == "signal":
            for channel, shares in zip(modality.channel_names(name), modality.derive(share_at_limits).T, strict=True):
                constant = shares == 1
                clipped = (shares > CLIPPED_SHARE) & (shares * modality.lengths() > CLIPPED_POINTS) & ~constant
                if constant.any():
                    yield f"{channel} is constant {where(constant)}"
                if clipped.any():
                    yield f"{channel} is clipped {where(clipped)}"
        elif modality.kind == "image":
            blank = modality.derive(is_blank)
            if blank.any():
                yield f"{name} is constant {where(blank)}"
        elif features := list(np.array(modality.channels)[np.ptp(modality.values(), axis=0) == 0]):
            yield f"constant features: {listing(features)}"


def _giveaways(samples: Samples) -> Iterator[str]:
    """Columns whose value alone tells the class, by category or by ranges that do not overlap."""
    rows = samples.take(np.flatnonzero(~samples.meta["recording"].duplicated()))
    labels = pd.Series(rows.codes)
    if labels.nunique() < 2:
        return
    if rows.metadata is not None:
        for column, cells in rows.metadata.drop(
            columns=["group", "mask", rows.grouping.column], errors="ignore"
        ).items():
            tells = _categories_tell(cells, labels)
            with suppress(UserError):  # the column holds neither numbers nor chainage
                tells |= _ranges_tell(metres(Sheet(Path(), cells.to_frame()), str(column)), labels)
            if tells:
                yield f"column {column} gives the label away; no model sees it, but one may learn it, not the fault"
    for table in (modality for modality in rows.modalities.values() if modality.kind == "table"):
        for column, values in zip(table.channels, table.values().T, strict=True):
            if _categories_tell(pd.Series(values), labels) or _ranges_tell(values, labels):
                yield f"column {column} gives the label away; it is a feature, so remove it if it came from the label"


def _categories_tell(values: pd.Series, labels: pd.Series) -> bool:
    is_coarse = 1 < values.nunique() <= max(len(values) // ROWS_PER_VALUE, labels.nunique())
    return bool(is_coarse and labels.groupby(values).nunique().max() == 1)


def _ranges_tell(values: np.ndarray, labels: pd.Series) -> bool:
    ranges = pd.Series(values).groupby(labels).agg(["min", "max"]).sort_values("min").to_numpy()
    return bool((ranges[:-1, 1] < ranges[1:, 0]).all())
