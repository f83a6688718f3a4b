"""`Samples`, the one container that every method takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from railfuse.data import arrays as array_input
from railfuse.data.kinematics import ORDERS
from railfuse.data.labels import as_classes
from railfuse.data.modality import Kind, Modality
from railfuse.data.readers.cells import key
from railfuse.errors import listing
from railfuse.files import digest

__all__ = ["Grouping", "Kind", "Modality", "Samples"]

SPEEDS = ("speed_kmh", "rpm")
CONDITIONS = (*SPEEDS, *ORDERS)
# With these a method may order samples or rescale an axis. It sees no other column of the user's.
PLACING = (*CONDITIONS, "position", "direction", "date", "section", "side", "split", "start_s")


@dataclass(frozen=True)
class Grouping:
    """Where the groups came from.

    Parameters
    ----------
    column : the user's column, or None if each recording is a group.
    stated : False if the user gave no groups and chose none.
    """

    column: str | None = "group"
    stated: bool = True


@dataclass(frozen=True, eq=False)
class Samples:
    """Aligned modalities, with a row of `meta` for each sample.

    Parameters
    ----------
    modalities : by the sensor's name.
    meta : `sample`, `recording`, `group` and `split_group`, and where known `label` and the columns in `PLACING`.
        A split group is what a split keeps together: a group, joined with any that holds a copy of its content.
    name : the dataset's, in tables.
    notes : what was read and what was left out, for the user.
    metadata : the user's own columns as text, a row per sample. Only protocols see it.
    grouping : where the groups came from.
    window_s : the length that recordings were cut into, or None if each is one sample.
    confounds : whatever, other than the measurement, gives the label away and could not be removed.
    learned : the only classes that are trained on, as by a detector; or none, for all.
    """

    modalities: Mapping[str, Modality]
    meta: pd.DataFrame
    name: str = "samples"
    notes: Sequence[str] = ()
    metadata: pd.DataFrame | None = None
    grouping: Grouping = field(default_factory=Grouping)
    window_s: float | None = None
    confounds: Sequence[str] = ()
    learned: tuple[str, ...] = ()

    @classmethod
    def from_arrays(
        cls,
        arrays: Mapping[str, Any],
        labels: Any = None,
        groups: Any = None,
        rates: Mapping[str, float] | None = None,
        channels: Mapping[str, Sequence[str]] | None = None,
        **columns: Any,
    ) -> Samples:
        """Samples from arrays that are already cut.

        Parameters
        ----------
        arrays : by modality. A table is (samples, features), or a DataFrame. Signals are (samples, channels, points).
            Pictures are (samples, height, width, 3 or 1), in bytes or as fractions from 0 to 1.
        labels, groups : a value per sample. Without groups, each sample is its own.
        rates : in Hz, for each signal.
        channels : the names of a modality's channels or columns, by which a model then matches them.
        columns : any other column of a manifest, such as `rpm`, with a value per sample or one for all.
        """
        modalities = array_input.modalities(arrays, rates or {}, channels or {})
        count = len(next(iter(modalities.values())))
        numbers = np.arange(count).astype(str)
        meta = pd.DataFrame({"sample": numbers, "recording": numbers})
        meta["group"] = numbers if groups is None else array_input.names("groups", groups, count)
        meta["split_group"] = meta["group"]
        if labels is not None:
            meta["label"] = as_classes(pd.Series(array_input.names("labels", labels, count)))
        given = array_input.columns(columns, count)
        meta = meta.join(given[[name for name in given if name in PLACING]])
        grouping = Grouping(None, stated=False) if groups is None else Grouping()
        return cls(modalities, meta, metadata=given.astype(str), grouping=grouping).with_conditions()

    def __len__(self) -> int:
        return len(self.meta)

    def __repr__(self) -> str:
        return f"Samples({self.name}: {len(self):,} of {self.contents()})"

    def contents(self) -> str:
        return listing(f"{name} ({modality.kind})" for name, modality in self.modalities.items())

    def column(self, name: str) -> np.ndarray:
        return self.meta[name].to_numpy(dtype=str)

    @property
    def labels(self) -> np.ndarray:
        return self.column("label")

    @property
    def classes(self) -> list[str]:
        """The whole dataset's classes, which a selection keeps even if it lacks some."""
        return list(as_classes(self.meta["label"]).cat.categories)

    @property
    def codes(self) -> np.ndarray:
        """Each sample's class, as its place in `classes`."""
        return as_classes(self.meta["label"]).cat.codes.to_numpy(dtype=np.intp)

    @property
    def is_learned(self) -> np.ndarray:
        """Whether each sample is of a class that is trained on."""
        return self.meta["label"].isin(self.learned).to_numpy() if self.learned else np.ones(len(self), bool)

    @property
    def split_groups(self) -> np.ndarray:
        """Each sample's split group, as a number from 0."""
        return np.unique(np.char.lower(self.column("split_group")), return_inverse=True)[1]

    def take(self, index: Any) -> Samples:
        modalities = {name: modality.take(index) for name, modality in self.modalities.items()}
        meta = self.meta.iloc[index].reset_index(drop=True)
        metadata = None if self.metadata is None else self.metadata.iloc[index].reset_index(drop=True)
        return replace(self, modalities=modalities, meta=meta, metadata=metadata)

    def only(self, names: Sequence[str]) -> Samples:
        return replace(self, modalities={name: self.modalities[name] for name in names})

    def without_labels(self) -> Samples:
        return replace(self, meta=self.meta.drop(columns="label") if "label" in self.meta else self.meta, metadata=None)

    def with_present_classes(self) -> Samples:
        """With `codes` running over only the classes that have a sample here."""
        return replace(self, meta=self.meta.assign(label=as_classes(self.meta["label"]).cat.remove_unused_categories()))

    def with_conditions(self) -> Samples:
        """With the `CONDITIONS` handed to each modality, for features that take them. Only for a whole source."""
        conditions = {name: self.meta[name].to_numpy(dtype=float) for name in CONDITIONS if name in self.meta}
        modalities = {name: replace(modality, conditions=conditions) for name, modality in self.modalities.items()}
        return replace(self, modalities=modalities)

    def identified(self) -> Samples:
        """With a digest of their values on modalities that came from arrays, so that their features are cached."""
        modalities = dict(self.modalities)
        for name, modality in self.modalities.items():
            if not modality.digest:
                values = [digest(modality.source[row]) for row in range(len(modality.source))]
                modalities[name] = replace(modality, digest=digest(values, modality.source_shapes(), modality.rate))
        return replace(self, modalities=modalities)

    def content_digest(self) -> str:
        """Changes with any value, label or group. Runs that share it are paired, so stored formats fix its recipe."""
        inputs = [(name, modality.digest, modality.rows) for name, modality in self.identified().modalities.items()]
        meta = self.meta.drop(columns=list(ORDERS), errors="ignore")
        return digest(inputs, meta.rename(columns={"split_group": "unit"}).to_csv(index=False))

    def orders_digest(self) -> str:
        """Of the fault orders, which that recipe leaves out. It is empty if there are none."""
        orders = self.meta.filter(ORDERS)
        return digest(orders.to_csv(index=False)) if orders.size else ""

    def fingerprint(self) -> str:
        """Changes with anything that a method or a split can see, the names of channels and columns included."""
        return digest(self.content_digest(), self.channels(), self.orders_digest())

    def channels(self) -> dict[str, list[str]]:
        """By modality, in the form in which names are compared."""
        return {name: [*map(key, modality.channels)] for name, modality in self.modalities.items()}
