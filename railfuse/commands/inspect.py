"""`railfuse inspect`"""

from railfuse.commands.config import Request


def run(arguments: list[str]) -> int:
    config = Request.parse("config", arguments).single()

    from railfuse.reporting.inspection import write_inspection
    from railfuse.runs.building import build
    from railfuse.runs.store import fresh_folder

    with fresh_folder(config["output_dir"], "inspect") as folder:
        text = write_inspection(folder, build("dataset", config["dataset"]), build("split", config["split"]))
    print(f"{text}\n\nExamples of each class: {folder / 'report.html'}")
    return 0
