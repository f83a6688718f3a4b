"""Fetching and unpacking an archive, so that an interruption at any point loses nothing."""

import hashlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import requests

from railfuse.errors import UserError
from railfuse.files import replacing

ATTEMPTS = 4


def fetch(url: str, part: Path, size: int, sha256: str, progress: Callable[[int], None]) -> None:
    """Complete the file `part`, going on from whatever it already holds, and check its sum."""
    part.touch()
    problem = "the connection closed early"
    for _ in range(ATTEMPTS):
        if (have := part.stat().st_size) >= size:
            break
        try:
            with requests.get(url, headers={"Range": f"bytes={have}-"}, stream=True, timeout=60) as response:
                response.raise_for_status()
                with part.open("ab" if response.status_code == requests.codes.partial_content else "wb") as file:
                    for block in response.iter_content(1 << 16):
                        file.write(block)
                        progress(file.tell())
                        if file.tell() > size:
                            break
        except requests.RequestException as error:
            problem = str(error) if isinstance(error, requests.HTTPError) else type(error).__name__
    if part.stat().st_size < size:
        raise UserError(f"{url} could not be fetched ({problem}); run the command again to go on from here")
    with part.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256:
        part.unlink()
        raise UserError(f"{url} has the wrong SHA-256 sum, so it was discarded; run the command again")


def unpack(archive: Path, folder: Path) -> None:
    """Write the archive's plain files into `folder` by their last names alone, so that none can land outside."""
    try:
        import libarchive
    except (OSError, AttributeError, TypeError) as error:
        raise UserError("unpacking needs the libarchive library; install it and run the command again") from error
    try:
        with libarchive.file_reader(str(archive)) as entries:
            for entry in entries:
                name = PurePosixPath(str(entry.pathname).replace("\\", "/").replace(":", "/")).name
                if (
                    entry.isfile
                    and not entry.islnk
                    and not name.startswith(".")
                    and name
                    and not (folder / name).exists()
                ):
                    with replacing(folder / name) as draft, draft.open("wb") as file:
                        file.writelines(entry.get_blocks())
    except libarchive.ArchiveError as error:
        raise UserError(f"{archive} cannot be unpacked ({error.msg}); unpack it into {folder} with unrar") from error
