"""A recording's envelope spectrum with its fault lines marked, and the trend of such lines."""

from dataclasses import dataclass

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from railfuse.data.kinematics import ORDERS
from railfuse.data.samples import Samples
from railfuse.drawing import BLUE, GREEN, GREY, ORANGE, RED, WIDTH, grid, legend_below
from railfuse.features.bearing import combs
from railfuse.features.bearing.lines import FAULTS, HARMONICS, Line, impact_orders, top_order
from railfuse.features.bearing.order_spectra import STEPS, order_spectra
from railfuse.reporting.outline import outline

FAULT_COLOURS = dict(zip(FAULTS, (RED, BLUE, GREEN, ORANGE), strict=True))
TOP_ORDER = 20  # where no fault orders say how far to draw
WAVEFORM_TURNS = 8
WAVEFORM_COLUMNS = 300
LEAST_HEIGHT = 10  # times the floor, so that noise alone looks small
HEIGHT = 2.1  # inches
# Left, bottom, width and height, as shares of the figure. A fixed layout is drawn twice as fast.
WAVEFORM_BOX = (0.06, 0.21, 0.21, 0.66)
SPECTRUM_BOX = (0.34, 0.21, 0.65, 0.66)


@dataclass
class Trace:
    """One channel of one recording, to be drawn.

    Parameters
    ----------
    name : of the channel.
    signal, rate : (points,), and in Hz.
    rpm : as stated; NaN if unknown, and the axis is then in Hz.
    orders : bpfo, bpfi, bsf and ftf, if they are known.
    fault, line : the fault whose band is shown and whose sidebands are marked, and its evidence.
    """

    name: str
    signal: np.ndarray
    rate: float
    rpm: float = np.nan
    orders: list[float] | None = None
    fault: str = ""
    line: Line | None = None


def first_trace(samples: Samples, name: str, channel: int) -> Trace:
    """One channel of the first sample, in its full band."""
    signal = samples.modalities[name].in_full_band()
    rate = signal.conditions["rate"][signal.rows[0]]
    rpm, *orders = samples.meta.head(1).reindex(columns=["rpm", *ORDERS]).iloc[0].tolist()
    known_orders = orders if orders[0] + orders[1] > 0 else None
    return Trace(signal.channel_names(name)[channel], next(iter(signal))[channel], rate, rpm, known_orders)


def trace_figure(trace: Trace) -> Figure:
    figure = Figure((WIDTH, HEIGHT))
    _waveform(figure.add_axes(WAVEFORM_BOX), trace)
    envelope_spectrum(figure.add_axes(SPECTRUM_BOX), trace)
    return figure


def envelope_spectrum(axes: Axes, trace: Trace) -> None:
    """Of the band that the evidence came from, or else of the one with the highest line."""
    has_speed = trace.rpm > 0
    nominal_hz = trace.rpm / 60 if has_speed else combs.USUAL_SHAFT_HZ
    faults = impact_orders(*trace.orders) if trace.orders and has_speed else {}
    spectra = order_spectra(trace.signal, trace.rate, nominal_hz, top_order(faults) if faults else TOP_ORDER)
    line = trace.line if trace.line and trace.line.level >= 0 else None
    band = int(line.band) if line else spectra.envelopes[:, STEPS // 2 :].max(axis=1).argmax()
    hertz = np.arange(spectra.envelopes.shape[1]) / STEPS * nominal_hz
    places = hertz / (line.shaft_hz if line else nominal_hz) if has_speed else hertz
    is_sampled = hertz < trace.rate / 2
    heights = np.exp(spectra.envelopes[band, is_sampled] / 2)
    axes.plot(places[is_sampled], heights, color="black", lw=0.6)
    low_hz, high_hz = spectra.bands_hz[band]
    axes.set(xlim=(0, places[is_sampled][-1]), ylim=(0, 1.12 * max(heights.max(), LEAST_HEIGHT)))
    axes.set(xlabel="orders of the shaft" if has_speed else "Hz", ylabel="times the floor")
    axes.set_title(f"envelope of {low_hz:.0f} to {high_hz:.0f} Hz", loc="left", y=1)
    axes.locator_params(axis="y", nbins=3)
    if faults:
        _mark(axes, faults, trace.fault, line)


def trends(title: str, levels: pd.DataFrame, unit: str, limit: float | None) -> Figure:
    """A plot for each `group`, and in it a line against `date` for each other column."""
    by_group = levels.groupby("group", sort=False)
    figure, plots = grid(title, by_group.ngroups, 2, 2.3, WIDTH)
    names = [name for name in levels if name not in ("group", "date") and levels[name].notna().any()]
    lowest = levels[names].min(axis=None)
    highest = levels[names].max(axis=None)
    for axes, (group, rows) in zip(plots, by_group, strict=True):
        rows = rows.sort_values("date")
        lines = [
            axes.plot(rows["date"], rows[name], ".-", ms=3, lw=0.8, c=FAULT_COLOURS.get(name))[0] for name in names
        ]
        if limit:
            axes.axhline(limit, color=GREY, lw=0.8, ls=":")
        axes.set(title=str(group), ylabel=unit, ylim=(min(lowest, 0), 1.05 * max(highest, limit or 1)))
        axes.xaxis.set_major_formatter(matplotlib.dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
    legend_below(figure, lines, names)
    return figure


def _mark(axes: Axes, faults: dict[str, tuple[float, float]], suspect: str, line: Line | None) -> None:
    marks = {}
    for fault, (order, spacing) in faults.items():
        if np.isnan(order) or (fault == "cage" and suspect != fault):
            continue
        colour = FAULT_COLOURS[fault]
        is_suspect = line is not None and fault == suspect
        harmonics = HARMONICS * (line.order if line and is_suspect else order)
        across = axes.get_xaxis_transform()
        axes.vlines(harmonics, 0, 1, colour, lw=2.5 if is_suspect else 1, alpha=0.35, transform=across, zorder=0)
        marks[fault] = Line2D([], [], color=colour, alpha=0.5, lw=2.5 if is_suspect else 1)
        if is_suspect and spacing > 0:
            sidebands = (harmonics[:, None] + spacing * np.array([-1, 1])).ravel()
            [marks["its sidebands"]] = axes.plot(
                sidebands, [0.96] * len(sidebands), "v", c=colour, ms=4, transform=across
            )
    axes.legend(marks.values(), marks, loc="lower right", bbox_to_anchor=(1, 0.97), ncols=len(marks))


def _waveform(axes: Axes, trace: Trace) -> None:
    """A few turns, or all of it where the speed is unknown."""
    points = int(WAVEFORM_TURNS * 60 / trace.rpm * trace.rate) if trace.rpm > 0 else len(trace.signal)
    places, extremes = outline(trace.signal[:points], WAVEFORM_COLUMNS)
    axes.plot(1000 * places / trace.rate, extremes, color=GREY, lw=0.6)
    axes.set_xlabel("ms")
    axes.set_title(trace.name, loc="left", y=1)
    axes.locator_params(nbins=3)
