"""`split=fixed`"""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import UserError, listing, require
from railfuse.protocols.base import Protocol
from railfuse.protocols.intervals import GroupBootstrap
from railfuse.tags import tagged

TRAINING_WORDS = ("train", "training", "val", "valid", "validation")
TEST_WORDS = ("test", "testing")


@tagged("fixed")
@dataclass
class Fixed(Protocol):
    """The manifest's `split` column. Validation rows join the training set, which methods split themselves."""

    name = "fixed"
    interval = GroupBootstrap()

    def check(self, samples: Samples) -> None:
        super().check(samples)
        is_test = self.is_test(samples, 0)
        groups = samples.column("split_group")
        if shared := sorted(set(groups[is_test]) & set(groups[~is_test])):
            raise UserError(
                f"group {listing(shared, 3)}, or a copy of its content, is marked both train and test; "
                "move it to one side, or set dataset.group=recording if the rows are independent"
            )

    def kept_together(self, samples: Samples) -> np.ndarray:
        return self.is_test(samples, 0).astype(int)

    def is_test(self, samples: Samples, seed: int) -> np.ndarray:
        require("split" in samples.meta, "split=fixed needs a manifest column called split, with train or test")
        words = samples.meta["split"].str.casefold()
        unknown = [repr(word) for word in words.unique() if word not in TRAINING_WORDS + TEST_WORDS]
        require(not unknown, f"the split column holds {listing(unknown)}; write train or test in every row")
        return words.isin(TEST_WORDS).to_numpy()
