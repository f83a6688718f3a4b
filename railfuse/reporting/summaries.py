"""The tables that sum a run up, and what must be said below each."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from railfuse.errors import counted, listing
from railfuse.protocols.values import in_order
from railfuse.reporting.tables import Cell, Table, number
from railfuse.results.comparison import Comparison, leakage_gaps
from railfuse.results.curves import Curve, curves
from railfuse.results.records import Outcome
from railfuse.tasks.base import BY_RECORDING

SHOWN = 12  # configurations of a comparison that get a matrix, a column or a plot of their own
NOTABLE_GAP = 0.05  # in the first metric, which a reader would take for a difference
USUAL_SEEDS = 10
WORSE = "†"
MARKS = f"Bold: the best mean. {WORSE}: worse than the best (paired, Holm, 5%)."
LEAKY = "Leaky: groups lie on both sides, so these scores do not hold for unseen specimens."
CONFOUNDED = "Confounded: that alone predicts the label, so these scores may not come from the faults."
PUBLISHED = "Published: the paper's own figure, on its own data and split."
POOLED_OUTPUTS = "Each recording gets the mean of its windows' outputs."


def summary_tables(comparisons: list[Comparison]) -> list[Table]:
    tables = [learning_curve(curve) for curve in curves(comparisons)]
    for comparison in comparisons:
        tables += [ranking(comparison), *by_recording(comparison), *by_fold(comparison), *published(comparison)]
        tables += further(comparison)
    gaps = leakage_gaps([outcome for comparison in comparisons for outcome in comparison.outcomes])
    if len(gaps):
        tables.append(Table.of("Accuracy that leaks through a shuffled split", gaps, label="leakage"))
    return tables


def ranking(comparison: Comparison) -> Table:
    table = _by_method(comparison, {name: metric.title for name, metric in comparison.task.metrics.items()}, "scores")
    notes = [_spread(comparison), *comparison.task.notes(), *_caveats(comparison), *comparison.captioned.caption.notes]
    if _published_metrics(comparison) == ["accuracy"]:
        table.header.append("Published accuracy")
        for row, outcome in zip(table.rows, comparison.outcomes, strict=True):
            row.append(Cell(number(outcome.published.get("accuracy"))))
        notes.append(PUBLISHED)
    if swept := comparison.swept_settings():
        notes.append(
            f"The best of these rows is optimistic, since the test set picks its {listing(swept)}; "
            f"tune.{swept[0]}=[...] picks inside each training set."
        )
    table.note = " ".join([*notes, *_marks(comparison), *_untold(comparison)])
    return table


def by_recording(comparison: Comparison) -> list[Table]:
    titles = {BY_RECORDING + name: metric.title for name, metric in comparison.task.metrics.items()}
    if not titles.keys() <= comparison.metrics.keys():
        return []
    table = _by_method(comparison, titles, "recordings")
    table.title = f"By recording: {table.title}"
    table.note = " ".join([POOLED_OUTPUTS, *_marks(comparison)])
    return [table]


def by_fold(comparison: Comparison) -> list[Table]:
    """A matrix for each method under `transfer`, or a row for each tested value."""
    if len(comparison.folds) < 2:
        return []
    shown = comparison.outcomes[:SHOWN]
    if any(trained_on for trained_on, _ in comparison.folds):
        return [_matrix(comparison, outcome) for outcome in shown]
    metric = comparison.metric
    if len(shown) == 1:
        columns = [(shown[0].name, name, one.title) for name, one in comparison.task.metrics.items()]
        title = f"By tested value: {shown[0].name} on {comparison.setting}"
    else:
        columns = [(outcome.name, metric, outcome.name) for outcome in shown]
        title = f"{comparison.metrics[metric].title} by tested value: {comparison.setting}"
    parts = [*((tested, fold) for (_, tested), fold in comparison.folds.items()), ("mean", comparison)]
    rows = [[Cell(name), *(_score(part, *column[:2]) for column in columns)] for name, part in parts]
    note = " ".join(
        ["Mean ± standard deviation [95% interval]. Each row holds for its own value.", *_marks(comparison)]
    )
    return [Table(title, ["Tested on", *(column[2] for column in columns)], rows, note, _label(comparison, "folds"))]


def matrix(outcome: Outcome, metric: str) -> pd.DataFrame:
    """(trained on, tested on): the mean over seeds."""
    means = pd.Series({names: fold.scores.means[metric] for names, fold in outcome.folds.items()}).unstack()
    return means.reindex(index=in_order(means.index), columns=in_order(means.columns))


def published(comparison: Comparison) -> list[Table]:
    """Where a paper gives more than accuracy, its figures get a table of their own."""
    metrics = _published_metrics(comparison)
    if metrics in ([], ["accuracy"]):
        return []
    header = ["Method", *(f"Published {comparison.metrics[metric].title}" for metric in metrics)]
    cited = [outcome for outcome in comparison.outcomes if outcome.published]
    rows = [[Cell(one.name), *(Cell(number(one.published.get(metric))) for metric in metrics)] for one in cited]
    return [Table("Published figures", header, rows, PUBLISHED, _label(comparison, "published"))]


def further(comparison: Comparison) -> list[Table]:
    """The means of any scores beyond the task's metrics, such as those of heat maps."""
    means = {one.name: pd.DataFrame([result.scores for result in one.results]).mean() for one in comparison.outcomes}
    table = pd.DataFrame(means).T.drop(columns=list(comparison.metrics), errors="ignore")
    table = table.rename(columns=lambda name: name.replace("_", " ").capitalize().replace("auc", "AUC"))
    title = f"Further scores: {comparison.setting}"
    return (
        [Table.of(title, table.reset_index(names="Method"), label=_label(comparison, "further"))] if table.size else []
    )


