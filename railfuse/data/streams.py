"""Bringing the recordings of one manifest column to one rate, one passband and one order of channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from railfuse.data import rates, resampling
from railfuse.data.cache import Entry
from railfuse.data.channels import channel_order
from railfuse.data.places import quantity
from railfuse.data.readers.clocks import Timing
from railfuse.data.readers.images import white_level_for
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import Recording
from railfuse.data.spec import Sensor
from railfuse.data.windows import Stream
from railfuse.errors import UserError, counted, listing, require

RATE = r"(?:fs|(?:sampl(?:e|ing)_)?rate)(?:_k?hz)?"
SAME_FORMAT = {".jpeg": ".jpg", ".tiff": ".tif"}


@dataclass
class FileColumn:
    """A manifest's column of files, each parsed but as it was recorded.

    Parameters
    ----------
    sheet, name : the manifest, and the column.
    recordings, entries : each row's file, and its values in the cache.
    fallback_rate : in Hz, where neither a file nor the manifest gives one.
    """

    sheet: Sheet
    name: str
    recordings: Sequence[Recording]
    entries: Sequence[Entry]
    fallback_rate: float | None

    def __post_init__(self) -> None:
        one_kind = len({recording.is_image for recording in self.recordings}) == 1
        require(one_kind, f"{self.sheet.path}: column {self.name} mixes images and signals; give each its own column")

    @property
    def is_image(self) -> bool:
        return self.recordings[0].is_image

    @cached_property
    def timings(self) -> list[Timing | None]:
        return [entry.facts["timing"] and Timing(**entry.facts["timing"]) for entry in self.entries]

    @cached_property
    def rates(self) -> np.ndarray:
        """Each file's own rate, else the manifest's, else that of its times."""
        found = rates.settled(self.recordings, self.timings, self._stated_rates())
        for recording, rate in zip(self.recordings, found, strict=True):
            if not rate > 0:
                raise UserError(
                    f"{recording.path} has no sampling rate above 0; give it in Hz, in a manifest column called "
                    f"rate or {self.name}_rate, or as dataset.rate= (plain rate= beside input=)"
                )
        return found

    @cached_property
    def even_entries(self) -> list[Entry]:
        """With evenly spaced points."""
        return [
            entry if timing is None or timing.is_even else rates.evened(recording, entry, rate)
            for recording, entry, timing, rate in zip(
                self.recordings, self.entries, self.timings, self.rates, strict=True
            )
        ]

    @cached_property
    def pieces(self) -> dict[int, np.ndarray]:
        """By row, for the recordings that have gaps: (pieces, 2), the seconds at which each began and that it lasts."""
        found = {row: entry.facts.get("pieces", []) for row, entry in enumerate(self.even_entries)}
        return {row: np.array(pieces) / [1, self.rates[row]] for row, pieces in found.items() if len(pieces) > 1}

    def seconds(self, row: int) -> float:
        """From a recording's first point to its last, gaps included."""
        return float(
            self.pieces[row][-1].sum() if row in self.pieces else len(self.even_entries[row]) / self.rates[row]
        )

    def origins(self) -> pd.DataFrame:
        """How each file was recorded and saved, which ought to say nothing of its class."""
        suffixes = [recording.path.suffix.lower() for recording in self.recordings]
        origins = pd.DataFrame({"file format": [SAME_FORMAT.get(suffix, suffix) for suffix in suffixes]})
        origins["bit depth"] = [entry.facts["depth"] for entry in self.entries]
        if self.is_image:
            origins["picture size"] = [np.prod(entry.facts["size"]) for entry in self.entries]
            origins["picture shape"] = [np.divide(*entry.facts["size"]).round(2) for entry in self.entries]
        else:
            origins["sampling rate"] = self.rates
            origins["uneven times"] = [bool(timing and not timing.is_even) for timing in self.timings]
        return origins

    def as_recorded(self, keep_idle: bool, notes: list[str]) -> Stream:
        """With the first file's channels, less those that measure nothing. None may be left. The rates still differ."""
        if self.is_image:
            return self._pictures(None)
        channels = self.entries[0].facts["channels"]
        orders = [self._order(row, channels, str(self.recordings[0].path)) for row in range(len(self.entries))]
        for recording, entry in zip(self.recordings, self.entries, strict=True):
            if len(entry.facts["channels"]) > len(channels):
                raise UserError(
                    f"{recording.path} has the channels {listing(entry.facts['channels'])}, but "
                    f"{self.recordings[0].path} has {listing(channels)}; pick the same ones in each, as in file#x#y"
                )
        is_idle = np.all(
            [np.take(e.facts["idle"], order) for e, order in zip(self.entries, orders, strict=True)], axis=0
        )
        is_named = any(recording.wanted for recording in self.recordings) or (keep_idle and is_idle.all())
        if is_idle.any() and not is_named:
            idle = listing(np.array(channels)[is_idle])
            notes.append(f"{self.name}: {idle} left out, being constant or only counting in every recording")
            kept = np.flatnonzero(~is_idle)
            channels = [channels[place] for place in kept]
            orders = [[order[place] for place in kept] for order in orders]
        return Stream(self.entries, float(self.rates.min()), tuple(channels), orders)

    def in_common(self, recorded: Stream, max_rate: float | None, notes: list[str]) -> Stream:
        """At the lowest rate. Resampling empties the top of the band, so then every recording loses it alike."""
        if self.is_image:
            return recorded
        rate = min(recorded.rate, max_rate or np.inf)
        passband_hz = resampling.SHARED_TOP * rate / 2 if (self.rates != rate).any() else None
        entries = self._converted(rate, passband_hz, notes)
        return Stream(entries, rate, recorded.channels, recorded.orders, passband_hz, self.pieces)

    def for_model(self, sensor: Sensor, notes: list[str]) -> Stream:
        """With a fitted model's channels, rate and passband."""
        sensor.require_kind(self.name, "image" if self.is_image else "signal")
        if self.is_image:
            return self._pictures(sensor.white_level)
        slowest = int(self.rates.argmin())
        sensor.require_rate(str(self.recordings[slowest].path), self.rates[slowest])
        orders = [self._order(row, sensor.channels, "the model") for row in range(len(self.entries))]
        entries = self._converted(sensor.rate, sensor.passband_hz, notes)
        return Stream(entries, sensor.rate, tuple(sensor.channels), orders, sensor.passband_hz, self.pieces)

    def _pictures(self, white_level: int | None) -> Stream:
        """Those of over 8 bits all on one scale: a model's, or else the least that holds them."""
        deep = {
            row: entry.facts["brightest"]
            for row, entry in enumerate(self.entries)
            if entry.facts["brightest"] is not None
        }
        if not deep:
            return Stream(self.entries)
        row = max(deep, key=deep.__getitem__)
        white_level = white_level or white_level_for(deep[row])
        if deep[row] > white_level:
            raise UserError(
                f"{self.recordings[row].path} has values up to {deep[row]}, but the model learned from pictures of up "
                f"to {white_level}; save it on that scale"
            )
        entries = list(self.entries)
        for row in deep:
            entries[row] = replace(self.recordings[row], white_level=white_level).entry()
        return Stream(entries, white_level=white_level)

    def _order(self, row: int, expected: Sequence[str], reference: str) -> list[int]:
        facts = self.entries[row].facts
        places = list(range(len(facts["channels"])))
        live = [place for place in places if not facts["idle"][place]]
        if len(live) == len(expected) and not set(expected) & {facts["channels"][p] for p in places if p not in live}:
            places = live
        recording = self.recordings[row]
        found = [facts["channels"][place] for place in places]
        order = channel_order(found, expected, str(recording.path), reference, picked=len(recording.wanted) > 1)
        return [places[place] for place in order]

    def _converted(self, rate: float, passband_hz: float | None, notes: list[str]) -> list[Entry]:
        others = self.rates[self.rates != rate]
        if len(others):
            originals = listing(f"{other:g}" for other in np.unique(others))
            limit = f", and all limited to {passband_hz:g} Hz" if passband_hz else ""
            notes.append(f"{self.name}: {len(others)} recordings resampled from {originals} to {rate:g} Hz{limit}")
        if uneven := sum(one is not other for one, other in zip(self.entries, self.even_entries, strict=True)):
            gaps = sum(len(pieces) - 1 for pieces in self.pieces.values())
            parted = f", and no window spans any of their {counted(gaps, 'gap')}" if gaps else ""
            notes.append(f"{self.name}: {counted(uneven, 'recording')} with uneven times evened out{parted}")
        pairs = zip(self.even_entries, self.rates, strict=True)
        return [resampling.converted(entry, own_rate, rate, passband_hz) for entry, own_rate in pairs]

    def _stated_rates(self) -> np.ndarray:
        stated = np.full(len(self.sheet.cells), self.fallback_rate or np.nan, dtype=float)
        for pattern in (RATE, f"{re.escape(self.name)}_{RATE}"):
            columns = [column for column in self.sheet.cells if re.fullmatch(pattern, column)]
            require(len(columns) < 2, f"{self.sheet.path}: {listing(columns)} each give a rate; keep one")
            for column in columns:
                given = quantity(self.sheet, column, {"khz": 1000, "k": 1000, "hz": 1})
                stated = np.where(np.isnan(given), stated, given)
        return np.where(stated > 0, stated, np.nan)
