"""A stored model, put to use on new recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from railfuse.data.derived import remembering
from railfuse.data.manifest import Manifest
from railfuse.data.metadata import machines_of
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.data.unlabelled import Unlabelled
from railfuse.errors import UserError, listing, require
from railfuse.methods.detection.alarm import Alarm, as_probabilities
from railfuse.methods.model import Model
from railfuse.methods.scanning.finder import Finder
from railfuse.options import require_device
from railfuse.protocols.later import dates_of
from railfuse.results.records import WHOLE, Outcome
from railfuse.runs.alarms import persisting
from railfuse.runs.devices import choose_device
from railfuse.runs.store import MODEL, Run
from railfuse.tasks.classify import probability_columns, probability_table

if TYPE_CHECKING:
    from railfuse.runs.scanning import Scanned

MOST_LISTED = 20


@dataclass
class Prediction:
    """What a model made of some recordings.

    Parameters
    ----------
    samples : predictions.csv: `sample, recording, group, predicted, p_<class>`.
    verdicts : verdicts.csv: a row per recording, in the order in which they were given.
    write_page : writes report.html, with the evidence, into a folder.
    machines : alarms.csv, from a detector on dated recordings: when each machine's alarm first persisted.
    """

    samples: pd.DataFrame
    verdicts: pd.DataFrame
    write_page: Callable[[Path], None] = field(repr=False)
    machines: pd.DataFrame | None = None


@dataclass
class Predictor:
    """What `load_model` returns.

    Parameters
    ----------
    models : one; or, from a run of format 1, that of each seed, whose probabilities are averaged.
    """

    models: list[Model]

    @property
    def classes(self) -> list[str]:
        return self.models[0].method.classes_

    @property
    def inputs(self) -> InputSpec:
        return self.models[0].method.inputs_

    def require_clips(self) -> None:
        is_finder = isinstance(self.models[0].method, Finder)
        require(not is_finder, "the model learned from marked stretches, and labels no clips; use `railfuse scan`")

    def read(self, path: str | Path, rate: float | None = None) -> Samples:
        """A manifest, a folder or one recording, resampled and cut as the training data was."""
        return Unlabelled(path=path, rate=rate, spec=self.inputs).load(labelled=False, spec=self.inputs)

    @remembering()
    def predict(self, source: str | Path | Samples, rate: float | None = None) -> Prediction:
        """`rate` is in Hz, for files that state none. Input that the model cannot judge raises `UserError`."""
        self.require_clips()
        samples = self.inputs.align(source) if isinstance(source, Samples) else self.read(source, rate)
        if isinstance(self.models[0].method, Alarm):
            return _detection(self.models[0].method, samples)
        probabilities = np.mean([model.method.predict_proba(samples) for model in self.models], axis=0)
        is_strange = np.median([model.strangeness(samples) for model in self.models], axis=0) > 1
        speeds = self.models[0].apparent_speeds(samples)
        is_strange |= speeds != 1
        named = {name: samples.meta[name].array for name in ("sample", "recording", "group")}
        windows = pd.DataFrame(named | probability_columns(self.classes, probabilities))
        verdicts = self._verdicts(named, probabilities, is_strange)
        return Prediction(windows, verdicts, partial(_classifiers_page, samples, windows, verdicts, speeds))

    def scan(self, source: str | Path | Manifest, **settings: Any) -> Scanned:
        """The events along long recordings: a manifest, a folder or one file. The settings are `Scanner`'s."""
        from railfuse.runs.scanning import Scanner

        scanner = Scanner(self.models[0], **settings)
        return scanner.scan(scanner.read(source))

    def _verdicts(self, named: dict[str, Any], probabilities: np.ndarray, is_strange: np.ndarray) -> pd.DataFrame:
        owners, recordings = pd.factorize(named["recording"])
        _, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
        means = np.column_stack([np.bincount(owners, column) / counts for column in probabilities.T])
        strange_share = np.bincount(owners, is_strange) / counts
        pooled = probability_columns(self.classes, means)
        about = {"recording": recordings, "group": named["group"][firsts], "predicted": pooled.pop("predicted")}
        sureness = {"confidence": means.max(axis=1), "unfamiliar": strange_share >= 0.5}
        return pd.DataFrame(about | sureness | {"samples": counts, "unfamiliar_share": strange_share} | pooled)


