"""`railfuse monitor`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from railfuse.commands.config import single
from railfuse.commands.request import Request, command_line
from railfuse.errors import NotApplicable, UserError, listing, require

ALL_CORES = -1
FIXED_BY_MODEL = ("method", "ablation", "dataset.window_s", "dataset.modalities", "dataset.max_rate")


def run(arguments: list[str]) -> int:
    request = Request.parse(arguments)
    config = single("monitor", request)
    earlier = config.settings["model"]
    mode = config.settings["update"]
    require(mode in (None, "incremental", "minibatch"), f"update is {mode!r}; choose from incremental, minibatch")
    require(earlier or not mode, "update= changes an earlier output's weights; name it with model=")
    if earlier:
        require("dataset" in request.values, "name the new recordings with dataset.path=")
        for key in request.values:
            fixed = key.startswith(FIXED_BY_MODEL)
            require(not fixed, f"{key} is fixed by model=, so that months stay comparable; leave one of them out")

    limit, margin_db = (_number(config.settings, name) for name in ("limit", "margin_db"))

    import scipy.fft

    from railfuse.commands.building import build, build_method
    from railfuse.data.summary import describe
    from railfuse.methods.lwvaf import Lwvaf
    from railfuse.monitor import store
    from railfuse.monitor.intake import Batch
    from railfuse.monitor.plan import Plan
    from railfuse.monitor.survey import Survey
    from railfuse.monitor.tables import tables_of, write_tables
    from railfuse.reporting.track_report import summary, write_track_report
    from railfuse.runs.folders import fresh_folder

    method = build_method(config.nodes["method"])
    if not isinstance(method, Lwvaf):
        raise UserError("the monitor takes method=lwvaf or method=lwvaf_paper")
    switched_off = config.switched_off()
    foreign = sorted(switched_off.keys() - method.switches().keys())
    require(not foreign, f"lwvaf has no part called {listing(foreign)} to switch off; use ablation=none")
    dataset = build("dataset", config.nodes["dataset"])

    with fresh_folder(config.settings["output_dir"], "monitor") as folder:
        if earlier:
            survey = store.load(Path(earlier).expanduser())
        else:
            survey = Survey(method.with_settings(dict.fromkeys(switched_off, False)))
        survey.line.set_limit(limit, margin_db)
        batch = Batch.read(dataset, survey.model.inputs_.of_any_length() if earlier else None)
        print("\n".join(describe(batch.samples)), flush=True)
        grindings = Path(config.settings["grindings"]).expanduser() if config.settings["grindings"] else None
        if not grindings and not dataset.path:  # a simulated line brings its own
            grindings = next(dataset.sheet([]).folder.glob("grindings.csv"), None)
        try:
            survey.model.usable(batch.samples)
            with scipy.fft.set_workers(ALL_CORES):
                survey.add(batch, grindings, mode, _names(config.settings["axle_box"]))
        except NotApplicable as error:
            raise UserError(f"lwvaf {error}") from error
        plan = Plan.of(survey)
        tables = tables_of(survey, plan)
        write_tables(folder.draft, tables)
        store.save(survey, folder.draft, batch.samples)
        write_track_report(folder.draft, survey, plan, tables, command_line("monitor", arguments))
    print("", summary(survey, plan, tables), f"\nReport: {folder.final / 'report.html'}", sep="\n")
    return 0


def _number(settings: Mapping[str, Any], name: str) -> float | None:
    value = settings[name]
    require(value is None or type(value) in (int, float), f"{name} must be a plain number, got {value!r}")
    return value


def _names(given: Any) -> list[str] | None:
    """Of channels. `false` and `none` are an empty list, and None leaves the choice to the monitor."""
    if given is None or given is True:
        return None
    names = [str(name) for name in given] if isinstance(given, list) else [str(given)]
    return [] if given is False or names == ["none"] else names
