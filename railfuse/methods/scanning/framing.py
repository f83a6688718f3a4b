"""Cutting windows from a pass, as a model's training samples were cut."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from PIL import Image

from railfuse.data.modality import Modality
from railfuse.data.motion import KMH
from railfuse.data.pace import to_length
from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.tape import Tape
from railfuse.data.places import SCALE
from railfuse.data.samples import CONDITIONS, Samples
from railfuse.data.spec import InputSpec
from railfuse.files import digest
from railfuse.tags import tagged

STRETCHES = (0.125, 8)  # the least and the most that a window is stretched by


@tagged("frame")
@dataclass
class Frame:
    """One sensor's window.

    Parameters
    ----------
    along : its points, or its pixels along the track.
    metres : the track that it covers, if that is known. A window then covers as much at any speed or scale.
    across : a picture's pixels across the track; 0 for a signal.
    is_turned : whether the track runs across the picture; None for a square one, which stays as it was taken.
    """

    along: int
    metres: float | None = None
    across: int = 0
    is_turned: bool | None = False

    def is_metric(self, tape: Tape) -> bool:
        return bool(self.metres) and tape.has_scale

    def usual_kmh(self, rate: float) -> float:
        """The speed at which a signal's window needs no stretching."""
        return KMH * (self.metres or np.nan) * rate / self.along

    def usual_length(self, tape: Tape) -> float:
        """In places. Without a scale, a picture is taken to show the same width of track as those in training."""
        if self.metres and tape.has_scale and self.across:
            return self.metres * len(tape) / tape.travelled[-1]
        return self.along * (tape.across / self.across if self.across else 1)

    def spans(self, tape: Tape, centres: np.ndarray) -> np.ndarray:
        """(windows, 2), in whole places."""
        lengths = np.full(len(centres), self.usual_length(tape))
        if self.metres and tape.has_scale and not self.across:
            reach = tape.metres_at(centres)[:, None] + np.array([-0.5, 0.5]) * self.metres
            seen = reach.clip(0, tape.travelled[-1])
            lengths = np.diff(tape.place_after(seen))[:, 0] * self.metres / np.diff(seen)[:, 0]
        lengths = np.round(lengths if self.across else lengths.clip(*(self.along * np.array(STRETCHES))))
        starts = np.floor(centres - lengths / 2 + 0.5 + 1e-6)
        return np.column_stack([starts, starts + lengths.clip(min=1)]).astype(int)

    def fitted(self, values: np.ndarray, tape: Tape) -> np.ndarray:
        """From what a tape gives to a sample."""
        if not self.across:
            return to_length(values.T, self.along)
        if values.shape[:2] != (self.along, self.across):
            values = np.asarray(Image.fromarray(values).resize((self.across, self.along), Image.Resampling.BICUBIC))
        return np.ascontiguousarray(values.swapaxes(0, 1) if self.turns(tape) else values)

    def turns(self, tape: Tape) -> bool:
        return tape.pieces[0].is_turned if self.is_turned is None else self.is_turned

    def shape(self, tape: Tape) -> tuple[int, ...]:
        """Of a sample."""
        if not self.across:
            return tape.across, self.along
        return (self.across, self.along, 3) if self.turns(tape) else (self.along, self.across, 3)


@dataclass
class Cuts:
    """A `Source` of one sensor's windows, which are read when asked for.

    Parameters
    ----------
    one, name, frame : the pass, the modality, and its window.
    spans : (windows, 2), on its tape.
    """

    one: Pass
    name: str
    frame: Frame
    spans: np.ndarray

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def shapes(self) -> np.ndarray:
        return np.tile(self.frame.shape(self.one.tapes[self.name]), (len(self), 1))

    def __getitem__(self, row: int) -> np.ndarray:
        return self.frame.fitted(self.one.read(self.name, *self.spans[row]), self.one.tapes[self.name])


