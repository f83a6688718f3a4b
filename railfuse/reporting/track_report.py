"""The monitor's page, which opens with where to send the grinder."""

from pathlib import Path

import pandas as pd

from railfuse.data.samples import Samples
from railfuse.drawing import style
from railfuse.monitor.priorities import stretches
from railfuse.monitor.sensitivity import sensitivity
from railfuse.monitor.survey import Survey
from railfuse.reporting import track_figures
from railfuse.reporting.page import Page
from railfuse.reporting.tables import Cell, Table, number

MOST_PLOTS = 16
MOST_STRETCHES = 10
MOST_RAILS = 6


def _day(dates: pd.Series) -> pd.Series:
    return pd.to_datetime(dates).dt.strftime("%Y-%m-%d").fillna("")


def _filled(table: dict[str, pd.Series]) -> pd.DataFrame:
    """Without the columns that this manifest says nothing of."""
    return pd.DataFrame({name: cells for name, cells in table.items() if (cells.notna() & (cells != "")).any()})


def ranking_table(survey: Survey, ranking: pd.DataFrame) -> Table:
    columns = {
        "Rail": (ranking["section"] + " " + ranking["side"]).str.strip(),
        "LWVAF": ranking["lwvaf"],
        "Growth a month": ranking["growth_per_month"],
        "Worst stretch": ranking["worst_stretch"],
        "Measured": _day(ranking["measured"]),
        "Last ground": _day(ranking["last_ground"])
        + ranking["ground_since"].map({True: ", not measured since", False: ""}),
    }
    unit = "" if survey.model.published_weights else " 1 is the mean of the windows that set the scale."
    return Table.of(
        f"{survey.name}: rails by need of grinding", _filled(columns), f"The mean of each rail's latest run.{unit}"
    )


def band_note(survey: Survey) -> str:
    model = survey.model
    if model.wavelength_mm:
        return "Band: wavelengths of {:g} to {:g} mm.".format(*model.wavelength_mm)
    bands = [band for per_channel in model.bands_.values() for band in per_channel]
    return (
        "Bands: "
        + "; ".join(f"{c} {low:.4g} to {high:.4g} Hz" for c, (low, high) in zip(model.channels_, bands, strict=True))
        + "."
    )


def write_track_report(
    folder: Path, survey: Survey, samples: Samples, tables: dict[str, pd.DataFrame], command: str
) -> None:
    ranking = tables["ranking"]
    compared = survey.pairs()
    due = ranking[~ranking["ground_since"]]
    worst = stretches(survey.windows).merge(due[["section", "side"]]).head(MOST_STRETCHES)
    page = Page(folder, f"railfuse monitor: {survey.name}")
    page.add("h2", "Where to grind")
    if len(due):
        top = due.iloc[0]
        page.add(
            "p",
            f"First: {top['section']} {top['side']}".strip()
            + f", which reads {top['lwvaf']:.2f} and is worst at {top['worst_stretch']}.",
        )
    page.table(ranking_table(survey, ranking))
    rails = (worst["section"] + " " + worst["side"]).str.strip()
    page.table(
        Table.of("Worst stretches", _filled({"Rail": rails, "Stretch": worst["stretch"], "LWVAF": worst["lwvaf"]}))
    )
    with style():
        page.add("h2", "Along the track")
        neediest = list(zip(ranking["section"], ranking["side"], strict=True))[:MOST_RAILS]
        caption = "The rails most in need. Colour spans 40 dB, and dashed lines mark the corrugation band."
        page.figure("along_track", "Latest runs", track_figures.along_track(survey, samples, neediest), caption)
        sections = list(ranking["section"].unique()[:MOST_PLOTS])
        page.figure(
            "trends", "Trends", track_figures.trends(survey, sections), "The mean of each run, neediest section first."
        )
        if compared:
            page.add("h2", "Did grinding help?")
            page.table(_changes(tables["change_rates"]))
            newest = sorted(sorted(compared, key=lambda pair: pair.date)[-MOST_PLOTS:], key=lambda pair: pair.name)
            page.figure("before_after", "Before and after", track_figures.before_and_after(survey.name, newest))
        page.add("h2", "How the indicator was made")
        page.add("p", " ".join([band_note(survey), *survey.notes]))
        page.table(Table.of("Weights", tables["weights"]))
        if survey.model.laplacian and not survey.model.published_weights:
            figure = track_figures.sensitivity_grid(survey.name, sensitivity(survey.model, survey.windows, compared))
            page.figure(
                "sensitivity",
                "Sensitivity to the graph",
                figure,
                f"Against k = {survey.model.k} and t = {survey.model.t} σ².",
            )
    page.add("pre", command)
    page.write()


def _changes(changes: pd.DataFrame) -> Table:
    changes = changes[~changes["feature"].str.endswith("_std")]  # equal to the RMS
    rows = []
    wins = 0
    for (section, side, date), rates in changes.groupby(["section", "side", "grinding_date"]):
        fused = rates.iloc[-1]
        singles = rates.iloc[:-1]
        wins += fused["auc"] > singles["auc"].max()
        interval = f"[{fused['low']:+.0%}, {fused['high']:+.0%}] " if pd.notna(fused["low"]) else ""
        cells = [_change(single) for _, single in singles.iterrows()]
        rows.append([Cell(f"{section} {side}", f"{date:%Y-%m-%d}"), _change(fused, interval), *cells])
    note = (
        "(after - before) / before, with LWVAF's 95% interval. An energy is an amplitude squared, so it changes more "
        "by arithmetic alone; AUC does not. "
        f"By AUC, LWVAF beats the best single feature on {wins} of {len(rows)} grindings."
    )
    return Table("Change rates", ["Rail", "LWVAF", *singles["feature"]], rows, note)


def _change(rate: pd.Series, interval: str = "") -> Cell:
    change = f"{rate['change_rate']:+.1%}" if pd.notna(rate["change_rate"]) else ""
    return Cell(change, f"{interval}AUC {number(rate['auc'])}")
