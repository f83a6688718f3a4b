"""The manifest: one table that describes a user's recordings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from railfuse.data import cues, kinematics, metadata, places, recordings
from railfuse.data.copies import rows as table_rows
from railfuse.data.copies.joining import recording_copies, with_copies
from railfuse.data.feature_table import measured_features, named_features
from railfuse.data.folders import folder_sheet, pattern_sheet
from railfuse.data.labels import blanked, decoded, read_classes
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet, read_sheet
from railfuse.data.recorded import Recorded
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.data.streams import FileColumn
from railfuse.errors import UserError, listing, require, suggest

TABLE = "features"  # the name of a feature table's one modality
JUDGED_CELLS = 1000  # of a column, to tell whether it names files
TRIED_CELLS = 3  # that are looked for on the disk
USUAL_TEST_SHARE = 0.25


@dataclass(kw_only=True)
class Manifest:
    """Reads a manifest, a feature table or a folder of class folders. docs/your-data.md has the format.

    Parameters
    ----------
    path : the table or the folder.
    pattern : for a folder, the fields in its files' names, such as `{label}_{group}.mat`.
    classes : the class that each code of the label stands for, or None to skip its rows.
    name : the dataset's, in tables. By default it is the table's or, if that is called `manifest`, the folder's.
    label : the column of classes.
    healthy : for `task=detect`, the label or labels to learn from.
    events : a table of marked stretches in long recordings, to learn from in place of labels.
    unlabelled : the class of rows whose label is blank or missing. By default they are skipped.
    group : the column to hold out by. By default it is `group`, if there is one; `recording` means each row.
    modalities : the file columns to keep; by default all.
    features : a feature table's columns to use; by default every numeric one that measures something.
    window_s : the length of a sample in seconds, or None to keep each recording whole.
    rate : in Hz, where neither the file nor the manifest gives one.
    max_rate : in Hz. Faster recordings are resampled to it, so that the model can judge slower recorders.
    equalise : whether to bring samples to one size where their size tells the class. If not, scores are `confounded`.
    test_share : the share that the command's `split=paper` tests on.
    """

    path: str | Path | None = None
    pattern: str | None = None
    classes: dict[str | int | float, str | int | None] | None = None
    name: str | None = None
    label: str = "label"
    healthy: list[str | int] | str | int | None = None
    events: str | Path | None = None
    unlabelled: str | None = None
    group: str | None = None
    modalities: Sequence[str] | None = None
    features: list[str] | None = None
    window_s: float | None = 1.0
    rate: float | None = None
    max_rate: float | None = None
    equalise: bool = True
    test_share: float = USUAL_TEST_SHARE

    def sheet(self, notes: list[str]) -> Sheet:
        """The table of recordings. A dataset that knows its own files overrides this."""
        require(self.path, "this dataset needs a manifest or a folder; add dataset.path=FILE")
        path = Path(str(self.path)).expanduser()
        classes = {str(code): name if name is None else str(name) for code, name in (self.classes or {}).items()}
        sheet = (
            pattern_sheet(path, self.pattern, classes, notes)
            if self.pattern
            else sheet_at(path, key(self.label), notes)
        )
        if classes and key(self.label) in sheet.cells:
            sheet.cells[key(self.label)] = decoded(sheet.cells[key(self.label)], classes)
        return sheet

    def events_file(self, sheet: Sheet) -> Path:
        """From the working folder or, failing that, from the manifest's."""
        path = Path(str(self.events)).expanduser()
        return path if path.exists() or not (sheet.folder / path).exists() else sheet.folder / path

    def title(self, sheet: Sheet) -> str:
        is_named = sheet.path.is_file() and key(sheet.path.stem) != "manifest"
        return str(self.name or (sheet.path.stem if is_named else sheet.folder.resolve().name))

    def load(self, labelled: bool = True, spec: InputSpec | None = None) -> Samples:
        """Read every recording.

        Parameters
        ----------
        labelled : whether the samples are to be trained on. Then copies and cues to the label are looked for.
        spec : a fitted model's input, which then fixes the modalities, channels, rates and windows.
        """
        self.validate()
        require(not self.events, "dataset.events marks long recordings, which only task=scan learns from; leave it out")
        notes: list[str] = []
        sheet = self.sheet(notes)
        if labelled:
            self._keep_labelled(sheet, notes)
        dataset = self.narrowed(spec, sheet) if spec else self
        with recordings.remembered():
            files = [] if dataset.features else dataset.file_columns(sheet)
            rows = dataset.rows(sheet, files, labelled, notes)
            samples = dataset._cut(sheet, files, rows, spec, notes) if files else dataset._table(sheet, rows, notes)
        if spec and not files:  # a model that was fitted on arrays has its own name for the table
            samples = replace(samples, modalities=dict.fromkeys(spec.sensors, samples.modalities[TABLE]))
        samples = samples.with_conditions()
        return spec.align(samples) if spec else samples

    def validate(self) -> None:
        for name in ("window_s", "rate", "max_rate"):
            value = getattr(self, name)
            fix = "; null keeps each recording whole" if name == "window_s" else ""
            require(value is None or 0 < value < math.inf, f"dataset.{name} must be a number above 0, got {value}{fix}")

    def has_labels(self) -> bool:
        cells = self.sheet([]).cells
        return key(self.label) in cells and bool((blanked(cells[key(self.label)]) != "").any())

    def _keep_labelled(self, sheet: Sheet, notes: list[str]) -> None:
        column = key(self.label)
        if self.unlabelled:
            cells = blanked(sheet.cells.get(column, pd.Series("", sheet.cells.index)))
            sheet.cells[column] = cells.replace("", self.unlabelled)
            if filled := (cells == "").sum():
                notes.append(f"{filled:,} rows without a label are taken for {self.unlabelled}")
        if column not in sheet.cells:
            raise UserError(
                f"{sheet.path} has no column {self.label!r} (it has {listing(sheet.cells)}); "
                "rename the class column, or set dataset.label=COLUMN"
            )
        blank = blanked(sheet.cells[column]) == ""
        by_name = "say where their names hold them with dataset.pattern=, or let `railfuse inspect` draft a manifest"
        fix = f"put the files in a folder per class, {by_name}" if sheet.path.is_dir() else "fill them in"
        require(not blank.all(), f"{sheet.path} has no labels; {fix}")
        if blank.any():
            words = sorted(set(sheet.cells.loc[blank, column]) - {""})
            notes.append(f"{blank.sum()} rows with a blank label skipped" + (f" ({listing(words)})" if words else ""))
            sheet.cells = sheet.cells[~blank].copy()

    def narrowed(self, spec: InputSpec, sheet: Sheet) -> Manifest:
        """This dataset, set to read just what a model takes."""
        features = next((sensor.channels for sensor in spec.sensors.values() if sensor.kind == "table"), None)
        missing = [name for name in features or spec.sensors if key(name) not in sheet.cells]
        fix = "give a manifest with a column for each"
        require(not missing, f"the model needs {listing(missing)}, which {self.path} lacks; {fix}")
        modalities = None if features else list(spec.sensors)
        return replace(self, modalities=modalities, features=features, window_s=spec.window_s)

    def file_columns(self, sheet: Sheet) -> list[str]:
        found = [column for column in sheet.cells if column != key(self.label) and _names_files(sheet, column)]
        if self.modalities is None:
            return found
        wanted = [key(name) for name in ([self.modalities] if isinstance(self.modalities, str) else self.modalities)]
        require(wanted, "dataset.modalities is empty; name at least one")
        for name in wanted:
            if name not in (found or [TABLE]):
                raise UserError(f"{sheet.path} has no modality {name!r}; {suggest(name, found or [TABLE])}")
        return list(dict.fromkeys(name for name in wanted if name in found))

    def rows(self, sheet: Sheet, files: list[str], labelled: bool, notes: list[str]) -> Samples:
        """A row for each recording, as yet without its values."""
        grouping = metadata.grouping_of(sheet, self.group)
        names = metadata.recording_names(sheet, files)
        source = key(self.group or "group")
        groups = metadata.read_groups(sheet, source) if source in sheet.cells else names
        meta = pd.DataFrame({"recording": names, "group": groups})
        if labelled:
            meta["label"] = read_classes(sheet, key(self.label), notes)
            if not grouping.stated:
                notes.append("no group column, so each row is taken for a specimen of its own")
        others = [column for column in sheet.cells if column != key(self.label) and not _names_files(sheet, column)]
        meta = meta.reset_index(drop=True).join(metadata.placing(sheet, others).reset_index(drop=True))
        if files:  # in a table of features, such columns are amplitudes
            meta = meta.join(kinematics.read_orders(sheet).reset_index(drop=True))
        own_columns = sheet.cells[others].reset_index(drop=True)
        if places.SCALE in own_columns and files:  # as a plain number, while the table's decimal mark is at hand
            own_columns[places.SCALE] = [f"{1000 * scale:.9g}" for scale in places.metres_per_pixel(sheet)]
        if "mask" in own_columns and labelled:
            own_columns["mask"] = sheet.parse("mask", partial(_mask_path, sheet.folder)).to_numpy()
        return Samples({}, meta, self.title(sheet), metadata=own_columns, grouping=grouping)

    def _table(self, sheet: Sheet, rows: Samples, notes: list[str]) -> Samples:
        label = key(self.label)
        if self.features:
            require(label not in map(key, self.features), "dataset.features names the label; leave it out")
            table = named_features(sheet, self.features)
        else:
            taken = [label, rows.grouping.column or "", *filter(metadata.RESERVED.fullmatch, sheet.cells)]
            table = measured_features(sheet, taken, rows.meta, notes)
        copies = table_rows.copies(table.modality.values()) if "label" in rows.meta else []
        meta = _with_copies(rows.meta, copies, notes)
        meta.insert(0, "sample", meta["recording"])
        own_columns = sheet.cells.drop(columns=[label, *table.modality.channels], errors="ignore")
        return replace(
            rows,
            modalities={TABLE: table.modality},
            meta=meta,
            notes=notes,
            metadata=own_columns.reset_index(drop=True),
            confounds=table.confounds,
        )

    def _cut(self, sheet: Sheet, files: list[str], rows: Samples, spec: InputSpec | None, notes: list[str]) -> Samples:
        recorded = self.read(sheet, files, rows, spec, notes)
        samples, owners = recorded.cut(self.window_s, recorded.motions(notes), notes)
        if spec or "label" not in rows.meta:
            return samples
        origins = {name: recorded.columns[name].origins().iloc[owners] for name in recorded.streams}
        return cues.audited(samples, origins, self.equalise)

    def read(
        self,
        sheet: Sheet,
        files: list[str],
        rows: Samples,
        spec: InputSpec | None,
        notes: list[str],
        is_strip: bool = False,
    ) -> Recorded:
        """The files of those columns, whole. Large pictures are scaled down, unless each `is_strip`."""
        columns = self.parsed(sheet, files, is_strip)
        if spec:
            columns = {name: columns[key(name)] for name in spec.sensors}
            streams = {name: columns[name].for_model(sensor, notes) for name, sensor in spec.sensors.items()}
            copies = []
        else:
            recorded = {name: column.as_recorded(bool(self.modalities), notes) for name, column in columns.items()}
            recorded = {name: stream for name, stream in recorded.items() if stream.channels or not stream.rate}
            require(recorded, f"every channel in {sheet.path} is constant or only counts; name any to use as file#name")
            copies = recording_copies(recorded) if "label" in rows.meta else []
            streams = {name: columns[name].in_common(stream, self.max_rate, notes) for name, stream in recorded.items()}
        return Recorded(replace(rows, meta=_with_copies(rows.meta, copies, notes)), columns, streams)

    def parsed(self, sheet: Sheet, files: list[str], is_strip: bool = False) -> dict[str, FileColumn]:
        """The files of those columns, each at its own rate."""
        located = {}
        for column in files:
            sheet.filled(column)
            named = sheet.parse(column, lambda cell: recordings.Recording.from_cell(cell, sheet.folder))
            located[column] = [replace(recording, is_strip=is_strip) for recording in named]
        # Row by row, so that a file which holds several modalities is parsed once.
        entries = [[recording.entry() for recording in row] for row in zip(*located.values(), strict=True)]
        by_column = zip(files, zip(*entries, strict=True), strict=True)
        return {name: FileColumn(sheet, name, located[name], found, self.rate) for name, found in by_column}


