"""A folder of recordings, read as the manifest that its folders or its file names imply."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from railfuse.data import masks
from railfuse.data.patterns import Pattern
from railfuse.data.readers.cells import key
from railfuse.data.readers.images import IMAGES
from railfuse.data.readers.sheet import Sheet
from railfuse.data.readers.sound import SOUND
from railfuse.data.recordings import SUFFIXES
from railfuse.errors import UserError, counted, listing, require

SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
PAPERWORK = {"readme", "license", "licence", "manifest", "makefile", "changelog"}
SENSOR_FIELDS = ("modality", "sensor")
Row = dict[str, str]


def modality_of(file_name: str) -> str:
    """What a file that no manifest names is taken for."""
    suffix = Path(file_name.partition("#")[0]).suffix.lower() or Path(file_name).suffix.lower()
    if suffix in IMAGES:
        return "image"
    return "sound" if suffix in SOUND else "signal"


def folder_sheet(folder: Path, notes: list[str]) -> Sheet:
    """`CLASS/file` or `CLASS/GROUP/file`, perhaps inside `train` and `test` folders, or with those inside."""
    names = _files(folder)
    are_known = any(name.suffix.lower() in SUFFIXES for name in names if not _is_paperwork(name))
    found = [name for name in names if not _is_paperwork(name) and (_is_known(name) if are_known else _is_bare(name))]
    require(found, f"{folder} holds no manifest and no recordings; check the path")
    _note_left_out(names, found, "that are no recordings", notes)
    found = masks.without_masks(folder, found, notes)
    levels = pd.DataFrame([dict(enumerate(name.parts[:-1])) for name in found], index=range(len(found)))
    columns = {}
    for level in levels:
        words = levels[level].str.casefold()
        if words.isin(SPLITS).all() and words.nunique() > 1 and "split" not in columns:
            columns["split"] = words
            notes.append("the folders of training and test data are the column split, which split=fixed follows")
        elif "label" not in columns:
            columns["label"] = levels[level].fillna("")
        elif "group" not in columns and (words.nunique() > 1 or words.isna().any()):  # not one `Imgs` in every class
            columns["group"] = levels[level]
    stems = pd.Series([_stem(name) for name in found])
    columns["group"] = columns.get("group", stems).fillna(stems)
    described = pd.DataFrame({"label": ""} | columns).to_dict("records")
    files = zip(stems, described, (modality_of(name.name) for name in found), map(Path.as_posix, found), strict=True)
    sheet = _joined(folder, list(files))
    return replace(sheet, has_true_groups=not sheet.cells["group"].is_unique)


def pattern_sheet(folder: Path, text: str, classes: Mapping[str, str | None], notes: list[str]) -> Sheet:
    """A row for each file whose name fits, with a column for each field. Any manifest there is ignored."""
    require(folder.is_dir(), f"dataset.pattern reads the names of files, but {folder} is no folder; give their folder")
    pattern = Pattern.parse(text, list(classes))
    names = [name for name in _files(folder) if not _is_paperwork(name)]
    fitting = {name: fields for name in names if (fields := pattern.fields(name)) is not None}
    if any(map(_is_known, fitting)):
        fitting = {name: fields for name, fields in fitting.items() if _is_known(name)}
    example = f", such as {names[0].as_posix()}" if names else ""
    require(fitting, f"no file in {folder} fits dataset.pattern={text}; compare it with their names{example}")
    _note_left_out(
        [name for name in names if _is_known(name) or name in fitting],
        list(fitting),
        "that do not fit the pattern",
        notes,
    )
    files = []
    for name in masks.without_masks(folder, list(fitting), notes):
        row = dict(fitting[name])
        sensor = next((key(row.pop(field)) for field in SENSOR_FIELDS if field in row), None)
        recording = repr(row) if sensor else _stem(name)
        files.append((recording, row, sensor or modality_of(name.name), name.as_posix() + pattern.picks))
    return _joined(folder, files)


def _joined(folder: Path, files: list[tuple[str, Row, str, str]]) -> Sheet:
    """A row for each recording, from each file's recording, columns, modality and cell."""
    rows: dict[str, Row] = {}
    for recording, columns, modality, cell in files:
        row = rows.setdefault(recording, dict(columns))
        if modality in row:
            raise UserError(
                f"{folder}: {row[modality]} and {cell} look like one recording twice; keep one, or say which to read "
                "with dataset.pattern= or a manifest, which also leaves out any masks"
            )
        row[modality] = cell
    cells = pd.DataFrame(list(rows.values()), index=range(1, len(rows) + 1))
    if {"sound", "signal"} <= set(cells) and (cells["sound"].isna() != cells["signal"].isna()).all():
        cells["signal"] = cells["signal"].fillna(cells.pop("sound"))  # one sensor, saved in two formats
    for column in cells:
        lacking = cells[cells[column].isna()].ffill(axis=1).iloc[:, -1]
        require(lacking.empty, f"{folder}: {listing(lacking, 3)} lack the {column} file that the others have")
    return Sheet(folder, cells)


def _files(folder: Path) -> list[Path]:
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return [name for name in names if not any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)]


def _is_paperwork(name: Path) -> bool:
    is_event_list = name.with_suffix("").as_posix().lower() == "events"  # beside the recordings, and in no class
    return is_event_list or name.stem.lower() in PAPERWORK


def _is_known(name: Path) -> bool:
    return name.suffix.lower() in SUFFIXES


def _is_bare(name: Path) -> bool:
    """With no ending, or one of digits, as where a file is named by its date."""
    return name.suffix[1:].isdigit() or not name.suffix


def _stem(name: Path) -> str:
    return (name.with_suffix("") if _is_known(name) else name).as_posix()


def _note_left_out(names: list[Path], kept: list[Path], why: str, notes: list[str]) -> None:
    if others := sorted(set(names) - set(kept)):
        notes.append(f"{counted(len(others), 'file')} {why} left out: {listing(others, 3)}")
