"""A network as a `Method`. A subclass supplies `build`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch

from railfuse.data.derived import at_versions
from railfuse.data.pace import paced, stretched
from railfuse.data.samples import Kind, Modality, Samples
from railfuse.features import planes
from railfuse.features.bearing import combs
from railfuse.methods.base import Details, Method, one_of, positive
from railfuse.methods.impacts import comb_spectra
from railfuse.methods.neural.augmentation import augment_image, augment_impacts, augment_signal
from railfuse.methods.neural.network import Batch, Network
from railfuse.methods.neural.training import Chains, Loader, Recipe, Trainer, infer
from railfuse.methods.neural.views import shows_impacts
from railfuse.methods.scaling import Scale
from railfuse.protocols.folds import Split, groups_per_class, inner_splits

VIEWS = ("auto", "spectrogram", "impacts", "envelope", "fold")
BY_FREQUENCY = ("spectrogram", "envelope")  # the views whose rows each have a level of their own
PLANE_SIDES = range(16, 1025, 8)
VALIDATION_FOLDS = 5  # one of this many is held out, if every class has a group for each
SAMPLES_AT_ONCE = 2048
PLANE_LIMIT = 8  # standard deviations, which keeps a dead sensor from swamping the rest
RAW_LIMIT = 100  # impacts stand far above a waveform's spread


@dataclass(kw_only=True, eq=False, repr=False)
class NeuralMethod(Recipe, Method):
    """What all networks share: their inputs, and one training loop with the settings of `Recipe`.

    Parameters
    ----------
    height, width : of the plane, (channels, height, width), that each signal or picture becomes.
    view : of a signal: `spectrogram`, `impacts`, `envelope` or `fold`. `auto` picks one of the first two for each
        signal, on the training set.
    contrast : whether to stretch each picture's contrast.
    augment : whether to train with random gain, resonances, exposure and flips.

    Attributes
    ----------
    struck_ : the signals for which `auto` picked `impacts`.
    """

    height: int = 32
    width: int = 200
    view: str = "auto"
    contrast: bool = False
    augment: bool = True

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "image")
    views: ClassVar[tuple[str, ...]] = VIEWS
    takes_speed_out: ClassVar[bool] = True
    memory_format: ClassVar[torch.memory_format] = torch.channels_last  # the quickest for small convolutions

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        """A new network for inputs of (channels, height, width), or (features,) for a table."""
        raise NotImplementedError

    def chains(self, samples: Samples) -> Chains:
        """Runs of samples that inform each other. By default each sample stands alone."""
        return list(np.arange(len(samples))[:, None])

    def validate(self) -> None:
        one_of(self, "view", *self.views)
        one_of(self, "height", *PLANE_SIDES)
        one_of(self, "width", *PLANE_SIDES)
        positive(self, "learning_rate", "batch_size", "epochs", "patience", "budget")

    def uses_gpu(self, samples: Samples) -> bool:
        return True

    def _fit(self, samples: Samples) -> None:
        self._train(samples, self._learn_inputs(samples), self._augmented)

    def _train(self, samples: Samples, inputs: list[torch.Tensor], augment: Callable[[Batch], Batch]) -> None:
        loader = Loader(inputs, torch.as_tensor(samples.codes, device=self.device))
        train, validation = (
            [rows[chain] for chain in self.chains(samples.take(rows))] for rows in self._split(samples)
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network = self._new_network()
            trainer = Trainer(self.network, loader, self, self.seed, augment)
            trainer.run(train, validation)
        self.curves_ = dict(trainer.curves)
        self.weights_ = {name: values.cpu().numpy() for name, values in self.network.state_dict().items()}

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        logits = infer(self.network, self.network, self.loader(samples), self.chains(samples), self.batch_size)
        return logits.double().softmax(1).cpu().numpy()

    def details(self) -> Details:
        signals = [name for name, sensor in self.inputs_.sensors.items() if sensor.kind == "signal"]
        picked = {name: float(name in self.struck_) for name in signals} if self.view == "auto" else {}
        return Details(self.curves_, {"share of seeds that took its impacts": picked} if any(picked.values()) else {})

    def layers(self, samples: Samples) -> dict[str, np.ndarray]:
        samples = self.conform(samples)
        with at_versions(self.feature_versions_):
            [(rows, batch)] = self.loader(samples).batches(self.chains(samples), len(samples))
        with torch.inference_mode():
            found = self.network.eval().layers(batch)
        return {name: values.cpu().numpy()[np.argsort(rows)] for name, values in found.items()}

    @cached_property
    def network(self) -> Network:
        with torch.random.fork_rng(devices=[]):
            network = self._new_network()
        network.load_state_dict({name: torch.tensor(values) for name, values in self.weights_.items()})
        return network

    def loader(self, samples: Samples) -> Loader:
        arrays = [self._array(name, modality) for name, modality in samples.modalities.items()]
        return Loader(self._standardised(arrays))

    def _split(self, samples: Samples) -> Split:
        """The rows to learn from and those to validate on, if any can be spared."""
        can_spare = groups_per_class(samples.codes, samples.split_groups).min() >= VALIDATION_FOLDS
        if self.patience is not None and can_spare:
            return inner_splits(samples, VALIDATION_FOLDS, self.seed)[0]
        return Split(np.arange(len(samples)), np.arange(0))

    def _new_network(self) -> Network:
        network = self.build(self.shapes_, len(self.classes_))
        return network.to(self.device, memory_format=self.memory_format)  # type: ignore[call-overload]

    def _learn_inputs(self, samples: Samples) -> list[torch.Tensor]:
        """Note each input's shape and scale, and return them all standardised."""
        self.struck_ = shows_impacts(samples, self.pace_, self.seed) if self.view == "auto" else []
        arrays = []
        self.scales_ = []
        for name, modality in samples.modalities.items():
            values = self._array(name, modality)
            if modality.kind == "image" and (values[:, :1] == values).all():
                values = values[:, :1]  # grey pictures need one channel of their three
            by_frequency = modality.kind == "signal" and self._view(name) in BY_FREQUENCY
            axes = (0, 3) if by_frequency else (0, *range(2, values.ndim))
            self.scales_.append(Scale.of(values[:: 1 + len(values) // SAMPLES_AT_ONCE], axes))
            arrays.append(values)
        self.shapes_ = [list(values.shape[1:]) for values in arrays]
        return self._standardised(arrays)

    def _array(self, name: str, modality: Modality) -> np.ndarray:
        if modality.kind == "table":
            return modality.values()
        if modality.kind == "image":
            return modality.derive(planes.resized, height=self.height, width=self.width, contrast=self.contrast)
        size = {"rate": modality.rate, "height": self.height, "width": self.width}
        match self._view(name):
            case "spectrogram":
                return modality.derive(planes.spectrogram, (), **size)
            case "impacts":
                return combs.plane(comb_spectra(modality, self.pace_), self.height, self.width)
            case "envelope":
                return modality.derive(planes.envelope, paced(modality), **size)
            case "fold":
                return modality.derive(planes.fold, (), **size)
        return stretched(modality).uncached().derive(planes.waveform, points=self.inputs_.sensors[name].longest)

    def _view(self, signal: str) -> str:
        if self.view != "auto":
            return self.view
        return "impacts" if signal in self.struck_ else "spectrogram"

    def _standardised(self, arrays: list[np.ndarray]) -> list[torch.Tensor]:
        """In half precision, which halves the memory."""
        limit = RAW_LIMIT if self.view == "raw" else PLANE_LIMIT
        inputs = []
        for values, scale, shape in zip(arrays, self.scales_, self.shapes_, strict=True):
            if values.shape[1] != shape[0]:  # colour pictures for a network that learned on grey
                values = values.mean(axis=1, keepdims=True, dtype=np.float32)
            parts = np.split(values, range(SAMPLES_AT_ONCE, len(values), SAMPLES_AT_ONCE))
            inputs.append(torch.cat([torch.from_numpy(scale(part)).clamp(-limit, limit).half() for part in parts]))
        return [values.to(self.device) for values in inputs]

    def _augmented(self, batch: Batch) -> Batch:
        if not self.augment:
            return batch
        inputs = []
        for (name, sensor), values in zip(self.inputs_.sensors.items(), batch.inputs, strict=True):
            if sensor.kind == "image":
                values = augment_image(values)
            elif sensor.kind == "signal" and self._view(name) in BY_FREQUENCY:
                values = augment_signal(values)
            elif sensor.kind == "signal" and self._view(name) == "impacts":
                values = augment_impacts(values)
            inputs.append(values)
        return Batch(inputs, batch.linked)
