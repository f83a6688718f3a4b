"""Setting runs side by side, place by place."""

import numpy as np
import pandas as pd

from railfuse.monitor.distance import CELL_M

RAIL = ["section", "side"]
MONTH = pd.Timedelta(days=30.44)
NOWHERE = np.iinfo(np.int64).min  # the one place of all windows without a position
POINT_M = 50  # to which a window with a position but no length is placed
LEAST_SHARE = 0.25  # of the places, that a run must cover for others to be compared with it
COMPARABLE_SHARE = 0.5  # of the places that two runs share
LEAST_DAYS = 7  # for a growth


def rail_name(section: str, side: str) -> str:
    return side if section == "all" and side else f"{section} {side}".strip()


def runs_of(table: pd.DataFrame) -> pd.Series:
    """Numbers in the order of time: a rail's recordings of one day are a run or, without dates, those of one batch."""
    if table["date"].isna().any():
        return table["batch"]
    return (table["date"].dt.normalize() - pd.Timestamp(0)).dt.days


def cell_places(cells: pd.DataFrame) -> np.ndarray:
    """Which 5 m of the track each lies in."""
    metres = (cells["position"] + cells["drift_m"]).to_numpy()
    return np.where(np.isnan(metres), NOWHERE, (np.nan_to_num(metres) // CELL_M).astype(np.int64))


def by_place(windows: pd.DataFrame) -> pd.DataFrame:
    """Each window once for every `place` that it covers, and at least once, under its own index and with its `run`.

    A row's `share` is its part of the window's length, so a mean weighted by that is one along the track.
    """
    ends = windows[["position", "end"]].to_numpy() + windows[["drift_m"]].to_numpy()
    is_placed = ~np.isnan(ends).any(axis=1)
    ends = np.sort(np.nan_to_num(ends), axis=1)
    first, last = np.round(ends / CELL_M).astype(np.int64).T
    first = np.where(first == last, ends.mean(axis=1) // CELL_M, first).astype(np.int64)
    first = np.where(ends[:, 0] == ends[:, 1], first - first % (POINT_M // CELL_M), first)
    counts = np.where(ends[:, 0] == ends[:, 1], 1, last - first).clip(min=1)
    steps = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    rows = np.repeat(np.arange(len(windows)), counts)
    shares = np.where(ends[:, 0] == ends[:, 1], 1, np.ptp(ends, axis=1) / counts)
    placed = windows.assign(run=runs_of(windows), share=shares, place=np.where(is_placed, first, NOWHERE)).iloc[rows]
    return placed.assign(place=placed["place"] + steps)


def latest(placed: pd.DataFrame) -> pd.DataFrame:
    """Of one rail's rows, those of each place's last run."""
    return placed[placed["run"] == placed.groupby("place")["run"].transform("max")]


def earliest(placed: pd.DataFrame) -> pd.DataFrame:
    return placed[placed["run"] == placed.groupby("place")["run"].transform("min")]


def comparable_places(one: pd.DataFrame, other: pd.DataFrame) -> pd.Index:
    """Where two sets of rows can be compared; nowhere if that is under half of the places that they share.

    A row has its `speed_kmh`, the `reach` of its speed law as a logarithm, and its sensor's `gain`.
    """
    columns = {"speed_kmh": "mean", "reach": "min", "gain": "mean"}
    ours, theirs = (rows.groupby("place").agg(columns) for rows in (one, other))
    ours, theirs = ours.align(theirs, join="inner", axis=0)
    too_far = np.abs(np.log(ours["speed_kmh"] / theirs["speed_kmh"])) > np.minimum(ours["reach"], theirs["reach"])
    agree = ~too_far & np.isclose(ours["gain"], theirs["gain"], rtol=1e-4)
    return ours.index[agree & (agree.mean() >= COMPARABLE_SHARE)]


def history(placed: pd.DataFrame) -> pd.DataFrame:
    """A row per comparable run, in order: its `date`, its mean `value`, and the newest run's in the same places.

    That is `newest`. The newest run is the last that covers a fair share of the places.
    """
    coverage = placed.groupby("run")["place"].nunique()
    wide = coverage.index[coverage >= LEAST_SHARE * placed["place"].nunique()]
    newest = placed[placed["run"] == (wide.max() if len(wide) else coverage.idxmax())]
    rows = []
    for _, run in placed[placed["run"] <= newest["run"].iloc[0]].groupby("run"):
        places = comparable_places(run, newest)
        if len(places) >= LEAST_SHARE * newest["place"].nunique():
            value, reference = (one.groupby("place")["value"].mean()[places].mean() for one in (run, newest))
            rows.append({"date": run["date"].max(), "value": value, "newest": reference})
    return pd.DataFrame(rows, columns=["date", "value", "newest"])


def slope_a_month(dates: pd.Series, values: pd.Series) -> float:
    if len(dates) < 2 or dates.isna().any() or (dates.max() - dates.min()).days < LEAST_DAYS:
        return np.nan
    return float(np.polyfit((dates.dt.normalize() - dates.min()) / MONTH, values, 1)[0])
