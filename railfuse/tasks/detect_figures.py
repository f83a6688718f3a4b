"""Figures of how well each detector told the healthy samples from the rest."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import SymmetricalLogLocator

from railfuse.drawing import BLUE, LABELLED, RED, grid, legend_below
from railfuse.methods.detection.alarm import as_scores
from railfuse.tasks.base import Tested
from railfuse.tasks.class_figures import FALSE_RATES, roc

MOST_POINTS = 400  # of a class
JITTER = 0.3


def scores(title: str, pooled: Mapping[str, Tested]) -> Figure:
    classes = next(iter(pooled.values())).classes[:LABELLED]
    figure, plots = grid(title, len(pooled), 3, 1.2 + 0.3 * len(classes), paper_across=1)
    rng = np.random.default_rng(0)
    for axes, (name, tested) in zip(plots, pooled.items(), strict=True):
        for code in range(len(classes)):
            values = rng.permutation(as_scores(tested.outputs[tested.codes == code, 1]))[:MOST_POINTS]
            axes.plot(values, code + rng.uniform(-JITTER, JITTER, len(values)), "o", color=BLUE, alpha=0.4, ms=2)
        axes.axvline(1, color=RED, lw=0.8, ls=":")
        axes.set_xscale("symlog", linthresh=1, linscale=1.5)
        axes.xaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1, subs=[1, 3]))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_yticks(range(len(classes)), classes)
        axes.set(title=name, xlabel="score", ylim=(len(classes) - 0.5, -0.5))
    return figure


def rocs(title: str, trials: Mapping[str, Sequence[Tested]]) -> Figure | None:
    curves = {
        name: [roc(one.codes == 1, one.outputs[:, 1]) for one in tested if 0 < one.codes.mean() < 1]
        for name, tested in trials.items()
    }
    if not all(curves.values()):
        return None
    figure, [axes] = grid(title, 1, 2, 3.2)
    lines = [axes.plot(FALSE_RATES, np.mean(own, axis=0), lw=1.2)[0] for own in curves.values()]
    axes.set(xlabel="false alarms", ylabel="faults found", ylim=(0, 1.02))
    legend_below(figure, lines, list(curves))
    return figure
