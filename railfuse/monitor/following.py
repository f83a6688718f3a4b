"""Each new run against its rail's earlier ones: how far its odometer is off, and whether a sensor changed."""

import numpy as np
import pandas as pd

from railfuse.methods.lwvaf.indicator import role
from railfuse.monitor import drift, sensors
from railfuse.monitor.grindings import dates_for
from railfuse.monitor.places import NOWHERE, RAIL, cell_places, rail_name, runs_of
from railfuse.monitor.profile import Profile

LEAST_SHARED = 8  # cells
RESTORED_DB = 2  # from the first run's gain


def follow(profile: Profile, batch: int, grindings: pd.DataFrame, channels: list[str], main: int) -> list[str]:
    """Set the drift and the gains of that batch's cells. `main` is the channel to align by. Returns notes."""
    cells = profile.cells
    runs = runs_of(cells).to_numpy()
    is_new = (cells["batch"] == batch).to_numpy()
    notes = []
    for (section, side), rail in cells.groupby(RAIL).indices.items():
        ground = dates_for(grindings, section, side)
        for run in np.unique(runs[rail][is_new[rail]]):
            rows = rail[(runs[rail] == run) & is_new[rail]]
            earlier = rail[runs[rail] < run]
            if len(earlier):
                earlier = earlier[np.argsort(runs[earlier], kind="stable")]
                _align(profile, rows, earlier, main)
                changes = _carry_gains(profile, rows, earlier, runs, ground, channels)
                notes += [_note(cells.iloc[rows[0]], channels[channel], change) for channel, change in changes.items()]
    return notes


def _align(profile: Profile, rows: np.ndarray, earlier: np.ndarray, channel: int) -> None:
    rows, earlier = (some[profile.cells["position"].notna().to_numpy()[some]] for some in (rows, earlier))
    if min(len(rows), len(earlier)) >= LEAST_SHARED:
        places, earlier_places = (cell_places(profile.cells.iloc[some]) for some in (rows, earlier))
        ours = drift.signature(places, profile.powers[rows, channel], profile.extremes[rows, channel])
        theirs = drift.signature(earlier_places, profile.powers[earlier, channel], profile.extremes[earlier, channel])
        profile.cells.loc[rows, "drift_m"] = drift.drift(places, ours, theirs)


def _carry_gains(
    profile: Profile,
    rows: np.ndarray,
    earlier: np.ndarray,
    runs: np.ndarray,
    ground: list[pd.Timestamp],
    channels: list[str],
) -> dict[int, float]:
    """Returns the changes, by channel. Grinding may change every band, so across one nothing can be told."""
    cells = profile.cells
    profile.gains[rows] = profile.gains[earlier[-1]]
    places = cell_places(cells.iloc[rows])
    shared = earlier[np.isin(cell_places(cells.iloc[earlier]), places)]
    if len(shared) < LEAST_SHARED:
        return {}
    before = shared[runs[shared] == runs[shared[-1]]]
    rows_shared = rows[np.isin(places, cell_places(cells.iloc[before])) | (places == NOWHERE)]
    if any(cells["date"].iloc[before[0]] < date < cells["date"].iloc[rows[0]] for date in ground):
        return {}
    changes = {}
    for channel, name in enumerate(channels):
        change = sensors.changed_gain(profile, rows_shared, before, channel, role(name.partition(".")[0]))
        gain = profile.gains[before[0], channel] * change
        is_restored = abs(10 * np.log10(gain)) < RESTORED_DB
        profile.gains[rows, channel] = 1 if is_restored else gain
        if change != 1 and not is_restored:
            changes[channel] = change
    return changes


def _note(cell: pd.Series, channel: str, change: float) -> str:
    when = "" if pd.isna(cell["date"]) else f", {cell['date']:%Y-%m-%d}"
    return (
        f"{rail_name(cell['section'], cell['side'])}{when}: {channel} reads {np.sqrt(change):.2g} times what it did "
        "in every band, as if the sensor had changed. It is scaled back, and is not comparable with the run before."
    )
