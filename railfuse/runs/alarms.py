"""When each machine's alarm first persisted."""

import numpy as np
import pandas as pd

IN_A_ROW = 3  # recordings
FOLLOWED = 10  # recordings from the first of those on, or as many as there are
MOSTLY = 0.8  # of which must raise the alarm


def persisting(verdicts: pd.DataFrame, dates: pd.Series, machines: pd.Series) -> pd.DataFrame:
    """alarms.csv: a row per machine, with its `recordings`, `alarms`, `persists_from` and `last_score`."""
    rows = []
    for machine, own in verdicts.assign(date=dates).sort_values("date", kind="stable").groupby(machines, sort=False):
        alarms = own["alarm"].to_numpy()
        starts = (
            place
            for place in np.flatnonzero(alarms[: len(alarms) - IN_A_ROW + 1])
            if alarms[place : place + IN_A_ROW].sum() == IN_A_ROW and alarms[place : place + FOLLOWED].mean() >= MOSTLY
        )
        since = next((own["date"].iloc[place] for place in starts), pd.NaT)
        rows.append((machine, len(own), alarms.sum(), since, own["score"].iloc[-1]))
    table = pd.DataFrame(rows, columns=["group", "recordings", "alarms", "persists_from", "last_score"])
    return table.sort_values("persists_from", kind="stable", ignore_index=True)
