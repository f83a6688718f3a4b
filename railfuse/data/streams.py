"""Bringing the recordings of one manifest column to one rate and one order of channels."""

import re
from collections.abc import Sequence

import numpy as np

from railfuse.data.cache import Entry
from railfuse.data.places import quantity
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import Recording, resampled
from railfuse.data.windows import Stream
from railfuse.errors import UserError, listing, require

RATE = r"(?:fs|(?:sampl(?:e|ing)_)?rate)(?:_k?hz)?"


def gather(
    sheet: Sheet,
    name: str,
    recordings: Sequence[Recording],
    entries: Sequence[Entry],
    fallback_rate: float | None,
    target_rate: float | None,
    notes: list[str],
) -> Stream:
    """Without a `target_rate`, the lowest is the common one: an empty top band would betray the others."""
    if len({recording.is_image for recording in recordings}) > 1:
        raise UserError(f"{sheet.path}: column {name} mixes images and signals; give each its own column")
    if recordings[0].is_image:
        return Stream(entries)

    stated = _stated_rates(sheet, name, fallback_rate)
    own = np.array([entry.facts["rate"] or np.nan for entry in entries])
    rates = np.where(np.isnan(own), stated, own)
    for recording, rate in zip(recordings, rates, strict=True):
        if not rate > 0:
            raise UserError(
                f"{recording.path} has no sampling rate above 0; give it in Hz, in a manifest column called "
                f"rate or {name}_rate, or as dataset.rate="
            )
    common = float(target_rate or rates.min())
    if changed := sorted({f"{rate:g}" for rate in rates if rate != common}):
        notes.append(f"{name}: {(rates != common).sum()} recordings resampled from {listing(changed)} to {common:g} Hz")
    entries = [e if rate == common else resampled(e, rate, common) for e, rate in zip(entries, rates, strict=True)]

    channels = entries[0].facts["channels"]
    orders = [
        channel_order(entry.facts["channels"], channels, str(recording.path), str(recordings[0].path))
        for recording, entry in zip(recordings, entries, strict=True)
    ]
    return Stream(entries, common, tuple(channels), orders)


def channel_order(found: Sequence[str], expected: Sequence[str], where: str, reference: str) -> list[int]:
    """Match channels by name. Names that differ only by a file's number, or wholly, go by position."""
    for form in (key, lambda name: re.sub(r"^\D?\d+", "", key(name))):
        ours, theirs = list(map(form, found)), list(map(form, expected))
        if sorted(ours) == sorted(theirs) and len(set(ours)) == len(ours):
            return [ours.index(name) for name in theirs]
    if len(found) != len(expected) or set(map(key, found)) & set(map(key, expected)):
        raise UserError(
            f"{where} has the channels {listing(found)}, but {reference} has {listing(expected)}; "
            "pick the same ones in each, as in file#x#y"
        )
    return list(range(len(found)))


def _stated_rates(sheet: Sheet, name: str, fallback: float | None) -> np.ndarray:
    rates = np.full(len(sheet.cells), fallback or np.nan, dtype=float)
    for pattern in (RATE, f"{re.escape(name)}_{RATE}"):
        columns = [column for column in sheet.cells if re.fullmatch(pattern, column)]
        require(len(columns) < 2, f"{sheet.path}: {listing(columns)} each give a rate; keep one")
        for column in columns:
            given = quantity(sheet, column, {"khz": 1000, "k": 1000, "hz": 1})
            rates = np.where(np.isnan(given), rates, given)
    return rates
