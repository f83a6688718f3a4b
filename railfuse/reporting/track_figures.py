"""Figures of the profile: corrugation along the track, its spectra, and the signals before and after grinding."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from railfuse.data.motion import KMH
from railfuse.data.places import chainage
from railfuse.drawing import BLUE, GREY, RED, WIDTH, grid
from railfuse.features.wavelengths import BANDS, EDGES, THIRD, band_means
from railfuse.monitor.distance import CELL_M
from railfuse.monitor.grindings import Pair
from railfuse.monitor.patches import mean_spectrum
from railfuse.monitor.places import rail_name
from railfuse.monitor.plan import Plan, thirds
from railfuse.monitor.profile import RECORDING, Profile
from railfuse.monitor.rail import Rail
from railfuse.monitor.survey import Survey
from railfuse.monitor.units import ACCELERATION

MOST_COLUMNS = 600
MOST_CHANNELS = 4
RANGE_DB = 40
EXCESS_DB = 24


def label_chainage(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter(lambda value, _: chainage(value))


def along_track(survey: Survey, plan: Plan, rails: list[Rail]) -> Figure:
    """For each rail, its excess over the background by wavelength, above its level as a share of the limit."""
    across = 1 if len(rails) < 3 else 2
    rows = -(-len(rails) // across)
    figure, plots = grid(
        f"{survey.name}: {survey.line.channels[survey.line.main]}", 2 * across * rows, across, 1.45, WIDTH
    )
    for axes in plots:
        axes.set_visible(False)
    for number, rail in enumerate(rails):
        above, below = (plots[(2 * (number // across) + row) * across + number % across] for row in (0, 1))
        metres = _metres(rail, below)
        borders, excess = _columns(metres, band_means(rail.latest, 3) / band_means(rail.background, 3))
        shown = np.flatnonzero(np.isfinite(excess).any(axis=0))
        scale = _spectral_axis(survey, EDGES, above.yaxis, above.set_yscale)
        decibels = 10 * np.log10(excess.T.clip(min=1e-3))
        mesh = above.pcolormesh(borders, scale, decibels, cmap="magma", vmin=0, vmax=EXCESS_DB, rasterized=True)
        above.set(visible=True, title=rail_name(rail.section, rail.side), xticks=[])
        above.set_ylim(*sorted(scale[[shown[0], shown[-1] + 1]]))

        shares = np.sqrt(np.fmax.reduce(_columns(metres, rail.levels / rail.limits)[1], axis=1))
        below.stairs(shares, borders, baseline=None, color=BLUE, lw=1)
        below.axhline(1, color=GREY, lw=0.8, ls="--")
        for patch in (patch for patch in plan.patches if patch.rail is rail):
            ends = metres[patch.span][[0, -1]] + [-CELL_M / 2, CELL_M / 2]
            is_over = patch.worst >= rail.limits[patch.band]
            below.axvspan(*ends, color=RED if is_over else GREY, alpha=0.2, lw=0)
        below.set(
            visible=True, xlim=above.get_xlim(), ylim=(0, max(1.3, 1.05 * np.nanmax(shares))), ylabel="level / limit"
        )
    figure.colorbar(mesh, ax=plots, label="dB over the background", shrink=min(1, 1.2 / rows), aspect=30, pad=0.01)
    return figure


def spectra(survey: Survey, plan: Plan, rails: list[Rail], most: int) -> Figure:
    """Of the most pressing stretches or, if there are none, of the rails."""
    named = zip(plan.stretches["stretch"], plan.patches, strict=True)
    found = [(patch.rail, name, patch.spectrum) for name, patch in named][:most]
    found = found or [(rail, "all of it", mean_spectrum(rail.latest)) for rail in rails]
    figure, plots = grid(survey.name, len(found), 4 if len(found) > 3 else 3, 2.2)
    for axes, (rail, name, spectrum) in zip(plots, found, strict=True):
        middles = _spectral_axis(survey, EDGES[THIRD // 2 :: THIRD], axes.xaxis, axes.set_xscale)
        axes.plot(middles, thirds(spectrum), "o-", ms=3, color=RED, label="measured")
        axes.plot(middles, thirds(rail.background), color=GREY, label="background")
        axes.set(title=f"{rail_name(rail.section, rail.side)}\n{name}", ylabel=f"level ({survey.line.unit})")
        _logarithmic(axes.yaxis, axes.set_yscale)
    figure.legend(handles=list(plots[0].lines), loc="outside lower center", ncols=2)
    return figure


def signals(survey: Survey, pair: Pair) -> Figure | None:
    """The paper's figure 3."""
    runs = _runs(survey, pair)
    if not runs:
        return None
    line = survey.line
    figure, plots = grid(_title(survey, pair), min(len(line.channels), MOST_CHANNELS), 1, 1.6, WIDTH)
    for channel, axes in enumerate(plots):
        unit = line.units[channel]
        for (name, run), colour in zip(runs.items(), (RED, BLUE), strict=True):
            extremes = run.extremes[:, channel] * unit.size * [-1, 1]
            borders, ranges = _columns(_along(run, axes), extremes, np.fmax)
            axes.stairs(ranges[:, 1], borders, baseline=-ranges[:, 0], fill=True, color=colour, alpha=0.6, label=name)
        unit_name = {ACCELERATION: "m/s²", "pa": "Pa"}.get(unit.name, unit.name)
        axes.set_ylabel(line.channels[channel] + (f" ({unit_name})" if unit_name else ""))
    figure.legend(handles=list(plots[0].patches), loc="outside lower center", ncols=2)
    return figure


