"""The page of `railfuse scan`: the run against chainage, and each event with its evidence, the surest first."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfuse.data.passes.reading import Journey
from railfuse.data.places import chainage
from railfuse.drawing import COLOURS, GREY, grid, legend_below, style
from railfuse.errors import counted, listing
from railfuse.reporting.page import Card, Page
from railfuse.reporting.tables import Table
from railfuse.reporting.thumbnails import thumbnails
from railfuse.tasks.event_figures import curves
from railfuse.tasks.event_scores import Tally

ON_A_PAGE = 200
MOST_DRAWN = 5000
MANY_POINTS = 2000  # from which the overview's are drawn as one picture
OVERVIEW = "Each event at its confidence, as long as it is. Grey: the track that was scanned. Dotted: the threshold."
UNFAMILIAR = "Unlike anything in training: do not rely on its class."
CORRECTING = "Correct events.csv in a spreadsheet, and give it to railfuse train as dataset.events= to learn from it."


@dataclass
class ScanPage:
    """What a model found.

    Parameters
    ----------
    journey : what was scanned.
    spans : for each pass, its events' (events, 2) places.
    events : events.csv, in the same order.
    threshold, notes : as in `Scanned`.
    checked : the table and the tally against the true events, if there are any.
    """

    journey: Journey
    spans: list[np.ndarray]
    events: pd.DataFrame
    threshold: float
    notes: list[str]
    checked: tuple[Table, Tally] | None = None

    def write(self, folder: Path) -> None:
        title = f"railfuse: {self.journey.rows.name}"
        page = Page(folder, title)
        page.add("strong", headline(self.events, self.threshold))
        for note in self.notes:
            page.add("strong", f"{note[0].upper()}{note[1:]}.")
        page.add("pre", "\n".join(self.journey.describe()))
        with style():
            page.figure("run", "Along the run", self._overview(), OVERVIEW)
            if self.checked:
                page.table(self.checked[0])
                page.figure("events", "", curves("", {"scan": self.checked[1]}), "The dot is at the threshold.")
        order = np.argsort(-self.events["confidence"].to_numpy(), kind="stable")[:MOST_DRAWN]
        firsts = range(0, len(order), ON_A_PAGE)
        names = [f"events_{number + 1}.html" if number else "report.html" for number in range(len(firsts))]
        links = {
            f"{first + 1} to {min(first + ON_A_PAGE, len(order))}": name
            for first, name in zip(firsts, names, strict=True)
        }
        cards = self._cards(order)
        heading = "Events, the surest first"
        if len(self.events) > MOST_DRAWN:
            heading += f" (the first {MOST_DRAWN:,})"
        for first, name in zip(firsts, names, strict=True):
            own = Page(folder, title) if first else page
            own.add("h3", heading)
            own.add("p", CORRECTING)
            own.cards(cards[first : first + ON_A_PAGE], links if len(links) > 1 else {})
            if first:
                own.write(name)
        page.write()

    def _cards(self, order: np.ndarray) -> list[Card]:
        """They are drawn in the order of travel, so that each file is read once."""
        owners = np.repeat(np.arange(len(self.spans)), [len(own) for own in self.spans])
        spans = np.concatenate(self.spans)
        cards = {}
        for row, event in zip(np.sort(order), self.events.iloc[np.sort(order)].to_dict("records"), strict=True):
            one = self.journey.passes[owners[row]]
            sureness = f"Confidence {event['confidence']:.2f}"
            if "label_confidence" in event:
                sureness += f", and {event['label_confidence']:.2f} in its class"
            lines = [_where(event, "s" if one.lead.rate else "px"), sureness]
            warning = UNFAMILIAR if event.get("unfamiliar") else ""
            cards[row] = Card(_title(event), thumbnails(one, spans[row]), lines, warning)
        return [cards[row] for row in order]

    def _overview(self) -> Figure:
        passes = self.journey.passes
        has_chainage = all(np.isfinite(one.lead.positions).all() for one in passes)
        has_scale = all(one.lead.has_scale for one in passes)
        scanned = []
        ends = []
        offset = 0.0
        for one, spans in zip(passes, self.spans, strict=True):
            places = np.vstack([one.bounds, spans])
            if has_chainage:
                along = one.lead.position_at(places)
            else:
                along = one.lead.metres_at(places) if has_scale else places / (one.lead.rate or 1)
                along = along - along[0, 0] + offset
                offset = along[0, 1]
            scanned.append(along[0])
            ends.append(along[1:])
        figure, [axes] = grid("", 1, 1, 2.6)
        margin = max(1 - self.threshold, 0.001) / 12
        axes.hlines(np.full(len(passes), self.threshold - margin), *np.transpose(scanned), color=GREY, lw=3)
        axes.axhline(self.threshold, color=GREY, lw=0.8, ls=":")
        marks = []
        by_label = self.events.groupby("label").indices
        are_many = len(self.events) > MANY_POINTS
        for number, rows in enumerate(by_label.values()):
            own = np.concatenate(ends)[rows]
            confidences = self.events["confidence"].to_numpy()[rows]
            colour = COLOURS[number % len(COLOURS)]
            is_long = np.ptp(own, axis=1) > np.ptp(scanned) / 300
            axes.hlines(confidences[is_long], *own[is_long].T, color=colour, lw=3)
            marks += axes.plot(
                own.mean(axis=1), confidences, "o", color=colour, ms=3.5, alpha=0.8, mew=0, rasterized=are_many
            )
        unit = "metres" if has_scale else "seconds" if passes[0].lead.rate else "pixels"
        joined = unit if len(passes) == 1 else f"{unit}, with the passes end to end"
        axes.set(
            xlabel="chainage (m)" if has_chainage else joined,
            ylabel="confidence",
            ylim=(self.threshold - 2 * margin, 1 + margin),
        )
        axes.ticklabel_format(style="plain", useOffset=False)
        if marks:
            legend_below(figure, marks, [f"{label} ({len(rows)})" for label, rows in by_label.items()])
        return figure


def headline(events: pd.DataFrame, threshold: float) -> str:
    if not len(events):
        return f"No events at a confidence of {threshold:g} or more."
    classes = listing(f"{count:,} {label}" for label, count in events["label"].value_counts().items())
    strange = events["unfamiliar"].sum() if "unfamiliar" in events else 0
    doubt = f" Unlike anything in training: {strange:,}." if strange else ""
    return f"{counted(len(events), 'event')} at a confidence of {threshold:g} or more: {classes}.{doubt}"


def surest(events: pd.DataFrame, most: int) -> Table:
    shown = events.nlargest(most, "confidence").drop(columns="label_confidence", errors="ignore")
    return Table.of(f"The surest {most}" if len(events) > most else "The surest first", shown)


def _title(event: dict) -> str:
    """`spall at K12+345.67`."""
    position = round(event.get("position", np.nan), 2)
    if np.isnan(position):
        return event["label"]
    if position < 0:
        return f"{event['label']} at {position:.2f} m"
    centimetres = round(position % 1 * 100)
    return f"{event['label']} at {chainage(np.floor(position))}.{centimetres:02}"


def _where(event: dict, unit: str) -> str:
    length = event.get("length_m", np.nan)
    size = "" if np.isnan(length) else f"{1000 * length:.0f} mm long; " if length < 1 else f"{length:,.1f} m long; "
    return f"{size}{event['recording']}, {event['start']:.7g} to {event['end']:.7g} {unit}"
