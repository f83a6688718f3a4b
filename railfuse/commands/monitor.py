"""`railfuse monitor`"""

from pathlib import Path

from railfuse.commands.config import single
from railfuse.commands.request import Request, command_line
from railfuse.errors import NotApplicable, UserError, listing, require

MOST_SHOWN = 20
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

    from dataclasses import replace

    from railfuse.commands.building import build, build_method
    from railfuse.data.summary import describe
    from railfuse.methods.lwvaf import Lwvaf
    from railfuse.monitor.survey import Survey
    from railfuse.reporting.tables import plain
    from railfuse.reporting.track_report import band_note, ranking_table, write_track_report
    from railfuse.runs.folders import fresh_folder

    method = build_method(config.nodes["method"])
    if not isinstance(method, Lwvaf):
        raise UserError("the monitor takes method=lwvaf or method=lwvaf_paper")
    switched_off = config.switched_off()
    foreign = sorted(switched_off.keys() - method.switches().keys())
    require(not foreign, f"lwvaf has no part called {listing(foreign)} to switch off; use ablation=none")
    dataset = replace(build("dataset", config.nodes["dataset"]), group="row")

    with fresh_folder(config.settings["output_dir"], "monitor") as folder:
        if earlier:
            survey = Survey.load(Path(earlier).expanduser())
        else:
            survey = Survey(method.with_settings(dict.fromkeys(switched_off, False)))
        samples = dataset.load(
            labelled=False, spec=survey.model.inputs_.of_any_length() if earlier else None, dated=True
        )
        print("\n".join(describe(samples)), flush=True)
        grindings = Path(config.settings["grindings"]).expanduser() if config.settings["grindings"] else None
        if not grindings and not dataset.path:  # a simulated line brings its own
            grindings = next(dataset.sheet([]).folder.glob("grindings.csv"), None)
        try:
            survey.model.usable(samples)
            survey.add(samples, grindings, mode)
        except NotApplicable as error:
            raise UserError(f"lwvaf {error}") from error
        tables = survey.tables()
        survey.save(folder.draft, tables, samples)
        write_track_report(folder.draft, survey, samples, tables, command_line("monitor", arguments))
    ranking = plain(ranking_table(survey, tables["ranking"].head(MOST_SHOWN)))
    print("", band_note(survey), *survey.notes, "", ranking, f"\nReport: {folder.final / 'report.html'}", sep="\n")
    return 0
