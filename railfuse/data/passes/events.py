"""events.csv: marked stretches, read onto their passes; and stretches of a pass, as that file has them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data import places
from railfuse.data.labels import blanked, meaning, read_classes
from railfuse.data.passes.aligned import Marks, Pass
from railfuse.data.passes.tape import Piece
from railfuse.data.readers.cells import tidy
from railfuse.data.readers.sheet import Sheet, read_sheet
from railfuse.data.recordings import parts_of
from railfuse.errors import UserError, counted, listing, require

COLUMNS = ("recording", "start", "end")
BACKGROUND = "background"  # the class of everything unmarked
UNKNOWN = "unknown"  # the label of an event whose class nobody could tell
UNNAMED = "event"  # and of every event in a table without labels
NOTHING = {BACKGROUND, "normal", "healthy", "good", "ok", "none", "nothing", "false", "falsealarm", "falsepositive"}
UNITS = {"s": 1.0, "sec": 1.0, "ms": 0.001, "px": 1.0, "pixels": 1.0}
OVERRUN = 0.02  # of a pass, or of an event that is longer, by which an event may end beyond it
INSIDE = 1e-6  # of a place, so that at a border the position is that of the event's own file
SECOND_DECIMALS = 6
METRE_DECIMALS = 3


class Home(NamedTuple):
    """Where a piece lies: in which pass, of which modality, and from which place on its tape."""

    owner: int
    name: str
    piece: Piece
    border: int


def marked(passes: list[Pass], path: Path, notes: list[str]) -> list[Pass]:
    """The passes, with the events of that table as their marks."""
    sheet = read_sheet(path, COLUMNS, may_be_empty=True)
    starts, ends = (_numbers(sheet, column) for column in COLUMNS[1:])
    labels = _labels(sheet, notes)
    sheet.filled("recording")
    homes = sheet.parse("recording", _finder(passes))
    found: list[list[tuple[float, float, str]]] = [[] for _ in passes]
    unseen = 0
    for line, start, end, label, own in zip(sheet.cells.index, starts, ends, labels, homes, strict=True):
        where = f"{path}, line {line}"
        require(0 <= start < end, f"{where}: it starts at {start:g} and ends at {end:g}; give 0 <= start < end")
        placed = _placed(passes, own, start, end, where)
        unseen += not placed
        for owner, first, last in placed if meaning(label) not in NOTHING else ():
            found[owner].append((first, last, label))
    if unseen:
        notes.append(f"{counted(unseen, 'event')} left out, where a sensor has no recording")
    if dropped := sum(meaning(label) in NOTHING for label in labels):
        notes.append(f"{counted(dropped, 'stretch')} marked as healthy taken for background")
    return [replace(one, marks=_marks(own, one.lead.borders)) for one, own in zip(passes, found, strict=True)]


def marked_columns(path: Path, cells: pd.DataFrame, but: pd.DataFrame) -> list[str]:
    """The columns on whose files that table has an event, apart from files that `but` names too."""

    def files(names: Iterable[str]) -> set[str]:
        return {PurePosixPath(_spellings(name)[1]).name for name in set(names)}

    named = read_sheet(path, COLUMNS, may_be_empty=True).cells.get("recording", [])
    elsewhere = files(named) - files(but.to_numpy().ravel())
    return [column for column in cells if elsewhere & files(cells[column])]


def as_written(one: Pass, spans: np.ndarray) -> pd.DataFrame:
    """`recording, start, end, position, length_m` of (stretches, 2). One may end beyond the file that it starts in.

    Its position is that of its end with the lower chainage.
    """
    tape = one.lead
    owners = tape.piece_at(spans[:, 0])
    pieces = [tape.pieces[owner] for owner in owners]
    written = [piece.as_written(span) for piece, span in zip(pieces, spans - tape.borders[owners, None], strict=True)]
    table = pd.DataFrame(np.reshape(written, (-1, 2)).round(SECOND_DECIMALS), columns=list(COLUMNS[1:]))
    if not tape.rate:
        table = pd.DataFrame({"start": np.floor(table["start"]), "end": np.ceil(table["end"])}, dtype=int)
    table.insert(0, "recording", pd.Series([piece.recording for piece in pieces], dtype=str))
    table["position"] = tape.position_at(spans + np.array([INSIDE, -INSIDE])).min(axis=1).round(METRE_DECIMALS)
    table["length_m"] = np.diff(tape.metres_at(spans))[:, 0].round(METRE_DECIMALS)
    return table


def _numbers(sheet: Sheet, wanted: str) -> np.ndarray:
    """From the column of that name, which may have its unit added."""
    column = next((name for name in (wanted, *(f"{wanted}_{unit}" for unit in UNITS)) if name in sheet.cells), None)
    if not column or "recording" not in sheet.cells:
        raise UserError(
            f"{sheet.path} has the columns {listing(sheet.cells)}; it needs recording, start, end and label"
        )
    values = places.quantity(sheet, column, UNITS) if len(sheet.cells) else np.empty(0)
    blank = sheet.cells.index[~np.isfinite(values)]
    require(not len(blank), f"{sheet.path}, line {blank.min()}: {wanted} is no number; fill it in or remove the row")
    return values


def _labels(sheet: Sheet, notes: list[str]) -> list[str]:
    if "label" not in sheet.cells or not len(sheet.cells):
        return [UNNAMED] * len(sheet.cells)
    cells = blanked(sheet.cells["label"])
    if (cells == "").all():
        return [UNNAMED] * len(cells)
    sheet.cells["label"] = cells.mask((cells == "") | (cells.str.casefold() == UNKNOWN), UNKNOWN)
    return list(read_classes(sheet, "label", notes))


def _finder(passes: list[Pass]) -> Callable[[str], list[Home]]:
    """From a recording's name to its pieces. Its folders may be left out, if that leaves no doubt."""
    homes: dict[str, list[Home]] = defaultdict(list)
    for owner, one in enumerate(passes):
        for name, tape in one.tapes.items():
            for piece, border in zip(tape.pieces, tape.borders.tolist(), strict=False):
                homes[piece.recording].append(Home(owner, name, piece, border))
    spelt: dict[str, set[str]] = defaultdict(set)
    for recording in homes:
        for spelling in _spellings(recording):
            spelt[spelling].add(recording)

    def find(cell: str) -> list[Home]:
        named = {cell} if cell in homes else next((spelt[one] for one in _spellings(cell) if one in spelt), set())
        if len(named) > 1:
            raise ValueError(f"could be any of {listing(sorted(named), 3)}; name it as the manifest does")
        if not named:
            raise ValueError(f"is none of the recordings ({listing(homes, 3)}); name it as the manifest does")
        own = homes[min(named)]
        return [home for home in own if home.name == own[0].name]

    return find


