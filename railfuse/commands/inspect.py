"""`railfuse inspect`"""

from railfuse.commands.config import single
from railfuse.commands.request import Request


def run(arguments: list[str]) -> int:
    config = single("config", Request.parse(arguments), groups=("dataset", "split"))

    from railfuse.commands.building import build
    from railfuse.reporting.inspection import write_inspection
    from railfuse.runs.folders import fresh_folder

    dataset = build("dataset", config.nodes["dataset"])
    with fresh_folder(config.settings["output_dir"], "inspect") as folder:
        text = write_inspection(folder.draft, dataset, build("split", config.nodes["split"]), folder.final)
    print(text)
    return 0
