"""The evidence behind `railfuse predict`."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfuse.data.metadata import machines_of
from railfuse.data.samples import Samples
from railfuse.drawing import WIDTH
from railfuse.features.bearing import combs
from railfuse.features.bearing.lines import CLEAR_DB, FAULTS, evidence
from railfuse.methods.bearing.classes import named_states
from railfuse.methods.bearing.fault_lines import at_fault_orders, has_orders
from railfuse.methods.bearing.rule import HEALTHY, Reading
from railfuse.reporting.diagnosis_page import line_trend
from railfuse.reporting.envelope_figures import Trace, first_trace, trace_figure
from railfuse.reporting.evidence import EvidencePage, Exhibit, Trend

PICTURE_HEIGHT = 2.4  # inches
UNFAMILIAR = "It is unlike anything in training, so do not rely on this verdict."


@dataclass
class PredictionPage:
    """What a model made of some recordings.

    Parameters
    ----------
    samples : as the model took them.
    windows, verdicts : predictions.csv and verdicts.csv.
    speeds : (samples,), how fast each seems to run, over the speed that the model takes it for.
    """

    samples: Samples
    windows: pd.DataFrame
    verdicts: pd.DataFrame
    speeds: np.ndarray

    def write(self, folder: Path) -> None:
        about = self.samples.meta.drop_duplicates("recording").reset_index(drop=True)
        EvidencePage(
            title=self.samples.name,
            verdicts=self.verdicts[["recording", "predicted", "confidence", "unfamiliar"]],
            worst_first=self._worst_first(),
            exhibit=self._exhibit,
            about=about.assign(group=machines_of(about)),
            trend=self._trend,
            notes=self.samples.notes,
        ).write(folder)

    @cached_property
    def _probabilities(self) -> pd.DataFrame:
        return self.verdicts.filter(regex="^p_").rename(columns=lambda name: name.removeprefix("p_"))

    def _worst_first(self) -> list[int]:
        """By the probability of any class but a healthy one; among equals, the surest first."""
        healthy = [name for name in self._probabilities if named_states(name) == [HEALTHY]]
        return np.lexsort([-self.verdicts["confidence"], self._probabilities[healthy].sum(axis=1)]).tolist()

    def _trend(self) -> Trend:
        if not (has_orders(self.samples).all() and self._channels(self.samples)):
            return Trend(self._probabilities, "probability", "The model's probability of each class.")
        levels = pd.DataFrame(
            [Reading.of(one).levels for one in at_fault_orders(self.samples, evidence)], columns=FAULTS
        )
        return line_trend(levels.groupby(self.samples.meta["recording"], sort=False).median().reset_index(drop=True))

    def _exhibit(self, row: int) -> Exhibit:
        """Of the recording's most typical window."""
        verdict = self.verdicts.iloc[row]
        own = self.windows.loc[self.windows["recording"] == verdict["recording"], f"p_{verdict['predicted']}"]
        window = own.sort_values().index[len(own) // 2]
        sample = self.samples.take([window])
        (best, sure), (second, less), *_ = self._probabilities.iloc[row].sort_values(ascending=False).items()
        sentences = [f"The model gives {best} {sure:.2f}, and {second} {less:.2f}."]
        speed = np.median(self.speeds[own.index])
        if verdict["unfamiliar"]:
            sentences.append(UNFAMILIAR)
        if verdict["unfamiliar"] and speed != 1:
            sentences.append(f"Its lines are those of training at {speed:.0%} of the speed; give the true rpm to both.")
        pictures = [next(iter(modality)) for modality in sample.modalities.values() if modality.kind == "image"]
        figures = [partial(_picture, picture) for picture in pictures]
        if self._channels(sample):
            trace, sentence = self._by_orders(sample) if has_orders(sample).all() else self._by_rate(sample)
            figures.append(partial(trace_figure, trace))
            sentences.append(sentence)
        return Exhibit(f"{verdict['recording']}: {best}", " ".join(sentences), figures)

    def _by_orders(self, sample: Samples) -> tuple[Trace, str]:
        reading = Reading.of(at_fault_orders(sample, evidence)[0])
        trace = self._channels(sample)[reading.channels[reading.suspect]]()
        trace.fault = FAULTS[reading.suspect]
        trace.line = reading.lines[reading.suspect]
        state, reason = reading.verdict()
        return trace, f"By its lines alone it is {state}. {reason}"

    def _by_rate(self, sample: Samples) -> tuple[Trace, str]:
        traces = [trace() for trace in self._channels(sample)]
        shaft_hz = traces[0].rpm / 60 if traces[0].rpm > 0 else combs.USUAL_SHAFT_HZ
        spectra = [combs.comb_spectrum(one.signal[None, None], one.rate, shaft_hz)[0, 0].max(axis=0) for one in traces]
        levels = np.array(spectra)[:, combs.PLANE_START :]
        channel, step = np.unravel_index(levels.argmax(), levels.shape)
        if levels.max() < CLEAR_DB:
            return traces[channel], "No impacts repeat at a steady rate."
        order = combs.order_at(combs.PLANE_START + int(step))
        in_orders = f", or {order:.2f} orders" if traces[0].rpm > 0 else ""
        return traces[channel], f"Impacts repeat at about {order * shaft_hz:.0f} Hz{in_orders} ({levels.max():.0f} dB)."

    def _channels(self, samples: Samples) -> list[partial[Trace]]:
        """For each channel of the first sample, in the order of `at_fault_orders`."""
        return [
            partial(first_trace, samples, name, channel)
            for name, modality in samples.modalities.items()
            if modality.kind == "signal"
            for channel in range(len(modality.channels))
        ]


def _picture(picture: np.ndarray) -> Figure:
    height, width, _ = picture.shape
    inches = min(PICTURE_HEIGHT / height, WIDTH / width)
    figure = Figure((inches * width, inches * height))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(picture)
    axes.set_axis_off()
    return figure