def _spellings(recording: str) -> list[str]:
    """From the most exact to the least."""
    whole = tidy(recording).casefold().replace("\\", "/")
    path = PurePosixPath(parts_of(whole)[0])
    return [whole, str(path), path.name, path.stem]


def _placed(
    passes: list[Pass], homes: list[Home], start: float, end: float, where: str
) -> list[tuple[int, float, float]]:
    """The event's part in each pass, in the lead's places."""
    parts = {}
    for owner, name, piece, border in homes:
        one = passes[owner]
        span = border + piece.place_of(np.array([start, end]))
        first, last = one.from_tape(name, span).clip(one.start, one.stop)
        if first < last:
            parts[owner] = owner, float(first), float(last)
    _, name, piece, border = last_home = homes[-1]
    room = len(passes[last_home.owner].tapes[name]) - border
    first, last = piece.place_of(np.array([start, end]))
    if first >= piece.count or last > room + max(OVERRUN * (last - first), OVERRUN * piece.count):
        unit = "seconds" if piece.rate else "pixels along the longer side"
        raise UserError(
            f"{where}: {start:g} to {end:g} lies beyond {piece.recording}, which ends at "
            f"{piece.as_written(np.array(piece.count)):g}; give start and end in {unit}"
        )
    return list(parts.values())


def _marks(found: list[tuple[float, float, str]], borders: np.ndarray) -> Marks:
    """In order, each once, and with the parts of an event that was marked file by file made one."""
    merged: list[tuple[float, float, str]] = []
    for first, last, label in sorted(set(found)):
        is_at_border = np.abs(borders - first).min() < 0.5
        if is_at_border and merged and merged[-1][2] == label and abs(first - merged[-1][1]) <= 1:
            merged[-1] = merged[-1][0], last, label
        else:
            merged.append((first, last, label))
    spans = np.array([mark[:2] for mark in merged], float).reshape(-1, 2)
    return Marks(spans, np.array([label for _, _, label in merged], str))
