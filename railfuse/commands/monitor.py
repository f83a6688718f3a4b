"""`railfuse monitor`"""

from pathlib import Path

from railfuse.commands.config import Request, command_line
from railfuse.errors import NotApplicable, UserError, require


def run(arguments: list[str]) -> int:
    request = Request.parse("monitor", arguments)
    config = request.single()
    earlier, mode = config["model"], config["update"]
    require(mode in (None, "incremental", "minibatch"), f"update is {mode!r}; choose from incremental, minibatch")
    require(earlier or not mode, "update= changes an earlier output's weights; name it with model=")
    if earlier:
        require("dataset" in request.values, "name the new recordings with dataset.path=")
        for key in request.values:
            fixed = key.startswith(("method", "ablation", "dataset.window_s", "dataset.modalities"))
            require(not fixed, f"{key} is fixed by model=, so that months stay comparable; leave one of them out")

    from dataclasses import replace

    from railfuse.data.summary import describe
    from railfuse.methods.lwvaf import Lwvaf
    from railfuse.monitor.survey import Survey
    from railfuse.reporting.tables import plain
    from railfuse.reporting.track_report import band_note, ranking_table, write_track_report
    from railfuse.runs.building import build, build_method
    from railfuse.runs.prediction import load_for
    from railfuse.runs.store import fresh_folder

    with fresh_folder(config["output_dir"], "monitor") as folder:
        dataset = replace(build("dataset", config["dataset"]), group="recording", dated=True)
        if earlier:
            survey = Survey.load(Path(earlier).expanduser())
            samples = load_for(survey.model, survey.window_s, dataset)
        else:
            survey = Survey(build_method(config), dataset.window_s)
            require(isinstance(survey.model, Lwvaf), "the monitor takes method=lwvaf or method=lwvaf_paper")
            samples = dataset.load(labelled=False)
        print("\n".join(describe(samples)), flush=True)
        grindings = Path(config["grindings"]).expanduser() if config["grindings"] else None
        if not grindings and not dataset.path:  # a simulated line brings its own
            grindings = next(dataset.sheet([]).folder.glob("grindings.csv"), None)
        try:
            survey.model.check(samples)
            survey.add(samples, grindings, mode)
        except NotApplicable as error:
            raise UserError(f"lwvaf {error}") from error
        tables = survey.tables()
        survey.save(folder, tables)
        write_track_report(folder, survey, samples, tables, command_line("monitor", arguments))
    print("", band_note(survey), *survey.notes, "", plain(ranking_table(survey, tables["ranking"].head(20))), sep="\n")
    print(f"\nReport: {folder / 'report.html'}")
    return 0
