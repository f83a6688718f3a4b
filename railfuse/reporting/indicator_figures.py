"""Figures of the indicator along the track and over time."""

from typing import Any

import matplotlib.dates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from railfuse.drawing import BLUE, GREY, RED, grid
from railfuse.monitor.distance import CELL_M
from railfuse.monitor.grindings import Pair, dates_for
from railfuse.monitor.places import NOWHERE, RAIL, latest, rail_name
from railfuse.monitor.ranking import measured
from railfuse.monitor.survey import Survey
from railfuse.reporting.track_figures import label_chainage

MOST_POINTS = 1500
GAP = 5  # usual steps


def _trace(axes: Axes, placed: pd.DataFrame, **look: Any) -> None:
    """The indicator, broken where the track was not measured. A long run shows its local maxima."""
    if (placed["place"] != NOWHERE).all():
        values = placed.groupby((placed["place"] + 0.5) * CELL_M)["lwvaf"].mean()
        label_chainage(axes)
    else:
        values = placed["lwvaf"].groupby(level=0).first().reset_index(drop=True)
        axes.set_xlabel("window")
    starts = np.arange(0, len(values), 1 + len(values) // MOST_POINTS)
    x = values.index.to_numpy(float)[starts]
    y = np.fmax.reduceat(values.to_numpy(), starts)
    gaps = 1 + np.flatnonzero(np.diff(x) > GAP * np.diff(x).min(initial=np.inf))
    axes.plot(np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), marker=".", ms=1.5, lw=1, **look)


def along_track(survey: Survey, rails: list[tuple[str, str]]) -> Figure | None:
    by_rail = survey.scored.groupby(RAIL)
    found = {rail: now for rail in rails if len(now := latest(measured(by_rail.get_group(rail))))}
    if not found:
        return None
    figure, plots = grid(survey.name, len(found), 2, 1.5)
    highest = max(now["lwvaf"].max() for now in found.values())
    for axes, (rail, now) in zip(plots, found.items(), strict=True):
        _trace(axes, now, color=BLUE)
        axes.set(title=rail_name(*rail), ylim=(0, 1.05 * highest or 1), ylabel="LWVAF")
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


def _known_by_date(rail: pd.DataFrame) -> pd.Series:
    placed = measured(rail)
    by_date = placed.groupby([placed["date"].dt.normalize(), "place"])["lwvaf"].mean().unstack()
    return by_date.ffill().bfill().mean(axis=1)  # a place that is first measured later is no change


def trends(survey: Survey, sections: list[str]) -> Figure | None:
    windows = survey.scored
    if windows["date"].dt.normalize().nunique() < 2:
        return None
    means = pd.concat({rail: _known_by_date(own) for rail, own in windows.groupby(RAIL)}, names=[*RAIL, "date"])
    sections = [section for section in sections if section in means]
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
