"""Taking speed out: the windows and the profile as they would have been at the line's usual speed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from railfuse.features.levels import NAMES
from railfuse.methods.lwvaf import Lwvaf
from railfuse.methods.lwvaf.background import Background
from railfuse.methods.lwvaf.speeds import SpeedLaw
from railfuse.monitor.line import Line
from railfuse.monitor.profile import Profile

# Logarithms of the ratio up to which two speeds are alike
RULE_OF_THUMB_REACH = np.log(1.1)
UNADJUSTED_REACH = np.log(1.05)


def speed_laws(profile: Profile, line: Line, channel: int) -> dict[str, SpeedLaw]:
    """By section: from its own background if its speeds differ enough, and otherwise from the line's.

    Only its own may overrule the physics, since another section's track is another track.
    """
    speeds = profile.cells["speed_kmh"].to_numpy()
    whole = Background.of(profile.spectra(channel), speeds, line.usual_kmh)
    is_axle_box = line.channels[channel] in line.axle_box
    sections = profile.cells.groupby("section").indices
    laws = {}
    for section, rows in sections.items():
        own = (
            whole if len(sections) == 1 else Background.of(profile.spectra(channel, rows), speeds[rows], line.usual_kmh)
        )
        laws[section] = SpeedLaw(own if own.tells else whole, is_axle_box, may_learn=own.tells)
    return laws


def adjusted(windows: pd.DataFrame, profile: Profile | None, line: Line, model: Lwvaf) -> pd.DataFrame:
    """The windows with their features at the usual speed, and NaN where a sensor could not judge the track.

    Each channel gains the columns `<channel>_reach` and `<channel>_gain`, which say what it may be compared with.
    """
    windows = windows.assign(**{f"{name}_reach": UNADJUSTED_REACH for name in line.channels})
    windows = windows.assign(**{f"{name}_gain": 1.0 for name in line.channels}, drift_m=0.0)
    if profile is None:
        return windows
    starts, stops = profile.under(windows)
    covered = np.flatnonzero(stops > starts)
    windows.loc[covered, "drift_m"] = profile.cells["drift_m"].to_numpy()[starts[covered]]
    for channel, (name, (_, band)) in enumerate(zip(line.channels, model.channel_bands(), strict=True)):
        columns = [f"{name}_{feature}" for feature in NAMES]
        levels = windows[columns].to_numpy(copy=True)
        gains = np.ones(len(windows))
        gains[covered] = profile.gains[starts[covered], channel]
        levels /= np.column_stack([np.sqrt(gains), np.sqrt(gains), gains])
        reach = np.full(len(windows), UNADJUSTED_REACH)
        laws = speed_laws(profile, line, channel) if model.speed_kmh_ else {}
        for section, rows in _by_section(windows, covered):
            spectra, is_heard = _mean_spectra(profile, channel, starts[rows], stops[rows])
            if laws:
                speeds = windows["speed_kmh"].to_numpy()[rows]
                law = laws[section].fit_exponent(levels[rows], spectra, speeds)
                found = law.adjust(levels[rows], spectra, speeds, band)
                levels[rows] = found.levels
                reach[rows] = np.where(found.trusted, np.inf, RULE_OF_THUMB_REACH)
                is_heard &= found.resolves
            levels[rows[~is_heard]] = np.nan
        windows[columns] = levels
        windows[f"{name}_reach"] = reach
        windows[f"{name}_gain"] = gains
    return windows


def with_indicator(windows: pd.DataFrame, line: Line, model: Lwvaf) -> pd.DataFrame:
    """`adjusted` windows with `lwvaf`, and what that may be compared with. A channel with no weight does not count."""
    features = np.where(model.weights_ > 0, windows[model.names_].to_numpy(), 0)
    weights = model.weights_.reshape(len(line.channels), -1).sum(axis=1)
    weighted = [name for name, weight in zip(line.channels, weights, strict=True) if weight > 0]
    reach = windows[[f"{name}_reach" for name in weighted]].min(axis=1)
    gain = windows[[f"{name}_gain" for name in weighted]].prod(axis=1)
    return windows.assign(lwvaf=model.combine(features), lwvaf_reach=reach, lwvaf_gain=gain)


def _by_section(windows: pd.DataFrame, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    for section, places in windows.iloc[rows].groupby("section").indices.items():
        yield section, rows[places]


def _mean_spectra(
    profile: Profile, channel: int, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(windows, bands) over each window's cells, and whether the sensor was heard in all of them."""
    counts = stops - starts
    firsts = counts.cumsum() - counts
    spectra = profile.spectra(channel, np.repeat(starts - firsts, counts) + np.arange(counts.sum()))
    is_heard = np.logical_and.reduceat(~np.isnan(spectra).all(axis=1), firsts)
    return np.add.reduceat(spectra, firsts) / counts[:, None].astype(np.float32), is_heard
