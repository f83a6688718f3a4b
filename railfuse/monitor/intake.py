"""From a manifest to windows and a profile, each placed along the track."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from railfuse.data import places, recordings
from railfuse.data.manifest import Manifest
from railfuse.data.motion import KMH, Motion
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recorded import Recorded
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.data.windows import unbroken
from railfuse.errors import UserError, counted, require
from railfuse.features.wavelengths import SLOWEST_KMH
from railfuse.files import digest
from railfuse.monitor.places import RAIL
from railfuse.monitor.sides import by_rail, side_of

NOMINAL_KMH = 72.0  # stands in for an unknown speed; wavelengths are then not given
BACK_TO_BACK_KMH = (10, 200)
LIKE_RATES = 0.75  # the lowest over the highest
ENOUGH_RATE = 12_500  # Hz, whose shared passband holds the whole of the vibration's
MOVING_SHARE = 0.95  # of a window
BLANKS = {"section": "all", "side": "", "date": pd.NaT, "position": np.nan, "speed_kmh": np.nan, "direction": 1}


@dataclass
class Batch:
    """The recordings of one manifest.

    Parameters
    ----------
    recorded : them, whole.
    recordings : a row for each that counts: its `owner` (its row in the manifest), `content`, name, rail and date.
    motions : by owner.
    samples, windows : the windows in which the vehicle moved, and a row for each with its `position` and `end`.
    has_speeds : if not, the motions are at a nominal speed.
    """

    recorded: Recorded
    recordings: pd.DataFrame
    motions: dict[int, Motion]
    samples: Samples
    windows: pd.DataFrame
    has_speeds: bool

    @classmethod
    def read(cls, dataset: Manifest, spec: InputSpec | None = None) -> Batch:
        dataset = replace(dataset, group="row", window_s=spec.window_s if spec else dataset.window_s)
        dataset.validate()
        notes: list[str] = []
        with recordings.remembered():
            recorded = _recorded(dataset, spec, notes)
            measured = recorded.motions(notes, search=True)
        meta = recorded.rows.meta
        rows = meta.assign(**{name: blank for name, blank in BLANKS.items() if name not in meta}, owner=meta.index)
        rows["content"] = _contents(recorded)
        has_speeds = _has_speeds(rows, measured)
        motions = _steady_motions(rows, recorded, has_speeds) | measured
        starts = [motions[owner].positions[0] for owner in rows["owner"]]
        is_repeat = rows.assign(position=starts).duplicated(["content", *RAIL, "date", "position"])
        if is_repeat.any():
            notes.append(f"{counted(is_repeat.sum(), 'recording')} listed twice counted once")

        samples, owners = recorded.cut(dataset.window_s, measured, notes)
        windows = _placed(samples, rows.iloc[owners].reset_index(drop=True), motions)
        is_slow = windows.pop("moving") < MOVING_SHARE
        too_slow = f"no window was recorded at {SLOWEST_KMH} km/h or more; check speed_kmh, or leave that column out"
        require(not is_slow.all(), too_slow)
        if is_slow.any():
            notes.append(f"{counted(is_slow.sum(), 'window')} left out, at a standstill or under {SLOWEST_KMH} km/h")
        kept = np.flatnonzero(~is_slow & ~is_repeat.to_numpy()[owners])
        listed = rows.loc[~is_repeat, ["owner", "content", "recording", *RAIL, "date"]]
        windows = windows.iloc[kept].reset_index(drop=True)
        return cls(recorded, listed, motions, samples.with_conditions().take(kept), windows, has_speeds)


def _recorded(dataset: Manifest, spec: InputSpec | None, notes: list[str]) -> Recorded:
    sheet = dataset.sheet(notes)
    files = [column for column in dataset.file_columns(sheet) if not _names_pictures(sheet, column)]
    require(files, f"lwvaf needs signal data, but {sheet.path} names no such files; choose another dataset")
    apart, sideless = by_rail(sheet, files)
    if not spec or _takes_one_rail(spec, sideless):
        sheet = apart
        files = sideless
    if spec:
        files = dataset.narrowed(spec, sheet).file_columns(sheet)
    rows = dataset.rows(sheet, files, False, notes)
    if "date" in rows.meta:
        rows.meta["date"] = places.dates(sheet, "date").to_numpy()
    recorded = dataset.read(sheet, files, rows, spec, notes)
    if not spec:
        _require_like_rates(recorded, dataset.max_rate)
    return recorded


def _names_pictures(sheet: Sheet, column: str) -> bool:
    return recordings.Recording.names_image(sheet.cells[column].iloc[0])


def _takes_one_rail(spec: InputSpec, files: list[str]) -> bool:
    """An indicator of format 1 may hold both rails' channels, and then takes them together still."""
    holds_both = any({"left", "right"} <= set(map(side_of, sensor.channels)) for sensor in spec.sensors.values())
    return set(map(key, spec.sensors)) <= set(files) and not holds_both


