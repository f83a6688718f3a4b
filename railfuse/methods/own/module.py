"""A plain torch module as a method."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from railfuse.data.samples import Kind
from railfuse.errors import require
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Batch, Network
from railfuse.methods.own.wrapper import Wrapper
from railfuse.tags import tagged

TRIAL_BATCH = 2


class Plain(Network):
    """Calls a module with a tensor per modality.

    Parameters
    ----------
    module : gives (samples, classes) logits.
    """

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, batch: Batch) -> Tensor:
        return self.module(*batch.inputs)


@tagged("torch_module", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class TorchModule(Wrapper, NeuralMethod):
    """The user's network, on the inputs and in the training loop that railfuse's own networks get.

    Parameters
    ----------
    make : `make(shapes, classes, **arguments)` gives the module. `shapes` has a tuple per modality: (channels, height,
        width) for a plane, (channels, points) for a raw window, or (features,) for a table. The module is called with
        a standardised tensor per modality, and gives (samples, classes) logits.
    view : of a signal: one of `NeuralMethod`'s, or `raw`.

    The others are `Wrapper`'s and `NeuralMethod`'s.
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "image", "table")
    views: ClassVar[tuple[str, ...]] = (*NeuralMethod.views, "raw")
    memory_format: ClassVar[torch.memory_format] = torch.contiguous_format  # which `Tensor.view` needs

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        module = self.make([tuple(shape) for shape in shapes], classes, **self.arguments)
        require(isinstance(module, nn.Module), f"{self.origin or 'make'} gave a {type(module).__name__}, not a module")
        with torch.no_grad():  # this also gives lazy layers their sizes
            logits = module.eval()(*(torch.zeros(TRIAL_BATCH, *shape) for shape in shapes))
        found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        expected = TRIAL_BATCH, classes
        require(
            found == expected, f"the module gave {found} for {TRIAL_BATCH} samples; give logits of shape {expected}"
        )
        return Plain(module)
