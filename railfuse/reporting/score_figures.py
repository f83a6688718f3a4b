"""Figures of the scores, whatever the task."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfuse.drawing import BLUE, GREY, RED, WIDTH, grid, legend_below
from railfuse.results.comparison import Comparison
from railfuse.results.records import Outcome
from railfuse.tasks.robustness import CLEAN, NOISE

SPREAD = 0.2  # of a row's points about its line


def seed_points(comparison: Comparison) -> Figure:
    outcomes = comparison.outcomes
    summary = comparison.summary
    metric = comparison.metric
    figure, [axes] = grid(comparison.setting, 1, 1, _height(len(outcomes)))
    for place, outcome in enumerate(outcomes):
        values = outcome.scores.values[metric].to_numpy()
        offsets = np.linspace(-SPREAD, SPREAD, len(values) + 2)[1:-1]
        axes.plot(values, place + offsets, "o", color=BLUE, alpha=0.5, ms=4)
    axes.hlines(summary.index, summary[f"{metric}_low"], summary[f"{metric}_high"], color="black", lw=1)
    axes.plot(summary[f"{metric}_mean"], summary.index, "|", color="black", ms=13, mew=2)
    axes.set_yticks(summary.index, [outcome.name for outcome in outcomes])
    axes.set(xlabel=metric, ylim=(len(outcomes) - 0.5, -0.5))
    return figure


def ablation_effects(comparison: Comparison) -> Figure | None:
    effects = comparison.ablation_effects()
    if not effects:
        return None
    figure, [axes] = grid(comparison.setting, 1, 1, _height(len(effects)))
    mean, low, high, _ = 100 * np.array(list(effects.values())).T
    axes.axvline(0, color=GREY, lw=0.8)
    axes.hlines(range(len(effects)), low, high, color=BLUE)
    axes.plot(mean, range(len(effects)), "o", color=BLUE)
    axes.set_yticks(range(len(effects)), list(effects))
    axes.set(xlabel=f"change in {comparison.metric} (points)", ylim=(len(effects) - 0.5, -0.5))
    return figure


def robustness(title: str, outcomes: list[Outcome]) -> Figure | None:
    outcomes = [outcome for outcome in outcomes if outcome.identity.noise_db is not None]
    if not outcomes:
        return None
    by_outcome = {one.name: pd.DataFrame([trial.extras.robustness for trial in one.trials]).mean() for one in outcomes}
    means = pd.concat(by_outcome, axis=1)  # (conditions, outcomes)
    levels = {NOISE.format(level): f"{level:g} dB" for one in outcomes for level in one.identity.noise_db or ()}
    figure, (noisy, dead) = grid(title, 2, 2, 2.6, WIDTH, paper_across=1)
    means.loc[[CLEAN, *levels]].rename(levels).plot(ax=noisy, marker="o", legend=False)
    means.drop(list(levels)).plot.bar(ax=dead, rot=0, legend=False)
    for axes in (noisy, dead):
        axes.axhline(1 / len(outcomes[0].classes), color=RED, lw=0.8, ls=":")
        axes.set(ylim=(0, 1.02), ylabel=next(iter(outcomes[0].task.metrics)))
    noisy.set_xlabel("signal-to-noise ratio")
    legend_below(figure, noisy.lines[: len(outcomes)], list(means))
    return figure


def _height(rows: int) -> float:
    """In inches."""
    return 0.7 + 0.3 * rows
