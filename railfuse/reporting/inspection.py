"""What `railfuse inspect` says and draws."""

from dataclasses import replace
from pathlib import Path

from railfuse.data.checks import suspicions
from railfuse.data.manifest import Manifest
from railfuse.data.readers.cells import key
from railfuse.data.samples import Samples
from railfuse.data.splits import Split
from railfuse.data.summary import describe
from railfuse.errors import UserError
from railfuse.reporting.examples import examples
from railfuse.reporting.page import Page, style
from railfuse.reporting.tables import Table, plain

SEEDS = 4


def write_inspection(folder: Path, dataset: Manifest, split: Split) -> str:
    """Write the page, and return its text."""
    sheet, label = dataset.sheet([]), key(dataset.label)
    labelled = label in sheet.cells and bool((sheet.cells[label] != "").any())
    samples = dataset.load(labelled)
    lines, problems = describe(samples), suspicions(samples, sheet, label)
    if labelled:
        lines += ["", plain(_split_table(samples, split, problems))]
    else:
        problems.append(
            f"no column {label!r} holds labels, so this data can be monitored or predicted, but not trained on"
        )
        samples = replace(samples, meta=samples.meta.assign(label="unlabelled"))
    lines += [
        "",
        "What looks wrong:" if problems else "Nothing looks wrong.",
        *(f"  {problem}" for problem in problems),
    ]

    page = Page(folder, f"railfuse: {samples.name}")
    page.add("pre", "\n".join(lines))
    with style():
        for name in samples.modalities:
            page.figure(f"examples_{name}", name, examples(samples, name))
    page.write()
    return "\n".join(lines)


def _split_table(samples: Samples, split: Split, problems: list[str]) -> Table:
    counts = samples.meta.groupby("label").agg(samples=("sample", "size"), groups=("group", "nunique"))
    try:
        for seed in range(SEEDS if split.resampled else 1):
            tested = samples.meta.iloc[split.sides(samples, seed)[1]].groupby("label")["group"]
            shown = tested.size().astype(str) + " in " + tested.nunique().astype(str)
            counts[f"seed {seed} tests"] = shown.reindex(counts.index, fill_value="none")
    except UserError as error:
        problems.append(f"the split would be refused: {error}")
    if split.leaks(samples):
        problems.append("this split puts groups on both sides, so its scores would leak")
    return Table.of("Classes and split (samples in groups)", counts.reset_index(names="class"))
