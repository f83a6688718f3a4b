"""`railfuse report`"""

from pathlib import Path

from railfuse.errors import require


def run(arguments: list[str]) -> int:
    named = [word.removeprefix("output_dir=") for word in arguments if word.startswith("output_dir=")]
    sources = [Path(word).expanduser() for word in arguments if not word.startswith("output_dir=")]
    require(sources, "name the runs to join, as in `railfuse report outputs/one outputs/two`")
    for source in sources:
        require(source.is_dir(), f"{source} is no folder; give the output_dir of a run")

    from railfuse.reporting.report import write_report
    from railfuse.reporting.summaries import summary_tables
    from railfuse.reporting.tables import as_text
    from railfuse.results.comparison import compare
    from railfuse.results.joining import join
    from railfuse.runs.folders import fresh_folder
    from railfuse.runs.store import Run

    runs = [Run(source) for source in sources]
    comparisons = compare(join([outcome for source in runs for outcome in source.outcomes()]))
    require(comparisons, "these runs have no finished trial; train first")
    with fresh_folder(named[-1] if named else None, "report") as folder:
        write_report(folder.draft, comparisons, [source.record().command for source in runs])
    print(f"{as_text(summary_tables(comparisons))}\n\nResults and report: {folder.final / 'report.html'}")
    return 0
