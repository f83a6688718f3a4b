"""`split=grouped`"""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import UserError, require
from railfuse.protocols.base import Protocol
from railfuse.protocols.folds import assign_folds, learned_groups
from railfuse.tags import tagged


@tagged("grouped")
@dataclass
class Grouped(Protocol):
    """Whole groups held out, in K stratified folds. Seed s tests fold s mod K of shuffle s div K.

    Parameters
    ----------
    folds : K, unless the rarest class has fewer groups.

    The others are `Protocol`'s.
    """

    folds: int = 4

    name = "grouped"

    def check(self, samples: Samples) -> None:
        require(self.folds >= 2, f"split.folds must be at least 2, got {self.folds}")
        super().check(samples)
        counts = learned_groups(samples)
        if min(counts.values()) < 2:
            has_copies = samples.meta["split_group"].nunique() < samples.meta["group"].nunique()
            copies = " (copies count as one)" if has_copies else ""
            raise UserError(
                f"class {min(counts, key=counts.__getitem__)!r} has one group{copies}, "
                "so it cannot be tested on an unseen one; add a group, pick another column with dataset.group=, "
                "or accept a leaky score with split=paper"
            )

    def is_test(self, samples: Samples, seed: int) -> np.ndarray:
        codes = samples.codes
        groups = samples.split_groups
        count = min(self.folds, *learned_groups(samples).values())
        return assign_folds(codes, groups, count, seed // count) == seed % count
