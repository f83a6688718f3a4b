"""From pairs of copies to the groups that a split keeps together."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from railfuse.data import cache
from railfuse.data.copies import pictures, signals
from railfuse.data.labels import meaning
from railfuse.data.windows import Stream
from railfuse.files import digest
from railfuse.tags import PACKAGE

Pair = tuple[int, int]  # two rows


def with_copies(meta: pd.DataFrame, pairs: Sequence[Pair]) -> pd.DataFrame:
    """Add `copy_of`, the first recording with a row's content, and `split_group`, its group joined with theirs.

    Groups that differ only in spelling, such as `B07` and `b 07`, are joined too.
    """
    groups = meta["group"].tolist()
    respelt = [] if meta["group"].equals(meta["recording"]) else sharing([meaning(group)] for group in groups)
    recordings = meta["recording"].tolist()
    return meta.assign(copy_of=_joined(recordings, pairs), split_group=_joined(groups, [*pairs, *respelt]))


def recording_copies(streams: Mapping[str, Stream]) -> list[Pair]:
    """The rows that share a recording, exactly or nearly. The search runs once for a given set of files."""

    def search() -> cache.Content:
        pairs = _identical(streams)
        pairs += signals.copies([stream for stream in streams.values() if stream.rate])
        pairs += pictures.copies([stream for stream in streams.values() if not stream.rate])
        return [np.array([(0, 0), *pairs])], {}  # an entry cannot be empty

    content = [([entry.key for entry in stream.entries], stream.orders) for stream in streams.values()]
    entry = cache.Entry(digest(cache.code_stamp(PACKAGE / "data" / "copies"), content), search).ensure()
    return [(first, second) for first, second in entry.read(1).tolist()]


def _identical(streams: Mapping[str, Stream]) -> list[Pair]:
    """A dead sensor reads the same everywhere, so it marks a copy only if the whole row is dead."""
    contents = []
    for entries in zip(*(stream.entries for stream in streams.values()), strict=True):
        live = [entry for entry in entries if not all(entry.facts["idle"])]
        whole_row = tuple(entry.facts["checksum"] for entry in entries)
        contents.append([entry.facts["checksum"] for entry in live] or [whole_row])
    return sharing(contents)


def sharing(contents: Iterable[Sequence[Hashable]]) -> list[Pair]:
    """Each row, with the first that has any of its contents."""
    holders: dict[Hashable, int] = {}
    pairs = [(holders.setdefault(part, row), row) for row, parts in enumerate(contents) for part in parts]
    return [(first, second) for first, second in pairs if first != second]


def _joined(names: list[str], pairs: Iterable[Pair]) -> list[str]:
    """Each name, replaced by the lowest of all the names that it is paired with, however indirectly."""
    parent = dict(zip(names, names, strict=True))

    def root(name: str) -> str:
        while parent[name] != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    for one, other in pairs:
        first, second = sorted([root(names[one]), root(names[other])])
        parent[second] = first
    return [root(name) for name in names]
