"""`Modality`: one sensor's samples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from railfuse.data import derived
from railfuse.files import digest

Kind = Literal["signal", "image", "table"]


class Source(Protocol):
    """Where a modality's samples come from. A numpy array with a sample per row is one.

    A source that knows the shapes of its samples without reading them gives those as `shapes`, (samples, axes).
    """

    def __len__(self) -> int: ...
    def __getitem__(self, row: int, /) -> np.ndarray: ...


@dataclass
class Changed:
    """A source whose samples pass through a function when they are read.

    Parameters
    ----------
    source : the samples as they were.
    change : from one sample to the changed one.
    shapes : (samples, axes), after the change.
    """

    source: Source
    change: Callable[[np.ndarray], np.ndarray]
    shapes: np.ndarray

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, row: int) -> np.ndarray:
        return self.change(self.source[row])


@dataclass
class FullBand:
    """A modality's samples at the rates at which they were recorded.

    Parameters
    ----------
    source, digest : as in `Modality`.
    rates : (samples of the source,), in Hz.
    """

    source: Source
    digest: str
    rates: np.ndarray


@dataclass(frozen=True, eq=False)
class Modality:
    """One sensor's samples, each at its true size.

    Parameters
    ----------
    kind : a `signal` sample is (channels, points), an `image` (height, width, 3) bytes, a `table`'s (features,).
    source : every sample of the dataset.
    rows : those of the source that belong to this selection.
    channels : the names of a signal's channels, or of a table's columns.
    rate : a signal's sampling rate, in Hz.
    digest : identifies the source's values. Without one, nothing derived from them is cached.
    conditions : `speed_kmh`, `rpm` and the fault orders where they are known, each with a value per row of the source.
    passband_hz : the top of the band that every recording was limited to, where any was resampled.
    common_size : the (points,) or (height, width) that samples were cut or scaled to, where size told the class.
    white_level : the value that was taken for white, where pictures had over 8 bits.
    recorded_shapes : (samples of the source, axes), from before they were brought to that size.
    full_band : where recordings were resampled. Only the evidence at fault orders takes it, since to anything that is
        learned the band would tell the recorder.
    """

    kind: Kind
    source: Source
    rows: np.ndarray
    channels: tuple[str, ...] = ()
    rate: float = 0.0
    digest: str = ""
    conditions: Mapping[str, np.ndarray] = field(default_factory=dict)
    passband_hz: float | None = None
    common_size: tuple[int, ...] | None = None
    white_level: int | None = None
    recorded_shapes: np.ndarray | None = None
    full_band: FullBand | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.source[row] for row in self.rows)

    def take(self, index: Any) -> Modality:
        return replace(self, rows=self.rows[index])

    def channel_names(self, name: str) -> list[str]:
        """The modality's own name for a lone channel, else `name.channel`."""
        return [f"{name}.{channel}" for channel in self.channels] if len(self.channels) > 1 else [name]

    def values(self) -> np.ndarray:
        """Every sample in one array, for samples of one size."""
        return self.source[self.rows] if isinstance(self.source, np.ndarray) else np.stack(list(self))

    def source_shapes(self) -> np.ndarray:
        """(samples of the source, axes)."""
        if isinstance(self.source, np.ndarray):
            return np.tile(self.source.shape[1:], (len(self.source), 1))
        known = getattr(self.source, "shapes", None)
        return np.array([self.source[row].shape for row in range(len(self.source))]) if known is None else known

    def sizes(self, as_recorded: bool = False) -> np.ndarray:
        """(samples, 2) of a picture's height and width; otherwise (samples, 1) of points or features."""
        shapes = self.recorded_shapes if as_recorded and self.recorded_shapes is not None else self.source_shapes()
        shapes = shapes[self.rows]
        return shapes[:, :2] if self.kind == "image" else shapes[:, -1:]

    def lengths(self) -> np.ndarray:
        """Each signal sample's number of points."""
        return self.sizes()[:, 0]

    def changed(self, change: Callable[[np.ndarray], np.ndarray], shapes: np.ndarray, *recipe: Any) -> Modality:
        """With every sample passed through `change`. The `recipe` tells this change from any other, for the cache."""
        new_digest = digest(self.digest, *recipe) if self.digest else ""
        return replace(self, source=Changed(self.source, change, shapes), digest=new_digest, full_band=None)

    def as_recorded(self) -> FullBand:
        return self.full_band or FullBand(self.source, self.digest, np.full(len(self.source), self.rate))

    def in_full_band(self) -> Modality:
        """The samples as they were recorded, with each one's `rate` among the conditions."""
        full = self.as_recorded()
        return replace(self, source=full.source, digest=full.digest, conditions={**self.conditions, "rate": full.rates})

    def uncached(self) -> Modality:
        """For features whose settings were learned, which no other seed would ask for again."""
        return replace(self, digest="")

    def derive(
        self, function: Callable[..., np.ndarray], /, per_sample: Sequence[str] = (), **settings: Any
    ) -> np.ndarray:
        """Apply a feature function to every sample, once for all seeds and workers.

        Parameters
        ----------
        function : takes a stack of samples of one size, and gives a row per sample. It must treat each sample alone
            and learn nothing, since its results are shared between the training and the test set.
        per_sample : the `conditions` that it also takes, by keyword and with a value per sample.
        settings : its other keywords.
        """
        return derived.derive(self, function, per_sample, settings)
