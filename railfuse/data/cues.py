"""Whether the way in which samples were recorded or saved gives their class away, and removing that where possible."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from railfuse.data.modality import Modality
from railfuse.data.samples import Samples
from railfuse.data.sizes import at_size

# A cue is judged by how far its held-out hit rate for some class exceeds its false-alarm rate (Youden's J). A plain one
# counts however few the groups. A fainter one must also be tied to the class more closely than chance allows.
PLAIN = 0.9
FAINT = 0.15
BY_CHANCE = 0.01
GROUPS_PER_BIN = 8
MOST_BINS = 20
OUTLIERS = 0.1  # the share of a class that may be smaller than the common size
SHRINK = 0.5  # pictures go well below the smallest size, so that one filter sets the finest detail of all
LEAST_SIDE = 16  # pixels


def audited(samples: Samples, origins: Mapping[str, pd.DataFrame], equalise: bool) -> Samples:
    """Samples with the cues removed that can be, and the others named in `confounds`.

    `origins` has, by modality, a row per sample and a column per cue. Only length can be removed for certain. A shared
    passband or size takes out the plainest traces of another recorder or camera, but not its noise or its optics.
    """
    codes = samples.codes
    groups = samples.split_groups
    modalities = dict(samples.modalities)
    notes = list(samples.notes)
    confounds: list[str] = []
    for name, modality in samples.modalities.items():
        found = [cue for cue, values in origins[name].items() if predicts(values.to_numpy(), codes, groups)]
        if modality.kind == "signal":
            size_tells = predicts(modality.lengths(), codes, groups)
        else:
            size_tells = bool({"picture size", "picture shape"} & set(found))
        if size_tells and equalise:
            modalities[name] = at_size(modality, _common_size(modality, codes))
            notes.append(_equalised_note(name, modalities[name]))
        if size_tells and modality.kind == "signal" and predicts(modalities[name].lengths(), codes, groups):
            found.append("length")
        notes += [f"{name}: {cue} alone predicts the label; record and save every class alike" for cue in found]
        confounds += found
    return replace(samples, modalities=modalities, notes=notes, confounds=list(dict.fromkeys(confounds)))


def predicts(values: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a value per sample tells some class from the rest, in groups whose own labels are not looked at."""
    categories, distinct = pd.factorize(values)
    if len(distinct) < 2 or codes.max() == 0:
        return False
    if _categories_predict(categories, codes, groups):
        return True
    bins = int(np.clip((groups.max() + 1) // GROUPS_PER_BIN, codes.max() + 1, max(MOST_BINS, codes.max() + 1)))
    if values.dtype.kind not in "iuf" or len(distinct) <= bins:
        return False
    ranks = (pd.Series(values).rank() - 0.5) / len(values)
    return _categories_predict((ranks * bins).to_numpy(dtype=int), codes, groups)


def _categories_predict(categories: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> bool:
    table = pd.DataFrame({"group": groups, "category": categories, "code": codes})
    cells = table.value_counts().unstack("code", fill_value=0)  # (a group's samples of one category, classes)
    strength = _held_out_strength(cells)
    return strength >= PLAIN or (strength >= FAINT and _p_value(cells) < BY_CHANCE)


def _held_out_strength(cells: pd.DataFrame) -> float:
    """A sample is voted into each class that, among the other groups, has its category more often than the rest do."""
    own = cells.to_numpy()
    elsewhere = cells.groupby("category").transform("sum").to_numpy() - own
    totals = own.sum(axis=0) - cells.groupby("group").transform("sum").to_numpy()
    votes = elsewhere * _of_the_rest(totals) > _of_the_rest(elsewhere) * totals
    hits = (votes * own).sum(axis=0) / own.sum(axis=0)
    false_alarms = (votes * _of_the_rest(own)).sum(axis=0) / _of_the_rest(own).sum(axis=0)
    return float((hits - false_alarms).max())


def _p_value(cells: pd.DataFrame) -> float:
    """Pearson's test of category against class, in which all of a group's samples of a class count as one."""
    weights = cells / cells.groupby("group").transform("sum").clip(lower=1)
    observed = weights.groupby("category").sum().to_numpy()
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    freedom = (observed.shape[0] - 1) * (observed.shape[1] - 1)
    return float(chdtrc(freedom, (np.square(observed - expected) / expected).sum()))


def _of_the_rest(counts: np.ndarray) -> np.ndarray:
    return counts.sum(axis=1, keepdims=True) - counts


def _common_size(modality: Modality, codes: np.ndarray) -> tuple[int, ...]:
    """The smallest class's size. A few stray small samples do not set it."""
    smallest = pd.DataFrame(modality.sizes()).groupby(codes).quantile(OUTLIERS, interpolation="lower").min()
    if modality.kind == "image":
        smallest = (SHRINK * smallest).clip(lower=LEAST_SIDE)
    return tuple(int(side) for side in smallest)


def _equalised_note(name: str, modality: Modality) -> str:
    first, *others = modality.common_size or ()
    if modality.kind == "image":
        return f"{name}: size told the class, so every picture is scaled to {others[0]} x {first}"
    seconds = first / modality.rate
    return (
        f"{name}: length told the class, so each sample is cut to its middle {seconds:.4g} s; "
        f"dataset.window_s={seconds:.6g} would use all of each recording"
    )
