"""Which of the user's columns name the specimen, and whether a split puts one specimen on both sides."""

import re

import numpy as np
import pandas as pd

from railfuse.data.labels import blanked
from railfuse.data.samples import Samples
from railfuse.errors import UserError

SPECIMEN = re.compile(
    r"(specimen|bearing|motor|machine|asset|item|part|serial|subject|wheel|axle|section|rig|run|recording|source)"
    r"(_?(id|no|nr|number|name|code|serial))?"
)
ONE_LABEL = 0.75  # the share of a column's values that must each have one label, as bearings do
BY_CHANCE = 0.01


def require_choice(samples: Samples, but: str = "") -> None:
    """Without stated groups each recording is one, which is wrong if some column ties recordings together."""
    if samples.grouping.stated:
        return
    for column, values, codes in _columns(samples, but):
        if SPECIMEN.fullmatch(column) or _divides_the_classes(values, codes):
            each_row = "row" if samples.metadata is not None and "recording" in samples.metadata else "recording"
            raise UserError(
                f"{samples.name} has no group column, but {column} looks like the specimen; hold whole specimens out "
                f"with dataset.group={column}, or say that the rows are independent with dataset.group={each_row}"
            )


def leak(samples: Samples, kept_together: np.ndarray, but: str = "") -> str:
    """How specimens come to lie on both sides, if only samples with the same number are `kept_together`.

    The column `but` is what the split goes by, and so is not looked at.
    """
    content = samples.meta.get("copy_of", samples.meta["recording"])
    if pd.Series(kept_together).groupby(content).nunique().max() > 1:
        return "a recording or its copy is on both sides"
    is_first = ~samples.meta["recording"].duplicated().to_numpy()
    parts = pd.Series(kept_together[is_first])
    groups = pd.Series(samples.split_groups[is_first])
    # Where the groups are specimens themselves, a column that merely divides the classes is a finer diagnosis.
    are_specimens = samples.grouping.column and _have_one_label(groups, pd.Series(samples.codes[is_first]))
    own_groups = (samples.grouping.column or "recording", groups, pd.Series(samples.codes[is_first]))
    for column, values, codes in [own_groups, *_columns(samples, but)]:
        is_named = column in ("group", samples.grouping.column) or SPECIMEN.fullmatch(column)
        if not is_named and (are_specimens or not _divides_the_classes(values, codes)):
            continue
        is_shared = parts[values.index].groupby(values).transform("nunique") > 1
        is_declared = values is groups and SPECIMEN.fullmatch(column)  # though its state may change
        if is_shared.any() and (is_declared or _have_one_label(values[is_shared], codes[is_shared])):
            shared = values[is_shared].nunique()
            if shared == values.nunique():
                return f"each {column} is on both sides"
            return f"{column} is on both sides for {shared} of its {values.nunique()} values"
    return ""


def _columns(samples: Samples, but: str) -> list[tuple[str, pd.Series, pd.Series]]:
    """The columns that tie recordings together, likeliest first, with their filled cells and those rows' classes."""
    if samples.metadata is None:
        return []
    is_first = ~samples.meta["recording"].duplicated().to_numpy()
    codes = pd.Series(samples.codes[is_first])
    table = samples.metadata[is_first].reset_index(drop=True)
    found = []
    others = table.columns.difference(["split", but, samples.grouping.column or ""], sort=False)
    for column in sorted(others, key=lambda name: (name != "group", not SPECIMEN.fullmatch(name))):
        values = blanked(table[column]).str.casefold()
        values = values[values != ""]
        if 1 < values.nunique() < len(values):
            found.append((column, values, codes[values.index]))
    return found


def _have_one_label(values: pd.Series, codes: pd.Series) -> bool:
    return bool((codes.groupby(values).nunique() == 1).mean() >= ONE_LABEL)


def _divides_the_classes(values: pd.Series, codes: pd.Series) -> bool:
    """Whether most rows share their value, each value has one class beyond chance, and a class has several values."""
    is_repeated = values.duplicated(keep=False)
    if is_repeated.mean() < 0.5 or values.nunique() <= codes.nunique():
        return False
    values = values[is_repeated]
    class_shares = codes.map(codes.value_counts(normalize=True))[is_repeated]
    codes = codes[is_repeated]
    is_pure = codes.groupby(values).transform("nunique") == 1
    # Each further row of a value would have the class of its first with the chance of that class's share.
    agree_by_chance = class_shares[values.duplicated()]
    if is_pure.all():
        return bool(agree_by_chance.prod() < BY_CHANCE)
    expected_pure = agree_by_chance.groupby(values).prod().mean()
    return _have_one_label(values, codes) and bool(expected_pure < ONE_LABEL / 3)
