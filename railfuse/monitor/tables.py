"""The monitor's tables, as they are written to its folder."""

from pathlib import Path

import pandas as pd

from railfuse.files import write_csv
from railfuse.monitor.changes import change_rates
from railfuse.monitor.plan import Plan
from railfuse.monitor.ranking import ranking
from railfuse.monitor.survey import Survey

WINDOW_COLUMNS = ["dataset", "sample", "recording", "section", "side", "date", "position", "speed_kmh", "start_s"]


def tables_of(survey: Survey, plan: Plan) -> dict[str, pd.DataFrame]:
    """By the name of its file. Most name the dataset, so that a simulated line says so wherever they go."""
    model = survey.model
    named = {"stretches": plan.stretches, "ranking": ranking(survey.scored, survey.grindings, plan.stretches)}
    if survey.line.has_speeds and plan.rails:
        named["spectra"] = plan.spectra()
    if compared := [pair for pair in survey.pairs if pair.is_whole]:
        named["change_rates"] = change_rates(compared, survey.line.channels)
    return {name: table.assign(dataset=survey.name) for name, table in named.items()} | {
        "features": survey.windows[[*WINDOW_COLUMNS, *model.names_]].assign(lwvaf=survey.scored["lwvaf"]),
        "weights": pd.DataFrame({"feature": model.names_, "laplacian_score": model.scores_, "weight": model.weights_}),
    }


def write_tables(folder: Path, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        write_csv(folder / f"{name}.csv", table)
