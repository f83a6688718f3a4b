"""`split=later`"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data import places
from railfuse.data.manifest import Manifest
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Samples
from railfuse.errors import UserError, require
from railfuse.protocols.base import Caption, Protocol
from railfuse.protocols.intervals import GroupBootstrap
from railfuse.tags import tagged

PERIODS = 20  # of successive dates, which stand in for groups
LEAST_DATES = 4


def dates_of(samples: Samples) -> pd.Series | None:
    """Each sample's, if every one has a date."""
    if "date" not in samples.meta or (samples.meta["date"].astype(str) == "").any():
        return None
    return places.dates(Sheet(Path(samples.name), samples.meta[["date"]].astype(str)), "date")


@tagged("later")
@dataclass(kw_only=True)
class Later(Protocol):
    """Learns from the earlier dates, and tests on the later ones. Its scores hold for these machines, and no others.

    Parameters
    ----------
    test_share : of the dates of the samples that can be learned from.

    The others are `Protocol`'s.
    """

    test_share: float = 0.25

    name = "later"
    interval = GroupBootstrap()

    def adjusted(self, samples: Samples, source: Manifest | None) -> Samples:
        periods = np.floor(self._turns(samples) * PERIODS).astype(int).astype(str)
        return replace(samples, meta=samples.meta.assign(split_group=np.char.add("period ", periods)))

    def check(self, samples: Samples) -> None:
        require(0 < self.test_share < 1, f"split.test_share must lie between 0 and 1, got {self.test_share}")

    def is_test(self, samples: Samples, seed: int) -> np.ndarray:
        return (self._turns(samples) >= 1 - self.test_share) | ~samples.is_learned

    def caption(self, samples: Samples) -> Caption:
        """A classifier that meets its own specimens again has only to recognise them."""
        leak = "" if samples.learned else "the same machines are on both sides"
        return Caption(self.name, "date", leaky=bool(leak), leak=leak, confounds=list(samples.confounds))

    def _turns(self, samples: Samples) -> np.ndarray:
        """For each sample, the share of the learnable dates that are earlier than its own."""
        dates = dates_of(samples)
        if dates is None:
            raise UserError(f"split=later needs a date for every recording of {samples.name}; add that column")
        learnable = np.unique(dates[samples.is_learned])
        require(len(learnable) >= LEAST_DATES, f"{samples.name} has under {LEAST_DATES} dates to learn from; add more")
        return np.searchsorted(learnable, dates.to_numpy()) / len(learnable)
