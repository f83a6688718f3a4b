"""Figures of the indicator along the track and over time."""

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from railfuse.data.places import chainage
from railfuse.data.samples import Samples
from railfuse.drawing import BLUE, GREY, RED, WIDTH, grid
from railfuse.methods.lwvaf.band import narrow_bands
from railfuse.monitor.grindings import Pair, dates_for
from railfuse.monitor.priorities import latest
from railfuse.monitor.survey import Survey

MOST_POINTS = 1500
MOST_COLUMNS = 500
GAP = 5  # usual steps
RANGE_DB = 40


def _along(axes: Axes, run: pd.DataFrame) -> pd.Series:
    """The windows' places in order, by chainage if they have one; the axis is labelled to match."""
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if run["position"].notna().all():
        axes.xaxis.set_major_formatter(lambda value, _: chainage(value))
        return run["position"].sort_values()
    axes.set_xlabel("window")
    return pd.Series(range(len(run)), run.index)


def _trace(axes: Axes, run: pd.DataFrame, **look: object) -> None:
    """The indicator, broken where the track was not measured. A long run shows its local maxima."""
    places = _along(axes, run)
    starts = np.arange(0, len(places), 1 + len(places) // MOST_POINTS)
    x = places.to_numpy(float)[starts]
    y = np.maximum.reduceat(run.loc[places.index, "lwvaf"].to_numpy(), starts)
    gaps = 1 + np.flatnonzero(np.diff(x) > GAP * _step(x))
    axes.plot(np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), marker=".", ms=3, lw=1, **look)  # type: ignore[arg-type]


def _step(places: np.ndarray) -> float:
    steps = np.diff(np.unique(places))
    return float(np.median(steps)) if len(steps) else 1.0


def _spectrogram(axes: Axes, places: np.ndarray, edges: np.ndarray, powers: np.ndarray) -> None:
    """A cell per window, and a blank one between windows, which opens where the track was not measured."""
    step = _step(places)
    levels = 10 * np.log10(powers + 1e-30)
    ends = np.minimum(places + GAP / 2 * step, np.append(places[1:], places[-1] + step))
    borders = np.column_stack([places, ends]).ravel() - step / 2
    cells = np.insert(levels, range(1, len(levels)), np.nan, axis=0).T
    axes.pcolormesh(
        borders, edges, cells, cmap="magma", vmin=levels.max() - RANGE_DB, vmax=levels.max(), rasterized=True
    )
    axes.set(yscale="log", ylabel="Hz", xticks=[])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if edges[-1] < 100 * edges[0] else (1,)))
    axes.minorticks_off()


def along_track(survey: Survey, samples: Samples, rails: list[tuple[str, str]]) -> Figure | None:
    """Each rail's spectrogram above its indicator, for rails whose latest run is among the new recordings."""
    now = latest(survey.windows)
    now = now[now["batch"] == survey.windows["batch"].max()]
    runs = {
        f"{section} {side}".strip(): now[(now["section"] == section) & (now["side"] == side)] for section, side in rails
    }
    runs = {name: run for name, run in runs.items() if len(run)}
    if not runs:
        return None
    model = survey.model
    across = min(len(runs), 2)
    channel = int(model.weights_.reshape(len(model.channels_), -1).sum(axis=1).argmax())
    name, place = [(n, c) for n, sensor in model.inputs_.sensors.items() for c in range(len(sensor.channels))][channel]
    low, high = model.bands_[name][place]
    shown = (low / 4, 3 * high) if high else model.passband(name)
    title = f"{survey.name}: the spectrogram of {model.channels_[channel]}, and the indicator"
    figure, plots = grid(title, 2 * across * -(-len(runs) // across), across, 1.5, WIDTH)
    for axes in plots:
        axes.set_visible(False)
    for number, (rail, run) in enumerate(runs.items()):
        above, below = (plots[(2 * (number // across) + row) * across + number % across] for row in (0, 1))
        places = _along(below, run)[:: 1 + len(run) // MOST_COLUMNS]
        edges, powers = narrow_bands(samples.modalities[name].take(run.loc[places.index, "row"].to_numpy()), shown)
        _spectrogram(above, places.to_numpy(float), edges, powers[:, place])
        for edge in (low, high) if high else ():
            above.axhline(edge, color="#56b4e9", lw=0.8, ls="--")
        date = run["date"].max()
        above.set(visible=True, title=rail if pd.isna(date) else f"{rail}, {date:%Y-%m-%d}")
        _trace(below, run, color=BLUE)
        below.axhline(1, color=GREY, lw=0.6, ls=":")
        below.set(visible=True, xlim=above.get_xlim(), ylim=(0, 1.05 * now["lwvaf"].max() or 1), ylabel="LWVAF")
    return figure


def before_and_after(name: str, compared: list[Pair]) -> Figure | None:
    if not compared:
        return None
    figure, plots = grid(name, len(compared), 4, 1.7)
    for axes, pair in zip(plots, compared, strict=True):
        _trace(axes, pair.before, color=RED, label="before")
        _trace(axes, pair.after, color=BLUE, label="after")
        axes.xaxis.set_major_locator(MaxNLocator(2, integer=True))
        axes.set(title=f"{pair.name}, ground {pair.date:%Y-%m-%d}", ylim=(0, None))
    figure.legend(handles=list(plots[0].lines), loc="outside lower center", ncols=2)
    return figure


def trends(survey: Survey, sections: list[str]) -> Figure | None:
    windows = survey.windows
    if windows["date"].dt.normalize().nunique() < 2:
        return None
    means = windows.groupby(["section", "side", windows["date"].dt.normalize()])["lwvaf"].mean()
    figure, plots = grid(survey.name, len(sections), 4, 1.9)
    sides = sorted(windows["side"].unique())
    lines = {}
    for axes, section in zip(plots, sections, strict=True):
        for side, runs in means[section].groupby("side"):
            [lines[side or "LWVAF"]] = axes.plot(runs[side], "o-", ms=3, color=f"C{sides.index(side)}")
            for date in dates_for(survey.grindings, section, side):
                lines["grinding"] = axes.axvline(date, color=GREY, ls="--", lw=1)
        ticks = matplotlib.dates.AutoDateLocator(minticks=2, maxticks=5)
        axes.xaxis.set(major_locator=ticks, major_formatter=matplotlib.dates.ConciseDateFormatter(ticks))
        axes.set(title=section, ylim=(0, 1.08 * means.max()))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4)
    return figure


def sensitivity_grid(name: str, tables: dict[str, pd.DataFrame]) -> Figure:
    figure, plots = grid(name, len(tables), 3, 2.5)
    for axes, (title, table) in zip(plots, tables.items(), strict=True):
        axes.imshow(
            table.abs(),
            cmap="Oranges",
            vmin=0,
            vmax=max(20, 1.5 * table.abs().max(axis=None)),
            aspect="auto",
            interpolation="none",
        )
        for (row, column), value in np.ndenumerate(table):
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", size=8, in_layout=False)
        axes.set_xticks(range(table.shape[1]), map(str, table.columns))
        axes.set_yticks(range(len(table)), map(str, table.index))
        axes.set(title=title, xlabel="t / σ²", ylabel="k")
    return figure
