"""How far a scan can be relied on: against the true events, and at the speeds that it met."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railfuse.data.labels import meaning
from railfuse.data.passes.aligned import Marks, Pass
from railfuse.data.passes.events import UNKNOWN, UNNAMED
from railfuse.errors import counted, listing
from railfuse.methods.scanning.candidates import Candidates
from railfuse.methods.scanning.framing import Framing
from railfuse.reporting.tables import Table
from railfuse.tasks import Scan
from railfuse.tasks.event_scores import Tally, verdicts

SPEED_MARGIN = 2  # times faster or slower than in training
NOTICEABLE = 0.01  # of the distance


@dataclass
class Checked:
    """A scan against the true events.

    Parameters
    ----------
    tally : every candidate's verdict.
    note : on events of classes that the model has not learned.
    """

    tally: Tally
    note: str

    @property
    def scores(self) -> dict[str, float]:
        return {name: float(values[0]) for name, values in self.tally.scores().items()}

    @property
    def table(self) -> Table:
        known = {Scan.metrics[name].title: [value] for name, value in self.scores.items() if np.isfinite(value)}
        title = f"Against {counted(int(self.tally.events[0]), 'true event')}"
        return Table.of(
            title, pd.DataFrame(known), f"An event is found at an overlap of 0.3 over union. {self.note}".strip()
        )


def check_against(passes: list[Pass], candidates: list[Candidates], classes: list[str], threshold: float) -> Checked:
    """Where the model knows some of the classes, events of the others count neither as missed nor as false alarms."""
    spelt = {meaning(name): name for name in classes}
    labels = {label for one in passes for label in one.marks.labels.tolist()} - {UNKNOWN, UNNAMED}
    foreign = {label for label in labels if meaning(label) not in spelt}
    foreign = foreign if foreign < labels else set()
    confidences = []
    judged = []
    events = 0
    met = np.zeros(2, int)  # foreign events: those listed, and all
    for one, found in zip(passes, candidates, strict=True):
        is_foreign = np.isin(one.marks.labels, list(foreign))
        names = np.array([spelt.get(meaning(label), UNKNOWN) for label in one.marks.labels[~is_foreign]], str)
        own = verdicts(found, classes, Marks(one.marks.spans[~is_foreign], names))
        touches = Marks(one.marks.spans[is_foreign], one.marks.labels[is_foreign]).overlaps(found.spans) > 0
        counts = (own > 0) | ~touches.any(axis=1)
        confidences.append(found.confidences[counts])
        judged.append(own[counts])
        events += len(names)
        met += touches[found.confidences >= threshold].any(axis=0).sum(), is_foreign.sum()
    sure = np.concatenate(confidences)
    kilometres = sum(one.length_m for one in passes) / 1000
    tally = Tally(
        sure,
        np.concatenate(judged),
        sure >= threshold,
        np.ones((1, len(sure))),
        np.array([events]),
        np.array([kilometres]),
    )
    note = f"Not learned, and so not scored: {listing(sorted(foreign))}. Of those {met[1]}, {met[0]} are listed."
    return Checked(tally, note if foreign else "")


def odd_speeds(passes: list[Pass], framing: Framing) -> list[str]:
    """A note for each signal that was partly recorded far from the speed of training, or at an unknown one."""
    notes = []
    for name, frame in framing.frames.items():
        tapes = list({id(one.tapes[name]): one.tapes[name] for one in passes}.values())
        if frame.across or not frame.metres:
            continue
        usual_kmh = frame.usual_kmh(tapes[0].rate)
        if not all(tape.has_scale for tape in tapes):
            notes.append(
                f"{name} has no speed, and is taken to be at {usual_kmh:.0f} km/h as in training; give speed_kmh"
            )
            continue
        metres = np.concatenate([np.diff(tape.travelled) for tape in tapes])
        usual_metres = np.concatenate([np.diff(tape.knots) for tape in tapes]) * frame.metres / frame.along
        odd = metres[(metres > SPEED_MARGIN * usual_metres) | (SPEED_MARGIN * metres < usual_metres)].sum()
        if odd > NOTICEABLE * metres.sum():
            notes.append(
                f"{odd:,.0f} m were passed at under half or over twice the {usual_kmh:.0f} km/h of training, "
                "where the model may miss or misname defects"
            )
    return notes
