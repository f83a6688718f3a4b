"""Scanning with a model that learned from clips: a classifier, or a detector."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from railfuse.data.derived import remembering
from railfuse.data.passes.aligned import Pass
from railfuse.data.samples import Samples
from railfuse.methods.base import Method
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.scanning.blocks import each
from railfuse.methods.scanning.candidates import Candidates
from railfuse.methods.scanning.framing import Framing
from railfuse.methods.scanning.standing import LIMIT, ClipMarks, standing_out
from railfuse.methods.scanning.windows import by_salience, distinct, judged, slid

AT_THE_LIMIT = 0.5  # the confidence of a detector's alarm, and of a mark that just stands out
STEADY_OVERLAP = 2
BRIEF_OVERLAP = 4
WARM = 0.25  # the confidence from which a window of a picture gives a candidate
HEAT_SHARE = 0.5  # of a heat map's peak, at which the mark ends
SURROUNDINGS = 1.5  # times a mark's length, that its picture shows at least


@dataclass
class ClipFinder:
    """A fitted method, slid along a pass or shown what stands out from it.

    Parameters
    ----------
    method : fitted.
    framing_ : its clips.
    healthy : the classes that are no event. There may be none.
    marks : where its clips have their marks, or None if they were cut from steady recordings.
    threshold_ : the confidence from which an event is listed.
    """

    method: Method
    framing_: Framing
    healthy: list[str]
    marks: ClipMarks | None
    threshold_: float = AT_THE_LIMIT

    @property
    def classes_(self) -> list[str]:
        return [name for name in self.method.classes_ if name not in self.healthy]

    @property
    def looks_first(self) -> bool:
        """A model that has seen nothing healthy would call everything a defect, so it sees only what stands out."""
        return not self.healthy and self.marks is not None

    def find(self, one: Pass) -> Candidates:
        if self.looks_first:
            return self._standing_out(one)
        if isinstance(self.method, Alarm) and not one.lead.rate:
            return self._hot_spots(one)
        is_steady = self.method.inputs_.window_s is not None and self.marks is None
        narrow = None if is_steady else by_salience(self.framing_)
        overlap = STEADY_OVERLAP if is_steady or isinstance(self.method, Alarm) else BRIEF_OVERLAP
        return slid(self._judge, self.framing_, one, overlap, narrow, self.threshold_)

    def centres(self, one: Pass, spans: np.ndarray) -> np.ndarray:
        """Of the clips that show these stretches as training would have."""
        middles = spans.mean(axis=1)
        return middles - (self.marks.offset if self.marks else 0) * np.diff(self.framing_.spans(one, middles))[:, 0]

    @remembering()
    def _judge(self, windows: Samples) -> np.ndarray:
        if isinstance(self.method, Alarm):
            scores = self.method.scores(windows).clip(min=0)
            return (scores / (1 + scores))[:, None]
        return self.method.predict_proba(windows)[:, ~np.isin(self.method.classes_, self.healthy)]

    def _standing_out(self, one: Pass) -> Candidates:
        clip = float(np.median(np.diff(self.framing_.spans(one, self.framing_.grid(one, 1)))))
        marks = np.array(standing_out(one, clip)).reshape(-1, 3)
        spans = marks[:, :2]
        if not len(marks):
            return Candidates.of([], len(self.classes_))
        if one.lead.rate or len(one.tapes) > 1 or self._shows_whole_width(one):
            shares = judged(self._judge, self.framing_, one, self.centres(one, spans))
        else:
            shares = np.concatenate([self._judge(self._cropped(one, span)) for span in spans])
        return Candidates(spans, marks[:, 2] / (marks[:, 2] + LIMIT), shares)

    def _shows_whole_width(self, one: Pass) -> bool:
        return self.framing_.frames[one.lead_name].across >= one.lead.across

    def _cropped(self, one: Pass, span: np.ndarray) -> Samples:
        """Clips that are narrower than the strip were cut around their marks, across the track too."""
        frame = self.framing_.frames[one.lead_name]
        tape = one.lead
        grey = one.read(one.lead_name, *span.astype(int)).mean(axis=2)
        around = one.read(one.lead_name, int(span[0]) - frame.along, int(span[1]) + frame.along).mean(axis=2)
        oddness = np.square(grey - np.median(around, axis=0)).mean(axis=0)
        scale = np.clip(SURROUNDINGS * np.ptp(span) / frame.along, 1, tape.across / frame.across)
        along = round(scale * frame.along)
        across = round(scale * frame.across)
        middle = np.average(np.arange(tape.across), weights=oddness**2 + 1e-9)
        lane = int(np.clip(middle - across / 2, 0, tape.across - across))
        start = round(span.mean() - along / 2)
        picture = frame.fitted(one.read(one.lead_name, start, start + along)[:, lane : lane + across], tape)
        window = self.framing_.cut(one, span.mean(keepdims=True))
        modality = replace(window.modalities[one.lead_name], source=picture[None])
        return replace(window, modalities={one.lead_name: modality})

    def _hot_spots(self, one: Pass) -> Candidates:
        """A picture is as odd as its oddest place, so each window names one, even where its neighbours are odd too."""
        centres = self.framing_.grid(one, STEADY_OVERLAP)
        levels = judged(self._judge, self.framing_, one, centres)[:, 0]
        odd = np.flatnonzero(levels >= WARM)
        spans = each(partial(self._by_heat, one), centres[odd, None])
        rows = [(*span, level, np.ones(1)) for span, level in zip(spans, levels[odd], strict=True) if span]
        return Candidates.of(distinct(rows), 1).bridged(self.threshold_, 0)

    def _by_heat(self, one: Pass, centre: np.ndarray) -> tuple[float, float] | None:
        assert isinstance(self.method, Alarm)
        first, last = self.framing_.spans(one, centre)[0]
        [explanation] = self.method.explain(self.framing_.cut(one, centre))
        if one.lead_name not in explanation.heat:
            start, stop = np.clip([first, last], one.start, one.stop)
            return by_salience(self.framing_)(one, start, stop) or (start, stop)
        is_turned = self.framing_.frames[one.lead_name].turns(one.lead)
        heat = Image.fromarray(explanation.heat[one.lead_name].max(axis=0 if is_turned else 1)[None].astype(np.float32))
        profile = np.asarray(heat.resize((last - first, 1), Image.Resampling.BILINEAR))[0]
        hot = np.flatnonzero(profile >= HEAT_SHARE * profile.max())
        apart = np.flatnonzero(np.diff(hot) > len(profile) / 10) + 1
        own = next(part for part in np.split(hot, apart) if profile.argmax() in part)
        span = np.clip([first + own[0], first + own[-1] + 1], one.start, one.stop)
        return (span[0], span[1]) if span[0] < span[1] else None
