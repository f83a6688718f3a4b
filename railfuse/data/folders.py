"""A folder of class folders, read as the manifest that it implies."""

from pathlib import Path

import pandas as pd

from railfuse.data.readers.images import IMAGES
from railfuse.data.readers.sheet import Sheet
from railfuse.data.readers.signals import SOUND
from railfuse.data.recordings import SUFFIXES
from railfuse.errors import UserError, listing, require


def modality_of(file_name: str) -> str:
    """What a file that no manifest names is taken for."""
    suffix = Path(file_name.partition("#")[0]).suffix.lower() or Path(file_name).suffix.lower()
    if suffix in IMAGES:
        return "image"
    return "sound" if suffix in SOUND else "signal"


def folder_sheet(folder: Path, notes: list[str]) -> Sheet:
    """`CLASS/file` or `CLASS/GROUP/file`. Files that differ only in their ending are one recording."""
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    names = [name for name in names if not any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)]
    rows: dict[Path, dict[str, str]] = {}
    others = []
    for name in names:
        suffix = name.suffix.lower()
        if suffix not in SUFFIXES or name.stem.lower() in ("readme", "license", "licence"):
            others.append(name)
            continue
        row = rows.setdefault(name.with_suffix(""), {"label": name.parts[0] if len(name.parts) > 1 else ""})
        row["group"] = name.parts[1] if len(name.parts) > 2 else name.with_suffix("").as_posix()
        modality = modality_of(name.name)
        if modality in row:
            raise UserError(f"{folder}: {row[modality]} and {name} look like one recording twice; keep one")
        row[modality] = name.as_posix()
    require(rows, f"{folder} holds no manifest and no recordings; check the path")
    if others:
        notes.append(f"{len(others)} files that are no recordings left out: {listing(others, 3)}")

    cells = pd.DataFrame(list(rows.values()), index=range(1, len(rows) + 1))
    if {"sound", "signal"} <= set(cells) and (cells["sound"].isna() != cells["signal"].isna()).all():
        cells["signal"] = cells["signal"].fillna(cells.pop("sound"))  # one sensor, saved in two formats
    for column in cells:
        lacking = [str(stem) for stem, absent in zip(rows, cells[column].isna(), strict=True) if absent]
        require(not lacking, f"{folder}: {listing(lacking, 3)} lack the {column} file that the others have")
    return Sheet(folder, cells)
