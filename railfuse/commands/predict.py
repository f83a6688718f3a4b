"""`railfuse predict`"""

from railfuse.commands.config import single
from railfuse.commands.request import Request
from railfuse.errors import counted, require

MOST_SHOWN = 20
EXAMPLE = "railfuse predict model=outputs/try input=new/manifest.csv"


def run(arguments: list[str]) -> int:
    settings = single("predict", Request.parse(arguments)).settings
    require(settings["model"] and settings["input"], f"give both, as in `{EXAMPLE}`")

    from railfuse.commands.building import checked
    from railfuse.commands.models import model_named
    from railfuse.data.summary import describe
    from railfuse.files import write_csv
    from railfuse.reporting.tables import Table, plain
    from railfuse.runs.folders import fresh_folder

    with fresh_folder(settings["output_dir"], "predict") as folder:
        predictor = model_named(settings)
        predictor.require_clips()
        samples = predictor.read(settings["input"], checked("rate", settings["rate"], float | None))
        print("\n".join(describe(samples)), flush=True)
        prediction = predictor.predict(samples)
        write_csv(folder.draft / "predictions.csv", prediction.samples)
        write_csv(folder.draft / "verdicts.csv", prediction.verdicts)
        if prediction.machines is not None:
            write_csv(folder.draft / "alarms.csv", prediction.machines)
        prediction.write_page(folder.draft)

    verdicts = prediction.verdicts.filter(["recording", "predicted", "confidence", "unfamiliar", "score"])
    title = counted(len(verdicts), "recording")
    if len(predictor.models) > 1:
        title += f", by the mean of {len(predictor.models)} models"
    if len(verdicts) > MOST_SHOWN:
        title += f" (the first {MOST_SHOWN})"
    strange = verdicts["unfamiliar"].sum() if "unfamiliar" in verdicts else 0
    note = f"{strange} are unlike anything in training: do not rely on their verdicts." if strange else ""
    print(f"\n{plain(Table.of(title, verdicts.head(MOST_SHOWN), note))}")
    if prediction.machines is not None:
        from railfuse.reporting.alarm_page import machine_table

        print(f"\n{plain(machine_table(prediction.machines.head(MOST_SHOWN)))}")
    print(f"\nVerdicts: {folder.final / 'verdicts.csv'}\nEvidence: {folder.final / 'report.html'}")
    return 0
