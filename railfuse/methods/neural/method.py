"""A network as a `Method`. A subclass supplies `build`."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch

from railfuse.data.samples import Kind, Modality, Samples
from railfuse.data.splits import inner_splits, units_per_class
from railfuse.features import planes
from railfuse.methods.base import Details, Method, one_of, positive
from railfuse.methods.neural.augmentation import augment_image, augment_signal
from railfuse.methods.neural.network import Batch, Network
from railfuse.methods.neural.training import Chains, Feed, Recipe, Trainer, infer
from railfuse.methods.scaling import Scale

VIEWS = {"spectrogram": planes.spectrogram, "envelope": planes.envelope, "fold": planes.fold}
VALIDATION_FOLDS = 5  # one of this many is held out, if every class has a group for each
PART = 2048  # samples standardised at a time


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralMethod(Recipe, Method):
    height: int = 32
    width: int = 200
    view: str = "spectrogram"
    contrast: bool = False
    augment: bool = True

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "image")

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        """A new network for inputs of (channels, height, width), or (features,) for a table."""
        raise NotImplementedError

    def chains(self, samples: Samples) -> Chains:
        """Runs of samples that inform each other. By default each sample stands alone."""
        return list(np.arange(len(samples))[:, None])

    def check(self, samples: Samples) -> list[str]:
        one_of(self, "view", *VIEWS)
        positive(self, "learning_rate", "batch_size", "epochs", "patience", "budget")
        for side in ("height", "width"):
            one_of(self, side, *range(16, 1025, 8))
        return super().check(samples)

    def _fit(self, samples: Samples) -> None:
        raw = [self._raw(modality) for modality in samples.modalities.values()]
        kinds = [modality.kind for modality in samples.modalities.values()]
        # Grey pictures need one channel of their three.
        grey = [kind == "image" and (x[:, :1] == x).all() for kind, x in zip(kinds, raw, strict=True)]
        raw = [x[:, :1] if is_grey else x for x, is_grey in zip(raw, grey, strict=True)]
        axes = {"table": (0,), "image": (0, 2, 3), "signal": (0, 2, 3) if self.view == "fold" else (0, 3)}
        self.scales_ = [Scale.of(x[:: 1 + len(x) // PART], axes[kind]) for kind, x in zip(kinds, raw, strict=True)]
        self.shapes_ = [list(x.shape[1:]) for x in raw]
        feed = Feed(self._standardised(raw), torch.as_tensor(samples.codes, device=self.device))
        del raw

        fitting, validation = np.arange(len(samples)), np.arange(0)
        if self.patience is not None and units_per_class(samples).min() >= VALIDATION_FOLDS:
            fitting, validation = inner_splits(samples, VALIDATION_FOLDS, self.seed)[0]
        sides = [[rows[chain] for chain in self.chains(samples.take(rows))] for rows in (fitting, validation)]
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network = self._new_network()
            trainer = Trainer(self.network, feed, self, self.seed, self._augmented)
            trainer.run(*sides)
        self.curves_ = dict(trainer.curves)
        self.weights_ = {name: values.cpu().numpy() for name, values in self.network.state_dict().items()}

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        logits = infer(self.network, self.network, self.feed(samples), self.chains(samples), self.batch_size)
        return logits.double().softmax(1).cpu().numpy()

    def details(self) -> Details:
        return Details(curves=self.curves_)

    def layers(self, samples: Samples) -> dict[str, np.ndarray]:
        samples = self.conform(samples)
        chains = self.chains(samples)
        [(rows, batch)] = self.feed(samples).batches(chains, len(samples))
        with torch.inference_mode():
            found = self.network.eval().layers(batch)
        return {name: values.cpu().numpy()[np.argsort(rows)] for name, values in found.items()}

    @cached_property
    def network(self) -> Network:
        network = self._new_network()
        network.load_state_dict({name: torch.tensor(values) for name, values in self.weights_.items()})
        return network

    def feed(self, samples: Samples) -> Feed:
        return Feed(self._standardised([self._raw(modality) for modality in samples.modalities.values()]))

    def _new_network(self) -> Network:
        network = self.build(self.shapes_, len(self.classes_))
        return network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _raw(self, modality: Modality) -> np.ndarray:
        if modality.kind == "table":
            return modality.values()
        if modality.kind == "image":
            return modality.derive(planes.resized, height=self.height, width=self.width, contrast=self.contrast)
        return modality.derive(VIEWS[self.view], rate=modality.rate, height=self.height, width=self.width)

    def _standardised(self, raw: list[np.ndarray]) -> list[torch.Tensor]:
        """Half precision, which halves the memory. The clip keeps a dead sensor from swamping the rest."""
        inputs = []
        for values, scale, shape in zip(raw, self.scales_, self.shapes_, strict=True):
            if values.shape[1] != shape[0]:  # colour pictures for a network that learned on grey
                values = values.mean(axis=1, keepdims=True, dtype=np.float32)
            parts = np.split(values, range(PART, len(values), PART))
            inputs.append(torch.cat([torch.from_numpy(scale(part)).clamp(-8, 8).half() for part in parts]))
        return [values.to(self.device) for values in inputs]

    def _augmented(self, batch: Batch) -> Batch:
        if not self.augment:
            return batch
        changes = {"image": augment_image} | ({} if self.view == "fold" else {"signal": augment_signal})
        kinds = [entry["kind"] for entry in self.inputs_.values()]
        inputs = [changes[kind](x) if kind in changes else x for kind, x in zip(kinds, batch.inputs, strict=True)]
        return Batch(inputs, batch.linked)
