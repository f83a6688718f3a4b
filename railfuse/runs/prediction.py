"""A finished run's models, put to use on new recordings."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.manifest import Manifest
from railfuse.data.readers.sheet import Sheet
from railfuse.data.readers.signals import find
from railfuse.data.samples import Modality, Samples
from railfuse.data.streams import channel_order
from railfuse.errors import UserError, listing, require
from railfuse.evaluation.outcomes import Outcome
from railfuse.methods import storage
from railfuse.methods.base import Method
from railfuse.methods.model import Model
from railfuse.runs.store import Run


@dataclass
class Prediction:
    samples: pd.DataFrame  # sample, recording, group, predicted, p_<class>
    verdicts: pd.DataFrame  # a row per recording


@dataclass
class Predictor:
    """Averages the probabilities of a configuration's seeds."""

    models: list[Model]

    def read(self, path: str | Path, rate: float | None = None) -> Samples:
        """A manifest or a folder, cut and resampled as the training data was."""
        first = self.models[0]
        return load_for(first.method, first.window_s, Unlabelled(path=str(path), rate=rate, method=first.method))

    def predict(self, source: str | Path | Samples, rate: float | None = None) -> Prediction:
        samples = source if isinstance(source, Samples) else self.read(source, rate)
        classes = np.array(self.models[0].method.classes_)
        mean = np.mean([model.method.predict_proba(samples) for model in self.models], axis=0)
        probabilities = pd.DataFrame(mean, columns=classes).add_prefix("p_")
        named = samples.meta[["sample", "recording", "group"]].assign(predicted=classes[mean.argmax(axis=1)])
        strange = np.median([model.strangeness(samples) for model in self.models], axis=0) > 1

        by_recording = named.assign(strange=strange).groupby("recording", sort=False)
        pooled = probabilities.groupby(named["recording"], sort=False).mean()
        verdicts = by_recording.agg(
            group=("group", "first"), samples=("sample", "size"), unfamiliar_share=("strange", "mean")
        )
        verdicts.insert(1, "predicted", classes[pooled.to_numpy().argmax(axis=1)])
        verdicts.insert(2, "confidence", pooled.max(axis=1))
        verdicts.insert(3, "unfamiliar", verdicts["unfamiliar_share"] >= 0.5)
        return Prediction(named.join(probabilities), verdicts.join(pooled).reset_index())


def load_model(folder: str | Path, configuration: str | None = None, backbone: str | None = None) -> Predictor:
    """The models in a run's `output_dir`. For a sweep, `configuration` holds enough words to pick one.

    `backbone` is where this machine keeps the image backbone, if not where it was in training.
    """
    outcomes = Run(Path(folder).expanduser()).outcomes()
    require(outcomes, f"{folder} has no finished trial; train first")
    wanted = set((configuration or "").replace(",", " ").split())
    found = [outcome for outcome in outcomes if wanted <= {*_words(outcome), outcome.key, outcome.columns["ablation"]}]
    if wanted:  # `pjr_gafn` means the whole method, not its ablations
        found = [outcome for outcome in found if outcome.columns["ablation"] == "none"] or found
    if len(found) != 1:
        common = set.intersection(*(set(_words(outcome)) for outcome in outcomes))
        names = [" ".join(w for place, w in enumerate(_words(o)) if w not in common or not place) for o in outcomes]
        raise UserError(
            f"name one of the configurations in {folder} with configuration=: {listing(map(repr, names), 20)}"
        )
    models = [storage.load(trial.folder / "model.safetensors") for trial in found[0].trials.values()]
    for model in models:
        model.method.device = "cpu"  # whatever it was trained on
        if backbone and hasattr(model.method, "backbone"):
            model.method.backbone = backbone
    return Predictor(models)


def _words(outcome: Outcome) -> list[str]:
    return f"{outcome.name} {outcome.setting}".replace(",", " ").split()


@dataclass(kw_only=True)
class Unlabelled(Manifest):
    """New recordings. A plain folder's files have no column names, so they take the model's."""

    method: Method

    def sheet(self, notes: list[str]) -> Sheet:
        sheet = super().sheet(notes)
        if not sheet.path.is_dir():
            return sheet
        inputs = {name: layout for name, layout in self.method.inputs_.items() if name not in sheet.cells}
        for kind, columns in (("image", ["image"]), ("signal", ["signal", "sound"])):
            needed = {name: tuple(layout["channels"]) for name, layout in inputs.items() if layout["kind"] == kind}
            spare = [column for column in columns if column in sheet.cells and column not in self.method.inputs_]
            if len(spare) == 1 and len(set(needed.values())) == len(needed):  # several sensors need their own channels
                for name, channels in needed.items():
                    sheet.cells[name] = sheet.cells[spare[0]] + "".join(f"#{c}" for c in channels if len(needed) > 1)
        return sheet


def load_for(method: Method, window_s: float | None, dataset: Manifest) -> Samples:
    """Read a dataset with a fitted method's sensors, rates, channels and windows."""
    inputs = method.inputs_
    table = next((layout["channels"] for layout in inputs.values() if layout["kind"] == "table"), None)
    present = dataset.sheet([]).cells
    if missing := [name for name in table or inputs if name not in present]:
        raise UserError(
            f"the model needs {listing(missing)}, which {dataset.path} lacks; give a manifest with a column for each"
        )
    dataset = replace(dataset, modalities=None if table else list(inputs), features=table, window_s=window_s)
    samples = dataset.load(labelled=False, rates={name: layout["rate"] for name, layout in inputs.items()})
    ordered = {
        name: _reordered(name, modality, inputs[name]["channels"]) for name, modality in samples.modalities.items()
    }
    return replace(samples, modalities=ordered)


@dataclass
class Reordered:
    modality: Modality
    order: list[int]

    def __len__(self) -> int:
        return len(self.modality.source)

    def __getitem__(self, row: int) -> np.ndarray:
        return self.modality.source[row][self.order]


def _reordered(name: str, modality: Modality, channels: list[str]) -> Modality:
    """The model's channels in its order. Where a file has more, they are picked as `file#name` would pick them."""
    found, where = list(modality.channels), f"the new {name}"
    if len(found) > len(channels) and not any(channel.isdigit() for channel in channels):
        order = [found.index(match) for channel in channels for match in find(where, channel, found).values()]
    else:
        order = channel_order(found, channels, where, "the model's")
    if order == list(range(len(found))):
        return modality
    return replace(
        modality, source=Reordered(modality, order), channels=tuple(channels), digest=f"{modality.digest}{order}"
    )
