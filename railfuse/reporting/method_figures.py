"""Figures of what the methods report of themselves: learning curves, bars and layers."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from railfuse.evaluation.outcomes import Outcome
from railfuse.reporting.page import BLUE, COLOURS, grid

MOST_BARS = 20


def curves(outcomes: list[Outcome]) -> Figure | None:
    """A plot per configuration and first word of a curve's name, with a line per seed."""
    found: dict[tuple[str, str], dict[str, list]] = {}
    for outcome in outcomes:
        for trial in outcome.trials.values():
            for name, points in trial.details["curves"].items():
                family, _, member = name.partition("_")
                found.setdefault((outcome.name, family), {}).setdefault(member, []).append(points)
    if not found:
        return None
    figure, plots = grid(outcomes[0].setting, len(found), 4 if len(found) > 3 else 3, 2.3)
    for axes, ((name, family), members) in zip(plots, found.items(), strict=True):
        for (member, lines), colour in zip(members.items(), COLOURS, strict=False):
            axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.8, alpha=0.6, label=member))
        axes.autoscale()
        axes.set(title=name, xlabel="step", ylabel=family)
        axes.legend(loc="center right" if family == "validation" else "upper right")
    return figure


def bars(outcomes: list[Outcome]) -> Figure | None:
    """Means over seeds, with their standard deviations. Configurations with equal bars share a plot."""
    found: list[tuple[list[str], str, pd.DataFrame]] = []
    for outcome in outcomes:
        per_seed = [trial.details["bars"] for trial in outcome.trials.values()]
        for title in per_seed[0]:
            values = pd.DataFrame([seed.get(title, {}) for seed in per_seed])
            twin = next((names for names, other, seen in found if other == title and seen.equals(values)), None)
            if twin is None:
                found.append(([outcome.name], title, values))
            else:
                twin.append(outcome.name)
    if not found:
        return None
    tallest = min(max(values.shape[1] for _, _, values in found), MOST_BARS)
    figure, plots = grid(outcomes[0].setting, len(found), 2, 0.9 + 0.19 * tallest)
    for axes, (names, title, values) in zip(plots, found, strict=True):
        means = values.mean().nlargest(MOST_BARS)[::-1]
        counted = values.isin([0, 1]).all(axis=None)
        axes.barh(means.index, means, xerr=None if counted else values.std()[means.index].fillna(0), color=BLUE)
        axes.set(title=names[0] + f" and {len(names) - 1} more" * (len(names) > 1), xlabel=title)
    return figure


def embeddings(outcomes: list[Outcome]) -> Figure | None:
    """The first configuration that has layers to show, preferring a whole method to an ablation."""
    shown = [o for o in outcomes if 0 in o.trials and o.trials[0].details["embeddings"].get("layers")]
    if not shown:
        return None
    outcome = min(shown, key=lambda o: o.columns["ablation"] != "none")
    found = outcome.trials[0].details["embeddings"]
    figure, plots = grid(f"{outcome.name} on {outcome.setting}, seed 0", len(found["layers"]), 4, 2.6)
    labels = np.array(found["labels"])
    for axes, (name, points) in zip(plots, found["layers"].items(), strict=True):
        marks = [axes.plot(*np.array(points)[labels == label].T, "o", ms=2.5)[0] for label in outcome.classes]
        axes.set(title=f"{name} layer", xticks=[], yticks=[])
    figure.legend(marks[:12], outcome.classes[:12], loc="outside lower center", ncols=6, markerscale=2)
    return figure
