"""Any classifier as a `Finder`: it learns windows cut around the marks and between them, and is then slid along."""

from dataclasses import dataclass, field, replace

import numpy as np

from railfuse.data.passes.aligned import Pass
from railfuse.data.passes.events import BACKGROUND
from railfuse.data.samples import Samples
from railfuse.methods.base import Details, Method
from railfuse.methods.scanning.candidates import Candidates
from railfuse.methods.scanning.finder import Finder, Part, frames_like, labelled, usual_event
from railfuse.methods.scanning.framing import Framing, joined
from railfuse.methods.scanning.windows import by_salience, slid
from railfuse.tags import tagged

EVENT_LENGTHS = 4  # of the median, in a window
LEAST_POINTS = 256
LONGEST_S = 1.0
PICTURE_LENGTHS = (0.25, 12)  # in widths: the shortest window and the longest
OVERLAP = 4
INSIDE = 0.75  # of an event, or of the window if that is shorter, for the window to show it
MOST_EVENT_WINDOWS = 3000
BACKGROUND_EACH = 2  # windows, for each that shows an event
LEAST_BACKGROUND = 300


@tagged("sliding")
@dataclass(kw_only=True, eq=False, repr=False)
class Sliding(Finder):
    """A classifier of windows, each four times as long as the usual event.

    Parameters
    ----------
    classifier : any method that classifies.
    """

    classifier: Method = field(default_factory=Method)

    def select(self, samples: Samples) -> list[str]:
        return self.classifier.select(samples)

    def probed(self, samples: Samples) -> np.ndarray:
        return self.classifier.probed(samples)

    def details(self) -> Details:
        return self.classifier.details()

    def parts(self) -> list[Method]:
        return [self, *self.classifier.parts()]

    def _frame(self, passes: list[Pass]) -> Framing:
        lead = passes[0].lead
        limits = (
            (LEAST_POINTS, max(LONGEST_S * lead.rate, LEAST_POINTS))
            if lead.rate
            else lead.across * np.array(PICTURE_LENGTHS)
        )
        return Framing(frames_like(passes, float(np.clip(EVENT_LENGTHS * usual_event(passes), *limits))))

    def _learn(self, parts: list[Part], is_final: bool) -> None:
        centres = [self.framing_.grid(part.one, OVERLAP) for part in parts]
        labels = [self._labels(part.one, own) for part, own in zip(parts, centres, strict=True)]
        chosen = np.split(self._chosen(np.concatenate(labels)), np.cumsum([len(own) for own in labels])[:-1])
        windows = []
        for part, own, names, is_chosen in zip(parts, centres, labels, chosen, strict=True):
            if is_chosen.any():
                cut = self.framing_.cut(part.one, own[is_chosen])
                windows.append(replace(cut, meta=cut.meta.assign(label=names[is_chosen], split_group=str(part.group))))
        self.classifier = self.classifier.unfitted(self.seed, self.device).fit(labelled(joined(windows)))

    def _find(self, one: Pass) -> Candidates:
        return slid(self._judge, self.framing_, one, OVERLAP, by_salience(self.framing_), self.threshold_)

    def _judge(self, windows: Samples) -> np.ndarray:
        by_class = dict(zip(self.classifier.classes_, self.classifier.predict_proba(windows).T, strict=True))
        return np.column_stack([by_class.get(label, np.zeros(len(windows))) for label in self.labels_])

    def _labels(self, one: Pass, centres: np.ndarray) -> np.ndarray:
        """A window that only touches an event is neither that nor background, and is left blank."""
        spans = self.framing_.spans(one, centres)
        labels = np.full(len(spans), BACKGROUND, object)
        shown = np.zeros(len(spans))
        for (first, last), label in zip(one.marks.spans, one.marks.labels, strict=True):
            common = (np.minimum(spans[:, 1], last) - np.maximum(spans[:, 0], first)).clip(min=0)
            labels[(common > 0) & (shown == 0)] = ""
            shows = (common >= INSIDE * np.minimum(np.diff(spans)[:, 0], last - first)) & (common > shown)
            labels[shows] = str(label)
            shown[shows] = common[shows]
        return labels

    def _chosen(self, labels: np.ndarray) -> np.ndarray:
        """Which windows to learn from. Memory and time do not grow with the length of the track."""
        rng = np.random.default_rng(self.seed)
        is_chosen = np.zeros(len(labels), bool)
        for label in self.labels_:
            rows = rng.permutation(np.flatnonzero(labels == label))
            is_chosen[rows[: MOST_EVENT_WINDOWS // len(self.labels_)]] = True
        count = max(BACKGROUND_EACH * is_chosen.sum(), LEAST_BACKGROUND)
        is_chosen[rng.permutation(np.flatnonzero(labels == BACKGROUND))[:count]] = True
        return is_chosen
