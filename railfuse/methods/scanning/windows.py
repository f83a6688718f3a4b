"""From what a model says of overlapping windows to candidates."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.ndimage import uniform_filter1d

from railfuse.data.passes.aligned import Pass
from railfuse.data.samples import Samples
from railfuse.methods.scanning.blocks import each, slices
from railfuse.methods.scanning.candidates import Candidates, hills
from railfuse.methods.scanning.framing import Framing
from railfuse.methods.scanning.standing import LIMIT, strongest

Judge = Callable[[Samples], np.ndarray]  # gives (windows, classes of events), which sum to the chance of any
Narrow = Callable[[Pass, float, float], tuple[float, float] | None]  # from a stretch to the mark inside it

BLOCK_VALUES = 1 << 20
LEAST_WINDOWS = 8
MOST_WINDOWS = 4096
WORTH_NARROWING = 0.1  # the chance of an event
# In windows
BRIEF = 1.75  # up to which a run of them may come from one small mark
LONG = 3  # from which an event may be divided by class, or joined with the next
SETTLING = 5  # over which the class of a long event is averaged


def judged(judge: Judge, framing: Framing, one: Pass, centres: np.ndarray) -> np.ndarray:
    """A row for the window around each place. Only a block of them is in memory at a time."""
    values = sum(frame.along * (3 * frame.across or one.tapes[name].across) for name, frame in framing.frames.items())
    size = int(np.clip(BLOCK_VALUES // values, LEAST_WINDOWS, MOST_WINDOWS))
    return np.concatenate(each(lambda own: judge(framing.cut(one, centres[own])), slices(len(centres), size)))


def slid(
    judge: Judge, framing: Framing, one: Pass, overlap: int, narrow: Narrow | None, threshold: float
) -> Candidates:
    """Slide a window along the pass, with `overlap` of them over each place, and merge neighbours that agree."""
    centres = framing.grid(one, overlap)
    chances = judged(judge, framing, one, centres)
    edges = one.borders_between(centres)
    levels = chances.sum(axis=1)
    rows = []
    for first, last, _ in hills(levels):
        for start, stop in _by_class(chances, first, last, overlap):
            # A mark lies well within half of the windows over it, so one alone is a fluke.
            top = max(overlap // 2, 1)
            around = np.sort(levels[max(start - 1, 0) : stop + 1] if stop - start < top else levels[start:stop])
            span = edges[start], edges[stop]
            if narrow and stop - start <= BRIEF * overlap and around[-1] >= WORTH_NARROWING:
                middle = (start + stop) // 2
                seen = framing.spans(one, centres[[middle]])[0].clip(one.start, one.stop)
                span = narrow(one, min(span[0], seen[0]), max(span[1], seen[1])) or span
            rows.append((*span, around[-top:].mean(), chances[start:stop].sum(axis=0)))
    found = Candidates.of(distinct(rows), chances.shape[1])
    return found.bridged(threshold, LONG * framing.frames[one.lead_name].usual_length(one.lead))


def by_salience(framing: Framing) -> Narrow:
    def narrow(one: Pass, start: float, stop: float) -> tuple[float, float] | None:
        mark = strongest(one, start, stop, framing.frames[one.lead_name].usual_length(one.lead))
        return (mark.start, mark.stop) if mark.strength >= LIMIT else None

    return narrow


def _by_class(chances: np.ndarray, first: int, last: int, overlap: int) -> Iterator[tuple[int, int]]:
    """A long run of windows, divided where its class changes for good."""
    codes = uniform_filter1d(chances[first:last], SETTLING * overlap | 1, axis=0, mode="nearest").argmax(axis=1)
    start = first
    changes = (first + 1 + np.flatnonzero(np.diff(codes))).tolist()
    for change, following in zip(changes, [*changes[1:], last], strict=False):
        is_lasting = min(change - start, following - change) >= LONG * overlap
        if is_lasting and chances[start:change].sum(axis=0).argmax() != codes[change - first]:
            yield start, change
            start = change
    yield start, last


def distinct(rows: list[tuple]) -> list[tuple]:
    """Of neighbours that were narrowed to one mark, the surer."""
    kept: list[tuple] = []
    for row in sorted(rows, key=lambda row: row[:2]):
        is_same = kept and min(row[1], kept[-1][1]) - row[0] > min(row[1] - row[0], kept[-1][1] - kept[-1][0]) / 2
        if not is_same:
            kept.append(row)
        elif row[2] > kept[-1][2]:
            kept[-1] = row
    return kept
