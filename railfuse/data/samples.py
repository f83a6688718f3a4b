"""`Samples`, the one container that every method takes."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from railfuse.data import cache
from railfuse.errors import UserError
from railfuse.files import digest

Kind = Literal["signal", "image", "table"]
BLOCK_VALUES = 1 << 22  # a block of samples holds about this many values, which bounds memory


class Source(Protocol):
    """Where a modality's samples come from. A numpy array with a sample per row is one."""

    def __len__(self) -> int: ...
    def __getitem__(self, row: int, /) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Modality:
    """One sensor's samples, each at its true size.

    A signal sample is (channels, points), an image (height, width, 3) in bytes, a table's (features,).
    `digest` identifies the source's content; without one, nothing derived from it is cached.
    """

    kind: Kind
    source: Source
    rows: np.ndarray
    channels: tuple[str, ...] = ()
    rate: float = 0.0
    digest: str = ""

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.source[row] for row in self.rows)

    def take(self, index: Any) -> "Modality":
        return replace(self, rows=self.rows[index])

    def channel_names(self, name: str) -> list[str]:
        """The modality's own name for a lone channel, else `name.channel`."""
        return [f"{name}.{channel}" for channel in self.channels] if len(self.channels) > 1 else [name]

    def values(self) -> np.ndarray:
        """Every sample in one array, for samples of one size."""
        return self.source[self.rows] if isinstance(self.source, np.ndarray) else np.stack(list(self))

    def lengths(self) -> np.ndarray:
        """Each signal sample's number of points."""
        known = getattr(self.source, "lengths", None)
        return np.array([sample.shape[-1] for sample in self]) if known is None else known[self.rows]

    def derive(self, function: Callable[..., np.ndarray], **settings: Any) -> np.ndarray:
        """Apply a feature function to every sample, once for all seeds and workers.

        The function takes a stack of samples of one size and gives a row per sample. It must treat each
        sample alone and learn nothing, since its results are shared between the sides of a split.
        """
        compute = partial(function, **settings)
        size = int(np.clip(BLOCK_VALUES // self.source[0].size, 1, 4096))
        if not self.digest:
            return np.concatenate([self._apply(compute, self.rows[i : i + size]) for i in range(0, len(self), size)])

        def make(block: int) -> cache.Content:
            rows = np.arange(block * size, min((block + 1) * size, len(self.source)))
            return [self._apply(compute, rows)], {}

        recipe = cache.code_stamp(Path(inspect.getfile(function)).parent), function.__name__, settings
        order = np.argsort(self.rows, kind="stable")
        blocks, starts = np.unique(self.rows[order] // size, return_index=True)
        entries = [cache.Entry(digest(self.digest, recipe, size, int(b)), partial(make, b)) for b in blocks]
        _share_work(entries)
        found = np.empty((len(self), *entries[0].facts["shape"][1:]), entries[0].facts["dtype"])
        for entry, places in zip(entries, np.split(order, starts[1:]), strict=True):
            found[places] = entry.read()[self.rows[places] % size]
        return found

    def _apply(self, compute: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        samples = [self.source[row] for row in rows]
        by_size: dict[tuple[int, ...], list[int]] = {}
        for place, sample in enumerate(samples):
            by_size.setdefault(sample.shape, []).append(place)
        parts = [compute(np.stack([samples[place] for place in places])) for places in by_size.values()]
        return np.concatenate(parts)[np.argsort(np.concatenate(list(by_size.values())))]


def _share_work(entries: list[cache.Entry]) -> None:
    """Make the entries that no other worker is making, then wait for the rest."""
    missing = [entry for entry in entries if not entry.is_whole()]
    for timeout in (0, -1):
        taken = []
        for entry in missing:
            entry.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(entry.path.with_suffix(".lock"), timeout=timeout):
                    entry.ensure()
            except Timeout:
                taken.append(entry)
        missing = taken


@dataclass(frozen=True, eq=False)
class Samples:
    """Aligned modalities, and a row of `meta` for each sample.

    `meta` has `sample`, `recording`, `group` and `unit`, and may have `label` and the manifest's optional
    columns. A unit is what a split keeps together: a group, joined with any group that holds a copy of
    its content. `notes` tell the user what was read and what was left out.
    """

    modalities: Mapping[str, Modality]
    meta: pd.DataFrame
    name: str = "samples"
    notes: Sequence[str] = field(default_factory=tuple)

    @classmethod
    def from_arrays(
        cls,
        arrays: Mapping[str, np.ndarray],
        labels: Any = None,
        groups: Any = None,
        rates: Mapping[str, float] | None = None,
        **meta: Any,
    ) -> "Samples":
        """Tables are (n, features), signals (n, channels, points), images (n, height, width, 3) bytes."""
        kinds: dict[int, Kind] = {2: "table", 3: "signal", 4: "image"}
        modalities = {}
        for name, values in arrays.items():
            kind, rate = kinds.get(values.ndim), (rates or {}).get(name, 0.0)
            if kind is None or (kind == "signal") != bool(rate):
                raise UserError(f"{name}: expected 2 to 4 axes, and a rate with 3; got shape {values.shape}")
            channels = () if kind == "image" else tuple(str(i + 1) for i in range(values.shape[1]))
            source = values.astype(np.uint8 if kind == "image" else np.float32, copy=False)
            modalities[name] = Modality(kind, source, np.arange(len(values)), channels, rate)
        ids = np.arange(len(values)).astype(str)
        groups = ids if groups is None else np.asarray(groups).astype(str)
        if labels is not None:
            meta["label"] = np.asarray(labels).astype(str)
        return cls(modalities, pd.DataFrame({"sample": ids, "recording": ids, "group": groups, "unit": groups, **meta}))

    def __len__(self) -> int:
        return len(self.meta)

    def column(self, name: str) -> np.ndarray:
        return self.meta[name].to_numpy(dtype=str)

    @property
    def labels(self) -> np.ndarray:
        return self.column("label")

    @property
    def classes(self) -> list[str]:
        return sorted(self.meta["label"].unique(), key=str.casefold)

    @property
    def codes(self) -> np.ndarray:
        """Each sample's class, as its place in `classes`."""
        return pd.Index(self.classes).get_indexer(self.meta["label"])

    def take(self, index: Any) -> "Samples":
        modalities = {name: modality.take(index) for name, modality in self.modalities.items()}
        return replace(self, modalities=modalities, meta=self.meta.iloc[index].reset_index(drop=True))

    def only(self, names: Sequence[str]) -> "Samples":
        return replace(self, modalities={name: self.modalities[name] for name in names})

    def without_labels(self) -> "Samples":
        return replace(self, meta=self.meta.drop(columns="label", errors="ignore"))

    def fingerprint(self) -> str:
        """Changes with any value, label, group or setting that a method or a split can see."""
        inputs = [(name, m.digest, m.rows) for name, m in self.modalities.items()]
        return digest(inputs, self.meta.to_csv(index=False))