def spectrograms(survey: Survey, pair: Pair) -> Figure | None:
    """The paper's figure 4. At a changing speed, corrugation's line rises and falls, and a resonance's stays level."""
    runs = _runs(survey, pair)
    if not runs:
        return None
    channels = survey.line.channels[:MOST_CHANNELS]
    figure, plots = grid(_title(survey, pair), 2 * len(channels), 2, 1.9, WIDTH)
    for channel, channel_name in enumerate(channels):
        top = 10 * np.log10(max(np.nan_to_num(run.powers[:, channel]).max() for run in runs.values()) + 1e-30)
        for axes, (name, run) in zip(plots[2 * channel :], runs.items(), strict=False):
            borders, found = _columns(
                _along(run, axes), np.column_stack([run.powers[:, channel], run.cells["speed_kmh"]])
            )
            speeds = np.interp(borders, borders[:-1][np.isfinite(found[:, -1])], found[np.isfinite(found[:, -1]), -1])
            x, hertz = np.broadcast_arrays(borders, np.outer(EDGES, speeds / KMH))
            decibels = 10 * np.log10(found[:, :BANDS].T + 1e-30)
            axes.pcolormesh(x, hertz, decibels, cmap="magma", vmin=top - RANGE_DB, vmax=top, rasterized=True)
            axes.set(title=f"{channel_name}, {name}", ylabel="Hz")
            _logarithmic(axes.yaxis, axes.set_yscale)
            if np.isfinite(decibels).any():
                axes.set_ylim(hertz[:-1, :-1][np.isfinite(decibels)].min(), hertz[1:, 1:][np.isfinite(decibels)].max())
    return figure


def _title(survey: Survey, pair: Pair) -> str:
    return f"{survey.name}: {pair.name}, ground {pair.date:%Y-%m-%d}"


def _runs(survey: Survey, pair: Pair) -> dict[str, Profile]:
    """The cells of the recordings before and after, if both were kept."""
    if survey.profile is None:
        return {}
    cells = survey.profile.cells[RECORDING].reset_index()
    runs = {}
    for name, windows in (("before", pair.before), ("after", pair.after)):
        rows = cells.merge(windows[RECORDING].drop_duplicates())["index"].to_numpy()
        at_speed = f", {windows['speed_kmh'].median():.0f} km/h" if survey.line.has_speeds else ""
        runs[name + at_speed] = survey.profile.take(rows)
    return runs if all(runs.values()) else {}


def _along(run: Profile, axes: Axes) -> np.ndarray:
    metres = (run.cells["position"] + run.cells["drift_m"]).to_numpy()
    if np.isnan(metres).any():
        axes.set(xticks=[], xlabel="the recordings, one after another")
        return (np.arange(len(run)) + 0.5) * CELL_M
    label_chainage(axes)
    return metres


def _metres(rail: Rail, axes: Axes) -> np.ndarray:
    if rail.cells["position"].isna().any():
        axes.set(xticks=[], xlabel="the recordings, one after another")
        return (np.arange(len(rail.places)) + 0.5) * CELL_M
    label_chainage(axes)
    return (rail.places + 0.5) * CELL_M


def _columns(metres: np.ndarray, values: np.ndarray, combine: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced borders, and between each two the mean of the (places, bands) values; NaN where there are none."""
    first = metres.min() // CELL_M * CELL_M
    step = CELL_M * (1 + (metres.max() - first) // CELL_M // MOST_COLUMNS)
    columns = ((metres - first) // step).astype(int)
    order = np.argsort(columns, kind="stable")
    filled, starts = np.unique(columns[order], return_index=True)
    found = np.full((columns.max() + 1, values.shape[1]), np.nan)
    parts = np.split(values[order], starts[1:])
    found[filled] = [combine.reduce(part) if combine else mean_spectrum(part) for part in parts]
    return first + step * np.arange(len(found) + 1), found


def _spectral_axis(survey: Survey, wavenumbers: np.ndarray, axis: Any, set_scale: Any) -> np.ndarray:
    """Label an axis with wavelengths or, without speeds, with frequencies; returns those."""
    _logarithmic(axis, set_scale)
    axis.set_label_text("wavelength (mm)" if survey.line.has_speeds else "Hz")
    return 1000 / wavenumbers if survey.line.has_speeds else wavenumbers * survey.line.usual_kmh / KMH


def _logarithmic(axis: Any, set_scale: Any) -> None:
    set_scale("log")
    axis.set_major_locator(LogLocator(subs=(1, 3), numticks=12))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(LogLocator(subs=()))
