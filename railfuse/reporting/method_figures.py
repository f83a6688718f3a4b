"""Figures of what the methods report of themselves: learning curves, bars and layers."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from railfuse.drawing import BLUE, COLOURS, grid, legend_below
from railfuse.errors import listing
from railfuse.results.records import WHOLE, Outcome

MOST_BARS = 20
MOST_IN_LEGEND = 12


def curves(title: str, outcomes: list[Outcome]) -> Figure | None:
    """A plot per configuration and first word of a curve's name, with a line per seed."""
    found: dict[tuple[str, str], dict[str, list]] = {}
    for outcome in outcomes:
        for trial in outcome.trials:
            for name, points in trial.extras.curves.items():
                family, _, member = name.partition("_")
                found.setdefault((outcome.name, family), {}).setdefault(member, []).append(points)
    if not found:
        return None
    figure, plots = grid(title, len(found), 4 if len(found) > 3 else 3, 2.3)
    names = dict.fromkeys(member for members in found.values() for member in members)
    colours = dict(zip(names, itertools.cycle(COLOURS)))
    for axes, ((name, family), members) in zip(plots, found.items(), strict=True):
        for member, lines in members.items():
            axes.add_collection(LineCollection(lines, colors=colours[member], linewidths=0.8, alpha=0.6))
        axes.autoscale()
        axes.set(title=name, xlabel="step", ylabel=family)
    legend_below(figure, [Line2D([], [], color=colour) for colour in colours.values()], list(colours))
    return figure


def bars(title: str, outcomes: list[Outcome]) -> Figure | None:
    """Means over seeds, with their standard deviations. Configurations with equal bars share a plot."""
    found: list[tuple[list[str], str, pd.DataFrame]] = []
    for outcome in outcomes:
        per_seed = [trial.extras.bars for trial in outcome.trials]
        for measure in dict.fromkeys(measure for seed in per_seed for measure in seed):
            values = pd.DataFrame([seed.get(measure, {}) for seed in per_seed]).fillna(0)
            twin = next((names for names, other, seen in found if other == measure and seen.equals(values)), None)
            if twin is None:
                found.append(([outcome.name], measure, values))
            else:
                twin.append(outcome.name)
    if not found:
        return None
    tallest = min(max(values.shape[1] for _, _, values in found), MOST_BARS)
    figure, plots = grid(title, len(found), 2, 0.9 + 0.19 * tallest, paper_across=1)
    for axes, (names, measure, values) in zip(plots, found, strict=True):
        means = values.mean().nlargest(MOST_BARS)[::-1]
        counted = values.isin([0, 1]).all(axis=None)
        axes.barh(means.index, means, xerr=None if counted else values.std()[means.index].fillna(0), color=BLUE)
        axes.set(title=listing(names, most=1), xlabel=measure)
    return figure


def embeddings(title: str, outcomes: list[Outcome]) -> Figure | None:
    """The first configuration that has layers to show, preferring a whole method to an ablation."""
    shown = [outcome for outcome in outcomes if outcome.trials[0].extras.embeddings.layers]
    if not shown:
        return None
    outcome = min(shown, key=lambda one: one.ablation != WHOLE)
    found = outcome.trials[0].extras.embeddings
    figure, plots = grid(f"{outcome.name} on {title}, seed 0", len(found.layers), 4, 2.6)
    labels = np.array(found.labels)
    for axes, (name, points) in zip(plots, found.layers.items(), strict=True):
        marks = [axes.plot(*np.array(points)[labels == label].T, "o", ms=2.5)[0] for label in outcome.classes]
        axes.set(title=f"{name} layer", xticks=[], yticks=[])
    legend_below(figure, marks[:MOST_IN_LEGEND], outcome.classes[:MOST_IN_LEGEND], markerscale=2)
    return figure
