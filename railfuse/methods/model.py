"""What a model file holds: the fitted method, what its training data looked like, and a probe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from railfuse.data.derived import at_versions, remembering
from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing, require
from railfuse.files import replacing
from railfuse.methods import storage
from railfuse.methods.backboned import Backboned
from railfuse.methods.base import Method
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.detection.folds import independent_groups
from railfuse.methods.detection.neighbours import Neighbours
from railfuse.methods.detection.novelty import Novelty
from railfuse.methods.familiarity import Familiarity
from railfuse.methods.probe import Probe
from railfuse.methods.scanning.finder import Finder
from railfuse.methods.scanning.framing import Framing
from railfuse.methods.scanning.standing import ClipMarks
from railfuse.methods.speed_check import SpeedCheck, apparent_speeds, speed_checks
from railfuse.methods.storage.encoding import NOT_STORED, NotStorable
from railfuse.protocols.folds import spread_rows
from railfuse.tags import tagged

GROSSLY_ODD = 0.02  # the share of samples of the known classes that the detector alone may flag
REFERENCES = 600


@tagged("model")
@dataclass
class Model:
    """A fitted method, ready to be stored.

    Parameters
    ----------
    method : fitted.
    novelty : for a classifier, a detector that has learned all of its training data.
    neighbours : the same by its classes, which shows a new kind of fault on a known machine.
    speed_checks : for each signal that hears impacts, their rates in training.
    familiar : in place of `novelty` in format 1: by modality, its training samples in outline.
    feature_versions : the version of each feature behind those two.
    probe : None in format 1.
    framing, marks : for a scan with a model of clips: their size, and where their marks lie, unless they are steady.
    threshold : the chance of a fault from which that scan lists an event, if the run's test groups gave one.
    """

    method: Method
    novelty: Alarm | None = None
    neighbours: Neighbours | None = None
    speed_checks: dict[str, SpeedCheck] = field(default_factory=dict)
    familiar: dict[str, Familiarity] = field(default_factory=dict)
    feature_versions: dict[str, int] = field(default_factory=dict)
    probe: Probe | None = None
    framing: Framing | None = None
    marks: ClipMarks | None = None
    threshold: float | None = field(default=None, metadata={NOT_STORED: True})

    @classmethod
    def of(cls, method: Method, train: Samples) -> Model:
        train = method.examples(train) if isinstance(method, Finder) else train
        model = cls(method, probe=Probe.like(train, method.inputs_))
        if not isinstance(method, Finder) and all(one.kind != "table" for one in method.inputs_.sensors.values()):
            model.framing = Framing.of_clips(train, method.inputs_)
            model.marks = ClipMarks.of(train.only(list(method.inputs_.sensors)))
        if isinstance(method, Alarm):
            return model
        seen = train.only(list(method.inputs_.sensors))
        model.novelty = Alarm(detector=Novelty(patches=False), false_alarms=GROSSLY_ODD).fit(seen)
        some = seen.take(spread_rows(seen.codes, REFERENCES, seed=0))
        model.neighbours = Neighbours.of(model._tables(some), some.codes, independent_groups(some))
        if method.takes_speed_out:
            with at_versions(model.feature_versions):
                model.speed_checks = speed_checks(method.conform(train), method.pace_)
        return model

    def apparent_speeds(self, samples: Samples) -> np.ndarray:
        """(samples,): how fast each seems to run, over the speed that the method takes it for; mostly 1."""
        if not self.speed_checks:
            return np.ones(len(samples))
        with at_versions(self.feature_versions):
            return apparent_speeds(self.speed_checks, self.method.conform(samples), self.method.pace_)

    def strangeness(self, samples: Samples) -> np.ndarray:
        """(samples,), above 1 where a sample is unlike the training data."""
        if self.novelty and self.neighbours:
            scores = [self.novelty.scores(samples), self.neighbours.scores(self._tables(samples))]
            return np.where(self._has_new_impacts(samples), np.inf, np.max(scores, axis=0))
        with at_versions(self.feature_versions):
            found = [known.strangeness(samples.modalities[name]) for name, known in self.familiar.items()]
        return np.max(found, axis=0) if found else np.zeros(len(samples))

    def _tables(self, samples: Samples) -> dict[str, np.ndarray]:
        """The detector's views, and the pictures as the method's backbone sees them."""
        assert self.novelty and isinstance(self.novelty.detector, Novelty)
        tables = self.novelty.detector.tables(samples)
        method = self.method
        # A finder would pass each event through its backbone a second time.
        if isinstance(method, Backboned) and method.has_used_backbone and not isinstance(method, Finder):
            pictures = {name: one for name, one in method.conform(samples).modalities.items() if one.kind == "image"}
            with at_versions(method.feature_versions_):
                tables |= {name: method.summary(one) for name, one in pictures.items()}
        return tables

    def _has_new_impacts(self, samples: Samples) -> np.ndarray:
        seen = self.method.conform(samples).modalities
        with at_versions(self.feature_versions):
            found = [check.is_new(seen[name], self.method.pace_) for name, check in self.speed_checks.items()]
        return np.any([np.zeros(len(samples), bool), *found], axis=0)

    def save(self, path: Path) -> list[str]:
        """Write the file, but only if it then loads and gives the same answers. Returns the modules to trust."""
        self.probe = self._answered()
        with replacing(path) as draft:
            trust = storage.save(self, draft)
            try:
                Model.load(draft, trust)
            except UserError as error:
                cause = error.__cause__ or "its answers differ"
                raise NotStorable(
                    f"it does not load as it was fitted ({cause}); keep what it learns in attributes"
                ) from error
        return trust

    @classmethod
    def load(cls, path: Path, trust: Sequence[str] = (), backbone: str | None = None) -> Model:
        """On the CPU, whatever it was trained on. `backbone` is where this machine keeps that, if it has moved."""
        model = storage.load(path, trust)
        require(isinstance(model, cls), f"{path} is no railfuse model; give a run's model.safetensors")
        model.threshold = storage.noted_threshold(path)
        for part in model.method.parts():
            part.device = "cpu"
            if backbone and hasattr(part, "backbone"):
                part.backbone = backbone
        model._require_unchanged(path)
        return model

    def parts_on_backbone(self) -> list[Method]:
        """Those that pass pictures through it. All else predicts in less time than a GPU takes to start."""
        return [part for part in self.method.parts() if isinstance(part, Backboned) and part.has_used_backbone]

    def _answered(self) -> Probe | None:
        @remembering()
        def answer(samples: Samples) -> np.ndarray:
            self.strangeness(samples)
            self.apparent_speeds(samples)
            return self.method.probed(samples)

        return self.probe and self.probe.answered(self.method.inputs_, answer)

    def _require_unchanged(self, path: Path) -> None:
        fix = "use the code that it was trained with, or train it again"
        try:
            now = self._answered()
        except UserError, OSError, MemoryError:
            raise
        except Exception as error:  # changed code no longer fits what was learned, in whatever way
            reason = str(error).strip().partition("\n")[0][:120]
            raise UserError(
                f"{path} fails on its probe ({reason}), so a feature or the method has changed; {fix}"
            ) from error
        if self.probe and now and (changes := self.probe.changes(now)):
            raise UserError(f"{listing(changes, 3)} changed since {path} was stored, so its answers would too; {fix}")
