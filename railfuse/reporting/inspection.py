"""What `railfuse inspect` says and draws."""

from dataclasses import replace
from pathlib import Path

from railfuse.data import drafts
from railfuse.data.checks import suspicions
from railfuse.data.manifest import Manifest
from railfuse.data.passes.stretches import load_stretches
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Samples
from railfuse.data.summary import describe
from railfuse.drawing import style
from railfuse.errors import UserError, listing
from railfuse.files import write_csv
from railfuse.protocols import Fold, Protocol
from railfuse.reporting.examples import envelope_spectra, examples
from railfuse.reporting.page import Page
from railfuse.reporting.tables import Table, plain

SEEDS = 4
ENVELOPES = "Each in the band with the highest line."
MANIFEST = "manifest.csv"


def write_inspection(folder: Path, dataset: Manifest, split: Protocol, final: Path) -> str:
    """Write the page and the manifest, and return what to print. `final` is where `folder` will be."""
    sheet = dataset.sheet([])
    label = key(dataset.label)
    labelled = bool(dataset.events) or dataset.has_labels()
    has_files = not dataset.features and bool(dataset.file_columns(sheet))
    has_files &= not dataset.events  # whose manifest may have blank cells
    if has_files:
        write_csv(folder / MANIFEST, drafts.manifest_of(dataset, sheet))
    if sheet.path.is_dir() and not labelled:
        return "\n".join([*drafts.contents(dataset, sheet), "", *_ways_to_label(sheet, final / MANIFEST)])
    samples = load_stretches(dataset) if dataset.events else dataset.load(labelled)
    samples = split.adjusted(samples, dataset) if labelled else samples
    lines = describe(samples)
    problems = suspicions(samples)
    if labelled:
        lines += ["", plain(_split_table(samples, split, problems))]
    else:
        problems.append(f"no column {label!r} holds labels, so it can be trained on only with task=detect")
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
            page.figure(f"envelopes_{name}", f"{name}: envelope spectra", envelope_spectra(samples, name), ENVELOPES)
    page.write()
    lines += ["", f"Examples of each class: {final / 'report.html'}"]
    if has_files:
        lines.append(f"The manifest, to edit: {final / MANIFEST}")
    return "\n".join(lines)


def _ways_to_label(sheet: Sheet, draft: Path) -> list[str]:
    return [
        "Nothing here gives the labels. There are two ways to give them:",
        f"  fill in {draft}, with file#channel to pick channels, and give it as dataset.path=",
        f"  or say where the names hold them: dataset.path={sheet.folder} 'dataset.pattern={{label}}_{{group}}_*'",
    ]


def _split_table(samples: Samples, split: Protocol, problems: list[str]) -> Table:
    counts = samples.meta.groupby("label", observed=True).agg(samples=("sample", "size"), groups=("group", "nunique"))
    title = "Classes (samples in groups)"
    try:
        folds: dict[bytes, Fold] = {}
        for fold in split.draw(samples, range(SEEDS)):
            folds.setdefault(fold.name.encode() or fold.test.tobytes(), fold)
        for fold in folds.values():
            tested = samples.meta.iloc[fold.test].groupby("label", observed=True)["group"]
            shown = tested.size().astype(str) + " in " + tested.nunique().astype(str)
            counts[f"{fold.name or f'seed {fold.seed}'} tests"] = shown.reindex(counts.index, fill_value="none")
        caption = split.caption(samples)
        title = f"Classes and {caption} (samples in groups)"
        if caption.leaky:
            problems.append(f"this split's scores would leak: {caption.leak or 'groups lie on both sides'}")
    except UserError as error:
        problems.append(f"the split would be refused: {error}")
    if samples.confounds:
        problems.append(f"scores would be confounded by {listing(samples.confounds)}")
    return Table.of(title, counts.reset_index(names="class"))
