"""Figures of how well each configuration told the classes apart."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import auc, confusion_matrix, precision_recall_fscore_support, roc_curve

from railfuse.drawing import grid
from railfuse.tasks.base import Tested

LABELLED = 12  # with more classes than this, names and numbers would not fit
DARK = 0.55  # the share from which a cell needs white text
FALSE_RATES = np.linspace(0, 1, 201) ** 2
MICRO = -1  # in place of a class's code
MACRO = -2


def confusions(title: str, pooled: Mapping[str, Tested]) -> Figure:
    figure, plots = grid(title, len(pooled), 3, 3.1)
    for axes, (name, tested) in zip(plots, pooled.items(), strict=True):
        places = np.arange(len(tested.classes))
        counts = confusion_matrix(tested.codes, tested.outputs.argmax(axis=1), labels=places)
        shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axes.set(title=name, xlabel="predicted", ylabel="true")
        if len(places) <= LABELLED:
            axes.set_xticks(places, tested.classes, rotation=30, ha="right")
            axes.set_yticks(places, tested.classes)
            for (row, column), count in np.ndenumerate(counts):
                colour = "white" if shares[row, column] > DARK else "black"
                axes.text(column, row, str(count), ha="center", va="center", color=colour, size=8, in_layout=False)
    return figure


def per_class(title: str, pooled: Mapping[str, Tested]) -> Figure | None:
    classes = next(iter(pooled.values())).classes
    if len(classes) > LABELLED:
        return None
    figure, plots = grid(title, 3, 3, 1.2 + 0.28 * len(pooled))
    places = range(len(classes))
    scores = [
        precision_recall_fscore_support(tested.codes, tested.outputs.argmax(1), labels=places, zero_division=np.nan)
        for tested in pooled.values()
    ]
    for axes, measure, table in zip(plots, ("precision", "recall", "F1"), np.swapaxes(scores, 0, 1), strict=False):
        axes.imshow(table, cmap="Blues", vmin=0, vmax=1.6, aspect="auto", interpolation="none")
        for (row, column), value in np.ndenumerate(table):
            if np.isfinite(value):
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=8, in_layout=False)
        axes.set_xticks(places, classes, rotation=30, ha="right")
        axes.set(title=measure, yticks=[])
    plots[0].set_yticks(range(len(pooled)), list(pooled))
    return figure


def rocs(title: str, trials: Mapping[str, Sequence[Tested]]) -> Figure:
    """Averaged over the trials, since their probabilities come from different models and share no scale."""
    figure, plots = grid(title, len(trials), 3, 2.9)
    for axes, (name, tested) in zip(plots, trials.items(), strict=True):
        classes = tested[0].classes
        means = pd.concat(map(_curves, tested)).groupby(level=0).mean()
        looks = {code: (label, "-") for code, label in enumerate(classes) if len(classes) <= LABELLED}
        looks |= {MICRO: ("micro average", "k:"), MACRO: ("macro average", "k--")}
        lines = []
        labels = []
        for code, (label, look) in looks.items():
            if code in means.index:
                area, *true_rates = means.loc[code]
                lines += axes.plot(FALSE_RATES, true_rates, look, lw=1.2)
                labels.append(f"{label} ({area:.3f})")
        axes.legend(lines, labels, loc="lower right")
        axes.set(title=name, xlabel="false positive rate", ylabel="true positive rate", ylim=(0, 1.02))
    return figure


def _curves(tested: Tested) -> pd.DataFrame:
    """By class code, the area and then the true positive rate at each of `FALSE_RATES`."""
    truth = tested.codes[:, None] == np.arange(len(tested.classes))
    present = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    curves = {code: _roc(truth[:, code], tested.outputs[:, code]) for code in present.tolist()}
    if len(present) == len(tested.classes):  # as for the table's AUC
        curves[MACRO] = np.mean(list(curves.values()), axis=0)
    curves[MICRO] = _roc(truth.ravel(), tested.outputs.ravel())
    return pd.DataFrame(curves).T


def _roc(positive: np.ndarray, values: np.ndarray) -> np.ndarray:
    false_rates, true_rates, _ = roc_curve(positive, values)
    return np.append(auc(false_rates, true_rates), np.interp(FALSE_RATES, false_rates, true_rates))
