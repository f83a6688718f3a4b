"""From a manifest to its passes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from railfuse.data import recordings
from railfuse.data.manifest import Manifest
from railfuse.data.metadata import POSITION
from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.events import marked, marked_columns
from railfuse.data.passes.joining import passes_of
from railfuse.data.passes.pieces import own_rows, pieces_of
from railfuse.data.passes.tape import Tape
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.errors import counted, listing, require

DIGITS = 20
NOTICEABLE = 0.01  # the share of a sensor's recordings, from which leaving it out is mentioned


@dataclass
class Journey:
    """All that a manifest of long recordings holds.

    Parameters
    ----------
    passes : in the manifest's order.
    sheet : the manifest.
    rows : what it says of each file of the leading sensor, with its `row` in the manifest.
    notes : for the user.
    is_marked : whether the passes hold their true events.
    """

    passes: list[Pass]
    sheet: Sheet
    rows: Samples
    notes: list[str] = field(default_factory=list)
    is_marked: bool = False

    @classmethod
    def read(
        cls,
        dataset: Manifest,
        spec: InputSpec | None = None,
        stated: Mapping[str, object] | None = None,
        position: float | str | None = None,
    ) -> Journey:
        """`spec` is a model's input; without one the recordings are to be trained on.

        `stated` fills the blank cells of some columns, and `position` is that of the first file.
        """
        dataset.validate()
        notes: list[str] = []
        sheet = _sheet(dataset, stated or {}, position, notes)
        events = dataset.events_file(sheet) if dataset.events else None
        with recordings.remembered():
            wanted = (dataset.narrowed(spec, sheet) if spec else dataset).file_columns(sheet)
            require(wanted, f"{sheet.path} names no recordings; give a column of files, as docs/scanning.md shows")
            # Events may be marked on a sensor that is not wanted, which then only places them.
            others = [one for one in replace(dataset, modalities=None).file_columns(sheet) if one not in wanted]
            marked_on = marked_columns(events, sheet.cells[others], sheet.cells[wanted]) if events else []
            columns = sorted(wanted + marked_on, key=lambda one: not _has_pictures(sheet, one))
            names = dict(zip(columns, columns, strict=True))
            names |= {key(name): name for name in spec.sensors} if spec else {}
            read = {names[one]: _sensor(dataset, sheet, one, names[one], spec, notes) for one in columns}
        tapes = {name: tape for name, (tape, _) in read.items()}
        _require_scales(sheet, columns, tapes)
        passes = passes_of(tapes)
        fix = "put them in the same rows, or give each a position, with a speed_kmh or mm_per_pixel"
        require(passes, f"{sheet.path}: no track is seen by all of {listing(tapes)}; {fix}")
        notes += _remarks(tapes, passes)
        passes = marked(passes, events, notes) if events else passes
        passes = [one.only([names[column] for column in wanted]) for one in passes] if marked_on else passes
        _, rows = read[passes[0].lead_name]
        return cls(passes, sheet, rows, list(dict.fromkeys(notes)), is_marked=bool(events))

    @property
    def length_m(self) -> float:
        """NaN where unknown."""
        return sum(one.length_m for one in self.passes)

    @property
    def borders(self) -> np.ndarray:
        """(passes + 1,), in places with the passes end to end."""
        return np.cumsum([0, *(one.stop - one.start for one in self.passes)])

    @property
    def extent(self) -> str:
        lead = self.passes[0].lead
        places = self.borders[-1]
        extent = f"{places / lead.rate:,.1f} s" if lead.rate else f"{places:,} pixels"
        extent += f", {self.length_m:,.1f} m" if self.length_m > 0 else ""
        passes = counted(len(self.passes), "pass")
        return f"{extent} in {passes}, from {counted(len(self.rows), 'recording')}"

    def describe(self) -> list[str]:
        return [f"{self.rows.name}: {self.extent}", *(f"  {note}" for note in self.notes)]


def _sheet(dataset: Manifest, stated: Mapping[str, object], position: float | str | None, notes: list[str]) -> Sheet:
    sheet = dataset.sheet(notes)
    sheet.cells = sheet.cells.drop(columns=key(dataset.label), errors="ignore")
    if sheet.path.is_dir():  # frame2 comes before frame10
        names = sheet.cells.iloc[:, -1].str.replace(r"\d+", lambda number: number[0].zfill(DIGITS), regex=True)
        sheet.cells = sheet.cells.loc[names.sort_values(kind="stable").index]
    for column, value in stated.items():
        sheet.fill_blanks(column, sheet.as_cell(value))
    if position is not None:
        require(not sheet.cells.filter(regex=f"^{POSITION}$").size, f"{sheet.path} has positions; leave position= out")
        sheet.cells["position"] = [sheet.as_cell(position), *[""] * (len(sheet.cells) - 1)]
    if dataset.events:
        _drop_file(sheet, dataset.events_file(sheet))
    return sheet


def _require_scales(sheet: Sheet, columns: list[str], tapes: Mapping[str, Tape]) -> None:
    """A file that lies beside several others is not as long as any one of them, so only lengths can align it."""
    shared = [one for one in columns if sheet.cells[one].replace("", None).dropna().duplicated().any()]
    if shared and len(columns) > 1:
        for name, tape in tapes.items():
            fix = f"give {name} a {'speed_kmh' if tape.rate else 'mm_per_pixel'}"
            require(tape.has_scale, f"{sheet.path} repeats a file of {shared[0]} on several rows; to align it, {fix}")


def _has_pictures(sheet: Sheet, column: str) -> bool:
    return bool(sheet.cells[column].map(recordings.Recording.names_image).any())


def _sensor(
    dataset: Manifest, sheet: Sheet, column: str, name: str, spec: InputSpec | None, notes: list[str]
) -> tuple[Tape, Samples]:
    own = own_rows(sheet, column)
    places = sheet.cells.index.get_indexer(own.cells.index)
    rows = dataset.rows(own, [column], False, notes)
    rows.meta["row"] = places
    if not spec:  # so that copies are looked for
        rows.meta["label"] = ""
    wanted = replace(spec, sensors={name: spec.sensors[name]}) if spec and name in spec.sensors else None
    recorded = dataset.read(own, [column], rows, wanted, notes, is_strip=True)
    stream = recorded.streams[name]
    pieces = pieces_of(recorded, name, places, notes)
    return Tape(pieces, stream.channels, stream.passband_hz, stream.white_level), recorded.rows


def _drop_file(sheet: Sheet, path: Path) -> None:
    """A list of events that lies in a folder of recordings is none of them."""
    if sheet.path.is_dir() and path.resolve().is_relative_to(sheet.path.resolve()):
        name = path.resolve().relative_to(sheet.path.resolve()).as_posix()
        sheet.cells = sheet.cells[~(sheet.cells == name).any(axis=1)]


def _remarks(tapes: Mapping[str, Tape], passes: list[Pass]) -> list[str]:
    remarks = []
    for name, tape in tapes.items():
        used = sum(np.ptp(one.on_tape(name, one.bounds)) for one in passes)
        if (lost := 1 - used / len(tape)) > NOTICEABLE:
            remarks.append(f"{name}: {lost:.0%} left out, where another sensor has no recording")
    lead = next(iter(tapes.values()))
    if len(passes) == len(lead.pieces) > 1 and not lead.has_scale:
        remarks.append("no files are joined; a run column, or position with speed_kmh or mm_per_pixel, joins them")
    return remarks
