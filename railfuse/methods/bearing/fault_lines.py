"""`method=fault_lines`"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from railfuse.data.kinematics import HOW, ORDERS
from railfuse.data.samples import Kind, Samples
from railfuse.errors import NotApplicable
from railfuse.features.bearing.lines import evidence
from railfuse.methods.base import Method
from railfuse.methods.bearing import classes
from railfuse.methods.bearing.rule import Reading
from railfuse.tags import tagged

KNOWN = ("rpm", *ORDERS)


def has_orders(samples: Samples) -> np.ndarray:
    """(samples,): whether the speed and the races' orders are known."""
    return (samples.meta.reindex(columns=["rpm", "bpfo", "bpfi"]) > 0).all(axis=1).to_numpy()


def require_orders(samples: Samples) -> None:
    is_known = has_orders(samples)
    if not is_known.all():
        lacking = samples.column("recording")[~is_known][0]
        raise NotApplicable(f"needs each recording's rpm, and {HOW}; add them to the manifest for {lacking}")


def at_fault_orders(samples: Samples, feature: Callable[..., np.ndarray]) -> np.ndarray:
    """A feature of the speed and the fault orders, for all signals' channels side by side, each in its full band."""
    found = []
    for signal in samples.modalities.values():
        if signal.kind == "signal":
            signal = signal.in_full_band()
            unknown = dict.fromkeys(KNOWN, np.full(len(signal.source), np.nan))
            signal = replace(signal, conditions=unknown | dict(signal.conditions))
            found.append(signal.derive(feature, per_sample=["rate", *KNOWN]))
    return np.concatenate(found, axis=1)


def read_states(samples: Samples) -> np.ndarray:
    """(samples, `STATES`), by the rule that `railfuse diagnose` follows."""
    return np.array([Reading.of(one).probabilities() for one in at_fault_orders(samples, evidence)])


@tagged("fault_lines")
@dataclass(kw_only=True, eq=False, repr=False)
class FaultLines(Method):
    """The rule of `railfuse diagnose`, on each window. All that it learns is which class each fault stands for.

    It has no settings.

    Attributes
    ----------
    likelihoods_ : (classes, states).
    """

    kinds: ClassVar[tuple[Kind, ...]] = ("signal",)

    def check(self, samples: Samples) -> None:
        require_orders(samples)

    def _fit(self, samples: Samples) -> None:
        self.likelihoods_ = classes.likelihoods(self.classes_, samples.codes, self._states(samples))

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return classes.class_probabilities(self._states(samples), self.likelihoods_)

    def _states(self, samples: Samples) -> np.ndarray:
        return read_states(samples)

    def conform(self, samples: Samples) -> Samples:
        if not has_orders(samples).all():
            raise NotApplicable(f"the model needs each recording's rpm, and {HOW}; give a manifest with those columns")
        return super().conform(samples)
