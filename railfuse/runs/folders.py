"""Output folders: naming them, holding them against other runs, and never overwriting what a user has."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from railfuse.errors import UserError, require
from railfuse.files import OUTPUTS, safe_name

LOCK = ".lock"
DRAFT = ".railfuse-draft"
LOCK_WAIT_S = 2


class Fresh(NamedTuple):
    """What is written into `draft` appears in `final` once all of it is whole."""

    draft: Path
    final: Path


def output_folder(given: str | Path | None, stem: str) -> Path:
    if given:
        return Path(given).expanduser()
    return OUTPUTS / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{safe_name(stem)}_{uuid.uuid4().hex[:4]}"


def require_unused(folder: Path) -> None:
    taken = folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*"))
    require(not taken, f"{folder} already holds other files; give a new output_dir")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder against other runs. The lock goes with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=LOCK_WAIT_S)
    except Timeout:
        raise UserError(f"another run is writing to {folder}; wait for it, or give a new output_dir") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def fresh_folder(given: str | None, stem: str) -> Iterator[Fresh]:
    """An unused folder for a command that cannot resume. If that fails or is killed, the folder stays unused."""
    folder = output_folder(given, stem)
    require_unused(folder)
    existed = folder.exists()
    draft = folder / DRAFT
    with locked(folder):
        require_unused(folder)
        shutil.rmtree(draft, ignore_errors=True)  # left by a killed command
        draft.mkdir()
        try:
            yield Fresh(draft, folder)
        except BaseException:
            shutil.rmtree(draft, ignore_errors=True)
            if not existed:
                with suppress(OSError):
                    (folder / LOCK).unlink()
                    folder.rmdir()
            raise
        for path in list(draft.iterdir()):
            path.rename(folder / path.name)
        draft.rmdir()