def _detection(alarm: Alarm, samples: Samples) -> Prediction:
    scores = alarm.scores(samples)
    named = samples.meta[["sample", "recording", "group"]]
    windows = named.join(probability_table(alarm.classes_, as_probabilities(scores))).assign(score=scores)
    by_recording = windows.groupby("recording", sort=False)
    about = samples.meta.drop_duplicates("recording").reset_index(drop=True)
    score = by_recording["score"].mean().to_numpy()
    verdicts = about.filter(["recording", "group", "date"]).assign(
        predicted=np.where(score > 1, *reversed(alarm.classes_)),
        score=score,
        alarm=score > 1,
        samples=by_recording.size().to_numpy(),
    )
    dates = dates_of(replace(samples, meta=about))
    machines = None if dates is None else persisting(verdicts, dates, machines_of(about).replace("", samples.name))
    return Prediction(
        windows, verdicts, partial(_detectors_page, alarm, samples, windows, verdicts, machines), machines
    )


def _classifiers_page(*parts: Any) -> None:
    """Drawing takes long to import, and `predict` from Python needs none."""
    from railfuse.reporting.prediction_page import PredictionPage

    *shown, folder = parts
    PredictionPage(*shown).write(Path(folder))


def _detectors_page(*parts: Any) -> None:
    from railfuse.reporting.alarm_page import AlarmPage

    *shown, folder = parts
    AlarmPage(*shown).write(Path(folder))


def load_model(
    path: str | Path,
    configuration: str | None = None,
    backbone: str | None = None,
    trust: Sequence[str] | str = (),
    device: str = "cpu",
) -> Predictor:
    """Load a model, and check that today's code gives the answers that it gave when it was stored.

    Parameters
    ----------
    path : a model.safetensors, or a run's folder.
    configuration : for a sweep's folder, enough words to pick one, such as `"pjr_gafn no_se"`.
    backbone : where this machine keeps the image backbone, if not where it was in training.
    trust : the user's own modules that the model may import, such as `["mine"]`.
    device : where the image backbone runs: `cpu`, `auto`, `cuda` or `cuda:N`.
    """
    require_device(device)
    path = Path(path).expanduser()
    trust = [trust] if isinstance(trust, str) else [getattr(module, "__name__", module) for module in trust]
    require(path.exists(), f"{path} does not exist; give a run's folder or its {MODEL}")
    if path.is_file():
        files = [path]
    elif (path / MODEL).is_file() and not (configuration and Run(path).exists):
        files = [path / MODEL]
    else:
        files = _files_in(Run(path), configuration)
    models = [Model.load(file, trust, backbone) for file in files]
    require(hasattr(models[0].method, "classes_"), f"{path} is a monitor's; use it with `railfuse monitor model=`")
    if not models[0].probe and not path.is_file():
        _recall_lengths(Run(path), configuration, models)
    for part in (part for model in models for part in model.parts_on_backbone()):
        part.device = choose_device(device)
    return Predictor(models)


def _files_in(run: Run, configuration: str | None) -> list[Path]:
    outcome = _chosen(run, configuration)
    file = run.model_path(outcome, len(run.record().configurations))
    files = [file] if file.is_file() else run.fold_models(outcome)
    require(
        files, f"{run.folder} has no model of {outcome.name}; the same train command fits it, or says why it cannot"
    )
    return files


def _chosen(run: Run, configuration: str | None) -> Outcome:
    outcomes = run.outcomes()
    require(outcomes, f"{run.folder} has no finished trial; train first")
    wanted = set(_words(configuration or ""))
    words = {outcome.key: _words(f"{outcome.name} {outcome.setting}") for outcome in outcomes}
    found = [outcome for outcome in outcomes if wanted <= {*words[outcome.key], outcome.key, outcome.ablation}]
    if wanted:  # `pjr_gafn` means the whole method, not its ablations
        found = [outcome for outcome in found if outcome.ablation == WHOLE] or found
    if len(found) != 1:
        common = set.intersection(*map(set, words.values()))
        names = [" ".join([first, *(word for word in rest if word not in common)]) for first, *rest in words.values()]
        choices = listing(map(repr, names), MOST_LISTED)
        raise UserError(f"name one of the configurations in {run.folder} with configuration=: {choices}")
    return found[0]


def _words(text: str) -> list[str]:
    return text.replace(",", " ").replace(";", " ").split()


def _recall_lengths(run: Run, configuration: str | None, models: list[Model]) -> None:
    """Format 1 did not note its samples' length. If every recording gave several, each was a whole window."""
    spec = models[0].method.inputs_
    if not (run.exists and spec.window_s):
        return
    recordings = _chosen(run, configuration).trials[0].samples["sample"].str.rpartition(":")[0]
    if recordings.duplicated(keep=False).all():
        for sensor in spec.sensors.values():
            sensor.lengths = [round(spec.window_s * sensor.rate)] * 2
