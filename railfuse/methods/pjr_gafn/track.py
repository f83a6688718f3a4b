"""The along-track graph: runs of successive samples, ordered by position or time and never by row or label."""

import numpy as np
import pandas as pd

NODES = 50
GAP = 1.5  # usual steps


def steps(meta: pd.DataFrame) -> pd.Series:
    """Each sample's distance from the one before it in its pass, in travelling order. NaN starts a pass."""
    by_position = "position" in meta and meta["position"].notna().all()
    along = "position" if by_position else "start_s"
    if along not in meta:
        return pd.Series(np.nan, meta.index)
    within = [name for name in ("date", "side", "direction") if name in meta] if by_position else ["recording"]
    passes = ["group", *within]
    ordered = meta.sort_values([*passes, along, "sample"])
    return ordered.groupby(passes)[along].diff()


def usual_step(meta: pd.DataFrame) -> float:
    found = steps(meta)
    return float(found[found > 0].median())


def chains(meta: pd.DataFrame, usual: float) -> list[np.ndarray]:
    """Runs of up to 50 rows. A group's end breaks a run, as does a gap, such as a sample in the test set."""
    found = steps(meta)
    follows = ((found > 0) & (found < GAP * usual)).to_numpy()
    runs = np.split(found.index.to_numpy(), np.flatnonzero(~follows)[1:])
    return [run[start : start + NODES] for run in runs for start in range(0, len(run), NODES)]
