"""`split=paper`"""

from dataclasses import dataclass, replace

import numpy as np

from railfuse.data.manifest import USUAL_TEST_SHARE
from railfuse.data.samples import Samples
from railfuse.errors import require
from railfuse.protocols.base import Caption, Protocol
from railfuse.tags import tagged


@tagged("paper")
@dataclass
class Paper(Protocol):
    """Samples shuffled within each class, whatever their group, as the papers do.

    Parameters
    ----------
    test_share : of each class's samples.

    The others are `Protocol`'s.
    """

    test_share: float = USUAL_TEST_SHARE

    name = "paper"

    def check(self, samples: Samples) -> None:
        require(0 < self.test_share < 1, f"split.test_share must lie between 0 and 1, got {self.test_share}")

    def prepare(self, train: Samples) -> Samples:
        return replace(train, meta=train.meta.assign(split_group=train.meta["sample"]))

    def caption(self, samples: Samples) -> Caption:
        leaky = not samples.meta["split_group"].is_unique or super().caption(samples).leaky
        return Caption(self.name, "sample", keeps_groups=False, leaky=leaky, confounds=list(samples.confounds))

    def is_test(self, samples: Samples, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        is_test = np.zeros(len(samples), bool)
        by_name = np.argsort(samples.column("sample"))
        codes = samples.codes[by_name]
        for code, label in enumerate(samples.classes):
            rows = by_name[codes == code]
            if len(rows) == 1 and not samples.is_learned[rows[0]]:
                is_test[rows] = True
                continue
            require(len(rows) > 1, f"class {label!r} has one sample; add more, or blank its label")
            count = np.clip(round(self.test_share * len(rows)), 1, len(rows) - 1)
            is_test[rng.choice(rows, count, replace=False)] = True
        return is_test
