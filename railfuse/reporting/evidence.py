"""The page of evidence that `diagnose` and `predict` write: the worst recordings first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfuse.data import places
from railfuse.data.readers.sheet import Sheet
from railfuse.drawing import style
from railfuse.errors import UserError, counted
from railfuse.reporting import envelope_figures
from railfuse.reporting.page import Page
from railfuse.reporting.tables import Table

DRAWN = 12  # recordings
MOST_DRAWN = 100
MOST_OF_A_GROUP = 4
LISTED = 500
MOST_TRENDS = 12


@dataclass
class Exhibit:
    """One recording on the page.

    Parameters
    ----------
    heading : its name and its verdict.
    reason : a sentence or two.
    figures : each draws one.
    """

    heading: str
    reason: str
    figures: Sequence[Callable[[], Figure]] = ()


@dataclass
class Trend:
    """What to draw against the dates.

    Parameters
    ----------
    values : a row per recording, in the order of the verdicts, and a column per line.
    unit, caption : in words.
    limit : where to draw a dotted line, if anywhere.
    """

    values: pd.DataFrame
    unit: str
    caption: str
    limit: float | None = None


@dataclass
class EvidencePage:
    """All that the page says.

    Parameters
    ----------
    title : the dataset's name.
    verdicts : the columns to list, with `recording` and `predicted`, in the input's order.
    worst_first : the places of its rows.
    exhibit : makes that of the row in some place.
    about : `group`, and any `date` as text, for each row. A blank group means that all are one machine's.
    trend : gives what to draw if there are dates.
    notes : paragraphs for the end.
    tables : for the top.
    at_least : so many recordings are drawn, where that is more than usual, up to `MOST_DRAWN`.
    """

    title: str
    verdicts: pd.DataFrame
    worst_first: list[int]
    exhibit: Callable[[int], Exhibit]
    about: pd.DataFrame
    trend: Callable[[], Trend]
    notes: Sequence[str]
    tables: Sequence[Table] = ()
    at_least: int = 0

    def write(self, folder: Path) -> None:
        page = Page(folder, f"railfuse: {self.title}")
        page.add("strong", tally(self.verdicts))
        for table in self.tables:
            page.table(table)
        with style():
            if "date" in self.about:
                self._trends(page)
            page.add("h2", "The worst recordings" if len(self.verdicts) > DRAWN else "The evidence")
            for number, row in enumerate(self._drawn(), start=1):
                exhibit = self.exhibit(row)
                page.add("h3", exhibit.heading)
                page.add("p", exhibit.reason)
                for part, draw in enumerate(exhibit.figures, start=1):
                    page.figure(f"recording_{number}_{part}", "", draw())
        note = f"The worst {LISTED}; verdicts.csv has all." if len(self.verdicts) > LISTED else ""
        page.table(Table.of("Every recording", self.verdicts.iloc[self.worst_first[:LISTED]], note), "h2")
        for text in self.notes:
            page.add("p", text)
        page.write()

    def _drawn(self) -> list[int]:
        """The worst, but so that one machine's many recordings do not crowd out another's."""
        groups = self.about["group"].iloc[self.worst_first]
        is_crowding = groups.groupby(groups).cumcount().to_numpy() >= MOST_OF_A_GROUP
        is_crowding[: self.at_least] = False
        places = np.sort(np.argsort(is_crowding, kind="stable")[: np.clip(self.at_least, DRAWN, MOST_DRAWN)])
        return [self.worst_first[place] for place in places]

    def _trends(self, page: Page) -> None:
        dated = self.about.iloc[self.worst_first]
        dated = dated[dated["date"].astype(str) != ""]
        try:
            dates = places.dates(Sheet(Path(self.title), dated[["date"]].astype(str)), "date")
        except UserError as error:
            page.add("p", f"No trend is drawn: {error}.")
            return
        groups = dated["group"].replace("", self.title)
        drawn = groups[dates.groupby(groups).transform("nunique") > 1].unique()[:MOST_TRENDS]
        if len(drawn):
            trend = self.trend()
            levels = trend.values.loc[dated.index].assign(group=groups, date=dates)[groups.isin(drawn)]
            page.add("h2", "Trends")
            page.figure(
                "trends", "", envelope_figures.trends(self.title, levels, trend.unit, trend.limit), trend.caption
            )


def tally(verdicts: pd.DataFrame) -> str:
    """`12 recordings: 9 healthy, 3 outer`."""
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts["predicted"].value_counts().items())
    return f"{counted(len(verdicts), 'recording')}: {counts}"
