"""Figures of the scores by operating condition, and by the number of shots."""

import numpy as np
from matplotlib.figure import Figure

from railfuse.drawing import LEAST_WIDTH, grid, heat_map, legend_below
from railfuse.reporting.summaries import SHOWN, matrix
from railfuse.results.comparison import Comparison
from railfuse.results.curves import Curve

MARKERS = "osD^vP*X<>ph"  # so that lines can be told apart in grey
DODGE = 0.5  # of the distance between two values, over which the methods are spread


def transfer(comparison: Comparison) -> Figure | None:
    if len(comparison.folds) < 2 or not any(trained_on for trained_on, _ in comparison.folds):
        return None
    shown = comparison.outcomes[:SHOWN]
    column = comparison.captioned.identity.protocol.settings.get("by", "")
    figure, plots = grid(comparison.setting, len(shown), 3, 2.9)
    for axes, outcome in zip(plots, shown, strict=True):
        means = matrix(outcome, comparison.metric)
        heat_map(axes, means, means.map("{:.2f}".format, na_action="ignore"))
        axes.set(title=outcome.name, xlabel=f"tested on {column}", ylabel=f"trained on {column}")
    return figure


def by_value(comparison: Comparison) -> Figure | None:
    if len(comparison.folds) < 2 or any(trained_on for trained_on, _ in comparison.folds):
        return None
    points = {tested: fold for (_, tested), fold in comparison.folds.items()}
    names = [outcome.name for outcome in comparison.outcomes[:SHOWN]]
    figure, [axes] = grid(comparison.setting, 1, 1, 3.2)
    places = np.arange(len(points))
    offsets = np.linspace(-DODGE / 2, DODGE / 2, len(names) + 2)[1:-1]
    marks = []
    for name, offset, marker in zip(names, offsets, MARKERS, strict=False):
        mean, low, high = _estimates(list(points.values()), name)
        marks += axes.plot(places + offset, mean, marker, ms=4)
        axes.vlines(places + offset, low, high, color=marks[-1].get_color(), lw=0.9)
    axes.set_xticks(places, list(points), rotation=90 if len(points) > SHOWN else 0)
    column = comparison.captioned.identity.protocol.settings.get("by", "")
    axes.set(xlabel=f"tested on {column}", ylabel=comparison.metric, ylim=(-0.02, 1.02), xlim=(-0.5, len(points) - 0.5))
    legend_below(figure, marks, names)
    return figure


def learning_curve(curve: Curve) -> Figure:
    counts = [shots for shots in curve.points if shots]
    places = counts + [2 * counts[-1]] * (len(curve.points) - len(counts))  # `all` stands one step further
    names = curve.names[:SHOWN]
    figure, [axes] = grid(curve.setting, 1, 1, 3.6, 1.2 * LEAST_WIDTH)
    lines = []
    for name, marker in zip(names, MARKERS, strict=False):
        mean, low, high = _estimates(list(curve.points.values()), name)
        lines += axes.plot(places, mean, marker=marker, ms=4, lw=1.2)
        axes.fill_between(places, low, high, color=lines[-1].get_color(), alpha=0.12, lw=0)
    axes.set(xscale="log", xlabel="training recordings a class", ylabel=curve.last.metric, ylim=(0, 1.02))
    axes.set_xticks(places, [str(shots or "all") for shots in curve.points])
    axes.minorticks_off()
    legend_below(figure, lines, names)
    return figure


def _estimates(comparisons: list[Comparison], name: str) -> np.ndarray:
    """(3, comparisons): one configuration's mean and interval in each, or NaN where it has none."""
    found = np.full((3, len(comparisons)), np.nan)
    for place, comparison in enumerate(comparisons):
        columns = [f"{comparison.metric}_{part}" for part in ("mean", "low", "high")]
        for outcome, values in zip(comparison.outcomes, comparison.summary[columns].to_numpy(), strict=True):
            if outcome.name == name:
                found[:, place] = values
    return found
