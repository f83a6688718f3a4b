"""Between marks and what `Head` says of each step."""

import numpy as np

from railfuse.data.passes.aligned import Marks
from railfuse.methods.scanning.candidates import FLOOR

REACH = 10  # steps, beyond which a step does not know where its event ends
OPEN = 0.75  # of that, from which the event is taken to go on for as long as its steps are covered
LEAST_REACH = 0.1
AGREEING = 0.5  # overlap over union, from which two steps speak of one event
RIVAL = 0.2  # and from which a weaker guess is dropped


def targets(marks: Marks, codes: np.ndarray, steps: int) -> tuple[np.ndarray, ...]:
    """One tile's `Targets`, from marks whose places count its steps. Where two overlap, the shorter holds."""
    middles = np.arange(steps) + 0.5
    covered = np.zeros(steps, np.float32)
    reaches = np.ones((steps, 2), np.float32)
    own_codes = np.zeros(steps, int)
    weights = np.zeros(steps, np.float32)
    for place in np.argsort(-marks.lengths):
        start, stop = marks.spans[place]
        shares = (np.minimum(middles + 0.5, stop) - np.maximum(middles - 0.5, start)).clip(min=0) / min(stop - start, 1)
        inside = (shares >= min(0.5, shares.max())) & (shares > 0)
        covered = np.maximum(covered, shares.clip(max=1), dtype=np.float32)
        reaches[inside] = np.column_stack([middles - start, stop - middles])[inside].clip(LEAST_REACH, REACH)
        own_codes[inside] = codes[place]
        weights[inside] = 1 / max(inside.sum(), min(stop - start, steps), 1)
    return covered, reaches, own_codes, weights


def boxes(chances: np.ndarray, reaches: np.ndarray, shares: np.ndarray) -> list[tuple[float, float, float, np.ndarray]]:
    """Each event's start and stop in steps, its confidence and its classes' shares, from the surest step on.

    `chances` is (steps,), `reaches` (steps, 2) and `shares` (steps, classes).
    """
    count = len(chances)
    guesses = (np.arange(count)[:, None] + 0.5 + reaches.clip(max=REACH) * [-1, 1]).clip(0, count)
    is_taken = np.zeros(count, bool)
    taken_by = np.zeros((count, 2))  # the span of the event that took each step
    found = []
    for step in np.argsort(-chances, kind="stable")[: (chances >= FLOOR).sum()]:
        own = slice(int(guesses[step, 0]), int(np.ceil(guesses[step, 1])))
        if is_taken[step] or is_taken[own].mean() > 2 * RIVAL:
            continue
        near = slice(max(step - REACH, 0), step + REACH + 1)
        weights = chances[near] * _agree(guesses[near], *guesses[step])
        start, stop = np.average(guesses[near], axis=0, weights=weights)
        if reaches[step, 0] > OPEN * REACH:
            start = step + 1 - _run(chances[step::-1], is_taken[step::-1])
        if reaches[step, 1] > OPEN * REACH:
            stop = step + _run(chances[step:], is_taken[step:])
        if _agree(taken_by[near], start, stop).any():  # its neighbours drew it onto a surer event
            continue
        inside = slice(min(round(start), step), max(round(stop), step + 1))
        taken_by[inside][~is_taken[inside]] = start, stop
        is_taken[inside] = True
        found.append((start, stop, float(chances[step]), chances[inside] @ shares[inside]))
    return found


def _agree(spans: np.ndarray, start: float, stop: float) -> np.ndarray:
    common = np.minimum(spans[:, 1], stop) - np.maximum(spans[:, 0], start)
    union = np.maximum(spans[:, 1], stop) - np.minimum(spans[:, 0], start)
    return common > AGREEING * union


def _run(chances: np.ndarray, is_taken: np.ndarray) -> int:
    """For how many steps the chances stay above half of the first."""
    length = 2 * REACH
    while True:
        ends = np.flatnonzero((chances[:length] < chances[0] / 2) | is_taken[:length])
        if len(ends) or length >= len(chances):
            return int(ends[0]) if len(ends) else len(chances)
        length *= 4
