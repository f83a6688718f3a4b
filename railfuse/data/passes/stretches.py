"""Marked passes as `Samples`, so that protocols can divide them: short stretches, each with what lies most in it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from railfuse.data.copies.joining import Pair, with_copies
from railfuse.data.labels import as_classes
from railfuse.data.manifest import Manifest
from railfuse.data.modality import Modality
from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.events import BACKGROUND, as_written
from railfuse.data.passes.reading import Journey
from railfuse.data.samples import Grouping, Samples
from railfuse.data.windows import MIN_POINTS
from railfuse.errors import UserError, counted, require
from railfuse.files import digest

EVENT_LENGTHS = 4  # of the median, in a stretch
STRETCHES = (100, 50_000)  # the least and the most
ENOUGH_PASSES = 8  # to be the groups, where none are given
BLOCKS = 12  # into which the track is divided otherwise


@dataclass
class Stretches:
    """A `Source` of one modality's part in each stretch.

    Parameters
    ----------
    name : the modality's.
    passes : with their marks.
    owners, spans : each stretch's pass, and (stretches, 2) places in that.
    """

    name: str
    passes: list[Pass]
    owners: np.ndarray
    spans: np.ndarray

    def __post_init__(self) -> None:
        self._own_spans = self.spans.copy()
        self.shapes = np.zeros((len(self.spans), 2 if self.passes[0].tapes[self.name].rate else 3), int)
        for owner, rows in pd.Series(self.owners).groupby(self.owners).indices.items():
            tape = self.passes[owner].tapes[self.name]
            own = np.round(self.passes[owner].on_tape(self.name, self.spans[rows])).astype(int)
            lengths = np.diff(own).clip(min=MIN_POINTS)[:, 0]
            self._own_spans[rows] = np.column_stack([own[:, 0], own[:, 0] + lengths])
            self.shapes[rows] = (tape.across, 0) if tape.rate else (0, tape.across, 3)
            self.shapes[rows, 1 if tape.rate else 0] = lengths

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, row: int) -> np.ndarray:
        one = self.passes[self.owners[row]]
        values = one.read(self.name, *self._own_spans[row])
        return values.T if one.tapes[self.name].rate else values


def load_stretches(dataset: Manifest) -> Samples:
    journey = Journey.read(dataset)
    notes = journey.notes
    passes = journey.passes
    lengths = np.concatenate([one.marks.lengths for one in passes])
    require(len(lengths), f"{dataset.events} marks nothing; add events, or learn what is healthy with task=detect")
    notes.append(f"{counted(len(lengths), 'event')} marked on {journey.extent}; the rest is {BACKGROUND}")
    total = journey.borders[-1]
    length = max(np.clip(EVENT_LENGTHS * np.median(lengths), *(total / np.array(STRETCHES[::-1]))), MIN_POINTS)
    table = pd.concat(
        [_stretches(one, length).assign(owner=place) for place, one in enumerate(passes)], ignore_index=True
    )
    rows = journey.rows.take(pd.Index(journey.rows.meta["row"]).get_indexer(table["row"]))
    names = table["recording"] + ":" + table.groupby("recording").cumcount().astype(str)
    meta = rows.meta.filter(["group", "split_group", "date", "section", "side", "split"])
    meta = meta.assign(sample=names, recording=names, copy_of=names, label=as_classes(table["label"]))
    if table["position"].notna().all():
        meta["position"] = table["position"]
    samples = replace(rows, modalities=_modalities(passes, table), meta=meta, notes=notes)
    if rows.grouping.stated and meta["split_group"].nunique() > 1:
        return samples
    return _in_blocks(samples, table.assign(original=rows.meta["copy_of"]))


def parts_of(samples: Samples) -> Iterator[tuple[Pass, np.ndarray, np.ndarray]]:
    """Each unbroken part of a pass that lies in one group, with its samples' rows and their (stretches, 2) places."""
    modality = next(iter(samples.modalities.values()))
    source = modality.source
    if not isinstance(source, Stretches):
        raise UserError("events are learned from one manifest; put all recordings in it, with dataset.events=")
    order = np.argsort(modality.rows)
    owners = source.owners[modality.rows[order]]
    spans = source.spans[modality.rows[order]]
    breaks = (np.diff(owners) != 0) | (np.diff(samples.split_groups[order]) != 0) | (spans[1:, 0] != spans[:-1, 1])
    for own in np.split(np.arange(len(order)), np.flatnonzero(breaks) + 1):
        yield source.passes[owners[own[0]]].part(spans[own[0], 0], spans[own[-1], 1]), order[own], spans[own]


