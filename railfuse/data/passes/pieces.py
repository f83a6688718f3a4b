"""From one column of a manifest to its pieces, each with what is known of its place on the track."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from railfuse.data import places
from railfuse.data.motion import KMH, Motion
from railfuse.data.passes.tape import Line, Piece
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recorded import Recorded
from railfuse.data.samples import CONDITIONS
from railfuse.data.windows import MIN_POINTS, Stream
from railfuse.errors import require

RUN = "run"
JOINED = "all files, joined"  # as a run's name, which joins them whatever their positions
ENDS = np.array([0.0, 1.0])


def own_rows(sheet: Sheet, column: str) -> Sheet:
    """The rows that name a file in that column, each file once, and at the sensor's own position if it has one."""
    cells = sheet.cells[sheet.cells[column] != ""].drop_duplicates(column).copy()
    own_position = f"{column}_position"
    if own_position in cells:
        shared = next((name for name in cells if name.startswith(("position", "chainage")) and "unit" not in name), "")
        cells[shared or "position"] = cells[own_position].mask(cells[own_position] == "", cells.get(shared, ""))
    return replace(sheet, cells=cells)


def pieces_of(recorded: Recorded, name: str, rows: np.ndarray, notes: list[str]) -> list[Piece]:
    """`recorded` has that one modality, and `rows` gives each of its recordings' row in the whole manifest."""
    stream = recorded.streams[name]
    sheet = recorded.columns[name].sheet
    meta = recorded.rows.meta.reindex(columns=["recording", "group", "position", "direction", *CONDITIONS])
    meta["direction"] = meta["direction"].fillna(1)
    lines = _lines(sheet, recorded.rows.meta)
    motions = recorded.motions(notes, search=True)
    shafts = recorded.shafts()
    scales = None if stream.rate else places.metres_per_pixel(sheet)
    are_turned = [] if stream.rate else _are_turned(stream)
    found = []
    for place, about in enumerate(meta.itertuples()):
        entry = stream.entries[place]
        if scales is None:
            seconds = stream.pieces(place)[-1].sum()
            steady = Motion.steady(seconds, about.speed_kmh / KMH, about.position, about.direction)
            parts = list(_unbroken(stream, place, motions.get(place, steady), about.position))
        else:
            count = entry.facts["shape"][1 if are_turned[place] else 0]
            travelled = ENDS * count * scales[place]
            positions = about.position + about.direction * np.append(0, travelled[1])
            parts = [Piece("", 0, entry, 0, count, ENDS * count, travelled, positions, is_turned=are_turned[place])]
        require(parts, f"{about.recording} has under {MIN_POINTS} points of {name}; remove its row")
        conditions = {condition: getattr(about, condition) for condition in CONDITIONS if condition != "speed_kmh"}
        named = {"recording": about.recording, "row": int(rows[place]), "group": about.group, "line": lines[place]}
        found += [replace(part, **named, conditions=conditions, shaft=shafts.get(place)) for part in parts]
    return found


def _lines(sheet: Sheet, meta: pd.DataFrame) -> list[Line]:
    lines = meta.reindex(columns=Line._fields).fillna({"direction": 1})
    if RUN in sheet.cells:
        lines[RUN] = sheet.names(RUN).to_numpy()
    if "date" in meta:
        lines["date"] = places.dates(sheet, "date").dt.normalize().to_numpy()
    return [Line(*row) for row in lines.astype(object).where(lines.notna(), "").itertuples(index=False)]


def _are_turned(stream: Stream) -> list[bool]:
    """The track runs along a picture's longer side; but where frames differ in one side alone, along that."""
    heights, widths = np.array([entry.facts["shape"][:2] for entry in stream.entries]).T
    if bool(np.ptp(heights)) != bool(np.ptp(widths)):
        return [bool(np.ptp(widths))] * len(widths)
    return (widths > heights).tolist()


def _unbroken(stream: Stream, place: int, motion: Motion, position: float) -> Iterator[Piece]:
    """A piece for each part of a signal between its gaps."""
    entry = stream.entries[place]
    for start_s, seconds in stream.pieces(place):
        first = round(stream.stored_at(place, np.array([start_s]))[0] * stream.rate)
        count = min(round(seconds * stream.rate), len(entry) - first)
        stop_s = start_s + count / stream.rate
        times = np.concatenate([[start_s], motion.times[(motion.times > start_s) & (motion.times < stop_s)], [stop_s]])
        travelled = np.interp(times, motion.times, motion.travelled)
        positions = motion.position_at(times)
        if not start_s and np.isnan(positions[0]):
            positions[0] = position
        if count >= MIN_POINTS:
            knots = (times - start_s) * stream.rate
            signal = {"rate": stream.rate, "start_s": float(start_s), "order": list(stream.orders[place])}
            yield Piece("", 0, entry, first, count, knots, travelled - travelled[0], positions, **signal)  # type: ignore[arg-type]
