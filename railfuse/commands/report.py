"""`railfuse report`"""

from pathlib import Path

from railfuse.errors import require


def run(arguments: list[str]) -> int:
    named = [word.removeprefix("output_dir=") for word in arguments if word.startswith("output_dir=")]
    sources = [Path(word).expanduser() for word in arguments if not word.startswith("output_dir=")]
    require(sources, "name the runs to join, as in `railfuse report outputs/one outputs/two`")
    for source in sources:
        require(source.is_dir(), f"{source} is no folder; give the output_dir of a run")

    from railfuse.evaluation.comparison import Comparison
    from railfuse.evaluation.outcomes import join, panels
    from railfuse.reporting.report import write_report
    from railfuse.reporting.tables import as_text
    from railfuse.runs.store import Run, fresh_folder

    runs = [Run(source) for source in sources]
    outcomes = join([outcome for source in runs for outcome in source.outcomes()])
    require(outcomes, "these runs have no finished trial; train first")
    comparisons = [Comparison(panel) for panel in panels(outcomes)]
    with fresh_folder(named[-1] if named else None, "report") as folder:
        write_report(folder, comparisons, [source.record["command"] for source in runs], [])
    print(f"{as_text(comparisons)}\n\nResults and report: {folder / 'report.html'}")
    return 0
