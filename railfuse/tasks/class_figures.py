"""Figures of how well each configuration told the classes apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfuse.drawing import LABELLED, grid, heat_map, legend_below
from railfuse.tasks import metrics
from railfuse.tasks.base import Tested

FALSE_RATES = np.linspace(0, 1, 201) ** 2
MICRO = -1  # in place of a class's code
MACRO = -2
SIDE_BY_SIDE = 4  # the most classes whose matrices fit two abreast in a paper's column


def confusions(title: str, matrices: Mapping[str, pd.DataFrame]) -> Figure:
    classes = next(iter(matrices.values())).index
    figure, plots = grid(title, len(matrices), 3, 3.1, paper_across=2 if len(classes) <= SIDE_BY_SIDE else 1)
    for axes, (name, counts) in zip(plots, matrices.items(), strict=True):
        heat_map(axes, counts.div(counts.sum(axis=1).clip(lower=1), axis=0), counts)
        axes.set(title=name, xlabel="predicted", ylabel="true")
    return figure


def per_class(title: str, pooled: Mapping[str, Tested]) -> Figure | None:
    classes = next(iter(pooled.values())).classes
    if len(classes) > LABELLED:
        return None
    figure, plots = grid(title, 3, 3, 1.2 + 0.28 * len(pooled), paper_across=1)
    scores = [metrics.per_class(tested.codes, tested.outputs) for tested in pooled.values()]
    for axes, measure in zip(plots, ("precision", "recall", "F1"), strict=True):
        table = pd.DataFrame([one[measure.lower()] for one in scores], list(pooled), classes)
        heat_map(axes, table, table.map("{:.2f}".format, na_action="ignore"))
        axes.set_title(measure)
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    return figure


def rocs(title: str, trials: Mapping[str, Sequence[Tested]]) -> Figure:
    """Averaged over the trials, since their probabilities come from different models and share no scale."""
    figure, plots = grid(title, len(trials), 3, 2.9)
    classes = next(iter(trials.values()))[0].classes
    looks = {code: (label, f"C{code}") for code, label in enumerate(classes) if len(classes) <= LABELLED}
    looks |= {MICRO: ("micro average", "k:"), MACRO: ("macro average", "k--")}
    lines = {}
    for axes, (name, tested) in zip(plots, trials.items(), strict=True):
        means = pd.concat(map(_curves, tested)).groupby(level=0).mean()
        for code, (label, look) in looks.items():
            if code in means.index:
                [lines[label]] = axes.plot(FALSE_RATES, means.loc[code], look, lw=1.2)
        axes.set(title=name, xlabel="false positive rate", ylabel="true positive rate", ylim=(0, 1.02))
    legend_below(figure, list(lines.values()), list(lines))
    return figure


def _curves(tested: Tested) -> pd.DataFrame:
    """By class code, the true positive rate at each of `FALSE_RATES`."""
    truth = tested.codes[:, None] == np.arange(len(tested.classes))
    present = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    curves = {code: roc(truth[:, code], tested.outputs[:, code]) for code in present.tolist()}
    if len(present) == len(tested.classes):  # as for the table's AUC
        curves[MACRO] = np.mean(list(curves.values()), axis=0)
    curves[MICRO] = roc(truth.ravel(), tested.outputs.ravel())
    return pd.DataFrame(curves).T


def roc(positive: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The true positive rate at each of `FALSE_RATES`. scikit-learn takes a second to import for it."""
    _, ranks = np.unique(-values, return_inverse=True)
    false, true = (np.bincount(1 + ranks, kind).cumsum() / kind.sum() for kind in (~positive, positive))
    return np.interp(FALSE_RATES, false, true)
