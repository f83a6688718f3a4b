"""The manifest that `inspect` writes for the user to edit, and a list of what a folder's files hold."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data import metadata, recordings
from railfuse.data.manifest import Manifest
from railfuse.data.readers import signals
from railfuse.data.readers.cells import key
from railfuse.data.readers.channel import Channel
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import Recording
from railfuse.errors import UserError, counted, listing

MOST_OPENED = 20
MOST_CHANNELS = 12


def manifest_of(dataset: Manifest, sheet: Sheet) -> pd.DataFrame:
    """The same rows, with paths that hold wherever the table is moved. What is yet to be said has a blank column."""
    cells = sheet.cells.copy()
    is_folder = sheet.path.is_dir()
    if not sheet.has_true_groups:
        cells = cells.drop(columns="group")
    root = sheet.folder.resolve()
    files = dataset.file_columns(sheet)
    for column in cells:
        names_file = cells[column].map(metadata.names_channel) | ((column in files) & (cells[column] != ""))
        if column != key(dataset.label):
            cells.loc[names_file, column] = [_anchored(cell, root) for cell in cells.loc[names_file, column]]
    if dataset.rate and "rate" not in cells:
        cells["rate"] = f"{dataset.rate:g}"
    if is_folder and (cells.get("label", pd.Series([""])) == "").all():
        blanks = {name: "" for name in ("label", "group", "rate") if name not in cells}
        cells = cells.assign(**blanks)[list(dict.fromkeys(["label", "group", *cells, "rate"]))]
    return cells


def _anchored(cell: str, root: Path) -> str:
    name, picks = recordings.parts_of(cell)
    return (root / Path(name).expanduser()).as_posix() + (f"#{picks}" if picks else "")


def contents(dataset: Manifest, sheet: Sheet) -> list[str]:
    """What some of the files hold, with those that are alike together."""
    cells = [cell for column in dataset.file_columns(sheet) for cell in sheet.cells[column]]
    opened = [cells[place] for place in np.unique(np.linspace(0, len(cells) - 1, MOST_OPENED).astype(int))]
    alike = defaultdict(list)
    with recordings.remembered():
        for cell in opened:
            alike[_described(Recording.from_cell(cell, sheet.folder))].append(cell)
    some = f", of which {len(opened)} were opened" if len(opened) < len(cells) else ""
    lines = [f"{sheet.folder}: {counted(len(cells), 'file')}{some}"]
    for description, names in alike.items():
        lines += [f"  {listing(names, 3)}", *(f"    {line}" for line in description)]
    return lines


def _described(recording: Recording) -> tuple[str, ...]:
    try:
        if recording.is_image:
            return ("a picture of {} x {}".format(*recording.entry().facts["size"]),)
        by_shape = defaultdict(list)
        for name, channel in recording.channels().items():
            by_shape[_shape(recording.path, channel)].append(name)
    except UserError as error:
        return (str(error),)
    return tuple(f"{listing(names, MOST_CHANNELS)}: {shape}" for shape, names in by_shape.items())


def _shape(path: Path, channel: Channel) -> str:
    if channel.is_clock:
        return "time"
    timing = signals.timing_of(path, channel)
    rate = f" at {timing.rate:g} Hz" if timing and timing.source != "unitless" else ", no sampling rate"
    return counted(channel.points, "point") + rate
