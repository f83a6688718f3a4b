"""`railfuse download`"""

from railfuse.commands.config import Request
from railfuse.errors import require

LICENCE = """The Paderborn bearing data is licensed CC BY-NC 4.0: no commercial use, and credit is due to
Lessmeier, Kimotho, Zimmer and Sextro (2016), doi:10.36001/phme.2016.v3i1.1577."""


def run(arguments: list[str]) -> int:
    require(arguments[:1] == ["paderborn"], "name what to fetch, as in `railfuse download paderborn`")
    config = Request.parse("config", ["dataset=paderborn", *arguments[1:]]).single()

    from filelock import FileLock
    from rich.progress import DownloadColumn, Progress

    from railfuse.data import download, paderborn
    from railfuse.runs.building import build

    dataset = build("dataset", config["dataset"])
    require(isinstance(dataset, paderborn.Paderborn), "only the paderborn datasets can be downloaded")
    folder, selection = dataset.folder, dataset.selection()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        parts = {bearing: folder / f".{bearing}.rar.part" for bearing in selection}
        present = {
            bearing for bearing, condition, _ in dataset.files() if condition in map(str.upper, dataset.conditions)
        }
        # An archive is deleted only once it is unpacked, so one that is still here has work left.
        needed = paderborn.catalogue().loc[[b for b in selection if b not in present or parts[b].exists()]]
        print(
            f"{LICENCE}\n{len(needed)} archives to fetch, {needed['bytes'].sum() / 1e6:,.0f} MB, into {folder}",
            flush=True,
        )
        for bearing, size, sha256 in needed[["bytes", "sha256"]].itertuples():
            with Progress(*Progress.get_default_columns(), DownloadColumn(), transient=True) as bar:
                task = bar.add_task(bearing, total=size)
                url = f"{dataset.url.rstrip('/')}/{bearing}.rar"
                download.fetch(url, parts[bearing], size, sha256, lambda done: bar.update(task, completed=done))  # noqa: B023
            download.unpack(parts[bearing], folder / bearing)
            parts[bearing].unlink()
            print(f"{bearing}: sum checked, unpacked", flush=True)
    return 0
