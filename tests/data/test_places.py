"""Cells as people type them, and a quick seeded run of the fuzzer."""

from pathlib import Path

import pandas as pd
import pytest

from railfuse.data import places
from railfuse.data.readers.sheet import Sheet
from railfuse.errors import UserError
from scripts import fuzz


def column(*cells, name="c", mark="."):
    return Sheet(Path("m.csv"), pd.DataFrame({name: cells}), mark), name


@pytest.mark.parametrize(
    "cell",
    [
        "K10+200",
        "k10 + 200",
        "10+200",
        "DK10+200.0",
        "km 10+200",
        "10200",
        "10 200",
        "10,200",
        "10.2 km",
        "km 10,2",
        "10200m",
    ],
)
def test_chainage(cell):
    assert places.metres(*column(cell))[0] == pytest.approx(10_200)


def test_units_in_the_name_and_ambiguous_numbers():
    assert places.metres(*column("10.2", name="position_km"))[0] == pytest.approx(10_200)
    assert places.chainage(9_999.7) == "K10+000"
    with pytest.raises(UserError, match="decimal or a thousands mark"):
        places.metres(*column("10.200", mark=None))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-15",
        "2024/3/15",
        "15.03.2024",
        "3/15/24",
        "15 March 2024",
        "Mar 15, 2024",
        "15-Mar-24",
        "20240315",
        "45366",
        "2024年3月15日",
        "2024-03-15T00:00:00Z",
    ],
)
def test_dates(cell):
    assert places.dates(*column(cell))[0] == pd.Timestamp("2024-03-15")


def test_the_column_settles_day_or_month_first():
    assert places.dates(*column("01/02/2024", "13/02/2024", "2024-01-02")).dt.month.tolist() == [2, 2, 1]
    assert places.dates(*column("01/02/2024", "02/13/2024"))[0].month == 1
    for cells, cause in (
        (["01/02/2024"], "day-first or"),
        (["13/02/2024", "02/13/2024"], "mixes"),
        (["March"], "whole date"),
        (["2024-13-01"], "no date"),
    ):
        with pytest.raises(UserError, match=cause):
            places.dates(*column(*cells))


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_fuzzing_finds_no_crash_and_no_misread(target):
    assert fuzz.run(target, [*range(80), 377, 726, 8681]) == []
