"""What `check_method` catches, and what a method may see."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from fakes import paired

from railfuse import Method, Samples, check_method


@dataclass(kw_only=True, eq=False, repr=False)
class Faulty(Method):
    fault: str = ""

    kinds = ("signal",)
    fits: ClassVar[list] = []

    def _fit(self, samples):
        self.fits.append(len(samples))
        self.middle_ = np.median(self._levels(samples))
        self.shift_ = np.random.default_rng().normal(0, 0.01) if self.fault == "unseeded" else 0
        self.scale_ = (lambda levels: levels) if self.fault == "lambda" else None

    def _predict_proba(self, samples):
        levels = self._levels(samples)
        margin = levels - (np.mean(levels) if self.fault == "batch" else self.middle_) + self.shift_
        margin += {"names": np.char.str_len(samples.column("group")) / 10, "state": len(self.fits) / 100}.get(
            self.fault, 0
        )
        margin = {"deaf": 0 * margin, "dead": margin * levels / levels}.get(self.fault, margin)
        return np.exp(np.column_stack([-margin, margin]))

    def _levels(self, samples):
        return samples.modalities["vibration"].values().std(axis=(1, 2))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("batch", "other test samples"),
        ("names", "names of samples"),
        ("unseeded", "one seed"),
        ("state", "one seed"),
        ("dead", "reads zero"),
        ("deaf", "must learn"),
        ("lambda", "storable"),
    ],
)
def test_the_contract_names_each_kind_of_fault(fault, words):
    with pytest.raises(AssertionError, match=words):
        check_method(Faulty(fault=fault))


def test_a_method_sees_none_of_the_users_own_columns():
    seen = []

    class Curious(Faulty):
        def _fit(self, samples):
            seen.append((samples.metadata, list(samples.meta)))
            super()._fit(samples)

    signals = paired().modalities["vibration"].values()
    Curious().fit(
        Samples.from_arrays({"vibration": signals}, [0, 1] * 18, rates={"vibration": 400}, operator=[0, 1] * 18)
    )
    assert seen[0][0] is None and "operator" not in seen[0][1]
