"""`railfuse download`"""

from railfuse.commands.config import single
from railfuse.commands.request import Request
from railfuse.errors import require

LICENCE = """The Paderborn bearing data is licensed CC BY-NC 4.0: no commercial use, and credit is due to
Lessmeier, Kimotho, Zimmer and Sextro (2016), doi:10.36001/phme.2016.v3i1.1577."""


def run(arguments: list[str]) -> int:
    require(arguments[:1] == ["paderborn"], "name what to fetch, as in `railfuse download paderborn`")
    config = single("config", Request.parse(["dataset=paderborn", *arguments[1:]]), groups=("dataset",))

    from filelock import FileLock
    from rich.progress import DownloadColumn, Progress

    from railfuse.commands.building import build
    from railfuse.data import download, paderborn

    dataset = build("dataset", config.nodes["dataset"])
    require(isinstance(dataset, paderborn.Paderborn), "only the paderborn datasets can be downloaded")
    folder = dataset.folder
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        needed = paderborn.catalogue().loc[dataset.lacking()]
        megabytes = needed["bytes"].sum() / 1e6
        print(f"{LICENCE}\n{len(needed)} archives to fetch, {megabytes:,.0f} MB, into {folder}", flush=True)
        for bearing, size, sha256 in needed[["bytes", "sha256"]].itertuples():
            archive = folder / f"{bearing}.rar"
            with Progress(*Progress.get_default_columns(), DownloadColumn(), transient=True) as bar:
                task = bar.add_task(bearing, total=size)
                url = f"{dataset.url.rstrip('/')}/{bearing}.rar"
                download.fetch(url, archive, size, sha256, lambda done: bar.update(task, completed=done))  # noqa: B023
            download.unpack(archive, folder / bearing)
            archive.unlink()
            print(f"{bearing}: sum checked, unpacked", flush=True)
    return 0
