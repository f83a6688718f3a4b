"""Fetching and unpacking an archive, so that an interruption at any point loses nothing."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from time import sleep

import requests

from railfuse.errors import UserError, require

ATTEMPTS = 5
FIRST_WAIT_S = 2.0  # doubled after each try that gains nothing
LONGEST_WAIT_S = 120.0
TIMEOUT_S = 60
BLOCK_BYTES = 1 << 16
WORTH_RETRYING = (408, 425, 429, 500, 502, 503, 504)


def fetch(url: str, archive: Path, size: int, sha256: str, progress: Callable[[int], None]) -> None:
    """Bring `archive` here whole and with the right sum, going on from whatever an earlier try fetched."""
    if archive.exists():
        require(
            _sum(archive) == sha256, f"{archive} is not the published archive; move it away and run the command again"
        )
        return
    part = archive.with_name(f".{archive.name}.part")
    part.touch()
    problem = _complete(url, part, size, progress)
    if part.stat().st_size < size:
        raise UserError(f"{url} could not be fetched ({problem}); run the command again to go on from here")
    if _sum(part) != sha256:
        part.unlink()
        raise UserError(f"{url} has the wrong SHA-256 sum, so it was discarded; run the command again")
    part.rename(archive)


def _complete(url: str, part: Path, size: int, progress: Callable[[int], None]) -> str:
    """Try a few times, waiting as long as the server asks or else ever longer. Returns what last went wrong."""
    problem = "the connection closed early"
    wait_s = 0.0
    for attempt in range(ATTEMPTS):
        before = part.stat().st_size
        if before >= size:
            break
        sleep(min(wait_s, LONGEST_WAIT_S))
        asked = ""
        try:
            _append(url, part, size, progress)
        except requests.HTTPError as error:
            problem = str(error)
            if error.response is None or error.response.status_code not in WORTH_RETRYING:
                break
            asked = error.response.headers.get("Retry-After", "")
        except requests.RequestException as error:
            problem = type(error).__name__
        backing_off = 0.0 if part.stat().st_size > before else FIRST_WAIT_S * 2**attempt
        wait_s = float(asked) if asked.isdecimal() else backing_off
    return problem


def _append(url: str, part: Path, size: int, progress: Callable[[int], None]) -> None:
    headers = {"Range": f"bytes={part.stat().st_size}-"}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        response.raise_for_status()
        goes_on = response.status_code == requests.codes.partial_content
        with part.open("ab" if goes_on else "wb") as file:
            for block in response.iter_content(BLOCK_BYTES):
                file.write(block)
                progress(file.tell())
                if file.tell() > size:
                    break


def _sum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unpack(archive: Path, folder: Path) -> None:
    """Write the archive's plain files into `folder` by their last names alone, so that none can land outside.

    They appear only once all are unpacked, so a folder that has any has them all.
    """
    by_hand = f"unpack it into {folder} with unrar, then run the command again"
    try:
        import libarchive
    except (OSError, AttributeError, TypeError) as error:
        raise UserError(f"{archive} is here, but libarchive is not installed; install it, or {by_hand}") from error
    draft = folder.with_name(f".{folder.name}.unpacking")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        with libarchive.file_reader(str(archive)) as entries:
            for entry in entries:
                name = PurePosixPath(str(entry.pathname).replace("\\", "/").replace(":", "/")).name
                if entry.isfile and not entry.islnk and name and not name.startswith("."):
                    with (draft / name).open("wb") as file:
                        file.writelines(entry.get_blocks())
        _merge(draft, folder)
    except libarchive.ArchiveError as error:
        raise UserError(f"{archive} cannot be unpacked ({error.msg}); {by_hand}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _merge(draft: Path, folder: Path) -> None:
    """What the user already has there stays as it is."""
    if not folder.exists():
        draft.rename(folder)
        return
    for file in list(draft.iterdir()):
        if not (folder / file.name).exists():
            file.rename(folder / file.name)
