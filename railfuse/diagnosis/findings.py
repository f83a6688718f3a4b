"""A verdict on each recording, by the rule in `methods.bearing`."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data.kinematics import ORDERS
from railfuse.data.labels import meaning
from railfuse.data.streams import FileColumn
from railfuse.diagnosis.intake import Intake, Part
from railfuse.features.bearing.lines import FAULTS, SPEED_ERROR, Line, evidence
from railfuse.methods.bearing.rule import HEALTHY, UNCLEAR, Reading, limits_over

MOST_THREADS = 8
LOUDER_DB = 4
NO_LINES = np.full((1, len(FAULTS) + 1, len(Line._fields)), np.nan)


class Origin(NamedTuple):
    """The channel, and the seconds of it, that some evidence came from."""

    column: FileColumn
    span: tuple[float, float]
    channel: int


@dataclass
class Finding:
    """One recording's evidence.

    Parameters
    ----------
    reading : its lines.
    origins : for each of its channels.
    obstacle : why it cannot be judged at all, if it cannot.
    """

    reading: Reading
    origins: list[Origin]
    obstacle: str = ""

    @cached_property
    def verdict(self) -> tuple[str, str]:
        return (UNCLEAR, self.obstacle) if self.obstacle else self.reading.verdict()

    @property
    def origin(self) -> Origin:
        """Of the likeliest fault's lines."""
        return self.origins[self.reading.channels[self.reading.suspect]]


@dataclass(repr=False)
class Diagnosis:
    """What `diagnose` returns.

    Parameters
    ----------
    intake : what was read.
    findings : one for each recording, in the input's order.
    """

    intake: Intake
    findings: list[Finding]

    @classmethod
    def of(cls, intake: Intake) -> Diagnosis:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            return cls(intake, list(pool.map(partial(_finding, intake), range(len(intake.meta)))))

    def against(self, baseline: Diagnosis) -> Diagnosis:
        """With each limit set just over the healthy recordings' levels: a group's own, or else those of all."""
        levels = np.array([finding.reading.levels for finding in baseline.findings])
        groups = baseline.intake.meta["group"].map(meaning).to_numpy()
        findings = []
        for finding, group in zip(self.findings, self.intake.meta["group"], strict=True):
            is_own = groups == meaning(group)
            limits = limits_over(levels[is_own] if is_own.any() else levels)
            findings.append(replace(finding, reading=replace(finding.reading, limits=limits)))
        return replace(self, findings=findings)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """verdicts.csv: a row per recording, in the input's order."""
        meta = self.intake.meta
        table = meta.filter(["recording", "group", "date"]).assign(group=meta["group"].replace("", None))
        table["group"] = table["group"].fillna(meta["recording"])
        table["predicted"], reasons = zip(*(finding.verdict for finding in self.findings), strict=True)
        table[[f"{fault}_db" for fault in FAULTS]] = np.round([one.reading.levels for one in self.findings], 1)
        table["rpm"] = [round(60 * finding.reading.lines[0].shaft_hz, 1) for finding in self.findings]
        return table.assign(reason=pd.Series(reasons) + _louder_neighbours(table))

    def worst_first(self) -> list[int]:
        """The rows: faults by their level, then what is unclear, and last what is healthy."""
        stages = {HEALTHY: 2, UNCLEAR: 1}
        keys = [(stages.get(one.verdict[0], 0), -one.reading.margins.max()) for one in self.findings]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def __repr__(self) -> str:
        return self.verdicts.drop(columns="reason").to_string(max_rows=20)


def _louder_neighbours(verdicts: pd.DataFrame) -> pd.Series:
    """A sentence for each fault that another group shows much more strongly, at the same moment and speed."""
    sentences = pd.Series("", verdicts.index)
    for fault in FAULTS if "date" in verdicts else ():
        faulty = verdicts[(verdicts["predicted"] == fault) & (verdicts["date"] != "")]
        loudest = faulty.loc[faulty.groupby("date")[f"{fault}_db"].transform("idxmax")].set_axis(faulty.index)
        is_heard = loudest[f"{fault}_db"] >= faulty[f"{fault}_db"] + LOUDER_DB
        is_heard &= (loudest["group"] != faulty["group"]) & np.isclose(loudest["rpm"], faulty["rpm"], rtol=SPEED_ERROR)
        for row, group in loudest.loc[is_heard, "group"].items():
            sentences[row] = f" They are stronger on {group} at the same time, and may be heard from there."
    return sentences


def _finding(intake: Intake, row: int) -> Finding:
    orders = intake.orders(row)
    if row not in intake.shafts or not intake.shafts[row].rpm.any():
        return Finding(Reading.of(NO_LINES), [], "Its rpm is blank or zero.")
    if np.isnan(orders[:2]).any():
        return Finding(Reading.of(NO_LINES), [], f"Its {ORDERS[0]} or {ORDERS[1]} is blank.")
    found = []
    origins = []
    for column in intake.columns:
        by_span = {span: _evidence(intake.part(row, column, span), orders) for span in intake.spans(row, column)}
        span = _typical(by_span)
        found.append(by_span[span])
        origins += [Origin(column, span, channel) for channel in range(len(by_span[span]))]
    return Finding(Reading.of(np.concatenate(found)), origins)


def _evidence(part: Part, orders: list[float]) -> np.ndarray:
    return evidence(part.signal[None], *np.array([part.rate, part.rpm, *orders])[:, None])[0]


def _typical(by_span: dict[tuple[float, float], np.ndarray]) -> tuple[float, float]:
    """The median of the parts that can be judged. The worst would grow worse with the recording's length alone."""
    if len(by_span) == 1:
        return next(iter(by_span))
    margins = {span: Reading.of(found).margins.max() for span, found in by_span.items()}
    judged = sorted((span for span, margin in margins.items() if np.isfinite(margin)), key=margins.__getitem__)
    return judged[len(judged) // 2] if judged else next(iter(by_span))
