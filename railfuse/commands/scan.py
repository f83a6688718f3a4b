"""`railfuse scan`"""

from railfuse.commands.config import single
from railfuse.commands.request import Request
from railfuse.errors import require

MOST_SHOWN = 10
EXAMPLE = "railfuse scan model=outputs/try input=run/manifest.csv"
TRY_IT = "`railfuse train dataset=mfl method=pso_rbf output_dir=mfl`, then `railfuse scan model=mfl dataset=mfl_run`"
NUMBERS = ("threshold", "rate", "speed_kmh", "mm_per_pixel")


def run(arguments: list[str]) -> int:
    config = single("scan", Request.parse(arguments))
    settings = config.settings
    sources = bool(settings["input"]) + ("dataset" in config.nodes)
    require(settings["model"] and sources, f"give both, as in `{EXAMPLE}`; or with no data of your own, {TRY_IT}")
    require(sources == 1, "give either input= or a dataset")

    from railfuse.commands.building import build, checked
    from railfuse.commands.models import model_named
    from railfuse.commands.progress import progress_bar
    from railfuse.files import write_csv
    from railfuse.reporting.scan_page import headline, surest
    from railfuse.reporting.tables import plain
    from railfuse.runs.folders import fresh_folder
    from railfuse.runs.scanning import Scanner

    numbers = {name: checked(name, settings[name], float | None) for name in NUMBERS}
    others = {name: settings[name] for name in ("events", "healthy", "position")}
    source = settings["input"] or build("dataset", config.nodes["dataset"])
    with fresh_folder(settings["output_dir"], "scan") as folder:
        predictor = model_named(settings)
        scanner = Scanner(predictor.models[0], join=checked("join", settings["join"], bool), **numbers, **others)
        journey = scanner.read(source)
        print("\n".join(journey.describe()), flush=True)
        with progress_bar() as bar:
            task = bar.add_task("Scanning", total=1)
            scanned = scanner.scan(journey, lambda share: bar.update(task, completed=share, refresh=True))
        write_csv(folder.draft / "events.csv", scanned.events)
        scanned.write_page(folder.draft)

    print(f"\n{headline(scanned.events, scanned.threshold)}", *(f"  {note}" for note in scanned.notes), sep="\n")
    if len(scanned.events):
        print(f"\n{plain(surest(scanned.events, MOST_SHOWN))}")
    if scanned.checked:
        print(f"\n{plain(scanned.checked.table)}")
    print(f"\nEvents: {folder.final / 'events.csv'}\nEvidence: {folder.final / 'report.html'}")
    return 0
