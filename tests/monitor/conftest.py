import itertools
from dataclasses import dataclass

import pandas as pd
import pytest
from track import save


@dataclass
class Monitored:
    data: str
    folder: str
    out: str

    def table(self, name):
        return pd.read_csv(f"{self.folder}/{name}.csv")

    @property
    def stretches(self):
        return self.table("stretches")


@pytest.fixture
def monitor(railfuse):
    """The command on `track` runs."""
    numbers = itertools.count()

    def run(runs, *settings):
        number = next(numbers)
        ran = railfuse(*save(f"line{number}", runs), *settings, f"output_dir=out{number}")
        assert ran.code == 0, ran.err
        return Monitored(f"line{number}", f"out{number}", ran.out)

    return run
