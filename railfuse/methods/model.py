"""What a model file holds: the fitted method, what its training data looked like, and a probe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from railfuse.data.derived import at_versions
from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing, require
from railfuse.files import replacing
from railfuse.methods import storage
from railfuse.methods.backboned import Backboned
from railfuse.methods.base import Method
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.detection.novelty import Novelty
from railfuse.methods.familiarity import Familiarity
from railfuse.methods.probe import Probe
from railfuse.methods.speed_check import SpeedCheck, apparent_speeds, speed_checks
from railfuse.methods.storage.encoding import NotStorable
from railfuse.tags import tagged

UNFAMILIAR_SHARE = 0.05  # of samples of the known classes, from unseen groups


@tagged("model")
@dataclass
class Model:
    """A fitted method, ready to be stored.

    Parameters
    ----------
    method : fitted.
    novelty : for a classifier, a detector that has learned all of its training data.
    speed_checks : for each signal that hears impacts, their rates in training.
    familiar : in place of `novelty` in format 1: by modality, its training samples in outline.
    feature_versions : the version of each feature behind those two.
    probe : None in format 1.
    """

    method: Method
    novelty: Alarm | None = None
    speed_checks: dict[str, SpeedCheck] = field(default_factory=dict)
    familiar: dict[str, Familiarity] = field(default_factory=dict)
    feature_versions: dict[str, int] = field(default_factory=dict)
    probe: Probe | None = None

    @classmethod
    def of(cls, method: Method, train: Samples) -> "Model":
        model = cls(method, probe=Probe.like(train, method.inputs_))
        if isinstance(method, Alarm):
            return model
        seen = train.only(list(method.inputs_.sensors))
        detector = Novelty(patches=False)  # so that nothing is downloaded for a method that needs no backbone
        if isinstance(method, Backboned) and method.uses_backbone(seen):
            detector = Novelty(backbone=method.backbone, device=method.device)
        model.novelty = Alarm(detector=detector, false_alarms=UNFAMILIAR_SHARE).fit(seen)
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
        if self.novelty:
            return self.novelty.scores(samples)
        with at_versions(self.feature_versions):
            found = [known.strangeness(samples.modalities[name]) for name, known in self.familiar.items()]
        return np.max(found, axis=0) if found else np.zeros(len(samples))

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
    def load(cls, path: Path, trust: Sequence[str] = (), backbone: str | None = None) -> "Model":
        """On the CPU, whatever it was trained on. `backbone` is where this machine keeps that, if it has moved."""
        model = storage.load(path, trust)
        require(isinstance(model, cls), f"{path} is no railfuse model; give a run's model.safetensors")
        for part in filter(None, (model.method, model.novelty)):
            part.relocate(backbone)
        model._require_unchanged(path)
        return model

    def _answered(self) -> Probe | None:
        def answer(samples: Samples) -> np.ndarray:
            self.strangeness(samples)
            self.apparent_speeds(samples)
            return self.method.probed(samples)

        return self.probe and self.probe.answered(self.method.inputs_, answer)

    def _require_unchanged(self, path: Path) -> None:
        fix = "use the code that it was trained with, or train it again"
        try:
            now = self._answered()
        except (UserError, OSError, MemoryError):
            raise
        except Exception as error:  # changed code no longer fits what was learned, in whatever way
            reason = str(error).strip().partition("\n")[0][:120]
            raise UserError(
                f"{path} fails on its probe ({reason}), so a feature or the method has changed; {fix}"
            ) from error
        if self.probe and now and (changes := self.probe.changes(now)):
            raise UserError(f"{listing(changes, 3)} changed since {path} was stored, so its answers would too; {fix}")
