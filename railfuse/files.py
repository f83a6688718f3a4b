"""Writing files so that a reader never sees half of one."""

import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

if TYPE_CHECKING:
    import pandas as pd

OUTPUTS = Path("outputs")
LONGEST_NAME = 60
DIGEST_LENGTH = 24
READ_BYTES = 1 << 20
# A spreadsheet runs a cell that starts so, unless it is a plain number.
FORMULA = r"^(?![+-]?[\d.]+(?:[eE][+-]?\d+)?$)(?=[=+\-@\t\r])"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def safe_name(text: str) -> str:
    """The user's words as part of a file's name."""
    return re.sub(r"\W", "_", text)[:LONGEST_NAME]


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, default=lambda array: array.tolist()))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_text(path, _as_csv(table))


def append_row(path: Path, row: dict[str, Any]) -> bool:
    """Add a row to a table that `write_csv` wrote, if there is one and it has the columns."""
    import pandas as pd

    columns = pd.read_csv(path, nrows=0).columns if path.is_file() else []
    if not set(row) <= set(columns):
        return False
    write_text(path, path.read_text(encoding="utf-8") + _as_csv(pd.DataFrame([row], columns=columns), header=False))
    return True


def _as_csv(table: pd.DataFrame, header: bool = True) -> str:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""

    def as_text(cell: Any) -> Any:
        return re.sub(FORMULA, "'", cell) if isinstance(cell, str) else cell

    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        changed = {cell: as_text(cell) for cell in table[name].dropna().unique() if as_text(cell) != cell}
        safe[name] = table[name].replace(changed) if changed else table[name]
    return safe.rename(columns=as_text).to_csv(index=False, header=header, lineterminator="\n")


def digest(*parts: Any) -> str:
    """A short hash of arrays and of anything that JSON can hold."""

    def describe(thing: Any) -> str:
        return xxhash.xxh3_128_hexdigest(thing.tobytes()) if hasattr(thing, "tobytes") else str(thing)

    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=describe).encode())[:DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    running = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(READ_BYTES):
            running.update(block)
    return running.hexdigest()
