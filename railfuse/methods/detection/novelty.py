"""`auto` as a detector, which is also what makes a classifier's input `unfamiliar`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from railfuse.data.derived import at_versions
from railfuse.data.modality import Modality
from railfuse.data.samples import Samples
from railfuse.features import condition, spectra, views
from railfuse.features.bearing import combs
from railfuse.features.bearing.lines import DECIBELS, SPEED_ERROR
from railfuse.features.pictures import picture_statistics
from railfuse.methods.backboned import Backboned
from railfuse.methods.base import Method
from railfuse.methods.detection.folds import independent_groups
from railfuse.methods.detection.gauges import Gauge
from railfuse.methods.detection.outputs import Explanation, HeldOutScores
from railfuse.methods.detection.pictures import PatchDetector
from railfuse.methods.detection.speed import log_speeds, speed_column
from railfuse.methods.impacts import comb_spectra
from railfuse.tags import tagged

MOST_ROWS = 3000  # that are learned from
LOWEST = -2  # standard deviations, so that one unusually low reading cannot hide another's rise
NOTABLE = 2  # standard deviations, from which a reading is given as a reason
NOTABLE_DB = 3
SPECTRUM = "its spectrum"
IMPACTS = "its impacts"
COLUMNS = "its columns"


class View(NamedTuple):
    """A table of features, (samples, features), of one modality; and the kind of `Gauge` that reads it."""

    modality: str
    name: str
    kind: str
    features: np.ndarray

    @property
    def key(self) -> str:
        return f"{self.modality}: {self.name}"


@tagged("novelty")
@dataclass(kw_only=True, eq=False, repr=False)
class Novelty(Backboned):
    """Any mix of signals, pictures and tables against the healthy ones. docs/detection.md has more.

    Each view is read in standard deviations of held-out healthy groups. A sample's score is the sum, over the kinds of
    gauge, of each kind's mean reading.

    Parameters
    ----------
    patches : whether pictures go through the backbone. Otherwise only their colours and edges are measured.
    backbone : a name on huggingface.co, or a folder.

    Attributes
    ----------
    gauges_ : by view.
    is_track_ : whether the signals were recorded along a track, and not on a machine.
    surfaces_ : the detector of the pictures, if there is one, with its usual score and that score's spread.
    """

    patches: bool = True

    tasks: ClassVar[tuple[str, ...]] = ("detect",)
    takes_speed_out: ClassVar[bool] = True

    def uses_backbone(self, samples: Samples) -> bool:
        return self.patches and super().uses_backbone(samples)

    def parts(self) -> list[Method]:
        return [self, self.surfaces_[0]] if self.surfaces_ else [self]

    def _fit_healthy(self, samples: Samples) -> HeldOutScores:
        rows = np.linspace(0, len(samples) - 1, min(len(samples), MOST_ROWS)).astype(int)
        groups = independent_groups(samples)[rows]
        samples = samples.take(rows)
        samples = replace(samples, meta=samples.meta.assign(split_group=groups.astype(str)))
        signals = {name: modality for name, modality in samples.modalities.items() if modality.kind == "signal"}
        self.points_ = {name: int(np.median(modality.lengths())) for name, modality in signals.items()}
        self.speed_column_ = speed_column(samples)
        self.is_track_ = self.speed_column_ != "rpm" and bool({"position", "speed_kmh"} & set(samples.meta))
        speeds = log_speeds(samples, self.speed_column_)
        self.gauges_ = {}
        readings = []
        for view in self._views(samples):
            self.gauges_[view.key] = Gauge(view.kind, has_one_unit=view.modality in signals)
            readings.append((view.kind, self.gauges_[view.key].fit(view.features, speeds, groups, self.seed)))
        self.surfaces_: tuple[PatchDetector, float, float] | None = None
        if not self.uses_backbone(samples):
            return HeldOutScores(rows, _total(readings))
        detector = PatchDetector(backbone=self.backbone, seed=self.seed, device=self.device)
        judged, scores = detector._fit_healthy(_pictures(samples))
        self.surfaces_ = detector, float(np.median(scores)), float(scores.std()) + 1e-9
        readings = [(kind, values[judged]) for kind, values in readings]
        return HeldOutScores(rows[judged], _total([*readings, self._surface_reading(scores)]))

    def _anomaly(self, samples: Samples) -> np.ndarray:
        speeds = log_speeds(samples, self.speed_column_)
        readings = [(view.kind, self.gauges_[view.key].read(view.features, speeds)) for view in self._views(samples)]
        if self.surfaces_:
            readings.append(self._surface_reading(self.surfaces_[0]._anomaly(_pictures(samples))))
        return _total(readings)

    def _explain(self, samples: Samples) -> list[Explanation]:
        found = (
            self.surfaces_[0]._explain(_pictures(samples))
            if self.surfaces_
            else [Explanation() for _ in samples.meta.index]
        )
        speeds = log_speeds(samples, self.speed_column_)
        ranked: list[list[tuple[float, str]]] = [[] for _ in found]
        for view in self._views(samples):
            gauge = self.gauges_[view.key]
            modality = samples.modalities[view.modality]
            readings = gauge.read(view.features, speeds)
            for row, excess in enumerate(gauge.excess(view.features, speeds)):
                if view.name == SPECTRUM:
                    found[row].excess_db |= self._excess_db(view.modality, modality, excess)
                if readings[row] >= NOTABLE:
                    ranked[row].append((-readings[row], self._reason(view, modality, excess, gauge)))
        for explanation, reasons in zip(found, ranked, strict=True):
            explanation.reasons = [reason for _, reason in sorted(reasons)]
        return found

    def tables(self, samples: Samples) -> dict[str, np.ndarray]:
        """By view, the (samples, features) that tell any change."""
        with at_versions(self.feature_versions_):
            return {view.key: view.features for view in self._views(self.conform(samples)) if view.kind == "distance"}

    def _surface_reading(self, scores: np.ndarray) -> tuple[str, np.ndarray]:
        assert self.surfaces_
        _, usual, spread = self.surfaces_
        return "surface", (scores - usual) / spread

    def _views(self, samples: Samples) -> Iterator[View]:
        for name, modality in samples.modalities.items():
            for view, kind, features in self._views_of(name, modality):
                yield View(name, view, kind, features.reshape(len(samples), -1).astype(float))

    def _views_of(self, name: str, modality: Modality) -> Iterator[tuple[str, str, np.ndarray]]:
        if modality.kind == "table":
            yield COLUMNS, "distance", modality.values()
            yield "its nearest neighbours", "nearest", modality.values()
        elif modality.kind == "image" and not self.patches:
            yield "its colours and edges", "distance", modality.derive(picture_statistics)
        elif modality.kind == "signal":
            points = self.points_[name]
            count = condition.band_count(points)
            yield SPECTRUM, "distance", modality.derive(condition.sustained_spectrum, count=count)
            yield "its resonances", "distance", modality.derive(views.resonances, rate=modality.rate, points=points)
            yield "its bursts", "distance", modality.derive(views.bursts, rate=modality.rate, points=points)
            indicators = modality.derive(condition.indicators, count=count).mean(axis=1)
            for place, indicator in enumerate(condition.INDICATORS):
                if not (self.is_track_ and indicator == condition.IMPULSIVENESS):  # every weld and joint knocks
                    yield indicator, "rise", indicators[:, place]
            if points >= combs.LEAST_POINTS:
                lines = comb_spectra(modality, self.pace_).max(axis=(1, 2))
                yield IMPACTS, "rise", maximum_filter1d(lines, round(SPEED_ERROR / combs.STEP) | 1, axis=-1)

    def _excess_db(self, name: str, signal: Modality, excess: np.ndarray) -> dict[str, np.ndarray]:
        by_channel = DECIBELS * excess.reshape(len(signal.channels), -1)
        hertz = signal.rate / 2 * spectra.warped(by_channel.shape[1], spectra.USUAL_WARP)
        return {
            channel: np.array([hertz, own]) for channel, own in zip(signal.channel_names(name), by_channel, strict=True)
        }

    def _reason(self, view: View, modality: Modality, excess: np.ndarray, gauge: Gauge) -> str:
        if view.name == COLUMNS:
            odd = np.argsort(-np.abs(excess / gauge.scales_))[:3]
            return ", ".join(f"{modality.channels[one]} is off by {excess[one]:+.3g}" for one in odd)
        if view.name == SPECTRUM:
            by_channel = self._excess_db(view.modality, modality, excess)
            return _band_reason(*max(by_channel.items(), key=lambda item: np.abs(item[1][1]).max()))
        if view.name == IMPACTS:
            order = combs.order_at(int((excess / gauge.scales_).argmax()))
            has_rpm = self.pace_ and self.pace_.column == "rpm"
            rate = f"{order:.1f} orders" if has_rpm else f"{order * combs.USUAL_SHAFT_HZ:.0f} Hz"
            return f"{view.modality} has new impacts at about {rate}"
        return f"{view.modality} {'has risen in' if view.kind == 'rise' else 'differs in'} {view.name}"


def _total(readings: list[tuple[str, np.ndarray]]) -> np.ndarray:
    by_kind: dict[str, list[np.ndarray]] = {}
    for kind, values in readings:
        by_kind.setdefault(kind, []).append(values.clip(min=LOWEST) if kind == "rise" else values)
    return np.sum([np.mean(values, axis=0) for values in by_kind.values()], axis=0)


def _pictures(samples: Samples) -> Samples:
    return samples.only([name for name, modality in samples.modalities.items() if modality.kind == "image"])


def _band_reason(channel: str, excess: np.ndarray) -> str:
    """The run of bands around the one that differs most."""
    hertz, decibels = excess
    top = int(np.abs(decibels).argmax())
    is_like = decibels * np.sign(decibels[top]) >= abs(decibels[top]) - NOTABLE_DB
    run = np.cumsum(~is_like) == np.cumsum(~is_like)[top]
    first, last = np.flatnonzero(run & is_like)[[0, -1]]
    low, high = hertz[max(first - 1, 0)], hertz[min(last + 1, len(hertz) - 1)]
    side = "above" if decibels[top] > 0 else "below"
    return f"{channel} is {abs(decibels[top]):.0f} dB {side} healthy between {low:.0f} and {high:.0f} Hz"
