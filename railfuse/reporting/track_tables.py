"""The monitor's tables, for its page and for the terminal."""

import pandas as pd

from railfuse.monitor.changes import NOT_COMPARABLE
from railfuse.monitor.places import rail_name
from railfuse.monitor.plan import BAND_COLUMNS, TRADE_BANDS_MM
from railfuse.monitor.survey import Survey
from railfuse.monitor.verdict import limit_note
from railfuse.reporting.tables import Cell, Table, number


def plan_table(survey: Survey, stretches: pd.DataFrame, most: int) -> Table:
    shown = stretches.head(most)
    unit = _in_unit(survey)
    is_over = shown["worst"] >= shown["limit"]
    due = _day(shown["reaches_limit"])
    has_note = shown["note"].str.contains(NOT_COMPARABLE)
    columns = {
        "Rail": _rails(shown),
        "Stretch": shown["stretch"],
        "Wavelength": _texts(shown["wavelength_mm"], "{:.0f} mm"),
        "Frequency": _texts(shown["frequency_hz"].where(shown["wavelength_mm"].isna()), "{:.0f} Hz"),
        f"Level{unit}": _levels(shown["level"]),
        "Worst 20 m": _levels(shown["worst"]),
        "Limit": _levels(shown["limit"]),
        "Growth a month": _texts(shown["growth"], "{:+.0%}").mask(has_note, NOT_COMPARABLE),
        "Reaches the limit": due.mask(is_over, ("by " + due).where(due != "", "already")),
        "Measured": _day(shown["measured"]),
    }
    table = Table.of(
        f"{survey.name}: stretches to grind", _filled(columns), _rest(stretches, most) + limit_note(survey)
    )
    return _with_notes(table, shown["note"].str.removeprefix(f"{NOT_COMPARABLE}: "), "Stretch")


def bands_table(survey: Survey, spectra: pd.DataFrame, most: int) -> Table:
    shown = spectra[spectra["stretch"] != "background"]
    names = [f"{shortest} to {longest:,} mm" for shortest, longest in TRADE_BANDS_MM]
    columns = {"Rail": _rails(shown), "Stretch": shown["stretch"]}
    columns |= {name: _levels(shown[column]) for name, column in zip(names, BAND_COLUMNS, strict=True)}
    note = _rest(shown, most, "spectra") + "A band that the recordings do not resolve is blank."
    return Table.of(f"Levels by wavelength{_in_unit(survey)}", pd.DataFrame(columns).head(most), note)


def ranking_table(survey: Survey, ranking: pd.DataFrame, most: int) -> Table:
    shown = ranking.head(most)
    columns = {
        "Rail": _rails(shown),
        "LWVAF": _levels(shown["lwvaf"]) if survey.model.published_weights else shown["lwvaf"],
        "Growth a month": _texts(shown["growth_per_month"], "{:+.3g}"),
        "Roughest": shown["worst_stretch"].fillna(""),
        "Measured": _day(shown["measured"]),
        "Last ground": _day(shown["last_ground"])
        + shown["ground_since"].map({True: ", not measured since", False: ""}),
    }
    note = _rest(ranking, most, "ranking") + "The mean of each place's last measurement."
    if not survey.model.published_weights:
        note += " 1 is the mean of the windows that set the scale."
    if not survey.model.speed_kmh_:
        note += " Speed is not taken out, so only rails that were driven alike can be compared."
    return _with_notes(Table.of(f"{survey.name}: rails by LWVAF", _filled(columns), note), shown["note"], "Roughest")


def changes_table(changes: pd.DataFrame) -> Table:
    changes = changes[~changes["feature"].str.endswith("_std")]  # equal to the RMS
    rows = []
    wins = 0
    for (section, side, date), rates in changes.groupby(["section", "side", "grinding_date"]):
        fused = rates.iloc[-1]
        singles = rates.iloc[:-1]
        wins += fused["auc"] > singles["auc"].max()
        interval = f"[{fused['low']:+.0%}, {fused['high']:+.0%}] " if pd.notna(fused["low"]) else ""
        cells = [_change(single) for _, single in singles.iterrows()]
        rows.append([Cell(rail_name(section, side), f"{date:%Y-%m-%d}"), _change(fused, interval), *cells])
    note = (
        "(after - before) / before over the places that both runs cover, with LWVAF's 95% interval. An energy is an "
        "amplitude squared, so it changes more by arithmetic alone; AUC does not. "
        f"By AUC, LWVAF beats the best single feature on {wins} of {len(rows)} grindings."
    )
    return Table("Change rates", ["Rail", "LWVAF", *singles["feature"]], rows, note)


def _change(rate: pd.Series, interval: str = "") -> Cell:
    if rate["note"]:
        return Cell(*rate["note"].split(": "))
    change = f"{rate['change_rate']:+.1%}" if pd.notna(rate["change_rate"]) else ""
    return Cell(change, f"{interval}AUC {number(rate['auc'])}")


def _with_notes(table: Table, notes: pd.Series, column: str) -> Table:
    place = table.header.index(column) if column in table.header else 0
    for row, note in zip(table.rows, notes.fillna(""), strict=True):
        row[place].below = note
    return table


def _in_unit(survey: Survey) -> str:
    return ", µm" if survey.line.unit == "µm" else ""


def _rest(table: pd.DataFrame, most: int, name: str = "stretches") -> str:
    return f"{len(table) - most:,} more are in {name}.csv. " if len(table) > most else ""


def _rails(table: pd.DataFrame) -> pd.Series:
    return pd.Series(map(rail_name, table["section"], table["side"], strict=True), table.index, dtype=str)


def _texts(values: pd.Series, form: str) -> pd.Series:
    return values.map(lambda value: "" if pd.isna(value) else form.format(value)).astype(str)


def _levels(values: pd.Series) -> pd.Series:
    return _texts(values, "{:#.3g}").str.removesuffix(".")


def _day(dates: pd.Series) -> pd.Series:
    return pd.to_datetime(dates).dt.strftime("%Y-%m-%d").fillna("")


def _filled(table: dict[str, pd.Series]) -> pd.DataFrame:
    """Without the columns that this manifest says nothing of."""
    return pd.DataFrame({name: cells for name, cells in table.items() if (cells.notna() & (cells != "")).any()})
