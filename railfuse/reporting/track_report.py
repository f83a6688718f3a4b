"""The monitor's page, which opens with where to send the grinder."""

from pathlib import Path

import pandas as pd

from railfuse.drawing import style
from railfuse.monitor.grindings import Pair
from railfuse.monitor.plan import Plan
from railfuse.monitor.sensitivity import sensitivity
from railfuse.monitor.survey import Survey
from railfuse.monitor.verdict import limit_note, verdict
from railfuse.reporting import indicator_figures, track_figures
from railfuse.reporting.page import Page
from railfuse.reporting.tables import Table, plain
from railfuse.reporting.track_tables import bands_table, changes_table, plan_table, ranking_table

MOST_PLOTS = 16
MOST_RAILS = 6
MOST_SPECTRA = 8
MOST_ROWS = 200
MOST_PRINTED = 20


def summary(survey: Survey, plan: Plan, tables: dict[str, pd.DataFrame]) -> str:
    """For the terminal."""
    parts = ["\n".join(_method_notes(survey)), plain(ranking_table(survey, tables["ranking"], MOST_PRINTED))]
    if len(plan.stretches):
        parts.append(plain(plan_table(survey, plan.stretches, MOST_PRINTED)))
    return "\n\n".join([*parts, "\n".join(verdict(survey, plan))])


def write_track_report(folder: Path, survey: Survey, plan: Plan, tables: dict[str, pd.DataFrame], command: str) -> None:
    page = Page(folder, f"railfuse monitor: {survey.name}")
    compared = [pair for pair in survey.pairs if pair.is_whole]
    with style():
        _plan(page, survey, plan, tables)
        _indicator(page, survey, tables["ranking"])
        if compared:
            _grindings(page, survey, compared, tables["change_rates"])
        _method(page, survey, compared, tables["weights"])
    page.add("pre", command)
    page.write()


def _plan(page: Page, survey: Survey, plan: Plan, tables: dict[str, pd.DataFrame]) -> None:
    answer, *qualifications = verdict(survey, plan)
    page.add("h2", "Where to grind")
    page.add("strong", answer)
    for sentence in qualifications:
        page.add("p", sentence)
    if len(plan.stretches):
        page.table(plan_table(survey, plan.stretches, MOST_ROWS))
    elif plan.rails:
        page.add("p", limit_note(survey))
    if not plan.rails:
        return
    page.add("h2", "Along the track")
    order = list(zip(tables["ranking"]["section"], tables["ranking"]["side"], strict=True))
    neediest = list(dict.fromkeys((patch.rail.section, patch.rail.side) for patch in plan.patches)) + order
    rails = sorted(plan.rails, key=lambda rail: neediest.index((rail.section, rail.side)))[:MOST_RAILS]
    caption = "The rails most in need: each place's last measurement against the rail's background. "
    caption += "Stretches over the limit are shaded red, and those that will be, grey."
    page.figure("along_track", "Corrugation", track_figures.along_track(survey, plan, rails), caption)
    caption = "In thirds of an octave, beside what the rail's smooth track gives."
    page.figure("spectra", "Spectra", track_figures.spectra(survey, plan, rails, MOST_SPECTRA), caption)
    if "spectra" in tables:
        page.table(bands_table(survey, tables["spectra"], MOST_PRINTED))


def _indicator(page: Page, survey: Survey, ranking: pd.DataFrame) -> None:
    page.add("h2", "The indicator")
    page.table(ranking_table(survey, ranking, MOST_ROWS))
    rails = list(zip(ranking["section"], ranking["side"], strict=True))[:MOST_RAILS]
    page.figure("indicator", "Each place's last measurement", indicator_figures.along_track(survey, rails))
    sections = list(ranking["section"].unique()[:MOST_PLOTS])
    caption = "The mean of each place's last measurement by that date."
    page.figure("trends", "Trends", indicator_figures.trends(survey, sections), caption)


def _grindings(page: Page, survey: Survey, compared: list[Pair], changes: pd.DataFrame) -> None:
    page.add("h2", "Did grinding help?")
    page.table(changes_table(changes))
    newest = sorted(sorted(compared, key=lambda pair: pair.date)[-MOST_PLOTS:], key=lambda pair: pair.name)
    page.figure("before_after", "Before and after", indicator_figures.before_and_after(survey.name, newest))
    roughest = max(newest, key=lambda pair: (pair.date, pair.before["lwvaf"].fillna(0).mean()))
    caption = "The last grinding's roughest rail, as recorded: the range of each signal in every 5 m."
    page.figure("signals", "The signals", track_figures.signals(survey, roughest), caption)
    caption = "The same runs. Each signal's two plots share one scale of 40 dB."
    page.figure("spectrograms", "Their spectrograms", track_figures.spectrograms(survey, roughest), caption)


def _method(page: Page, survey: Survey, compared: list[Pair], weights: pd.DataFrame) -> None:
    model = survey.model
    page.add("h2", "How the indicator was made")
    page.add("p", " ".join(_method_notes(survey)))
    page.table(Table.of("Weights", weights))
    if model.laplacian and not model.published_weights:
        figure = indicator_figures.sensitivity_grid(survey.name, sensitivity(model, survey.scored, compared))
        page.figure("sensitivity", "Sensitivity to the graph", figure, f"Against k = {model.k} and t = {model.t} σ².")


def _method_notes(survey: Survey) -> list[str]:
    model = survey.model
    unit = "mm" if model.follows_speed else "Hz"
    bands = [
        f"{channel} {low:.3g} to {high:.3g} {unit}" if high < 1000 else f"{channel} {low:.0f} to {high:.0f} {unit}"
        for channel, (_, (low, high)) in zip(model.channels_, model.channel_bands(), strict=True)
    ]
    notes = [f"Bands: {'; '.join(bands)}."]
    if model.speed_kmh_:
        notes.append(f"Features are brought to the usual speed, {model.speed_kmh_:.0f} km/h.")
    if (survey.windows["position"] == survey.windows["end"]).any():
        notes.append("Without speed_kmh, all windows of a recording are placed at its start.")
    if drift := survey.scored["drift_m"].abs().max():
        notes.append(f"Runs are moved by up to {drift:.0f} m to match the earlier ones.")
    if blank := survey.scored["lwvaf"].isna().sum():
        notes.append(
            f"{blank:,} windows have no indicator: a sensor was silent, or the speed did not resolve the band."
        )
    for pair in survey.pairs:
        if not pair.is_whole:
            lacking = "before" if pair.before.empty else "after"
            notes.append(f"{pair.name} has no run {lacking} its grinding of {pair.date:%Y-%m-%d}.")
    return notes + survey.notes
