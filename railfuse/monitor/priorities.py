"""Where to send the grinder."""

import numpy as np
import pandas as pd

from railfuse.data.places import chainage
from railfuse.monitor.grindings import dates_for

STRETCH_M = 50
STRETCH_S = 5
MONTH = pd.Timedelta(days=30.44)
RAIL = ["section", "side"]


def latest(windows: pd.DataFrame) -> pd.DataFrame:
    """Each rail's last day of recordings; without dates, its newest ones."""
    when = windows["date"].dt.normalize() if windows["date"].notna().all() else windows["batch"]
    return windows[when == when.groupby([windows[name] for name in RAIL]).transform("max")]


def stretches(windows: pd.DataFrame) -> pd.DataFrame:
    """The mean indicator over each 50 m of the latest runs, or each 5 s where there is no position; worst first."""
    now = latest(windows)
    placed = now["position"].notna()
    now = now.assign(
        origin=now["recording"].where(~placed, ""),
        start=np.where(placed, now["position"] // STRETCH_M * STRETCH_M, now["start_s"] // STRETCH_S * STRETCH_S),
    )
    found = now.groupby([*RAIL, "origin", "start"], as_index=False).agg(lwvaf=("lwvaf", "mean"), date=("date", "max"))
    found["stretch"] = [
        f"{origin}, {start:g} to {start + STRETCH_S:g} s"
        if origin
        else f"{chainage(start)} to {chainage(start + STRETCH_M)}"
        for origin, start in zip(found["origin"], found["start"], strict=True)
    ]
    return found.sort_values("lwvaf", ascending=False)


def ranking(windows: pd.DataFrame, grindings: pd.DataFrame) -> pd.DataFrame:
    """A row per rail, by the mean indicator of its latest run. One ground since that run comes last."""
    worst = stretches(windows).drop_duplicates(RAIL).set_index(RAIL)["stretch"]
    rows = []
    for (section, side), rail in windows.groupby(RAIL):
        ground = max(dates_for(grindings, section, side), default=pd.NaT)
        now = latest(rail)
        since = rail[~(rail["date"] < ground)]
        runs = since.groupby(since["date"].dt.normalize())["lwvaf"].mean()
        months = (runs.index - runs.index.min()) / MONTH if len(runs) else []
        rows.append(
            {"section": section, "side": side, "lwvaf": now["lwvaf"].mean(), "measured": now["date"].max()}
            | {"growth_per_month": np.polyfit(months, runs, 1)[0] if len(runs) > 1 else np.nan}
            | {"last_ground": ground, "ground_since": since.empty, "worst_stretch": worst[section, side]}
        )
    return pd.DataFrame(rows).sort_values(["ground_since", "lwvaf"], ascending=[True, False], ignore_index=True)
