"""`split=transfer`"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.appending import DATASET, appended
from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.errors import require
from railfuse.protocols.conditions import Conditions, Pair
from railfuse.protocols.folds import NO_ROWS, Fold
from railfuse.tags import tagged


@tagged("transfer")
@dataclass(kw_only=True)
class Transfer(Conditions):
    """Trains on one value of a column and tests on each of the others; or on one dataset, and tests on another.

    Parameters
    ----------
    to : in place of `by`, the manifest or folder to test on. It is read as a model of the first dataset would read it.

    The others are `Conditions`'.
    """

    to: str | Path | None = None

    name = "transfer"
    most_values = 20

    @property
    def column(self) -> str:
        require(not (self.to and self.by), "give split.by=COLUMN or split.to=MANIFEST, but not both")
        return DATASET if self.to else super().column

    def values(self, samples: Samples) -> pd.Categorical:
        values = super().values(samples)
        return values.reorder_categories(pd.unique(np.asarray(values))) if self.to else values  # the source first

    def pairs(self, values: pd.Categorical) -> Iterator[Pair]:
        ordered = itertools.combinations if self.to else itertools.permutations
        for source, target in ordered(values.categories, 2):
            yield Pair(target, source, values == source, values == target)

    def adjusted(self, samples: Samples, source: Manifest | None) -> Samples:
        if self.column != DATASET or not self.to:
            return super().adjusted(samples, source)
        target = replace(source or Manifest(), path=self.to, name=None)
        if Path(self.to).expanduser().is_file():
            target.pattern = None
        return appended(samples, target.load(spec=InputSpec.of(samples)))

    def final(self, samples: Samples) -> Fold:
        if not self.to:
            return super().final(samples)
        is_source = self.values(samples).codes == 0
        training = np.flatnonzero(is_source & samples.is_learned)
        return Fold("", training, NO_ROWS, seed=0, adapt=np.flatnonzero(~is_source))
