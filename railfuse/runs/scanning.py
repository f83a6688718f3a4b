"""A stored model, put to use along long recordings."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.derived import remembering
from railfuse.data.labels import as_names, classes_named
from railfuse.data.manifest import Manifest
from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.events import as_written
from railfuse.data.passes.pieces import JOINED, RUN
from railfuse.data.passes.reading import Journey
from railfuse.data.places import SCALE
from railfuse.data.samples import Samples
from railfuse.data.unlabelled import Unlabelled
from railfuse.errors import listing, require
from railfuse.methods.bearing.classes import is_healthy
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.model import Model
from railfuse.methods.scanning.blocks import each, spread_by
from railfuse.methods.scanning.candidates import Candidates
from railfuse.methods.scanning.clips import AT_THE_LIMIT, ClipFinder
from railfuse.methods.scanning.finder import Finder
from railfuse.methods.scanning.framing import Framing, joined
from railfuse.methods.scanning.standing import ClipMarks
from railfuse.methods.scanning.windows import judged
from railfuse.runs.scan_checks import Checked, check_against, odd_speeds
from railfuse.runs.spreading import OnEveryCore

SAMPLED_WINDOWS = 40  # that tell whether a run is like the training data at all
DECIMALS = 6
NOTHING_HEALTHY = (
    "the model knows no healthy class and learned from steady recordings, so all of the run gets one of its classes; "
    "name a healthy one with healthy=, or train with one"
)
UNLIKE = "most of this run is unlike the training data, so do not rely on the list, nor on what it lacks"


@dataclass
class Scanned:
    """What a model found along some recordings.

    Parameters
    ----------
    events : events.csv: a row per event, in the order of travel.
    threshold : the confidence from which they are listed.
    notes : what the user must know of them.
    checked : the scores against the true events, where those were given.
    write_page : writes report.html, with the evidence, into a folder.
    """

    events: pd.DataFrame
    threshold: float
    notes: list[str]
    checked: Checked | None
    write_page: Callable[[Path], None] = field(repr=False)


@dataclass
class Scanner:
    """A model with the settings of `railfuse scan`.

    Parameters
    ----------
    model : of clips, of healthy data or of marked stretches.
    threshold : the confidence from which an event is listed; by default the model's.
    events : a table of the true events, to score against.
    healthy : the classes that are no defect; by default those whose names say so.
    rate, speed_kmh, mm_per_pixel : for the files that have none in a manifest.
    position : of a lone recording, or of the first of those that are joined.
    join : whether the files, in their order, are one run.
    """

    model: Model
    _: KW_ONLY
    threshold: float | None = None
    events: str | Path | None = None
    healthy: Sequence[str] | str | None = None
    rate: float | None = None
    speed_kmh: float | None = None
    mm_per_pixel: float | None = None
    position: float | str | None = None
    join: bool = False

    def __post_init__(self) -> None:
        require(
            self.threshold is None or 0 <= self.threshold <= 1, f"threshold must lie from 0 to 1, got {self.threshold}"
        )
        for name in ("rate", "speed_kmh", SCALE):
            value = getattr(self, name)
            require(value is None or 0 < value < np.inf, f"{name} must be a number above 0, got {value}")
        has_table = any(sensor.kind == "table" for sensor in self.model.method.inputs_.sensors.values())
        require(
            not has_table, "the model takes a table of features, which has no length to scan; use `railfuse predict`"
        )

    @cached_property
    def finder(self) -> Finder | ClipFinder:
        method = self.model.method
        if isinstance(method, Finder):
            return method
        healthy = method.classes_[:1] if isinstance(method, Alarm) else self._healthy_classes()
        threshold = self.model.threshold if self.healthy is None else None
        if self.model.framing:
            return ClipFinder(method, self.model.framing, healthy, self.model.marks, threshold or AT_THE_LIMIT)
        framing, marks = _as_once_stored(self.model)
        return ClipFinder(method, framing, healthy, marks)

    def read(self, source: str | Path | Manifest) -> Journey:
        spec = self.model.method.inputs_
        dataset = source if isinstance(source, Manifest) else Unlabelled(path=source, spec=spec, events=self.events)
        dataset = replace(dataset, rate=self.rate or dataset.rate, events=self.events or dataset.events)
        stated = {"speed_kmh": self.speed_kmh, SCALE: self.mm_per_pixel, RUN: JOINED if self.join else None}
        return Journey.read(dataset, spec, {name: value for name, value in stated.items() if value}, self.position)

    def scan(self, journey: Journey, progress: Callable[[float], None] = lambda share: None) -> Scanned:
        """`progress` hears the share of the work that is done."""
        finder = self.finder
        threshold = finder.threshold_ if self.threshold is None else self.threshold
        with spread_by(OnEveryCore(progress)):
            candidates = each(finder.find, [one.unmarked() for one in journey.passes])
        listed = [found.take(found.confidences >= threshold) for found in candidates]
        events = pd.concat([self._table(*pair) for pair in zip(journey.passes, listed, strict=True)], ignore_index=True)
        events = events.drop(columns=[name for name in ("position", "length_m") if not self._knows(journey, name)])
        checked = check_against(journey.passes, candidates, finder.classes_, threshold) if journey.is_marked else None
        notes = [*self._doubts(journey), *odd_speeds(journey.passes, finder.framing_)]
        scanned = Scanned(events, threshold, notes, checked, lambda folder: None)
        scanned.write_page = partial(_page, journey, listed, scanned)
        return scanned

    def _healthy_classes(self) -> list[str]:
        classes = self.model.method.classes_
        if self.healthy is None:
            return list(filter(is_healthy, classes))[: len(classes) - 1]
        healthy = classes_named("healthy", as_names(self.healthy), classes)
        require(len(healthy) < len(classes), f"healthy names all of {listing(classes)}; leave the defects out")
        return healthy

    def _table(self, one: Pass, found: Candidates) -> pd.DataFrame:
        table = as_written(one, found.spans)
        table.insert(3, "label", pd.Series(np.array(self.finder.classes_)[found.shares.argmax(axis=1)], dtype=str))
        table.insert(4, "confidence", found.confidences.round(DECIMALS))
        if isinstance(self.model.method, Alarm):
            return table
        finder = self.finder
        centres = finder.centres(one, found.spans) if isinstance(finder, ClipFinder) else found.spans.mean(axis=1)
        is_strange = judged(self._is_strange, finder.framing_, one, centres) if len(found) else np.empty(0, bool)
        return table.assign(label_confidence=found.shares.max(axis=1).round(DECIMALS), unfamiliar=is_strange)

    @remembering()
    def _is_strange(self, windows: Samples) -> np.ndarray:
        marks = self.model.marks or ClipMarks()
        return (self.model.strangeness(windows) > 1) | marks.are_outsize(next(iter(windows.modalities.values())))

    def _knows(self, journey: Journey, column: str) -> bool:
        known = (one.lead.positions[-1] if column == "position" else one.length_m for one in journey.passes)
        return bool(np.isfinite(list(known)).any())

    def _doubts(self, journey: Journey) -> list[str]:
        finder = self.finder
        if isinstance(self.model.method, Alarm) or (isinstance(finder, ClipFinder) and finder.looks_first):
            return []
        doubts = [NOTHING_HEALTHY] if isinstance(finder, ClipFinder) and not finder.healthy else []
        borders = journey.borders
        places = (np.arange(SAMPLED_WINDOWS) + 0.5) * borders[-1] / SAMPLED_WINDOWS
        owners = np.searchsorted(borders, places, "right") - 1
        windows = []
        for owner in np.unique(owners):
            one = journey.passes[owner]
            grid = finder.framing_.grid(one, 1)
            nearest = np.searchsorted(grid, one.start + places[owners == owner] - borders[owner]).clip(
                max=len(grid) - 1
            )
            windows.append(finder.framing_.cut(one, grid[np.unique(nearest)]))
        return [*doubts, UNLIKE] if np.median(self.model.strangeness(joined(windows))) > 1 else doubts


def _as_once_stored(model: Model) -> tuple[Framing, ClipMarks | None]:
    """For a model that records only its input, and not how its clips were framed."""
    spec = model.method.inputs_
    sizes = {}
    for name, sensor in spec.sensors.items():
        points = sensor.lengths or ([round(spec.window_s * sensor.rate)] if spec.window_s else None)
        require(
            points or model.probe, "the model does not record the size of its clips; train it again to scan with it"
        )
        shape = model.probe.inputs[name].shape if model.probe else []
        sizes[name] = np.array(shape[:2] if sensor.kind == "image" else [np.mean(points or shape[1:])])
    speed = model.probe.conditions.get("speed_kmh", np.nan) if model.probe else np.nan
    is_steady = spec.window_s and all(
        sizes[name][0] >= spec.window_s * one.rate - 1 for name, one in spec.sensors.items()
    )
    return Framing.of_sizes(sizes, spec, speed, np.nan), None if is_steady else ClipMarks()


def _page(journey: Journey, listed: list[Candidates], scanned: Scanned, folder: Path) -> None:
    """Drawing takes long to import, and a scan from Python needs none."""
    from railfuse.reporting.scan_page import ScanPage

    checked = scanned.checked
    spans = [found.spans for found in listed]
    scores = (checked.table, checked.tally) if checked else None
    ScanPage(journey, spans, scanned.events, scanned.threshold, scanned.notes, scores).write(Path(folder))