def learning_curve(curve: Curve) -> Table:
    last = curve.last
    header = ["Method", *(counted(shots, "shot") if shots else "all" for shots in curve.points)]
    rows = [
        [Cell(name), *(_score(point, name, last.metric) for point in curve.points.values())] for name in curve.names
    ]
    title = f"{last.metrics[last.metric].title} by training recordings a class: {curve.setting}"
    notes = ["Every column has the same test sets.", _spread(last), *_caveats(last), *_marks(last)]
    return Table(title, header, rows, " ".join(notes), _label(last, "curve", without="shots"))


def class_tables(comparisons: list[Comparison]) -> list[Table]:
    tables = []
    for comparison in comparisons:
        for outcome in comparison.outcomes:
            frame = outcome.task.per_class(outcome.tested)
            frame.columns = [{"f1": "F1", "auc": "AUC"}.get(name, name.capitalize()) for name in frame]
            note = "Every trial's test samples together."
            if "AUC" in frame:
                note += " The AUC is the trials' mean."
            label = _label(comparison, f"classes {outcome.name}")
            tables.append(Table.of(f"By class: {outcome.name} on {comparison.setting}", frame, note, label))
    return [table for table in tables if table.rows]


def chosen_settings(outcome: Outcome) -> Table:
    rows = []
    for trial in outcome.trials:
        chosen = {name: str(trial.result.chosen.get(name, "as usual")) for name in outcome.tuned}
        inner = max((one.score for one in trial.extras.tried if not pd.isna(one.score)), default=float("nan"))
        test = trial.result.scores[next(iter(outcome.task.metrics))]
        rows.append(trial.result.which | chosen | {"inner score": inner, "test score": test})
    note = "The inner score made the choice, and so is optimistic. As usual: too few training groups to tune on."
    return Table.of(f"What tuning chose: {outcome.name} on {outcome.setting}", pd.DataFrame(rows), note)


def _by_method(comparison: Comparison, titles: Mapping[str, str], kind: str) -> Table:
    seeds = comparison.summary["seeds"]
    titles = {name: title for name, title in titles.items() if comparison.summary[f"{name}_mean"].notna().any()}
    rows = []
    for outcome, count in zip(comparison.outcomes, seeds, strict=True):
        name = Cell(outcome.name, counted(count, "seed") if seeds.nunique() > 1 else "")
        rows.append([name, *(_score(comparison, outcome.name, metric) for metric in titles)])
    title = f"{comparison.setting}, {counted(seeds.max(), 'seed')}"
    return Table(title, ["Method", *titles.values()], rows, label=_label(comparison, kind))