def _stretches(one: Pass, length: float) -> pd.DataFrame:
    """No stretch spans two files, whose groups may differ."""
    borders = np.unique(one.lead.borders.clip(one.start, one.stop))
    edges = [
        np.linspace(start, stop, max(round((stop - start) / length), 1) + 1)
        for start, stop in itertools.pairwise(borders)
    ]
    cuts = np.unique(np.concatenate(edges).round().astype(int))
    spans = np.column_stack([cuts[:-1], cuts[1:]])
    labels = np.full(len(spans), BACKGROUND, object)
    covered = np.zeros(len(spans))
    for (first, last), label in zip(one.marks.spans, one.marks.labels, strict=True):
        rows = np.arange(np.searchsorted(cuts, first, "right") - 1, np.searchsorted(cuts, last))
        shares = shares_in(spans[rows], first, last)
        labels[rows[shares > covered[rows]]] = label
        covered[rows] = np.maximum(covered[rows], shares)
    table = as_written(one, spans).assign(label=labels, first=spans[:, 0], last=spans[:, 1])
    return table.assign(row=[one.lead.pieces[place].row for place in one.lead.piece_at(spans[:, 0])])


def shares_in(spans: np.ndarray, first: float, last: float) -> np.ndarray:
    """The share of each stretch that an event covers; or 0, unless that is half of it or holds the event's middle."""
    shares = (np.minimum(spans[:, 1], last) - np.maximum(spans[:, 0], first)) / (spans[:, 1] - spans[:, 0])
    middle = (first + last) / 2
    return np.where((shares >= 0.5) | ((spans[:, 0] <= middle) & (middle < spans[:, 1])), shares, 0)


def _modalities(passes: list[Pass], table: pd.DataFrame) -> dict[str, Modality]:
    spans = table[["first", "last"]].to_numpy()
    content = [(one.digest(), one.marks.spans, one.marks.labels.tolist()) for one in passes]
    modalities = {}
    for name, tape in passes[0].tapes.items():
        modalities[name] = Modality(
            "signal" if tape.rate else "image",
            Stretches(name, passes, table["owner"].to_numpy(), spans),
            np.arange(len(table)),
            tape.channels,
            tape.rate,
            digest(name, content, spans),
            passband_hz=tape.passband_hz,
            white_level=tape.white_level,
        )
    return modalities


def _in_blocks(samples: Samples, table: pd.DataFrame) -> Samples:
    """Without groups, the same track must not lie on both sides: so blocks of chainage, whole passes, or parts."""
    meta = samples.meta
    if "position" not in meta and table["owner"].nunique() >= ENOUGH_PASSES:
        groups = table["recording"].groupby(table["owner"]).transform("first")
        samples = replace(samples, grouping=Grouping("pass"))
    else:
        along = meta["position"] if "position" in meta else pd.Series(meta.index)
        groups = "block " + (pd.qcut(along, BLOCKS, labels=False, duplicates="drop") + 1).astype(str).str.zfill(2)
        note = f"no groups, so the track is divided into {groups.nunique()} blocks"
        samples = replace(samples, grouping=Grouping("block"), notes=[*samples.notes, note])
    meta = meta.assign(group=groups)
    return replace(samples, meta=meta.assign(split_group=with_copies(meta, _copied(table))["split_group"]))


def _copied(table: pd.DataFrame) -> list[Pair]:
    """Ties all the stretches of files that repeat each other, unless their chainage already keeps those together."""
    pairs = []
    for _, alike in table.groupby("original"):
        starts = alike.groupby("recording")["position"].min()
        if len(starts) > 1 and (table["position"].isna().any() or starts.nunique() > 1):
            pairs += [(alike.index[0], row) for row in alike.index[1:]]
    return pairs
