"""`railfuse train`"""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

from railfuse.commands.composing import Config
from railfuse.commands.config import configs
from railfuse.commands.request import Request, command_line

if TYPE_CHECKING:
    from railfuse.runs.plan import Configuration

FULL_NAMES = {"false_alarms": "task.false_alarms"}  # of keys that share their name with a score


def run(arguments: list[str]) -> int:
    request = Request.parse(arguments)
    found = configs("config", request)
    if request.prints:
        print("---\n".join(config.as_yaml() for config in found), end="")
        return 0

    from railfuse.commands.launchers import launch
    from railfuse.commands.progress import Printer
    from railfuse.reporting.summaries import summary_tables
    from railfuse.reporting.tables import as_text
    from railfuse.runs.evaluation import evaluate_all

    choices = found[0].choices
    launcher = partial(launch, request) if choices["hydra/launcher"] != "basic" else None
    with Printer() as printer:
        command = command_line("train", arguments)
        results = evaluate_all(_configurations(found), command, choices.get("experiment"), launcher, printer)
    if results.comparisons:
        print(f"\n{as_text(summary_tables(results.comparisons))}\n\nResults and report: {results.report}")
    if results.models:
        print(f"Fitted on all the data: {results.models[0] if len(found) == 1 else results.models[0].parents[1]}")
    for note in results.notes:
        print(note)
    for traceback in dict.fromkeys(failure.traceback for failure in results.failures if failure.traceback):
        print(traceback, file=sys.stderr)
    for failure in results.failures:
        print(f"railfuse: failed: {failure}", file=sys.stderr)
    return 1 if results.failures else 0


def _configurations(found: list[Config]) -> list[Configuration]:
    from railfuse.commands.building import build, build_method, build_tuning, checked
    from railfuse.files import digest
    from railfuse.results.records import Published
    from railfuse.runs.plan import Configuration

    datasets: dict[str, Any] = {}
    configurations = []
    for config in found:
        source = digest(config.nodes["dataset"])
        if source not in datasets:
            datasets[source] = build("dataset", config.nodes["dataset"])
        configuration = Configuration(
            data=datasets[source],
            method=build_method(config.nodes["method"]),
            split=build("split", config.nodes["split"]),
            task=build("task", config.nodes["task"]),
            options=config.options(),
            name=config.choices["method"],
            switched_off=config.switched_off(),
            swept={FULL_NAMES.get(key, key): value for key, value in config.swept.items()},
            published=checked("published", config.settings["published"], dict[str, Published]),
            tuning=build_tuning(config.settings["tune"], config.settings["tune_budget"], config.nodes["method"]),
        )
        configurations.append(configuration)
    return configurations
