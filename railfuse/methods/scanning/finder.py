"""`Finder`: what a method becomes when it learns from marked stretches."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from railfuse.data.derived import at_versions
from railfuse.data.labels import as_classes
from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.events import UNKNOWN
from railfuse.data.passes.stretches import parts_of
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.data.windows import MIN_POINTS
from railfuse.errors import require
from railfuse.methods.base import Method
from railfuse.methods.scanning.candidates import UNMATCHED, Candidates, best_threshold, matches
from railfuse.methods.scanning.framing import Frame, Framing, joined
from railfuse.protocols.folds import assign_folds

USUAL_THRESHOLD = 0.5  # where no group can be held out
JUDGING_FOLDS = 4
LEAST_JUDGED = 5  # events
EXAMPLES = 400


class Part(NamedTuple):
    """A marked pass, or a part of one, and the group that it belongs to."""

    one: Pass
    group: int


@dataclass(kw_only=True, eq=False, repr=False)
class Finder(Method):
    """Learns from passes with marks, and finds events in others. A subclass supplies `_frame`, `_learn` and `_find`.

    Its parameters are `Method`'s.

    Attributes
    ----------
    classes_ : of the events; those whose class nobody could tell are learned from, but never named.
    framing_ : its windows.
    threshold_ : the confidence from which an event is listed: where held-out training groups gave the best F1.
    """

    def _frame(self, passes: list[Pass]) -> Framing:
        raise NotImplementedError

    def _learn(self, parts: list[Part], is_final: bool) -> None:
        """Unless `is_final`, the fit only serves to set the threshold."""
        raise NotImplementedError

    def _find(self, one: Pass) -> Candidates:
        """The shares run over `labels_`."""
        raise NotImplementedError

    def fit(self, samples: Samples, target: Samples | None = None) -> Self:
        samples = self.accept(samples)
        groups = samples.split_groups
        parts = [Part(one.only(list(samples.modalities)), groups[rows[0]]) for one, rows, _ in parts_of(samples)]
        labels = np.concatenate([part.one.marks.labels for part in parts])
        require(len(labels), "no event lies in the training set; mark events in more groups")
        self.labels_ = sorted(set(labels.tolist()), key=str.casefold)
        self.classes_ = [label for label in self.labels_ if label != UNKNOWN] or self.labels_
        self.framing_ = self._frame([part.one for part in parts])
        self.inputs_ = InputSpec.of(self.framing_.cut(parts[0].one, parts[0].one.bounds[:1] + 0.0))
        self.threshold_ = USUAL_THRESHOLD
        with at_versions(self.feature_versions_):
            self.threshold_ = self._held_out_threshold(parts, samples)
            self._learn(parts, is_final=True)
        return self

    def find(self, one: Pass) -> Candidates:
        """In the pass's own places. Its marks are never looked at."""
        own = one.unmarked().only(list(self.framing_.frames))
        with at_versions(self.feature_versions_):
            found = self._find(own)
        shares = found.shares[:, [self.labels_.index(name) for name in self.classes_]] + 1e-12
        spans = one.from_tape(own.lead_name, found.spans)
        return Candidates(spans, found.confidences, shares / shares.sum(axis=1, keepdims=True))

    def examples(self, samples: Samples) -> Samples:
        """Some windows of each class, the background too: what the model is familiar with."""
        rng = np.random.default_rng(self.seed)
        share = EXAMPLES / len(samples.classes) / np.bincount(samples.codes)[samples.codes]
        is_taken = rng.random(len(samples)) < share
        parts = []
        for one, rows, spans in parts_of(samples):
            if (taken := is_taken[rows]).any():
                own = one.only(list(self.framing_.frames))
                windows = self.framing_.cut(own, one.on_tape(own.lead_name, spans[taken].mean(axis=1)))
                about = samples.meta.iloc[rows[taken]][["split_group", "label"]].astype(str).reset_index(drop=True)
                parts.append(replace(windows, meta=windows.meta.assign(**about)))
        return labelled(joined(parts))

    def _held_out_threshold(self, parts: list[Part], samples: Samples) -> float:
        groups = samples.split_groups
        count = min(JUDGING_FOLDS, groups.max() + 1)
        held_out = set(groups[assign_folds(samples.codes, groups, count, self.seed) == 0].tolist())
        judged = [part.one for part in parts if part.group in held_out]
        rest = [part for part in parts if part.group not in held_out]
        events = sum(len(one.marks) for one in judged)
        if events < LEAST_JUDGED or sum(len(part.one.marks) for part in rest) < LEAST_JUDGED:
            return USUAL_THRESHOLD
        self._learn(rest, is_final=False)
        found = [self._find(one.unmarked()) for one in judged]
        is_true = [matches(own, one.marks) != UNMATCHED for own, one in zip(found, judged, strict=True)]
        return best_threshold(np.concatenate([own.confidences for own in found]), np.concatenate(is_true), events)


def labelled(windows: Samples) -> Samples:
    return replace(windows, meta=windows.meta.assign(label=as_classes(pd.Series(windows.meta["label"], dtype=str))))


def usual_event(passes: list[Pass]) -> float:
    """The median length of the marks, in places of the leading tape."""
    return float(np.median(np.concatenate([one.marks.lengths for one in passes])))


def frames_like(passes: list[Pass], length: float) -> dict[str, Frame]:
    """For each sensor at its own resolution, the window that shows as much as so many places of the lead usually do."""
    has_scale = all(one.lead.has_scale for one in passes)
    extents = {name: sum(np.ptp(one.on_tape(name, one.bounds)) for one in passes) for name in passes[0].tapes}
    places = extents[passes[0].lead_name]
    metres = length * sum(one.length_m for one in passes) / places if has_scale else None
    frames = {}
    for name, tape in passes[0].tapes.items():
        across = 0 if tape.rate else int(np.median([one.tapes[name].across for one in passes]))
        frames[name] = Frame(
            max(round(length * extents[name] / places), 2 * MIN_POINTS), metres and float(f"{metres:.3g}"), across
        )
    return frames
