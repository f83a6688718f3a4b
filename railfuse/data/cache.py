"""Arrays kept on disk under a hash of what they were made from.

An entry is raw values (`.bin`) and a description with their checksum (`.json`). One that is missing or
damaged is made again, so the folder may be deleted at any time. Readers map only the rows that they
need, so every worker shares one copy through the operating system.
"""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from railfuse.files import OUTPUTS, digest, file_digest, replacing, write_json

# The blocks of an array, along its first axis, and facts to keep with it.
Content = tuple[Iterable[np.ndarray], dict[str, Any]]
RETRIES = 3


def folder() -> Path:
    return Path(os.environ.get("RAILFUSE_CACHE") or OUTPUTS / "cache").absolute()


@functools.cache
def code_stamp(package: Path) -> str:
    """Changes with the code in a folder, so that nothing made by other code is reused."""
    return digest([file_digest(path) for path in sorted(package.glob("*.py"))])


@dataclass
class Entry:
    """One array in the cache, with `facts` about it that include its shape.

    Parameters
    ----------
    key : a hash of all that it is made from.
    make : gives its content, when it is missing or damaged.
    """

    key: str
    make: Callable[[], Content]

    def __post_init__(self) -> None:
        self.path = folder() / self.key[:2] / f"{self.key}.bin"
        self.facts: dict[str, Any] = {}

    def is_whole(self) -> bool:
        try:
            self.facts = json.loads(self.path.with_suffix(".json").read_bytes())
            return self.facts.pop("seal") == digest(self.facts, self._stored_checksum())
        except OSError, ValueError, KeyError, TypeError, AttributeError:
            return False

    def ensure(self) -> Entry:
        if not self.is_whole():
            _despite_deletion(self.write)
        return self

    def write(self) -> None:
        with replacing(self.path) as draft, draft.open("wb") as file:
            self._describe(file.write)
        self._seal()

    def _describe(self, keep: Callable[[memoryview], object]) -> None:
        blocks, facts = self.make()
        checksum = xxhash.xxh3_128()
        rows = 0
        for block in map(np.ascontiguousarray, blocks):
            keep(block.data)
            checksum.update(block.data)  # type: ignore[arg-type]
            rows += len(block)
            layout = {"shape": [rows, *block.shape[1:]], "dtype": block.dtype.str}
        self.facts = facts | layout | {"checksum": checksum.hexdigest()}

    def _seal(self) -> None:
        write_json(self.path.with_suffix(".json"), self.facts | {"seal": digest(self.facts, self.facts["checksum"])})

    def _stored_checksum(self) -> str:
        return file_digest(self.path)

    def __len__(self) -> int:
        return self.facts["shape"][0]

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        try:
            values = self._map()
        except FileNotFoundError, ValueError:
            values = _despite_deletion(self._remake)
        return np.array(values[start:stop])

    def _remake(self) -> np.ndarray:
        self.write()
        return self._map()

    def _map(self) -> np.ndarray:
        return np.memmap(self.path, self.facts["dtype"], "r", shape=tuple(self.facts["shape"]))


@dataclass
class Unstored(Entry):
    """An entry of which only the facts are kept, since its values are as quickly read from where they came.

    Parameters
    ----------
    source : gives the rows from a start to a stop, given the facts.

    The others are `Entry`'s.
    """

    source: Callable[[dict[str, Any], int, int], np.ndarray]

    def write(self) -> None:
        self._describe(len)
        self._seal()

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        return self.source(self.facts, *slice(start, stop).indices(len(self))[:2])

    def _stored_checksum(self) -> str:
        return self.facts["checksum"]


def _despite_deletion(work: Callable[[], Any]) -> Any:
    """The folder may be deleted even while an entry is being written."""
    for _ in range(RETRIES):
        with contextlib.suppress(FileNotFoundError):
            return work()
    return work()