def _matrix(comparison: Comparison, outcome: Outcome) -> Table:
    metric = comparison.metric
    means = matrix(outcome, metric)

    def cell(trained_on: str, tested: str) -> Cell:
        fold = comparison.folds.get((trained_on, tested))
        return _score(fold, outcome.name, metric, with_spread=False) if fold else Cell("")

    rows = [[Cell(trained_on), *(cell(trained_on, tested) for tested in means.columns)] for trained_on in means.index]
    title = f"{comparison.metrics[metric].title} of {outcome.name}: {comparison.setting}"
    note = " ".join(["Rows are trained on, and columns tested on. Mean [95% interval].", *_marks(comparison)])
    return Table(title, ["Trained on", *means.columns], rows, note, _label(comparison, f"matrix {outcome.name}"))


def _score(comparison: Comparison, name: str, metric: str, with_spread: bool = True) -> Cell:
    names = [outcome.name for outcome in comparison.outcomes]
    if name not in names:
        return Cell("")
    row = comparison.summary.iloc[names.index(name)]
    mean, spread, low, high = (number(row[f"{metric}_{part}"]) for part in ("mean", "std", "low", "high"))
    text = f"{mean} ± {spread}" if spread and with_spread else mean
    mark = WORSE if row[f"{metric}_worse"] else ""
    return Cell(text + mark, f"[{low}, {high}]" if low else "", bool(row[f"{metric}_best"]))


def _spread(comparison: Comparison) -> str:
    count = len(comparison.folds)
    mean = f"Mean of {count} folds" if count > 1 else "Mean"
    return f"{mean} ± standard deviation [95% interval, {comparison.captioned.estimator.title}]."


def _caveats(comparison: Comparison) -> list[str]:
    caption = comparison.captioned.caption
    return [note for note, applies in ((LEAKY, caption.leaky), (CONFOUNDED, caption.confounds)) if applies]


def _marks(comparison: Comparison) -> list[str]:
    return [MARKS] if len(comparison.outcomes) > 1 else []


def _untold(comparison: Comparison) -> list[str]:
    """A sentence where a gap that looks large could be chance."""
    best, *others = comparison.outcomes
    metric = comparison.metric
    worse = comparison.worse(metric)
    gaps = {one.name: best.scores.means[metric] - one.scores.means[metric] for one in others if one.name not in worse}
    untold = [name for name, gap in gaps.items() if gap >= NOTABLE_GAP]
    if not untold:
        return []
    tested_values = len({tested for _, tested in comparison.folds})
    seeds = comparison.summary["seeds"].min()
    evidence = [counted(best.scores.layout.tested_groups, "tested group")]
    evidence += [f"at {tested_values} values"] if tested_values > 1 else []
    evidence += [f"and {counted(seeds, 'seed')}"] if seeds < USUAL_SEEDS else []
    return [
        f"Too few groups to tell: with {' '.join(evidence)}, the lead of {best.name} over {listing(untold, 4)} "
        f"could be chance, though it is up to {max(gaps.values()):.2f}."
    ]


def _published_metrics(comparison: Comparison) -> list[str]:
    return [metric for metric in comparison.metrics if any(metric in one.published for one in comparison.outcomes)]


def _label(comparison: Comparison, kind: str, without: str = "") -> str:
    """The same from run to run, and different between the tables that one paper may hold."""
    outcome = comparison.outcomes[0]
    protocol = outcome.identity.protocol
    settings = [_worded(name, value) for name, value in protocol.settings.items() if name != without]
    return "-".join(
        re.findall("[a-z0-9]+", " ".join([outcome.dataset, *outcome.task_words, protocol.tag, *settings, kind]).lower())
    )


def _worded(name: str, value: Sequence | float | bool) -> str:
    return name if value is True else f"{name} {value}"
