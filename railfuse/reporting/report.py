"""Every table and figure of a run, and the page that shows them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from railfuse.drawing import style
from railfuse.files import write_csv, write_text
from railfuse.reporting import method_figures, protocol_figures, score_figures, summaries, tables
from railfuse.reporting.page import Page
from railfuse.reporting.summaries import SHOWN
from railfuse.reporting.tables import Table
from railfuse.results import frames
from railfuse.results.comparison import Comparison
from railfuse.results.curves import curves
from railfuse.results.records import Outcome
from railfuse.tasks.base import Drawing, Tested
from railfuse.tasks.classify import POOLED

WORST_GROUPS = 10
CURVE = "Means, with their 95% intervals shaded."
BY_VALUE = "Means, with 95% intervals that hold for that value."
SEEDS = "A point per trial, with the mean and its 95% interval."
PAIRED = "Paired by seed, with 95% intervals that are not adjusted for their number."
ROBUSTNESS = "Trained on clean data. Dotted: chance."
COSTS = "Calibration error is the mean gap between confidence and accuracy, over ten bins."
METHOD_FIGURES = (
    ("evidence", "What the methods relied on", method_figures.bars, "Mean and standard deviation over seeds."),
    ("curves", "Training curves", method_figures.curves, "A line per seed, from the training set alone."),
    ("tsne", "t-SNE by layer", method_figures.embeddings, "Test samples, coloured by their true class."),
)


def write_tables(folder: Path, comparisons: list[Comparison]) -> None:
    outcomes = [outcome for comparison in comparisons for outcome in comparison.outcomes]
    write_csv(folder / "results.csv", frames.results(outcomes))
    write_csv(folder / "predictions.csv", frames.predictions(outcomes))
    write_csv(folder / "splits.csv", frames.splits(comparisons))
    write_csv(folder / "summary.csv", frames.summary(comparisons))
    where_any = {
        "comparisons": frames.pairs(comparisons),
        "folds": frames.folds(comparisons),
        "classes": frames.classes(outcomes),
        "tuning": frames.tuning(outcomes),
    }
    for name, table in where_any.items():
        if len(table):
            write_csv(folder / f"{name}.csv", table)
    if probed := [outcome for outcome in outcomes if outcome.identity.noise_db is not None]:
        write_csv(folder / "robustness.csv", frames.robustness(probed))
    write_text(folder / "summary.md", tables.as_markdown(summaries.summary_tables(comparisons)))
    write_text(folder / "summary.tex", tables.as_latex(summaries.summary_tables(comparisons)))
    write_text(folder / "classes.tex", tables.as_latex(summaries.class_tables(comparisons)))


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
    for table in summaries.summary_tables(comparisons):
        page.table(table)
    for outcome in (outcome for comparison in comparisons for outcome in comparison.outcomes if outcome.tuned):
        page.table(summaries.chosen_settings(outcome))
    for note in notes:
        page.add("p", note)
    with style():
        _sections(page, comparisons)
    if models:
        page.add("h2", "The model" if len(models.rows) == 1 else "The models")
        page.table(models)
    page.add("h2", "Reproduce")
    page.add("pre", "\n".join(commands))
    page.write()


def _sections(page: Page, comparisons: list[Comparison]) -> None:
    """Of a learning curve, only the last point has a section of its own."""
    found = curves(comparisons)
    for prefix, curve in zip(_prefixes(len(found)), found, strict=True):
        page.add("h2", f"Few labels: {curve.setting}")
        page.figure_for_paper(
            prefix + "shots", "Learning curve", partial(protocol_figures.learning_curve, curve), CURVE
        )
    earlier_points = {id(point) for curve in found for point in curve.points.values() if point is not curve.last}
    shown = [comparison for comparison in comparisons if id(comparison) not in earlier_points]
    for prefix, comparison in zip(_prefixes(len(shown)), shown, strict=True):
        _section(page, comparison, prefix)


def _prefixes(count: int) -> list[str]:
    return [f"{number + 1}_" if count > 1 else "" for number in range(count)]


def _section(page: Page, comparison: Comparison, prefix: str) -> None:
    drawn = comparison.outcomes[:SHOWN]
    page.add("h2", comparison.setting)
    if remarks := comparison.captioned.remarks:
        page.add("h3", "About the data")
        page.add("pre", "\n".join(remarks))
    if len(comparison.outcomes) > SHOWN:
        page.add("p", f"Plots of single configurations are drawn for the best {SHOWN}.")
    for drawing in _drawings(comparison):
        page.figure_for_paper(prefix + drawing.name, drawing.heading, drawing.draw, drawing.caption)
    for table in summaries.class_tables([Comparison(drawn[:1])]):
        page.table(table)
    if len(worst := _worst_groups(drawn[0])):
        page.table(Table.of(f"Groups most often wrong: {drawn[0].name}", worst, POOLED))
    page.table(Table.of("Calibration and cost", pd.DataFrame(map(_costs, comparison.outcomes)), COSTS))


def _drawings(comparison: Comparison) -> list[Drawing]:
    title = comparison.setting
    drawn = comparison.outcomes[:SHOWN]
    metric = comparison.metrics[comparison.metric].title
    return [
        Drawing("transfer", f"{metric} by pair", partial(protocol_figures.transfer, comparison), "Means over seeds."),
        Drawing("folds", f"{metric} by tested value", partial(protocol_figures.by_value, comparison), BY_VALUE),
        Drawing("seeds", f"{metric} by seed", partial(score_figures.seed_points, comparison), SEEDS),
        Drawing("ablation", "Ablation effects", partial(score_figures.ablation_effects, comparison), PAIRED),
        Drawing("robustness", "Noise and dead sensors", partial(score_figures.robustness, title, drawn), ROBUSTNESS),
        *comparison.task.drawings(title, {outcome.name: outcome.tested for outcome in drawn}),
        *(Drawing(name, heading, partial(draw, title, drawn), text) for name, heading, draw, text in METHOD_FIGURES),
    ]


def _costs(outcome: Outcome) -> dict:
    diagnostics = outcome.task.diagnostics(Tested.pooled(outcome.tested))
    return {"Method": outcome.name, **diagnostics, "Seconds per fit": outcome.fit_seconds}


def _worst_groups(outcome: Outcome) -> pd.DataFrame:
    tested = frames.predictions([outcome])
    wrong = tested[~outcome.task.is_right(tested)]
    errors = wrong["group"].value_counts()
    totals = tested["group"].value_counts()
    badness = (errors**2 / totals).dropna()  # by both the share and the number of errors
    rows = []
    for group in badness.nlargest(WORST_GROUPS).index:
        label, predicted = wrong.loc[wrong["group"] == group, ["label", "predicted"]].value_counts().idxmax()
        rows.append((group, errors[group], totals[group], f"{label} taken for {predicted}"))
    return pd.DataFrame(rows, columns=["Group", "Wrong", "Tested", "Commonest mistake"])
