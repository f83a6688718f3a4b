"""The rails in order of need, by LWVAF."""

import numpy as np
import pandas as pd

from railfuse.data.places import chainage
from railfuse.monitor.changes import as_compared, growth_notes
from railfuse.monitor.distance import CELL_M
from railfuse.monitor.grindings import dates_for
from railfuse.monitor.places import NOWHERE, RAIL, by_place, history, latest, slope_a_month

ROUGHEST_M = 50
ROUGHEST_S = 5
NOTABLE_SHARE = 0.1
NEEDED = ["date", "batch", "position", "end", "drift_m", "speed_kmh", "recording", "start_s"]
COLUMNS = ["section", "side", "lwvaf", "measured", "growth_per_month", "last_ground", "ground_since", "worst_stretch"]


def measured(rail: pd.DataFrame) -> pd.DataFrame:
    """One rail's windows that have an indicator, `by_place`."""
    placed = by_place(rail[[*NEEDED, "lwvaf", "lwvaf_reach", "lwvaf_gain"]])
    return as_compared(placed, "lwvaf", "lwvaf")


def ranking(windows: pd.DataFrame, grindings: pd.DataFrame, stretches: pd.DataFrame) -> pd.DataFrame:
    """A row per rail, by its mean indicator. Those with a stretch to grind come first, and those ground since last."""
    rows = []
    for (section, side), rail in windows.groupby(RAIL):
        ground = max(dates_for(grindings, section, side), default=pd.NaT)
        placed = measured(rail)
        since = placed[~(placed["date"] < ground)]
        row = {"section": section, "side": side, "last_ground": ground, "ground_since": since.empty and len(placed) > 0}
        rows.append(row | (_state(since if len(since) else placed) if len(placed) else {"note": "not measured"}))
    table = pd.DataFrame(rows).reindex(columns=[*COLUMNS, "note"])
    table.loc[table["ground_since"], "growth_per_month"] = np.nan
    has_none = ~pd.MultiIndex.from_frame(table[RAIL]).isin(pd.MultiIndex.from_frame(stretches[RAIL]))
    order = {"is_blank": True, "ground_since": True, "has_none": True, "lwvaf": False}
    table = table.assign(has_none=has_none, is_blank=table["lwvaf"].isna())
    return table.sort_values(list(order), ascending=list(order.values()), ignore_index=True)[[*COLUMNS, "note"]]


def _state(placed: pd.DataFrame) -> dict:
    now = latest(placed)
    runs = history(placed.assign(value=placed["lwvaf"]))
    growth = slope_a_month(runs["date"], runs["value"] - runs["newest"])
    notes = growth_notes(growth, placed)
    is_older = now["run"] < now["run"].max()
    if now["date"].notna().all() and is_older.mean() > NOTABLE_SHARE:
        notes.append(f"{is_older.mean():.0%} of it last measured by {now.loc[is_older, 'date'].max():%Y-%m-%d}")
    return {
        "lwvaf": np.average(now["lwvaf"], weights=now["share"]),
        "measured": now["date"].max(),
        "growth_per_month": growth,
        "worst_stretch": _roughest(now),
        "note": "; ".join(notes),
    }


def _roughest(now: pd.DataFrame) -> str:
    """The 50 m with the highest mean, or the 5 s where there is no position."""
    is_placed = now["place"] != NOWHERE
    origins = now["recording"].where(~is_placed, "")
    metres = now["place"].where(is_placed, 0) * CELL_M // ROUGHEST_M * ROUGHEST_M
    starts = metres.where(is_placed, now["start_s"] // ROUGHEST_S * ROUGHEST_S)
    origin, start = now["lwvaf"].groupby([origins.to_numpy(), starts.to_numpy()]).mean().idxmax()
    if origin:
        return f"{origin}, {start:g} to {start + ROUGHEST_S:g} s"
    return f"{chainage(start)} to {chainage(start + ROUGHEST_M)}"
