"""Every table and figure of a run, and the page that shows them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from railfuse.drawing import style
from railfuse.files import write_csv, write_text
from railfuse.reporting import method_figures, score_figures, tables
from railfuse.reporting.page import Page
from railfuse.reporting.tables import Table
from railfuse.results import frames
from railfuse.results.comparison import Comparison
from railfuse.results.records import Outcome
from railfuse.tasks.base import Tested
from railfuse.tasks.classify import POOLED

DRAWN = 12  # configurations of a comparison that get plots of their own
WORST_GROUPS = 10
SEEDS = "A point per seed, with the mean and its 95% interval."
PAIRED = "Paired by seed, with 95% intervals that are not adjusted for their number."
ROBUSTNESS = "Trained on clean data. Dotted: chance."
COSTS = "Calibration error is the mean gap between confidence and accuracy, over ten bins."
METHOD_FIGURES = (
    ("evidence", "What the methods relied on", method_figures.bars, "Mean and standard deviation over seeds."),
    ("curves", "Learning curves", method_figures.curves, "A line per seed, from the training set alone."),
    ("tsne", "t-SNE by layer", method_figures.embeddings, "Test samples, coloured by their true class."),
)


def write_tables(folder: Path, comparisons: list[Comparison]) -> None:
    outcomes = [outcome for comparison in comparisons for outcome in comparison.outcomes]
    write_csv(folder / "results.csv", frames.results(outcomes))
    write_csv(folder / "predictions.csv", frames.predictions(outcomes))
    write_csv(folder / "splits.csv", frames.splits(comparisons))
    write_csv(folder / "summary.csv", frames.summary(comparisons))
    if len(pairs := frames.pairs(comparisons)):
        write_csv(folder / "comparisons.csv", pairs)
    if probed := [outcome for outcome in outcomes if outcome.identity.noise_db is not None]:
        write_csv(folder / "robustness.csv", frames.robustness(probed))
    write_text(folder / "summary.md", tables.as_markdown(comparisons))
    write_text(folder / "summary.tex", tables.as_latex(comparisons))


def write_report(
    folder: Path,
    comparisons: list[Comparison],
    commands: list[str],
    notes: Sequence[str] = (),
    models: Table | None = None,
) -> None:
    """The tables, the figures and, last, the page."""
    write_tables(folder, comparisons)
    datasets = dict.fromkeys(comparison.outcomes[0].dataset for comparison in comparisons)
    page = Page(folder, f"railfuse: {', '.join(datasets)}")
    page.add("h2", "Ranking")
    for table in tables.summary_tables(comparisons):
        page.table(table)
    for note in notes:
        page.add("p", note)
    with style():
        for number, comparison in enumerate(comparisons, start=1):
            _section(page, comparison, prefix=f"{number}_" if len(comparisons) > 1 else "")
    if models:
        page.add("h2", "The model" if len(models.rows) == 1 else "The models")
        page.table(models)
    page.add("h2", "Reproduce")
    page.add("pre", "\n".join(commands))
    page.write()


def _section(page: Page, comparison: Comparison, prefix: str) -> None:
    title = comparison.setting
    drawn = comparison.outcomes[:DRAWN]
    page.add("h2", title)
    if remarks := comparison.captioned.remarks:
        page.add("h3", "About the data")
        page.add("pre", "\n".join(remarks))
    if len(comparison.outcomes) > DRAWN:
        page.add("p", f"Plots of single configurations are drawn for the best {DRAWN}.")
    metric = comparison.task.metrics[comparison.metric].title
    page.figure(prefix + "seeds", f"{metric} by seed", score_figures.seed_points(comparison), SEEDS)
    page.figure(prefix + "ablation", "Ablation effects", score_figures.ablation_effects(comparison), PAIRED)
    page.figure(prefix + "robustness", "Noise and dead sensors", score_figures.robustness(title, drawn), ROBUSTNESS)
    for drawing in comparison.task.drawings(title, {outcome.name: outcome.tested for outcome in drawn}):
        page.figure(prefix + drawing.name, drawing.heading, drawing.figure, drawing.caption)
    for name, heading, draw, caption in METHOD_FIGURES:
        page.figure(prefix + name, heading, draw(title, drawn), caption)
    if len(worst := _worst_groups(drawn[0])):
        page.table(Table.of(f"Groups most often wrong: {drawn[0].name}", worst, POOLED))
    page.table(Table.of("Calibration and cost", pd.DataFrame(map(_costs, comparison.outcomes)), COSTS))


def _costs(outcome: Outcome) -> dict:
    diagnostics = outcome.task.diagnostics(Tested.pooled(outcome.tested))
    return {"Method": outcome.name, **diagnostics, "Seconds per fit": outcome.fit_seconds}


def _worst_groups(outcome: Outcome) -> pd.DataFrame:
    tested = frames.predictions([outcome])
    wrong = tested[tested["label"] != tested["predicted"]]
    errors = wrong["group"].value_counts()
    totals = tested["group"].value_counts()
    badness = (errors**2 / totals).dropna()  # by both the share and the number of errors
    rows = []
    for group in badness.nlargest(WORST_GROUPS).index:
        label, predicted = wrong.loc[wrong["group"] == group, ["label", "predicted"]].value_counts().idxmax()
        rows.append((group, errors[group], totals[group], f"{label} taken for {predicted}"))
    return pd.DataFrame(rows, columns=["Group", "Wrong", "Tested", "Commonest mistake"])
