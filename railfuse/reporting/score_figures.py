"""Figures of how well each configuration predicted."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_curve

from railfuse.evaluation.comparison import Comparison
from railfuse.evaluation.outcomes import Outcome
from railfuse.reporting.page import BLUE, GREY, RED, WIDTH, grid

LABELLED = 12  # with more classes than this, names and numbers would not fit
FALSE_RATES = np.linspace(0, 1, 201) ** 2


def seed_points(comparison: Comparison) -> Figure:
    outcomes, summary = comparison.outcomes, comparison.summary
    figure, [axes] = grid(outcomes[0].setting, 1, 1, 0.7 + 0.3 * len(outcomes))
    for place, outcome in enumerate(outcomes):
        values = outcome.values("accuracy")
        axes.plot(values, place + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1], "o", color=BLUE, alpha=0.5, ms=4)
    axes.hlines(summary.index, summary["accuracy_low"], summary["accuracy_high"], color="black", lw=1)
    axes.plot(summary["accuracy_mean"], summary.index, "|", color="black", ms=13, mew=2)
    axes.set_yticks(summary.index, [outcome.name for outcome in outcomes])
    axes.set(xlabel="accuracy", ylim=(len(outcomes) - 0.5, -0.5))
    return figure


def ablation_effects(comparison: Comparison) -> Figure | None:
    effects = comparison.ablation_effects()
    if not effects:
        return None
    figure, [axes] = grid(comparison.outcomes[0].setting, 1, 1, 0.7 + 0.3 * len(effects))
    mean, low, high, _ = 100 * np.array(list(effects.values())).T
    axes.axvline(0, color=GREY, lw=0.8)
    axes.hlines(range(len(effects)), low, high, color=BLUE)
    axes.plot(mean, range(len(effects)), "o", color=BLUE)
    axes.set_yticks(range(len(effects)), list(effects))
    axes.set(xlabel="change in accuracy against the whole method (points)", ylim=(len(effects) - 0.5, -0.5))
    return figure


def confusions(outcomes: list[Outcome]) -> Figure:
    figure, plots = grid(outcomes[0].setting, len(outcomes), 3, 3.1)
    for axes, outcome in zip(plots, outcomes, strict=True):
        codes, probabilities = outcome.pooled()
        places = np.arange(len(outcome.classes))
        counts = confusion_matrix(codes, probabilities.argmax(axis=1), labels=places)
        shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        axes.set(title=outcome.name, xlabel="predicted", ylabel="true")
        if len(places) <= LABELLED:
            axes.set_xticks(places, outcome.classes, rotation=30, ha="right")
            axes.set_yticks(places, outcome.classes)
            for (row, column), count in np.ndenumerate(counts):
                colour = "white" if shares[row, column] > 0.55 else "black"
                axes.text(column, row, str(count), ha="center", va="center", color=colour, size=8, in_layout=False)
    return figure


def rocs(outcomes: list[Outcome]) -> Figure:
    figure, plots = grid(outcomes[0].setting, len(outcomes), 3, 2.9)
    for axes, outcome in zip(plots, outcomes, strict=True):
        codes, probabilities = outcome.pooled()
        truth = codes[:, None] == np.arange(len(outcome.classes))
        present = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
        curves = {outcome.classes[c]: _roc(truth[:, c], probabilities[:, c]) for c in present}
        shown = [(name, curve, "-") for name, curve in curves.items() if len(curves) <= LABELLED]
        shown.append(("micro average", _roc(truth.ravel(), probabilities.ravel()), "k:"))
        if curves:
            shown.append(("macro average", np.mean(list(curves.values()), axis=0), "k--"))
        lines = [axes.plot(FALSE_RATES, curve, look, lw=1.2)[0] for _, curve, look in shown]
        names = [f"{name} ({np.trapezoid(curve, FALSE_RATES):.3f})" for name, curve, _ in shown]
        axes.legend(lines, names, loc="lower right")
        axes.set(title=outcome.name, xlabel="false positive rate", ylabel="true positive rate", ylim=(0, 1.02))
    return figure


def _roc(positive: np.ndarray, values: np.ndarray) -> np.ndarray:
    false_rates, true_rates, _ = roc_curve(positive, values)
    return np.interp(FALSE_RATES, false_rates, true_rates)


def per_class(outcomes: list[Outcome]) -> Figure | None:
    classes = outcomes[0].classes
    if len(classes) > LABELLED:
        return None
    figure, plots = grid(outcomes[0].setting, 3, 3, 1.2 + 0.28 * len(outcomes))
    pooled = [outcome.pooled() for outcome in outcomes]
    places = range(len(classes))
    scores = np.array(
        [precision_recall_fscore_support(y, p.argmax(1), labels=places, zero_division=np.nan) for y, p in pooled]
    )
    for part, (axes, title) in enumerate(zip(plots, ("precision", "recall", "F1"), strict=True)):
        axes.imshow(scores[:, part], cmap="Blues", vmin=0, vmax=1.6, aspect="auto", interpolation="none")
        for (row, column), value in np.ndenumerate(scores[:, part]):
            axes.text(column, row, f"{value:.2f}".replace("nan", ""), ha="center", va="center", size=8, in_layout=False)
        axes.set_xticks(places, classes, rotation=30, ha="right")
        axes.set_yticks(range(len(outcomes)), [outcome.name * (part == 0) for outcome in outcomes])
        axes.set_title(title)
    return figure


def robustness(outcomes: list[Outcome]) -> Figure | None:
    outcomes = [outcome for outcome in outcomes if outcome.settings["noise_db"] is not None]
    if not outcomes:
        return None
    means = pd.DataFrame(
        {o.name: pd.DataFrame([t.details["robustness"] for t in o.trials.values()]).mean() for o in outcomes}
    )
    means = means.loc[
        list(dict.fromkeys(c for o in outcomes for t in o.trials.values() for c in t.details["robustness"]))
    ]
    dead = means.index.str.endswith(" dead")
    figure, (noisy, lost) = grid(outcomes[0].setting, 2, 2, 3, WIDTH)
    means[~dead].rename(lambda name: name.removeprefix("noise ")).plot(ax=noisy, marker="o", legend=False)
    means[dead | (means.index == "clean")].plot.bar(ax=lost, rot=0, legend=False)
    for axes in (noisy, lost):
        axes.axhline(1 / len(outcomes[0].classes), color=RED, lw=0.8, ls=":")
        axes.set(ylim=(0, 1.02), ylabel="accuracy")
    noisy.set_xlabel("signal-to-noise ratio")
    figure.legend(noisy.lines[: len(outcomes)], list(means), loc="outside right center")
    return figure
