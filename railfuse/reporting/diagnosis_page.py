"""The evidence behind `railfuse diagnose`."""

from functools import partial
from pathlib import Path

import pandas as pd

from railfuse.diagnosis.findings import Diagnosis
from railfuse.features.bearing.lines import CLEAR_DB, FAULTS
from railfuse.reporting.envelope_figures import Trace, trace_figure
from railfuse.reporting.evidence import EvidencePage, Exhibit, Trend

LIMITS = (
    "Healthy means that no fault's lines stand out. Damage that is spread out or worn smooth, and much damage to "
    "balls, gives none. A sensor also hears the bearings beside its own, so compare their levels."
)


def write_diagnosis_page(folder: Path, diagnosis: Diagnosis) -> None:
    verdicts = diagnosis.verdicts
    levels = pd.DataFrame([finding.reading.levels for finding in diagnosis.findings], columns=FAULTS)
    EvidencePage(
        title=diagnosis.intake.name,
        verdicts=listed(verdicts),
        worst_first=diagnosis.worst_first(),
        exhibit=partial(_exhibit, diagnosis, verdicts),
        about=diagnosis.intake.meta,
        trend=partial(line_trend, levels),
        notes=[*diagnosis.intake.notes, LIMITS],
    ).write(folder)


def listed(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The columns to show, with levels in whole decibels."""
    levels = verdicts.filter(like="_db").map("{:.0f}".format, na_action="ignore").fillna("")
    return verdicts.filter(["recording", "date", "predicted"]).join(
        levels.rename(columns=lambda name: f"{name[:-3]} (dB)")
    )


def line_trend(levels: pd.DataFrame) -> Trend:
    return Trend(levels, "dB over the floor", "Each fault's lines. Dotted: the usual limit for a fault.", CLEAR_DB)


def _exhibit(diagnosis: Diagnosis, verdicts: pd.DataFrame, row: int) -> Exhibit:
    finding = diagnosis.findings[row]
    verdict = verdicts.iloc[row]
    heading = f"{verdict['recording']}: {verdict['predicted']}"
    if finding.obstacle:
        return Exhibit(heading, verdict["reason"])
    column, span, channel = finding.origin
    part = diagnosis.intake.part(row, column, span)
    channels = column.entries[row].facts["channels"]
    name = f"{column.name}.{channels[channel]}" if len(channels) > 1 else column.name
    suspect = finding.reading.suspect
    orders = diagnosis.intake.orders(row)
    trace = Trace(
        name, part.signal[channel], part.rate, part.rpm, orders, FAULTS[suspect], finding.reading.lines[suspect]
    )
    return Exhibit(heading, verdict["reason"], [partial(trace_figure, trace)])
