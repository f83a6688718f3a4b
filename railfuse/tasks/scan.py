"""`task=scan`, which `dataset.events=` chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from railfuse.data.manifest import Manifest
from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.events import BACKGROUND, UNKNOWN
from railfuse.data.passes.stretches import load_stretches, parts_of, shares_in
from railfuse.data.samples import Samples
from railfuse.errors import UserError
from railfuse.tags import tagged
from railfuse.tasks.base import Drawing, Metric, Task, Tested
from railfuse.tasks.classify import DECIMALS, POOLED, Classify

if TYPE_CHECKING:
    from railfuse.methods.base import Method
    from railfuse.methods.scanning.finder import Finder
    from railfuse.tasks.event_scores import Tally

SLOTS = 8  # candidates that a stretch keeps; more do not fit in four events' length
# After a stretch's class probabilities come these columns.
EVENTS = 0  # the true ones whose middle lies in it
KILOMETRES = 1
THRESHOLD = 2
CONFIDENCES = slice(3, 3 + SLOTS)  # of the candidates whose middle lies in it, or 0
VERDICTS = slice(3 + SLOTS, 3 + 2 * SLOTS)
BY_EVENT = (
    "An event is found at an overlap of 0.3 over union. Average precision is of every candidate; recall, precision, "
    "false alarms and the right class are at the threshold that held-out training groups gave. "
    "The other metrics are of short stretches, each with the class that lies most in it."
)


@tagged("scan")
@dataclass
class Scan(Task):
    """Find the events along long recordings, having learned from marked stretches. All that is unmarked is background.

    Samples are short stretches of track. Outputs are their class probabilities, and then the events found in them.
    """

    metrics: ClassVar[Mapping[str, Metric]] = {
        "average_precision": Metric("Average precision", 0),
        "event_recall": Metric("Recall", 0),
        "event_precision": Metric("Precision", 0),
        "false_alarms_per_km": Metric("False alarms/km", 0, lower_is_better=True, highest=np.inf),
        "event_class": Metric("Right class", 0),
        **{name: metric for name, metric in Classify.metrics.items() if name != "balanced_accuracy"},
    }
    can_spoil: ClassVar[bool] = False

    def needs(self, tag: str) -> str:
        return "classify"

    def load(self, data: Manifest | Samples) -> Samples:
        if not (isinstance(data, Manifest) and data.events):
            raise UserError("task=scan learns from marked stretches; give their table as dataset.events=events.csv")
        return load_stretches(data)

    def learn(self, method: Method, train: Samples, target: Samples) -> Method:
        return method.finder_for().fit(train)

    def outputs(self, method: Method, test: Samples) -> np.ndarray:
        outputs = np.zeros((len(test), len(test.classes) + VERDICTS.stop))
        for one, rows, spans in parts_of(test):
            outputs[rows] = _outputs(method, one, spans, test.classes)  # type: ignore[arg-type]
        return outputs.round(DECIMALS)

    def all_scores(self, tested: Tested, weights: np.ndarray) -> dict[str, np.ndarray]:
        return self.weighted_scores(tested, weights)

    def weighted_scores(self, tested: Tested, weights: np.ndarray) -> dict[str, np.ndarray]:
        is_known = np.array(tested.classes)[tested.codes] != _untold(tested.classes)
        by_stretch = Classify().weighted_scores(_by_stretch(tested), weights[:, is_known])
        scores = tally(tested, weights).scores() | by_stretch
        return {name: scores[name] for name in self.metrics}

    def is_right(self, predictions: pd.DataFrame) -> pd.Series:
        is_found = (predictions["label"] == UNKNOWN) & (predictions["predicted"] != BACKGROUND)
        return super().is_right(predictions) | is_found

    def predictions(self, tested: Tested) -> pd.DataFrame:
        return Classify().predictions(tested._replace(outputs=tested.outputs[:, : len(tested.classes)]))

    def per_class(self, trials: Sequence[Tested]) -> pd.DataFrame:
        return Classify().per_class([*map(_by_stretch, trials)])

    def notes(self) -> list[str]:
        return [BY_EVENT]

    def drawings(self, title: str, trials: Mapping[str, Sequence[Tested]]) -> list[Drawing]:
        from railfuse.tasks import class_figures, event_figures

        pooled = {name: Tested.pooled(tested) for name, tested in trials.items()}
        tallies = {name: tally(tested, np.ones((1, len(tested.codes)))) for name, tested in pooled.items()}
        stretches = {name: Classify().confusion([_by_stretch(tested)]) for name, tested in pooled.items()}
        curves = "Every seed's test groups together. The dots are at the default threshold."
        return [
            Drawing("confusion", "Stretches by class", partial(class_figures.confusions, title, stretches), POOLED),
            Drawing("events", "Events found", partial(event_figures.curves, title, tallies), curves),
        ]


def tally(tested: Tested, weights: np.ndarray) -> Tally:
    from railfuse.tasks.event_scores import Tally

    about = tested.outputs[:, len(tested.classes) :]
    rows, slots = np.nonzero(about[:, CONFIDENCES])
    confidences = about[:, CONFIDENCES][rows, slots]
    is_listed = confidences >= about[rows, THRESHOLD]
    verdicts = about[:, VERDICTS][rows, slots]
    return Tally(
        confidences, verdicts, is_listed, weights[:, rows], weights @ about[:, EVENTS], weights @ about[:, KILOMETRES]
    )


def _outputs(finder: Finder, one: Pass, spans: np.ndarray, classes: list[str]) -> np.ndarray:
    """For the stretches that make up one part of a pass."""
    from railfuse.tasks.event_scores import verdicts

    def owners(events: np.ndarray) -> np.ndarray:
        return np.searchsorted(spans[:, 1], events.mean(axis=1), "right").clip(max=len(spans) - 1)

    found = finder.find(one)
    found = found.take(np.argsort(-found.confidences, kind="stable"))
    about = np.zeros((len(spans), VERDICTS.stop))
    about[:, EVENTS] = np.bincount(owners(one.marks.spans), minlength=len(spans))
    about[:, KILOMETRES] = np.diff(one.lead.metres_at(spans))[:, 0] / 1000
    about[:, THRESHOLD] = finder.threshold_
    rows = owners(found.spans)
    slots = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    fits = slots < SLOTS
    about[:, CONFIDENCES][rows[fits], slots[fits]] = found.confidences[fits]
    about[:, VERDICTS][rows[fits], slots[fits]] = verdicts(found, finder.classes_, one.marks)[fits]

    # A stretch has the class of its surest candidate, which outweighs the background from the threshold on.
    chances = np.zeros(len(spans))
    shares = np.full((len(spans), len(finder.classes_)), 1 / len(finder.classes_))
    for span, confidence, own in zip(found.spans[::-1], found.confidences[::-1], found.shares[::-1], strict=True):
        inside = shares_in(spans, *span) > 0
        chances[inside] = np.interp(confidence, [0, finder.threshold_, 1], [0, 1 / (1 + own.max()), 1])
        shares[inside] = own
    by_class = pd.DataFrame(chances[:, None] * shares, columns=finder.classes_).assign(**{BACKGROUND: 1 - chances})
    probabilities = by_class.reindex(columns=classes, fill_value=0).to_numpy() + 1e-9
    return np.hstack([probabilities / probabilities.sum(axis=1, keepdims=True), about])


def _untold(classes: list[str]) -> str:
    """The label that stands for no class, unless it is the only one of any event."""
    return UNKNOWN if set(classes) - {UNKNOWN, BACKGROUND} else ""


def _by_stretch(tested: Tested) -> Tested:
    """As a classifier's, and without the stretches whose class nobody could tell."""
    is_class = np.array(tested.classes) != _untold(tested.classes)
    is_known = is_class[tested.codes]
    probabilities = tested.outputs[is_known, : len(is_class)][:, is_class]
    return Tested(
        np.array(tested.classes)[is_class].tolist(), (is_class.cumsum() - 1)[tested.codes[is_known]], probabilities
    )
