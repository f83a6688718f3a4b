"""Two datasets as one, so that a protocol can train on the first and test on the second."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from railfuse.data.array_checks import exact_copies
from railfuse.data.copies.joining import Pair, recording_copies, with_copies
from railfuse.data.labels import as_classes, meaning
from railfuse.data.modality import Changed, FullBand, Modality
from railfuse.data.samples import Samples
from railfuse.data.shafts import ByAngle
from railfuse.data.windows import Windows
from railfuse.errors import listing, require
from railfuse.files import digest

DATASET = "dataset"  # the column of metadata that says which of the two a sample came from


@dataclass
class Appended:
    """A `Source` of one modality's samples followed by another's.

    Parameters
    ----------
    first, second : the two.
    """

    first: Modality
    second: Modality

    def __len__(self) -> int:
        return len(self.first) + len(self.second)

    def __getitem__(self, row: int) -> np.ndarray:
        if row < len(self.first):
            return self.first.source[self.first.rows[row]]
        return self.second.source[self.second.rows[row - len(self.first)]]

    @property
    def shapes(self) -> np.ndarray:
        return np.concatenate([part.source_shapes()[part.rows] for part in (self.first, self.second)])


def appended(first: Samples, second: Samples) -> Samples:
    """`second` must be aligned to `first`. A group that both name is one specimen, and copies are looked for again."""
    first = first.identified()
    second = second.identified()
    name = second.name if meaning(second.name) != meaning(first.name) else f"{second.name} (the other)"
    meta = pd.concat([first.meta, _renamed(second, name, first)], ignore_index=True)
    meta["label"] = as_classes(meta["label"].astype(str))
    modalities = {key: _appended(modality, second.modalities[key]) for key, modality in first.modalities.items()}
    metadata = pd.concat([_metadata(first, first.name), _metadata(second, name)], ignore_index=True).fillna("")
    return replace(
        first,
        modalities=modalities,
        meta=with_copies(meta, _copies(first, second, modalities)),
        metadata=metadata,
        notes=[*first.notes, *(f"{name}: {note}" for note in second.notes)],
        confounds=list(dict.fromkeys([*first.confounds, *second.confounds])),
    ).with_conditions()


def _renamed(second: Samples, name: str, first: Samples) -> pd.DataFrame:
    """With its classes spelt as the first's are, and its recordings told from the first's."""
    spelt = {meaning(label): label for label in first.classes}
    require(
        spelt.keys() & set(map(meaning, second.classes)),
        f"{name} has the classes {listing(second.classes)}, and {first.name} {listing(first.classes)}; "
        "give them the same names, as with dataset.classes=",
    )
    meta = second.meta.assign(label=[spelt.get(meaning(label), label) for label in second.labels])
    for column in ["sample", "recording"] if second.grouping.column else ["sample", "recording", "group"]:
        meta[column] = f"{name}/" + meta[column]
    return meta


def _metadata(samples: Samples, name: str) -> pd.DataFrame:
    metadata = pd.DataFrame(index=samples.meta.index) if samples.metadata is None else samples.metadata
    return metadata.assign(**{DATASET: name})


def _appended(first: Modality, second: Modality) -> Modality:
    source = Appended(first, second)
    recorded_shapes = None
    if first.recorded_shapes is not None and second.recorded_shapes is not None:
        recorded_shapes = np.concatenate([first.recorded_shapes[first.rows], second.recorded_shapes[second.rows]])
    return replace(
        first,
        source=np.concatenate([first.values(), second.values()]) if first.kind == "table" else source,
        rows=np.arange(len(source)),
        digest=digest([(part.digest, part.rows) for part in (first, second)]),
        recorded_shapes=recorded_shapes,
        full_band=_full_band(first.in_full_band(), second.in_full_band()) if first.kind == "signal" else None,
    )


def _full_band(*parts: Modality) -> FullBand:
    rates = np.concatenate([part.conditions["rate"][part.rows] for part in parts])
    return FullBand(Appended(*parts), digest([(part.digest, part.rows) for part in parts]), rates)


def _copies(first: Samples, second: Samples, both: dict[str, Modality]) -> list[Pair]:
    """Pairs of samples. Where both came from files, whole recordings are compared, which finds near copies too."""
    streams = {}
    for name in both:
        one = _windows(first.modalities[name])
        other = _windows(second.modalities[name])
        if one is None or other is None:
            return [pair for modality in both.values() for pair in exact_copies(modality)]
        entries = [*one.stream.entries, *other.stream.entries]
        streams[name] = replace(one.stream, entries=entries, orders=[*one.stream.orders, *other.stream.orders])
        others = len(one.stream.entries) + other.owners[second.modalities[name].rows]
        owners = np.concatenate([one.owners[first.modalities[name].rows], others])
    sample_of = dict(zip(owners.tolist(), range(len(owners)), strict=True))
    return [(sample_of[a], sample_of[b]) for a, b in recording_copies(streams) if a in sample_of and b in sample_of]


def _windows(modality: Modality) -> Windows | None:
    source = modality.source
    while isinstance(source, Changed | ByAngle):
        source = source.source
    return source if isinstance(source, Windows) else None
