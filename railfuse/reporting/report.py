"""Every table and figure of a run, and the page that shows them."""

from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.evaluation.comparison import Comparison
from railfuse.evaluation.metrics import calibration_error
from railfuse.evaluation.outcomes import Outcome
from railfuse.files import write_text
from railfuse.reporting import method_figures, score_figures, tables
from railfuse.reporting.page import Page, style
from railfuse.reporting.records import write_records
from railfuse.reporting.tables import Table

DRAWN = 12  # configurations of a panel that get plots of their own
SEEDS = "A point per seed, with the mean and its 95% interval."
PAIRED = "Paired by seed, with 95% intervals that are not adjusted for their number."
POOLED = "Every seed's test samples together."
FIGURES = (
    ("robustness", "Noise and dead sensors", score_figures.robustness, "Trained on clean data. Dotted: chance."),
    ("confusion", "Confusion matrices", score_figures.confusions, POOLED),
    ("classes", "Precision, recall and F1 per class", score_figures.per_class, POOLED),
    ("roc", "ROC curves", score_figures.rocs, f"{POOLED} The area is in brackets."),
    ("evidence", "What the methods relied on", method_figures.bars, "Mean and standard deviation over seeds."),
    ("curves", "Learning curves", method_figures.curves, "A line per seed, from the training side alone."),
    ("tsne", "t-SNE by layer", method_figures.embeddings, "Test samples, coloured by their true class."),
)


def write_report(folder: Path, comparisons: list[Comparison], commands: list[str], notes: list[str]) -> None:
    write_records(folder, comparisons)
    write_text(folder / "summary.md", tables.as_markdown(comparisons))
    write_text(folder / "summary.tex", tables.as_latex(comparisons))
    datasets = dict.fromkeys(comparison.outcomes[0].columns["dataset"] for comparison in comparisons)
    page = Page(folder, f"railfuse: {', '.join(datasets)}")
    page.add("h2", "Ranking")
    for table in tables.summary_tables(comparisons):
        page.table(table)
    for note in notes:
        page.add("p", note)
    with style():
        for number, comparison in enumerate(comparisons, start=1):
            _panel(page, comparison, f"{number}_" * (len(comparisons) > 1))
    page.add("h2", "Reproduce")
    page.add("pre", "\n".join(commands))
    page.write()


def _panel(page: Page, comparison: Comparison, prefix: str) -> None:
    drawn = comparison.outcomes[:DRAWN]
    page.add("h2", drawn[0].setting)
    if len(comparison.outcomes) > DRAWN:
        page.add("p", f"Plots of single configurations are drawn for the best {DRAWN}.")
    page.figure(prefix + "seeds", "Accuracy by seed", score_figures.seed_points(comparison), SEEDS)
    page.figure(prefix + "ablation", "Ablation effects", score_figures.ablation_effects(comparison), PAIRED)
    for name, heading, draw, caption in FIGURES:
        page.figure(prefix + name, heading, draw(drawn), caption)
    page.table(Table.of(f"Groups most often wrong: {drawn[0].name}", _worst_groups(drawn[0]), POOLED))
    costs = [(o.name, calibration_error(*o.pooled()), o.values("fit_seconds").mean()) for o in comparison.outcomes]
    frame = pd.DataFrame(costs, columns=["Method", "Calibration error", "Seconds per fit"])
    page.table(Table.of("Calibration and cost", frame, "The mean gap between confidence and accuracy, over ten bins."))


def _worst_groups(outcome: Outcome) -> pd.DataFrame:
    tested = pd.concat([trial.tested[["group", "label"]] for trial in outcome.trials.values()])
    tested["predicted"] = np.array(outcome.classes)[outcome.pooled()[1].argmax(axis=1)]
    wrong = tested[tested["label"] != tested["predicted"]]
    counts, totals = wrong["group"].value_counts(), tested["group"].value_counts()
    rows = []
    for group in (counts**2 / totals).dropna().nlargest(10).index:  # by both the share and the number of errors
        label, predicted = wrong.loc[wrong["group"] == group, ["label", "predicted"]].value_counts().idxmax()
        rows.append((group, counts[group], totals[group], f"{label} taken for {predicted}"))
    return pd.DataFrame(rows, columns=["Group", "Wrong", "Tested", "Commonest mistake"])
