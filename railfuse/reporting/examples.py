"""Examples of each class, as `railfuse inspect` draws them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from railfuse.data.samples import Modality, Samples
from railfuse.drawing import grid
from railfuse.features import spectra
from railfuse.features.bearing.combs import LEAST_POINTS
from railfuse.reporting.envelope_figures import envelope_spectrum, first_trace

EXAMPLES = 3
MOST_CLASSES = 12
MOST_FEATURES = 16
MOST_POINTS = 4096
MOST_BANDS = 256
NAME_SHOWN = 30  # the last characters of a group's name


def examples(samples: Samples, name: str) -> Figure:
    """A row per class: three pictures, or two waveforms and the spectra of three, from different groups."""
    modality = samples.modalities[name]
    classes = samples.classes[:MOST_CLASSES]
    title = f"{samples.name}: {name}"
    if modality.kind == "table":
        figure, plots = grid(title, min(len(modality.channels), MOST_FEATURES), 4, 1 + 0.2 * len(classes))
        for axes, feature, values in zip(plots, modality.channels, modality.values().T, strict=False):
            axes.boxplot(
                [values[samples.labels == label] for label in classes], orientation="horizontal", tick_labels=classes
            )
            axes.set_title(feature)
        return figure

    height, width = next(iter(modality)).shape[:2] if modality.kind == "image" else (1, 3)
    figure, plots = grid(title, EXAMPLES * len(classes), EXAMPLES, 0.45 + min(3.4 * height / width, 1.4))
    for place, label in enumerate(classes):
        rows = samples.meta[samples.labels == label].drop_duplicates("group").index.to_numpy()
        rows = np.unique(rows[np.linspace(0, len(rows) - 1, EXAMPLES).astype(int)])
        row = plots[EXAMPLES * place : EXAMPLES * (place + 1)]
        for axes, group in zip(row, samples.column("group")[rows], strict=False):
            axes.set_title(f"{label}: {group[-NAME_SHOWN:]}")
        if modality.kind == "image":
            for axes, image in zip(row, modality.take(rows), strict=False):
                axes.imshow(image)
            for axes in row:
                axes.set_axis_off()
        else:
            _signals(row, modality.take(rows), label)
    return figure


def envelope_spectra(samples: Samples, name: str) -> Figure | None:
    """A row per class: the first channel of two samples from different groups, with any fault lines marked."""
    if samples.modalities[name].kind != "signal" or samples.modalities[name].lengths().min() < LEAST_POINTS:
        return None
    classes = samples.classes[:MOST_CLASSES]
    figure, plots = grid(f"{samples.name}: {name}", 2 * len(classes), 2, 1.8)
    for place, label in enumerate(classes):
        rows = samples.meta[samples.labels == label].drop_duplicates("group").index
        for axes, row in zip(plots[2 * place :], (rows[0], rows[-1]), strict=False):
            envelope_spectrum(axes, first_trace(samples.take([row]), name, 0))
            axes.set_title(f"{label}: {samples.column('group')[row][-NAME_SHOWN:]}", loc="left", y=1)
    return figure


def _signals(plots: list[Axes], modality: Modality, label: str) -> None:
    for place, sample in enumerate(modality):
        if place < len(plots) - 1:
            shown = sample[0, :MOST_POINTS]
            plots[place].plot(1000 * np.arange(len(shown)) / modality.rate, shown, lw=0.5, color=f"C{place}")
            plots[place].set_xlabel("ms", labelpad=0)
        count = min(MOST_BANDS, sample.shape[1] // 2)
        levels = 10 * spectra.band_spectrum(sample[0], count) / np.log(10)
        plots[-1].plot(modality.rate / 2 * spectra.warped(count, spectra.USUAL_WARP)[1:], levels[1:], lw=0.7)
    plots[-1].set(xscale="log", title=f"{label}: spectra (dB)")
    plots[-1].set_xlabel("Hz", labelpad=0)
    plots[-1].xaxis.set_major_formatter("{x:g}")
    plots[-1].minorticks_off()
