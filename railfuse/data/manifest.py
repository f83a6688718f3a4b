"""The manifest: one table that describes a user's recordings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from railfuse.data import places, recordings, streams, windows
from railfuse.data.copies import mark_copies
from railfuse.data.feature_table import feature_table
from railfuse.data.folders import folder_sheet
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet, read_sheet
from railfuse.data.samples import Modality, Samples
from railfuse.errors import UserError, listing, require, suggest

POSITION = r"(position|chainage)(_k?m)?"
SPEED = r"speed_(kmh|km_h|kph)"
RESERVED = re.compile(rf"label|group|split|direction|date|section|side|rpm|{POSITION}|{SPEED}|{streams.RATE}")


@dataclass(kw_only=True)
class Manifest:
    """Reads a manifest, a feature table or a folder of class folders. docs/data.md has the format."""

    path: str | None = None
    name: str | None = None
    label: str = "label"
    group: str | None = None
    modalities: Sequence[str] | None = None
    features: list[str] | None = None
    window_s: float | None = 1.0
    rate: float | None = None
    test_share: float = 0.25  # the dataset's ratio, which split=paper reads from the config
    dated: bool = False  # whether dates must be understood, and not merely told apart

    def sheet(self, notes: list[str]) -> Sheet:
        """The table of recordings. A dataset that knows its own files overrides this."""
        require(self.path, "this dataset needs a manifest or a folder; add dataset.path=FILE")
        return sheet_at(Path(str(self.path)).expanduser(), key(self.label), notes)

    def title(self, sheet: Sheet) -> str:
        return str(self.name or sheet.folder.resolve().name)

    def load(self, labelled: bool = True, rates: Mapping[str, float] | None = None) -> Samples:
        """Read every recording. `rates` fixes the rate of each modality, as a fitted model needs."""
        for name in ("window_s", "rate"):
            value = getattr(self, name)
            require(value is None or value > 0, f"dataset.{name} must be above 0, got {value}")
        notes: list[str] = []
        sheet = self.sheet(notes)
        if labelled:
            self._keep_labelled(sheet, notes)
        try:
            files = [] if self.features else self._file_columns(sheet)
            meta = self._meta(sheet, files, labelled)
            if files:
                modalities, meta = self._recordings(sheet, files, meta, rates or {}, notes)
            else:
                taken = [key(self.label), key(self.group or ""), *filter(RESERVED.fullmatch, sheet.cells)]
                require(
                    key(self.label) not in map(key, self.features or ()),
                    "dataset.features names the label; leave it out",
                )
                table = feature_table(sheet, self.features, taken, notes)
                modalities, meta = {"features": table}, mark_copies(meta, [[row.tobytes()] for row in table])
                meta.insert(0, "sample", meta["recording"])
        finally:
            recordings.forget()
        if labelled and not self.group and "group" not in sheet.cells:
            notes.append("no group column, so each row is taken for a specimen of its own")
        if joined := meta["group"].nunique() - meta["unit"].nunique():
            notes.append(f"{joined} groups hold a copy of another's content, and stay on its side of a split")
        return Samples(modalities, meta.reset_index(drop=True), self.title(sheet), notes)

    def _keep_labelled(self, sheet: Sheet, notes: list[str]) -> None:
        if key(self.label) not in sheet.cells:
            raise UserError(
                f"{sheet.path} has no column {self.label!r} (it has {listing(sheet.cells)}); "
                "rename the class column, or set dataset.label=COLUMN"
            )
        blank = sheet.cells[key(self.label)] == ""
        require(not blank.all(), f"{sheet.path} has no labels; fill them in, or put files in a folder per class")
        if blank.any():
            notes.append(f"{blank.sum()} rows with a blank label skipped")
            sheet.cells = sheet.cells[~blank]

    def _file_columns(self, sheet: Sheet) -> list[str]:
        found = []
        for column in sheet.cells:
            cells = [cell for cell in sheet.cells[column].head(1000) if cell]
            if not cells or RESERVED.fullmatch(column) or column == key(self.label):
                continue
            named = sum(recordings.CELL.fullmatch(cell) is not None for cell in cells)
            if 2 * named >= len(cells) or (len(cells[0]) < 200 and (sheet.folder / cells[0]).is_file()):
                found.append(column)
        if self.modalities is None:
            return found
        wanted = [key(name) for name in ([self.modalities] if isinstance(self.modalities, str) else self.modalities)]
        require(wanted, "dataset.modalities is empty; name at least one")
        for name in wanted:
            if name not in (found or ["features"]):
                raise UserError(f"{sheet.path} has no modality {name!r}; {suggest(name, found or ['features'])}")
        return list(dict.fromkeys(name for name in wanted if name in found))

    def _meta(self, sheet: Sheet, files: list[str], labelled: bool) -> pd.DataFrame:
        """A row per recording, with only the columns that a method or a split may see."""
        cells = sheet.cells
        rows = pd.Series([f"row {number + 1}" for number in range(len(cells))], cells.index)
        names = sheet.filled(files[0]).str.replace("\\", "/") if files else rows
        for shorter in (names.str.replace(r"(\.\w+) ?#.*", r"\1", regex=True), names, names + " " + rows):
            if shorter.is_unique:
                break
        meta = pd.DataFrame({"recording": shorter, "group": shorter})

        group = key(self.group) if self.group else "group" if "group" in cells else "recording"
        if group != "recording":
            require(group in cells, f"{sheet.path} has no column {group!r}; {suggest(group, [*cells, 'recording'])}")
            sheet.filled(group)
            meta["group"] = sheet.names(group)
        if labelled:
            meta["label"] = sheet.names(key(self.label))
        for column in cells.columns.difference([key(self.label), *files], sort=False):
            if column in ("split", "section"):
                meta[column] = sheet.names(column)
            elif column == "date":
                meta[column] = places.dates(sheet, column) if self.dated else cells[column]
            elif column == "side":
                meta[column] = sheet.parse(column, places.side)
            elif column == "direction":
                meta[column] = sheet.parse(column, places.direction)
            elif column == "rpm":
                meta[column] = places.quantity(sheet, column, {"rpm": 1})
            elif re.fullmatch(SPEED, column):
                meta["speed_kmh"] = places.quantity(sheet, column, {"km/h": 1, "kmh": 1, "kph": 1})
            elif re.fullmatch(POSITION, column):
                meta["position"] = places.metres(sheet, column)
        return meta

    def _recordings(
        self, sheet: Sheet, files: list[str], meta: pd.DataFrame, rates: Mapping[str, float], notes: list[str]
    ) -> tuple[dict[str, Modality], pd.DataFrame]:
        table = {}
        for column in files:
            sheet.filled(column)
            table[column] = list(sheet.parse(column, lambda cell: recordings.Recording.from_cell(cell, sheet.folder)))
        # Row by row, so that a file which holds several modalities is parsed once.
        entries = [[recording.entry() for recording in row] for row in zip(*table.values(), strict=True)]
        gathered = {
            column: streams.gather(sheet, column, table[column], found, self.rate, rates.get(column), notes)
            for column, found in zip(files, zip(*entries, strict=True), strict=True)
        }
        # A dead sensor reads the same everywhere, so it marks a copy only if the whole row is dead.
        contents = [[e.facts["checksum"] for e in row if e.facts.get("varies", True)] for row in entries]
        contents = [live or [e.facts["checksum"] for e in row] for live, row in zip(contents, entries, strict=True)]
        meta = mark_copies(meta, contents)

        cut = windows.cut(gathered, self.window_s, list(meta["recording"]))
        if cut.left_out_s > 1e-3:
            notes.append(f"{cut.left_out_s:.3g} s left out, as last part-windows or the excess of a longer signal")
        meta = meta.iloc[cut.owners].assign(start_s=cut.numbers * cut.seconds, seconds=cut.seconds)
        meta.insert(0, "sample", meta["recording"] + ":" + cut.numbers.astype(str))
        if {"position", "speed_kmh"} <= set(meta):
            travelled = (meta["start_s"] * meta["speed_kmh"] / 3.6).fillna(0)
            meta["position"] += meta.get("direction", 1) * travelled
        return cut.modalities, meta


def sheet_at(path: Path, label: str, notes: list[str]) -> Sheet:
    if path.is_dir():
        inside = sorted(path.glob("[Mm]anifest.*"))
        require(len(inside) < 2, f"{path} holds {listing(file.name for file in inside)}; give the path of one")
        if not inside:
            return folder_sheet(path, notes)
        path = inside[0]
    return read_sheet(path, {label, "group", "rate", "section"})
