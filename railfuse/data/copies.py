"""Rows with the same content, which must never lie on both sides of a split."""

from collections.abc import Hashable, Sequence

import pandas as pd


def mark_copies(meta: pd.DataFrame, contents: Sequence[Sequence[Hashable]]) -> pd.DataFrame:
    """Add `copy_of`, the first recording with any of a row's contents, and `unit`, its group joined with theirs."""
    return meta.assign(copy_of=_joined(meta["recording"], contents), unit=_joined(meta["group"], contents))


def _joined(names: pd.Series, contents: Sequence[Sequence[Hashable]]) -> list[str]:
    """Each name, replaced by the lowest of all the names that it shares content with, however indirectly."""
    rows = names.tolist()
    parent = dict(zip(rows, rows, strict=True))

    def root(name: str) -> str:
        while parent[name] != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    holder: dict[Hashable, str] = {}
    for name, parts in zip(rows, contents, strict=True):
        for part in parts:
            first, second = sorted([root(name), root(holder.setdefault(part, name))])
            parent[second] = first
    return [root(name) for name in rows]