def _require_like_rates(recorded: Recorded, max_rate: float | None) -> None:
    """All recordings are brought to the lowest rate, so one slow recorder would hide the others' short waves."""
    for name in recorded.streams:
        column = recorded.columns[name]
        slowest = int(column.rates.argmin())
        lowest = column.rates[slowest]
        if lowest < min(LIKE_RATES * column.rates.max(), ENOUGH_RATE, max_rate or np.inf):
            raise UserError(
                f"{column.recordings[slowest].path} was recorded at {lowest:g} Hz, and lacks short waves that others "
                f"hold at {column.rates.max():g} Hz; remove its row, or judge all by its band with "
                f"dataset.max_rate={lowest:g}"
            )


def _contents(recorded: Recorded) -> list[str]:
    """What was measured, whatever its files are called."""
    entries = zip(*(recorded.columns[name].entries for name in recorded.streams), strict=True)
    return [digest(sorted(entry.facts["checksum"] for entry in row)) for row in entries]


def _has_speeds(rows: pd.DataFrame, measured: dict[int, Motion]) -> bool:
    is_known = rows["speed_kmh"].notna() | rows["owner"].isin(list(measured))
    if is_known.any() and not is_known.all():
        raise UserError(
            f"{rows.loc[~is_known, 'recording'].iloc[0]} has no speed, and cannot be compared with recordings that "
            "have; give every row a speed_kmh, or none"
        )
    return bool(is_known.all())


def _steady_motions(rows: pd.DataFrame, recorded: Recorded, has_speeds: bool) -> dict[int, Motion]:
    seconds = np.array([unbroken(list(recorded.streams.values()), owner)[-1, 1] for owner in rows["owner"]])
    speeds = rows["speed_kmh"] if has_speeds else _speeds_by_spacing(rows, seconds)
    motions = {}
    for row, duration, speed in zip(rows.itertuples(), seconds, speeds, strict=True):
        motion = Motion.steady(duration, speed / KMH, row.position, row.direction)
        motions[row.owner] = motion if has_speeds else replace(motion, speeds=np.full(2, NOMINAL_KMH / KMH))
    return motions


def _speeds_by_spacing(rows: pd.DataFrame, seconds: np.ndarray) -> np.ndarray:
    """With no speed, evenly spaced recordings of one run are taken to reach each other. Others stay at their start."""
    run = [*(rows[name] for name in RAIL), pd.factorize(pd.to_datetime(rows["date"]).dt.normalize())[0]]
    steps = rows["position"].sort_values().groupby(run).diff().reindex(rows.index)
    speeds = (KMH * steps / seconds).groupby(run).transform(lambda one: one.median() if one.count() > 1 else 0)
    return np.where(speeds.between(*BACK_TO_BACK_KMH), speeds, 0)


def _placed(samples: Samples, rows: pd.DataFrame, motions: dict[int, Motion]) -> pd.DataFrame:
    """A row per window, given its recording's. `moving` is the share of it in which the vehicle went fast enough."""
    meta = samples.meta
    windows = rows[["owner", "content", "recording", *RAIL, "date"]].assign(dataset=samples.name)
    windows = windows.assign(**{name: meta.get(name, np.nan) for name in ("sample", "start_s", "seconds", "speed_kmh")})
    times = np.column_stack([meta["start_s"], meta["start_s"] + meta["seconds"]])
    ends = np.empty(times.shape)
    moving = np.empty(len(times))
    for owner, own in windows.groupby("owner").indices.items():
        motion = motions[owner]
        ends[own] = motion.position_at(times[own])
        is_moving = np.minimum(motion.speeds[1:], motion.speeds[:-1]) >= SLOWEST_KMH / KMH
        moved = np.interp(times[own], motion.times, np.append(0, np.cumsum(is_moving * np.diff(motion.times))))
        moving[own] = np.diff(moved)[:, 0] / np.diff(times[own].clip(max=motion.times[-1]))[:, 0]
    return windows.assign(position=ends[:, 0].round(6), end=ends[:, 1].round(6), moving=moving)