def sheet_at(path: Path, label: str, notes: list[str]) -> Sheet:
    if path.is_dir():
        inside = sorted(path.glob("[Mm]anifest.*"))
        require(len(inside) < 2, f"{path} holds {listing(file.name for file in inside)}; give the path of one")
        if not inside:
            return folder_sheet(path, notes)
        path = inside[0]
    return read_sheet(path, {label, "group", "rate", "section"})


def _names_files(sheet: Sheet, column: str) -> bool:
    cells = [cell for cell in sheet.cells[column].head(JUDGED_CELLS) if cell]
    if not cells or metadata.RESERVED.fullmatch(column):
        return False
    with_endings = sum(map(recordings.looks_like_file, cells))
    return 2 * with_endings >= len(cells) or any(recordings.is_file(cell, sheet.folder) for cell in cells[:TRIED_CELLS])


def _mask_path(folder: Path, cell: str) -> str:
    """A cell that names no picture is blank."""
    return (
        str(recordings.Recording.from_cell(cell, folder).path.absolute())
        if recordings.Recording.names_image(cell)
        else ""
    )


def _with_copies(meta: pd.DataFrame, copies: list[tuple[int, int]], notes: list[str]) -> pd.DataFrame:
    meta = with_copies(meta, copies)
    if joined := meta["group"].nunique() - meta["split_group"].nunique():
        notes.append(f"{joined} groups repeat another's content or name, and stay on its side of a split")
    return meta
