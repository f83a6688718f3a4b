"""`split=leave_out`"""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from railfuse.protocols.conditions import Conditions, Pair
from railfuse.tags import tagged


@tagged("leave_out")
@dataclass(kw_only=True)
class LeaveOut(Conditions):
    """Each value of a column is the test set in turn, and all the others are trained on.

    Its parameters are `Conditions`'.
    """

    name = "leave_out"

    def pairs(self, values: pd.Categorical) -> Iterator[Pair]:
        for tested in values.categories:
            yield Pair(tested, "", values != tested, values == tested)
