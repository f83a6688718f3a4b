"""Classes and groups, however people spell them."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

import pandas as pd

from railfuse.errors import listing, require, suggest

if TYPE_CHECKING:
    from railfuse.data.readers.sheet import Sheet

# What programs write for an empty cell. `NA` and `None` are not among them, since people use those as names.
BLANK = r"(?i)nan|nat|null|#?n/a|n\.a\.|<na>|\?|#[a-z/0]+[!?]"
DECIMAL = re.compile(r"[+-]?(\d{1,18}([.,]\d{0,18})?|[.,]\d{1,18})", re.ASCII)
SEPARATOR = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])")  # not between two digits


def blanked(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.fullmatch(BLANK), "")


def meaning(name: str) -> str | Decimal:
    """The same for `1`, `1.0` and `01`, and for `inner race`, `Inner_race` and `InnerRace`."""
    if DECIMAL.fullmatch(name):
        return Decimal(name.replace(",", "."))
    return SEPARATOR.sub("", name).casefold()


def spellings(names: pd.Series) -> list[list[str]]:
    """The names that share each meaning, commonest first."""
    found: dict[str | Decimal, list[str]] = {}
    for name, _ in sorted(names.value_counts().items(), key=lambda item: (-item[1], len(item[0]), item[0])):
        found.setdefault(meaning(name), []).append(name)
    return list(found.values())


def as_names(given: Sequence[str | float] | str | float | None) -> list[str]:
    """A setting that takes one name, several or none."""
    return [] if given is None else [str(name) for name in (given if isinstance(given, list | tuple) else [given])]


def classes_named(setting: str, names: Sequence[str], classes: Sequence[str]) -> list[str]:
    """The classes that a setting names, as the data spells them."""
    spelt = {meaning(name): name for name in classes}
    for name in names:
        require(meaning(name) in spelt, f"{setting} names no class {name!r}; {suggest(name, classes)}")
    return list(dict.fromkeys(spelt[meaning(name)] for name in names))


def decoded(codes: pd.Series, classes: Mapping[str, str | None]) -> pd.Series:
    """With each code replaced by its class, or by a blank. Any other label stays as it is."""
    names = {meaning(code): name or "" for code, name in classes.items()}
    found = set(map(meaning, codes.unique()))
    fix = f"the labels are {listing(sorted(codes.unique()))}"
    require(found & set(names), f"dataset.classes names none of the labels; {fix}")
    return codes.map({code: names.get(meaning(code), code) for code in codes.unique()})


def read_classes(sheet: Sheet, column: str, notes: list[str]) -> pd.Series:
    """Each row's class, under its commonest spelling."""
    names = sheet.names(column)
    for first, *others in spellings(names):
        if not others:
            continue
        value = meaning(first)
        is_fraction = isinstance(value, Decimal) and value % 1 != 0  # 1.1 and 1.10 may be two codes
        both = listing(map(repr, [first, *others]))
        require(not is_fraction, f"{sheet.path}: the labels {both} may be one class or several; rename or unite them")
        notes.append(f"the labels {both} are taken for one class")
        names = names.replace(others, first)
    return as_classes(names)


def as_classes(labels: pd.Series) -> pd.Series:
    """Labels as a categorical, which remembers every class when only some rows are taken."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        return labels
    return labels.astype(pd.CategoricalDtype(sorted(labels.unique(), key=str.casefold)))
