"""`railfuse inspect`"""

from pathlib import Path

from railfuse.commands.config import Request
from railfuse.errors import UserError


def run(arguments: list[str]) -> int:
    config = Request.parse("config", arguments).single()

    from dataclasses import replace

    import pandas as pd

    from railfuse.data.checks import suspicions
    from railfuse.data.readers.cells import key
    from railfuse.data.summary import describe
    from railfuse.reporting.examples import examples
    from railfuse.reporting.page import Page, style
    from railfuse.reporting.tables import Table, plain
    from railfuse.runs.building import build
    from railfuse.runs.store import new_folder, require_unused

    folder = Path(config["output_dir"]).expanduser() if config["output_dir"] else new_folder("inspect")
    require_unused(folder)
    dataset, split = build("dataset", config["dataset"]), build("split", config["split"])
    sheet, label = dataset.sheet([]), key(dataset.label)
    samples = dataset.load(labelled=label in sheet.cells and (sheet.cells[label] != "").any())
    lines = describe(samples)
    problems = suspicions(samples, sheet, label)
    if "label" not in samples.meta:
        problems.append(f"no column {label!r} holds labels, so this data can be monitored or predicted but not trained on")
        samples = replace(samples, meta=samples.meta.assign(label="unlabelled"))
    else:
        meta = samples.meta.rename(columns={"label": "class"})
        counts = meta.groupby("class").agg(samples=("sample", "size"), groups=("group", "nunique"))
        held_out = []
        try:
            for seed in range(min(config["seeds"], 4) if split.resampled else 1):
                tested = meta.iloc[split.sides(samples, seed)[1]]
                counts[f"tested by seed {seed}"] = tested["class"].value_counts().reindex(counts.index, fill_value=0)
                held_out.append(f"Seed {seed} tests {len(tested)} samples from {tested['group'].nunique()} groups.")
        except UserError as error:
            problems.append(f"the split would be refused: {error}")
        if split.leaks(samples):
            problems.append("this split puts groups on both sides, so its scores would leak")
        lines += ["", plain(Table.of("Classes and split", pd.DataFrame(counts.reset_index()), " ".join(held_out)))]
    lines += ["", "What looks wrong:" if problems else "Nothing looks wrong.", *(f"  {problem}" for problem in problems)]
    print("\n".join(lines), flush=True)

    page = Page(folder, f"railfuse: {samples.name}")
    page.add("pre", "\n".join(lines))
    with style():
        for name in samples.modalities:
            page.figure(f"examples_{name}", name, examples(samples, name))
    page.write()
    print(f"\nExamples of each class: {folder / 'report.html'}")
    return 0
