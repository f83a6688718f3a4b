"""`railfuse predict`"""

from railfuse.commands.config import Request
from railfuse.errors import require


def run(arguments: list[str]) -> int:
    config = Request.parse("predict", arguments).single()
    require(
        config["model"] and config["input"],
        "give both, as in `railfuse predict model=outputs/try input=new/manifest.csv`",
    )

    from railfuse.data.summary import describe
    from railfuse.files import write_csv
    from railfuse.reporting.tables import Table, plain
    from railfuse.runs.building import checked
    from railfuse.runs.prediction import load_model
    from railfuse.runs.store import fresh_folder

    with fresh_folder(config["output_dir"], "predict") as folder:
        predictor = load_model(config["model"], config["configuration"], config["backbone"])
        samples = predictor.read(config["input"], checked("rate", config["rate"], float | None))
        print("\n".join(describe(samples)), flush=True)
        prediction = predictor.predict(samples)
        write_csv(folder / "predictions.csv", prediction.samples)
        write_csv(folder / "verdicts.csv", prediction.verdicts)
    verdicts = prediction.verdicts[["recording", "predicted", "confidence", "unfamiliar"]]
    title = f"{len(verdicts)} recordings, by the mean of {len(predictor.models)} models" + " (the first 20)" * (
        len(verdicts) > 20
    )
    strange = verdicts["unfamiliar"].sum()
    note = f"{strange} are unlike anything in training: do not rely on their verdicts." if strange else ""
    print(f"\n{plain(Table.of(title, verdicts.head(20), note))}\n\nVerdicts: {folder / 'verdicts.csv'}")
    return 0