@tagged("framing")
@dataclass
class Framing:
    """Every sensor's window. They share their middle.

    Parameters
    ----------
    frames : by modality.
    """

    frames: dict[str, Frame]

    @classmethod
    def of_clips(cls, train: Samples, spec: InputSpec) -> Framing:
        speeds = train.meta.reindex(columns=["speed_kmh"])["speed_kmh"]
        stated = [] if train.metadata is None else train.metadata.get(SCALE, [])
        scales = pd.to_numeric(pd.Series(stated), errors="coerce") / 1000
        sizes = {name: np.median(train.modalities[name].sizes(as_recorded=True), axis=0) for name in spec.sensors}
        return cls.of_sizes(sizes, spec, speeds[speeds > 0].median(), scales.median())

    @classmethod
    def of_sizes(cls, sizes: Mapping[str, np.ndarray], spec: InputSpec, speed_kmh: float, scale: float) -> Framing:
        """From each signal's (points,) and each picture's (height, width). `scale` is in metres a pixel."""
        frames = {}
        for name, sensor in spec.sensors.items():
            along = round(max(sizes[name]))
            metres = along * (scale if sensor.kind == "image" else speed_kmh / KMH / (sensor.rate or np.nan))
            frames[name] = Frame(along, float(metres) if metres > 0 else None)
            if sensor.kind == "image":
                height, width = sizes[name]
                frames[name].across = round(min(height, width))
                frames[name].is_turned = None if height == width else bool(width > height)
        return cls(frames)

    def grid(self, one: Pass, overlap: float) -> np.ndarray:
        """The middles of evenly spaced windows from one end of the pass to the other, so many over each place."""
        tape = one.lead
        frame = self.frames[one.lead_name]
        is_metric = frame.is_metric(tape) and not frame.across
        start, stop = tape.metres_at(one.bounds) if is_metric else one.bounds
        length = (frame.metres if is_metric else None) or frame.usual_length(tape)
        if stop - start <= length:
            return np.array([one.bounds.mean()])
        count = 1 + int(np.ceil((stop - start - length) * overlap / length - 1e-6))
        middles = np.minimum(start + length / 2 + np.arange(count) * length / overlap, stop - length / 2)
        return tape.place_after(middles) if is_metric else middles

    def spans(self, one: Pass, centres: np.ndarray) -> np.ndarray:
        """(windows, 2), on the leading tape."""
        return self.frames[one.lead_name].spans(one.lead, centres)

    def cut(self, one: Pass, centres: np.ndarray, is_cached: bool = False) -> Samples:
        """The windows around those places. Unless their features are cached, all are read at once."""
        names = np.arange(len(centres)).astype(str)
        meta = pd.DataFrame(dict.fromkeys(["sample", "recording", "group", "split_group"], names))
        meta["group"] = [one.lead.pieces[place].group for place in one.lead.piece_at(centres)]
        meta["start_s"] = centres / (one.lead.rate or 1)
        modalities = {}
        for name, frame in self.frames.items():
            tape = one.tapes[name]
            own = one.on_tape(name, centres)
            cuts = Cuts(one, name, frame, frame.spans(tape, own))
            conditions = _conditions(tape, cuts.spans) if tape.rate else {}
            meta = meta.assign(**conditions)
            if tape.rate and frame.is_metric(tape):  # the speed at which the window now seems to be recorded
                conditions["speed_kmh"] = np.full(len(own), round(frame.usual_kmh(tape.rate), 6))
            modalities[name] = Modality(
                "signal" if tape.rate else "image",
                cuts if is_cached else np.stack([cuts[row] for row in range(len(cuts))]),
                np.arange(len(cuts)),
                tape.channels,
                tape.rate,
                digest(one.digest(), name, vars(frame), cuts.spans) if is_cached else "",
                conditions,
                tape.passband_hz,
                white_level=tape.white_level,
            )
        if np.isfinite(positions := one.lead.position_at(centres)).all():
            meta["position"] = positions
        return Samples(modalities, meta)


def joined(parts: list[Samples]) -> Samples:
    """Windows that were cut from several passes, all read at once."""
    meta = pd.concat([part.meta for part in parts], ignore_index=True)
    meta["sample"] = meta["recording"] = meta.index.astype(str)
    modalities = {}
    for name, first in parts[0].modalities.items():
        own = [part.modalities[name] for part in parts]
        known = dict.fromkeys(condition for one in own for condition in one.conditions)
        conditions = {
            condition: np.concatenate([one.conditions.get(condition, np.full(len(one), np.nan)) for one in own])
            for condition in known
        }
        values = np.concatenate([one.values() for one in own])
        modalities[name] = replace(first, source=values, rows=np.arange(len(meta)), conditions=conditions, digest="")
    return Samples(modalities, meta)


def _conditions(tape: Tape, spans: np.ndarray) -> dict[str, np.ndarray]:
    """Those that are known of any window."""
    spans = spans.clip(0, len(tape))
    owners = tape.piece_at(spans.mean(axis=1))
    found = {name: np.full(len(spans), np.nan) for name in CONDITIONS}
    found["speed_kmh"] = KMH * np.diff(tape.metres_at(spans))[:, 0] * tape.rate / np.diff(spans)[:, 0]
    for owner in np.unique(owners):
        piece = tape.pieces[owner]
        for name, value in piece.conditions.items():
            found[name][owners == owner] = value
        if piece.shaft:
            times = piece.as_written((spans[owners == owner] - tape.borders[owner]).clip(0, piece.count))
            found["rpm"][owners == owner] = piece.shaft.mean_rpm(*times.T)
    return {name: values for name, values in found.items() if np.isfinite(values).any()}
