"""Signals that are copies up to gain, offset, rounding, the order of channels and where they were cut.

Landmarks propose pairs: the highest and lowest point of each stretch, each described by the ups and downs around it.
A pair is a copy if, channel for channel, one differs from the other by no more than rounding.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data.cache import Entry
from railfuse.data.readers.signals import BLOCK_POINTS
from railfuse.data.windows import Stream

REACH = 20  # points either side of a landmark that describe it
STRETCHES = 256  # per recording, within the bounds below. As powers of two, long stretches' landmarks are short ones'
SHORTEST_STRETCH = 16
LONGEST_STRETCH = 2048
LEAST_TURNS = 12  # between rising and falling, around a landmark that many may share
FEW = 3
LEAST_VOTES = 2  # landmarks that must agree on a pair and its lag
WORTH_THREADS = 50_000  # points
MOST_THREADS = 4
COMPARED = 4096  # points
LEAST_POINTS = 64
LEAST_LEVELS = 12  # distinct values; two square waves may be equal without being one recording
FINEST = 1e-3  # of the signal's spread: a misfit that rounding to four digits could leave
COARSEST = 0.15  # beyond this share of the spread, rounding has left too little to tell


class Track(NamedTuple):
    """One recording of one modality, with the places of its live channels."""

    row: int
    entry: Entry
    channels: list[int]


def copies(streams: Sequence[Stream]) -> list[tuple[int, int]]:
    """Pairs of rows. A copy may lie in another modality's column than its original."""
    tracks = [
        Track(row, entry, [place for place in order if not entry.facts["idle"][place]])
        for stream in streams
        for row, (entry, order) in enumerate(zip(stream.entries, stream.orders, strict=True))
    ]
    tracks = [track for track in tracks if track.channels and len(track.entry) >= LEAST_POINTS]
    if not tracks:
        return []
    pairs = set()
    for one, other, lag, place in _proposals(tracks).itertuples(index=False):
        pair = tracks[one].row, tracks[other].row
        if pair[0] != pair[1] and pair not in pairs and _are_copies(tracks[one], tracks[other], lag, place):
            pairs.add(pair)
    return sorted(pairs)


def _proposals(tracks: list[Track]) -> pd.DataFrame:
    """`one, other, lag, place`: two tracks, how much later the other has the same landmarks, and where one has one."""
    is_long = np.mean([len(track.entry) for track in tracks]) > WORTH_THREADS
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS) if is_long else 1) as threads:
        found = list(threads.map(_landmarks, tracks))
    owners = np.repeat(np.arange(len(tracks)), [len(hashes) for hashes, _ in found])
    hashes, places = map(np.concatenate, zip(*found, strict=True))
    # A smooth signal has the same few ups and downs around every peak, and those propose nothing if many share them.
    turns = np.bitwise_count(hashes ^ (hashes >> 1))
    _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    telling = np.flatnonzero((turns >= LEAST_TURNS) | (counts[kinds] <= FEW))
    order = telling[np.argsort(hashes[telling], kind="stable")]
    # Each landmark is paired with only the next of its kind. That chains all copies together, in linear time.
    same = hashes[order[1:]] == hashes[order[:-1]]
    earlier = order[:-1][same]
    later = order[1:][same]
    votes = pd.DataFrame({"one": owners[earlier], "other": owners[later], "place": places[earlier]})
    votes["lag"] = places[later] - places[earlier]
    tally = votes.groupby(["one", "other", "lag"], as_index=False).agg(place=("place", "median"), votes=("lag", "size"))
    return tally.loc[tally["votes"] >= LEAST_VOTES, ["one", "other", "lag", "place"]].astype(int)


def _landmarks(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """Their hashes and places. One that recurs within the recording is a rhythm, and identifies nothing."""
    stretch = int(np.clip(1 << (len(track.entry) // STRETCHES).bit_length(), SHORTEST_STRETCH, LONGEST_STRETCH))
    offsets = np.arange(-REACH, REACH + 1)
    bits = 1 << np.arange(2 * REACH, dtype=np.int64)
    step = max(BLOCK_POINTS // track.entry.facts["shape"][1] // LONGEST_STRETCH, 1) * LONGEST_STRETCH
    hashes = [np.empty(0, np.int64)]
    places = [np.empty(0, np.int64)]
    for start in range(0, len(track.entry), step):
        block = track.entry.read(start, start + step)
        for channel in track.channels:
            values = np.ascontiguousarray(block[:, channel])
            stretches = values[: len(values) // stretch * stretch].reshape(-1, stretch)
            # A trough is described upside down, so that it matches the peak of an inverted copy.
            for sign, within in ((1, stretches.argmax(axis=1)), (-1, stretches.argmin(axis=1))):
                centres = within + stretch * np.arange(len(stretches))
                centres = centres[(centres >= REACH) & (centres < len(values) - REACH)]
                rises = sign * np.diff(values[centres[:, None] + offsets]) > 0
                hashes.append(rises @ bits)
                places.append(start + centres)
    distinct, first, counts = np.unique(np.concatenate(hashes), return_index=True, return_counts=True)
    is_rare = counts <= len(track.channels)
    return distinct[is_rare], np.concatenate(places)[first[is_rare]]


def _are_copies(one: Track, other: Track, lag: int, place: int) -> bool:
    """Every channel of the narrower must be in the wider. A shared tachometer or excitation alone makes no copy."""
    start = max(place - COMPARED // 2, 0, -lag)
    stop = min(start + COMPARED, len(one.entry), len(other.entry) - lag)
    ours = one.entry.read(start, stop).T[one.channels].astype(float)
    theirs = other.entry.read(start + lag, stop + lag).T[other.channels].astype(float)
    narrower, wider = sorted([ours, theirs], key=len)
    telling = [channel for channel in narrower if len(np.unique(channel)) >= LEAST_LEVELS]
    if not telling or stop - start < LEAST_POINTS:
        return False
    wider = wider - wider.mean(axis=1, keepdims=True)
    directions = wider / np.linalg.norm(wider, axis=1, keepdims=True).clip(min=1e-30)
    return all(_differ_by_rounding(channel, wider[np.abs(directions @ channel).argmax()]) for channel in telling)


def _differ_by_rounding(one: np.ndarray, other: np.ndarray) -> bool:
    unclipped = (one > one.min()) & (one < one.max()) & (other > other.min()) & (other < other.max())
    if unclipped.sum() < LEAST_POINTS / 2:
        return False
    one = one[unclipped] - one[unclipped].mean()
    other = other[unclipped] - other[unclipped].mean()
    if not other.any():
        return False
    gain = one @ other / (other @ other)
    misfit = np.std(one - gain * other)
    # Rounding to a step leaves an error of step / √12. Two recordings' own noise is larger than their steps.
    rounding = np.hypot(_step(one), gain * _step(other)) / 2
    return bool(misfit <= np.clip(rounding, FINEST * one.std(), COARSEST * one.std()))


def _step(values: np.ndarray) -> float:
    return float(np.diff(np.unique(values)).min())
