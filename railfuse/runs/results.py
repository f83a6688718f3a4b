"""What `evaluate` returns."""

import html
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from railfuse.reporting.summaries import summary_tables
from railfuse.reporting.tables import as_html, as_text
from railfuse.results import frames
from railfuse.results.comparison import Comparison
from railfuse.results.records import Outcome
from railfuse.runs.listener import Failure


@dataclass(repr=False)
class Results:
    """A finished run. It prints as its summary, and its tables are the CSV files in its folder.

    Parameters
    ----------
    folder : the run's, for `load_model` and `railfuse report`.
    comparisons : one for each set of data and splits, with its configurations best first.
    models : the file of each configuration that has one, in the order of `outcomes`.
    skipped : each configuration that did not apply, and why.
    failures : each trial or model that could not be fitted.
    notes : on MLflow, and on any model that could not be stored.
    """

    folder: Path
    comparisons: list[Comparison]
    models: list[Path]
    skipped: list[str]
    failures: list[Failure]
    notes: list[str]

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for comparison in self.comparisons for outcome in comparison.outcomes]

    @property
    def table(self) -> pd.DataFrame:
        """results.csv: a row per trial."""
        return frames.results(self.outcomes)

    @property
    def summary(self) -> pd.DataFrame:
        """summary.csv: a row per configuration, with each metric's mean and interval."""
        return frames.summary(self.comparisons)

    @property
    def predictions(self) -> pd.DataFrame:
        """predictions.csv: a row per test sample and trial."""
        return frames.predictions(self.outcomes)

    @property
    def pairs(self) -> pd.DataFrame:
        """comparisons.csv: every paired difference, with its interval and p-values."""
        return frames.pairs(self.comparisons)

    @property
    def folds(self) -> pd.DataFrame:
        """folds.csv: as `summary`, with a row per tested value or pair of values."""
        return frames.folds(self.comparisons)

    @property
    def classes(self) -> pd.DataFrame:
        """classes.csv: a row per configuration and class."""
        return frames.classes(self.outcomes)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def __repr__(self) -> str:
        return "\n".join([as_text(summary_tables(self.comparisons)), "", *self._remarks()])

    def _repr_html_(self) -> str:
        return as_html(summary_tables(self.comparisons)) + "".join(
            f"<p>{html.escape(line)}</p>" for line in self._remarks()
        )

    def _remarks(self) -> list[str]:
        lines = [f"Skipped {reason}" for reason in self.skipped]
        lines += [f"Failed: {failure}" for failure in self.failures]
        return [*lines, *self.notes, f"Results and report: {self.report}"]
