"""A manifest whose rows hold both rails, rewritten with a row for each."""

from dataclasses import replace

import pandas as pd

from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import Recording, parts_of

SIDES = {"left": ("left", "l", "lh"), "right": ("right", "r", "rh")}
UNNAMED = "vibration"  # a modality that is called nothing but `left`


def side_of(name: str) -> str:
    words = key("".join(f"_{letter}" if letter.isupper() and not name.isupper() else letter for letter in name))
    return next((side for side, spellings in SIDES.items() if set(words.split("_")) & set(spellings)), "")


def sideless(column: str) -> str:
    """`acc_left` becomes `acc`, and `left_rate` becomes `vibration_rate`."""
    words = [word for word in column.split("_") if not side_of(word)]
    return "_".join(words if words and words[0] not in ("rate", "fs", "unit") else [UNNAMED, *words])


def by_rail(sheet: Sheet, files: list[str]) -> tuple[Sheet, list[str]]:
    """The manifest and its file columns. They change only if columns or channels are named for both sides."""
    if "side" in sheet.cells and (sheet.cells["side"].str.casefold().replace("both", "") != "").any():
        return sheet, files
    paired = {sideless(column) for column in files if side_of(column) == "left"}
    paired &= {sideless(column) for column in files if side_of(column) == "right"}
    sided = [column for column in files if side_of(column) and sideless(column) in paired]
    picks = {column: found for column in files if column not in sided and (found := _sided_channels(sheet, column))}
    if not sided and not picks:
        return sheet, files
    halves = []
    for side in SIDES:
        theirs = [column for column in sheet.cells if any(f"{column}_".startswith(f"{name}_") for name in sided)]
        theirs += [column for column in sheet.cells if side_of(column) and column.endswith("_unit")]
        half = sheet.cells.drop(columns=[column for column in theirs if side_of(column) != side])
        half = half.rename(columns={column: sideless(column) for column in theirs}).assign(side=side)
        for column, channels in picks.items():
            wanted = "".join(f"#{channel}" for channel in channels if side_of(channel) in (side, ""))
            half[column] = half[column].map(lambda cell: parts_of(cell)[0]) + wanted
        halves.append(half.loc[:, ~half.columns.duplicated(keep="last")])
    names = list(dict.fromkeys(sideless(column) if column in sided else column for column in files))
    return replace(sheet, cells=pd.concat(halves).fillna("").sort_index(kind="stable")), names


def _sided_channels(sheet: Sheet, column: str) -> list[str]:
    """The first file's channels, if some are named for each side."""
    first = replace(sheet, cells=sheet.filled(column).to_frame().head(1))
    [recording] = first.parse(column, lambda cell: Recording.from_cell(cell, sheet.folder))
    channels = list(recording.chosen())
    return channels if set(SIDES) <= set(map(side_of, channels)) else []
