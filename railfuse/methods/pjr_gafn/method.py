"""PJR-GAFN as a `Method`."""

from dataclasses import dataclass, field

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable
from railfuse.methods.base import describe, one_of, positive
from railfuse.methods.neural.method import NeuralMethod
from railfuse.methods.neural.network import Network
from railfuse.methods.neural.training import Chains
from railfuse.methods.pjr_gafn import track
from railfuse.methods.pjr_gafn.network import Design, PjrGafnNetwork

TERMS = ("task", "reconstruction", "similarity", "difference", "source", "modality")


@dataclass(kw_only=True, eq=False, repr=False)
class PjrGafn(Design, NeuralMethod):
    loss_weights: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TERMS, 1.0))

    def check(self, samples: Samples) -> list[str]:
        one_of(self, "graph", "sample", "track")
        one_of(self, "feedback", "both", "own")
        one_of(self, "size", *range(2, 4097))
        positive(self, "rounds")
        names = super().check(samples)
        if len(names) != 2:
            fix = "keep two with dataset.modalities=[a,b]" if len(names) > 2 else "add one, or use method=cnn"
            raise NotApplicable(f"fuses two signals or images, but {samples.name} has {describe(samples)}; {fix}")
        if self.graph == "track" and not track.usual_step(samples.meta) > 0:
            raise NotApplicable("graph=track needs successive samples; add a position column, or use graph=sample")
        return sorted(names, key=lambda name: samples.modalities[name].kind != "image")  # the source first

    def build(self, shapes: list[list[int]], classes: int) -> Network:
        return PjrGafnNetwork(shapes, classes, self, self.loss_weights)

    def chains(self, samples: Samples) -> Chains:
        if self.graph == "track" and self.gat:
            return track.chains(samples.meta, self.step_)
        return super().chains(samples)

    def _fit(self, samples: Samples) -> None:
        self.step_ = track.usual_step(samples.meta) if self.graph == "track" else 0.0
        super()._fit(samples)
