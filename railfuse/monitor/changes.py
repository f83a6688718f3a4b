"""What each grinding changed, over the places that were measured on both sides of it."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from railfuse.features.levels import NAMES
from railfuse.monitor.grindings import Pair
from railfuse.monitor.places import LEAST_DAYS, comparable_places

DRAWS = 1000
MOST_BLOCKS = 200
LEAST_WINDOWS = 3  # for an interval
NOT_COMPARABLE = "not comparable"
COLUMNS = ["section", "side", "grinding_date", "feature", "before", "after", "change_rate", "low", "high", "auc"]
COLUMNS += ["effect_size", "windows_before", "windows_after", "note"]


def change_rates(compared: list[Pair], channels: list[str]) -> pd.DataFrame:
    """(after - before) / before for each feature, with what does not depend on its arithmetic."""
    sources = {name: [f"{name}_{feature}" for feature in NAMES] for name in channels} | {"lwvaf": ["lwvaf"]}
    tables = []
    for pair in compared:
        for source, features in sources.items():
            named = {"section": pair.section, "side": pair.side, "grinding_date": pair.date, "feature": features}
            tables.append(pd.DataFrame(named | _change(pair, source, features)))
    return pd.concat(tables, ignore_index=True).reindex(columns=COLUMNS).replace([np.inf, -np.inf], np.nan)


def as_compared(placed: pd.DataFrame, source: str, feature: str) -> pd.DataFrame:
    """The rows that measured a feature, under the names by which places are compared."""
    names = {f"{source}_reach": "reach", f"{source}_gain": "gain"}
    return placed[placed[feature].notna()].rename(columns=names)


def why_not(one: pd.DataFrame, other: pd.DataFrame) -> str:
    """For two sets of rows that have no `comparable_places`."""
    if not one["place"].isin(other["place"]).any():
        return f"{NOT_COMPARABLE}: no place was measured both times"
    if not np.isclose(one["gain"].median(), other["gain"].median(), rtol=1e-4):
        return f"{NOT_COMPARABLE}: the sensor changed"
    return f"{NOT_COMPARABLE}: {one['speed_kmh'].median():.0f} against {other['speed_kmh'].median():.0f} km/h"


def growth_notes(growth: float, rows: pd.DataFrame) -> list[str]:
    """Why `growth` is blank, where the runs in `rows` lie far enough apart to have given one."""
    if np.isnan(growth) and rows["date"].max() - rows["date"].min() >= pd.Timedelta(days=LEAST_DAYS):
        is_newest = rows["run"] == rows["run"].max()
        return [why_not(rows[~is_newest], rows[is_newest])]
    return []


def _change(pair: Pair, source: str, features: list[str]) -> dict:
    runs = [as_compared(run, source, features[0]) for run in (pair.before, pair.after)]
    places = comparable_places(*runs)
    if places.empty:
        return {"note": why_not(*runs)}
    (before, before_lengths), (after, after_lengths) = (_windows(run, places, features) for run in runs)
    mean_before = np.average(before, axis=0, weights=before_lengths)
    mean_after = np.average(after, axis=0, weights=after_lengths)
    rng = np.random.default_rng(0)
    squares = len(before) * before.var(axis=0) + len(after) * after.var(axis=0)
    ranks = rankdata(np.concatenate([before, after]), axis=0)[: len(before)]
    has_interval = min(len(before), len(after)) >= LEAST_WINDOWS
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant feature's cells stay blank
        ratios = _means(after, after_lengths, rng) / _means(before, before_lengths, rng)
        low, high = np.percentile(ratios - 1, [2.5, 97.5], axis=0)
        pooled_spread = np.sqrt(squares / (len(before) + len(after) - 2))
        return {
            "before": mean_before,
            "after": mean_after,
            "change_rate": mean_after / mean_before - 1,
            "low": low if has_interval else np.nan,
            "high": high if has_interval else np.nan,
            "auc": (ranks.mean(axis=0) - (len(before) + 1) / 2) / len(after),
            "effect_size": (mean_after - mean_before) / pooled_spread,
            "windows_before": len(before),
            "windows_after": len(after),
            "note": "",
        }


def _windows(placed: pd.DataFrame, places: pd.Index, features: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The (windows, features) that cover those places, and how much of the track each stands for."""
    windows = placed[placed["place"].isin(places)].groupby(level=0)
    return windows[features].first().to_numpy(), windows["share"].sum().to_numpy()


def _means(values: np.ndarray, lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bootstrap means, drawn in blocks since neighbouring windows are alike."""
    blocks = np.array_split(np.arange(len(values)), min(round(len(values) ** (2 / 3)), MOST_BLOCKS))
    counts = rng.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)), DRAWS)
    sums = [lengths[block] @ values[block] for block in blocks]
    return counts @ sums / (counts @ [lengths[block].sum() for block in blocks])[:, None]
