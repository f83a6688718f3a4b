"""Fault lines beside what was learned. Lines hold on any machine, and the rest only on machines like those seen."""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.methods.bearing import classes
from railfuse.methods.bearing.fault_lines import has_orders, read_states
from railfuse.methods.familiarity import Familiarity
from railfuse.tags import tagged

TELLING = 0.25  # the share of some class's samples that must show a fault's lines, for lines to be used
USUAL_DISTANCE = 0.5  # the quantile, among training samples, of the distance to another specimen's
SAME_KIND = 0.002  # of a fault order, which rounding may change
DOUBTED = (1.0, 2.0)  # times that, between which the trust in what was learned falls to nothing


@tagged("auto_physics")
@dataclass
class Physics:
    """The rule of `railfuse diagnose`, and how far to go beyond it.

    Parameters
    ----------
    likelihoods : (classes, states), as in `FaultLines`.
    familiar : by signal, the training samples in outline.
    bearings : (kinds, 2), the races' orders of each kind of bearing in training. Any other is on another machine.
    """

    likelihoods: np.ndarray
    familiar: dict[str, Familiarity]
    bearings: np.ndarray

    @classmethod
    def of(cls, samples: Samples) -> Physics | None:
        """None without fault orders, or where no class shows at them."""
        signals = {name: modality for name, modality in samples.modalities.items() if modality.kind == "signal"}
        if not signals or not has_orders(samples).any():
            return None
        states = read_states(samples)
        codes = samples.codes
        if max(1 - states[codes == code, 0].mean() for code in np.unique(codes)) < TELLING:
            return None
        specimens = np.unique(samples.column("group"), return_inverse=True)[1]
        familiar = {name: Familiarity.of(one, specimens, USUAL_DISTANCE) for name, one in signals.items()}
        return cls(classes.likelihoods(samples.classes, codes, states), familiar, np.unique(_races(samples), axis=0))

    def joined(self, samples: Samples, learned: np.ndarray) -> np.ndarray:
        """(samples, classes). A sample without fault orders keeps the `learned` probabilities."""
        by_lines = classes.class_probabilities(read_states(samples), self.likelihoods)
        both = by_lines * learned
        both /= both.sum(axis=1, keepdims=True)
        distance = np.max([known.strangeness(samples.modalities[name]) for name, known in self.familiar.items()], 0)
        is_known_kind = np.isclose(_races(samples)[:, None], self.bearings, rtol=SAME_KIND).all(axis=2).any(axis=1)
        trust = (is_known_kind * np.interp(distance, DOUBTED, (1, 0)))[:, None]
        return np.where(has_orders(samples)[:, None], trust * both + (1 - trust) * by_lines, learned)


def _races(samples: Samples) -> np.ndarray:
    return samples.meta.reindex(columns=["bpfo", "bpfi"]).fillna(0).to_numpy(dtype=float)
