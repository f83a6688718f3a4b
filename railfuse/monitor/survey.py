"""`Survey`: new recordings joined to the earlier ones, and scored on one scale."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.errors import counted, require
from railfuse.methods.lwvaf import Lwvaf
from railfuse.methods.lwvaf.speeds import usual_speed
from railfuse.methods.lwvaf.updating import update
from railfuse.monitor import condition, sensors
from railfuse.monitor.following import follow
from railfuse.monitor.grindings import Pair, no_grindings, pairs, read_grindings
from railfuse.monitor.intake import NOMINAL_KMH, Batch
from railfuse.monitor.line import Line
from railfuse.monitor.profile import Profile
from railfuse.monitor.units import PAPERS_UNITS, Unit, first_stated, units_of


@dataclass
class Survey:
    """All that the monitor knows of a line.

    Parameters
    ----------
    model : the indicator.
    line : how its recordings are understood.
    windows : a row per window, with its features as recorded. Its `batch` counts the runs of the monitor.
    profile : None where no recording was long enough, and in a survey of format 1.
    grindings : `section, side, date`.
    warnings, notes : for the user: what was left out or cannot be compared, and how the indicator was made.
    """

    model: Lwvaf
    line: Line = field(default_factory=Line)
    windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    profile: Profile | None = None
    grindings: pd.DataFrame = field(default_factory=no_grindings)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return ", ".join(self.windows["dataset"].unique())

    @cached_property
    def scored(self) -> pd.DataFrame:
        """The windows at the usual speed, with `lwvaf`."""
        return condition.with_indicator(self._adjusted, self.line, self.model)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every grinding, whether or not it was measured on both sides."""
        return list(pairs(self.scored, self.grindings))

    @cached_property
    def _adjusted(self) -> pd.DataFrame:
        return condition.adjusted(self.windows, self.profile, self.line, self.model)

    def add(self, batch: Batch, grindings: Path | None, mode: str | None, axle_box: list[str] | None) -> None:
        """Take in new recordings, once. The first ones also set the scale; later ones change it only with a `mode`."""
        is_first = self.windows.empty
        new = self._in_line(batch)
        if grindings:
            given = read_grindings(grindings, pd.concat([self.windows, new]))
            self.grindings = pd.concat([self.grindings, given]).drop_duplicates() if len(self.grindings) else given
        if is_first:
            around = self._around_grindings(new)
            self.model.choose_bands(batch.samples.take(around))
        factors, stated = self._unit_factors(batch)
        by_feature = factors[new["owner"], :, None] ** np.array([1, 1, 2])  # RMS, deviation and energy
        new[self.model.names_] = self.model.measure(batch.samples) * by_feature.reshape(len(new), -1)
        is_unseen = self._make_room(new)
        self.windows = pd.concat([self.windows, new], ignore_index=True) if len(self.windows) else new
        self._add_profile(batch, new, factors, stated, axle_box)
        features = self._adjusted[self.model.names_].tail(len(new))
        if is_first:
            self._calibrate(features.iloc[around], is_whole=len(around) == len(new))
        elif mode:
            in_order = new[is_unseen].sort_values("date", kind="stable").index
            self._update(features.iloc[in_order].dropna().to_numpy(), mode)

    def _in_line(self, batch: Batch) -> pd.DataFrame:
        """The batch's windows, numbered and spelt to follow the earlier ones."""
        if self.windows.empty:
            return batch.windows.assign(batch=0)
        one_has = "only one of the earlier and the new recordings has {}; give both or neither"
        require(self.windows["date"].isna().any() == batch.windows["date"].isna().any(), one_has.format("dates"))
        require(self.profile is None or self.line.has_speeds == batch.has_speeds, one_has.format("speeds"))
        spellings = {name.casefold(): name for name in self.windows["section"].unique()}
        sections = batch.windows["section"].map(lambda name: spellings.get(name.casefold(), name))
        return batch.windows.assign(section=sections, batch=self.windows["batch"].max() + 1)

    def _around_grindings(self, new: pd.DataFrame) -> np.ndarray:
        """The windows just before and after the grindings; without any, all."""
        whole = [pair for pair in pairs(new.assign(drift_m=0.0), self.grindings) if pair.is_whole]
        rows = [run.index for pair in whole for run in (pair.before, pair.after)]
        return np.unique(np.concatenate(rows)) if rows else np.arange(len(new))

    def _unit_factors(self, batch: Batch) -> tuple[np.ndarray, list[bool]]:
        """(recordings, channels), which bring each to the line's unit; and whether all of a channel's are stated."""
        by_modality = [units_of(batch.recorded, name) for name in self.model.inputs_.sensors]
        by_channel = [channel for units in by_modality for channel in zip(*units, strict=True)]
        line = self.line
        line.channels = self.model.channels_
        is_first = self.windows.empty
        known = line.units or [Unit()] * len(by_channel)
        stated = [
            all(unit.name for unit in units) and (is_first or bool(earlier.name))
            for earlier, units in zip(known, by_channel, strict=True)
        ]
        line.units = [first_stated([earlier, *units]) for earlier, units in zip(known, by_channel, strict=True)]
        if is_first and self.model.published_weights:
            line.units = [PAPERS_UNITS.get(unit.name, unit) for unit in line.units]
        factors = [
            [unit.in_terms_of(usual, name) for unit in units]
            for name, usual, units in zip(line.channels, line.units, by_channel, strict=True)
        ]
        return np.array(factors).T, stated

    def _make_room(self, new: pd.DataFrame) -> np.ndarray:
        """Drop the earlier recordings that are listed again, so that they count once. Returns which windows are not."""
        if self.windows.empty:
            return np.ones(len(new), bool)
        is_format_1 = self.windows["content"] == ""
        ours, theirs = (self._likeness(table) for table in (self.windows, new))
        is_again = self.windows["content"].isin(new["content"]) | (is_format_1 & ours.isin(theirs))
        is_unseen = ~new["content"].isin(self.windows["content"]) & ~theirs.isin(ours[is_format_1])
        self.windows = self.windows[~is_again]
        if self.profile:
            self.profile = (
                self.profile.take(np.flatnonzero(~self.profile.cells["content"].isin(new["content"]))) or None
            )
        self.notes.append(f"The earlier run gave the band, the scale, the weights and {len(self.windows):,} windows.")
        return is_unseen.to_numpy()

    def _likeness(self, windows: pd.DataFrame) -> pd.Series:
        """Format 1 did not keep a recording's content, so there a window is known by its levels."""
        level = np.log(windows[self.model.names_].sum(axis=1) + 1e-30).round(4)
        named = windows[["start_s", "section", "side"]].assign(date=windows["date"].dt.strftime("%F"), level=level)
        return pd.util.hash_pandas_object(named, index=False)

    def _add_profile(
        self, batch: Batch, new: pd.DataFrame, factors: np.ndarray, stated: list[bool], axle_box: list[str] | None
    ) -> None:
        line = self.line
        recordings = batch.recordings.drop(columns="section").merge(
            new[["owner", "section", "batch"]].drop_duplicates()
        )
        found = Profile.of(
            recordings, batch.motions, [batch.recorded.streams[name] for name in self.model.inputs_.sensors]
        )
        is_heard = np.ones(len(line.channels), bool)
        if found:
            scales = factors[found.cells["owner"], :, None].astype(np.float32)
            found.powers *= scales**2
            found.extremes *= scales
            self.warnings += sensors.check_levels(found, self.profile, line.channels, stated)
            is_silent = np.isnan(found.powers).all(axis=2)
            is_heard = ~is_silent.all(axis=0)
            if batch.has_speeds:
                sensors.require_no_hidden_stop(found, is_silent.all(axis=1))
        if not line.usual_kmh or line.has_speeds != batch.has_speeds:
            line.has_speeds = batch.has_speeds
            speeds = new["speed_kmh"].to_numpy()
            line.usual_kmh = self.model.speed_kmh_ or (usual_speed(speeds) if batch.has_speeds else NOMINAL_KMH)
            line.choose_channels(axle_box, is_heard)
        elif axle_box is not None:
            line.choose_channels(axle_box, is_heard)
        if found:
            self.profile = self.profile.joined(found) if self.profile else found
            self.warnings += follow(self.profile, new["batch"].iloc[0], self.grindings, line.channels, line.main)

    def _calibrate(self, features: pd.DataFrame, is_whole: bool) -> None:
        """A channel that was never heard counts as constant, and gets no weight."""
        features = features.fillna(dict.fromkeys(features.columns[features.isna().all()], 0)).dropna()
        self.model.learn(features.to_numpy())
        around = "" if is_whole else ", those just before and after the grindings"
        self.notes.append(f"The band, scale and weights come from {counted(len(features), 'window')}{around}.")

    def _update(self, unseen: np.ndarray, mode: str) -> None:
        model = self.model
        everything = self._adjusted[model.names_].fillna(0).to_numpy()
        require(not model.published_weights, "the paper's weights are fixed; leave out update=")
        level = model.combine(everything).mean()
        weights = model.weights_
        scale = model.scale_
        done = update(model, unseen, mode)
        shifts = model.scale_ / scale - 1
        most = np.abs(shifts).argmax()
        self.notes += [
            f"Update: {done.added:,} windows added, {done.outliers:,} outliers screened, {done.resets} drift resets.",
            f"The scale moved: the same windows now read {model.combine(everything).mean() / level - 1:+.1%}.",
            f"The scale of {model.names_[most]} moved most, by {shifts[most]:+.1%}.",
            f"No weight moved by more than {np.abs(model.weights_ - weights).max():.3f}.",
            "Earlier windows are scored again on the new scale.",
        ]
