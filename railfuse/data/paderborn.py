"""The Paderborn bearing measurements, read from their original MAT files.

Lessmeier, Kimotho, Zimmer and Sextro (2016), doi:10.36001/phme.2016.v3i1.1577; CC BY-NC 4.0.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.kinematics import PADERBORN
from railfuse.data.manifest import Manifest
from railfuse.data.readers.sheet import Sheet
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.errors import UserError, listing, require, suggest
from railfuse.files import file_digest

RATE = 64_000
FILES_PER_CONDITION = 20
CONDITIONS = ("N15_M07_F10", "N09_M07_F10", "N15_M01_F10", "N15_M07_F04")
CHANNELS = {"phase_current_1": "current", "phase_current_2": "current", "vibration_1": "vibration"}
CORRUPT = "N15_M01_F10_KA08_2"
FILE = re.compile(r"(N\d\d_M\d\d_F\d\d)_(K[0AIB]\d\d)_(\d+)(?!\d).*\.mat", re.IGNORECASE)


def catalogue() -> pd.DataFrame:
    """Each bearing's class and origin of damage, and its archive's size and SHA-256."""
    return pd.read_csv(Path(__file__).with_name("paderborn.csv"), index_col="bearing")


@dataclass(kw_only=True)
class Paderborn(Manifest):
    """The measurements under `path`, at any depth. `railfuse download paderborn` fetches them.

    Parameters
    ----------
    path, name : as in `Manifest`, with defaults.
    bearings : codes such as K001 and KA04. By default the healthy ones, and those whose damage has this `origin`.
    origin : `real`, `artificial` or `all`.
    conditions : the operating conditions, among `CONDITIONS`.
    channels : among `CHANNELS`. The currents are one modality, and the vibration another.
    per_class : keep this many windows of each class, evenly spread.
    url : the folder of the archives.
    """

    path: str | Path | None = "data/paderborn"
    name: str | None = "paderborn"
    bearings: list[str] | None = None
    origin: str = "real"
    conditions: list[str] = field(default_factory=lambda: [CONDITIONS[0]])
    channels: list[str] = field(default_factory=lambda: list(CHANNELS))
    per_class: int | None = None
    url: str = "https://groups.uni-paderborn.de/kat/BearingDataCenter"

    def selection(self) -> list[str]:
        """The bearings named, else the healthy ones and those whose damage has the chosen origin."""
        known = catalogue()
        bearings = list(dict.fromkeys(code.upper() for code in self.bearings or []))
        for name, values, choices in (
            ("bearings", bearings, list(known.index)),
            ("origin", [self.origin], ["real", "artificial", "all"]),
            ("conditions", [condition.upper() for condition in self.conditions] or [""], CONDITIONS),
            ("channels", self.channels or [""], list(CHANNELS)),
        ):
            for value in values:
                require(value in choices, f"dataset.{name} cannot be {value!r}; {suggest(value, choices)}")
        return bearings or list(known.index[known["origin"].isin(["healthy", self.origin]) | (self.origin == "all")])

    @property
    def folder(self) -> Path:
        return Path(self.path or str(Paderborn.path)).expanduser()

    def files(self) -> dict[tuple[str, str, int], Path]:
        """The measurements at any depth, by bearing, condition and number. Identical copies count once."""
        found: dict[tuple[str, str, int], Path] = {}
        for path in sorted(self.folder.rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(self.folder).parts)
            if not hidden and (match := FILE.fullmatch(path.name)):
                first = found.setdefault((match[2].upper(), match[1].upper(), int(match[3])), path)
                same = first == path or file_digest(first) == file_digest(path)
                require(same, f"{first} and {path} differ but name one measurement; remove one")
        return dict(sorted(found.items()))

    def lacking(self) -> list[str]:
        """The selected bearings that have no files of some selected condition."""
        present = {(bearing, condition) for bearing, condition, _ in self.files()}
        wanted = [condition.upper() for condition in self.conditions]
        return [bearing for bearing in self.selection() if any((bearing, one) not in present for one in wanted)]

    def sheet(self, notes: list[str]) -> Sheet:
        bearings = self.selection()
        conditions = [condition.upper() for condition in self.conditions]
        labels = catalogue()["label"]
        geometry = {name: str(value) for name, value in PADERBORN._asdict().items()}
        rows = []
        for (bearing, condition, number), path in self.files().items():
            if bearing not in bearings or condition not in conditions:
                continue
            if f"{condition}_{bearing}_{number}" == CORRUPT:
                notes.append(f"{path.name} left out: it is corrupt in the official archive")
                continue
            row = {"label": labels[bearing], "group": bearing, "condition": condition, "rate": str(RATE)}
            for channel in self.channels:
                row.setdefault(CHANNELS[channel], path.relative_to(self.folder).as_posix())
                row[CHANNELS[channel]] += f"#{channel}"
            rows.append(row | {"rpm": str(100 * int(condition[1:3]))} | geometry)
        if absent := [bearing for bearing in bearings if bearing not in {row["group"] for row in rows}]:
            raise UserError(
                f"{self.folder} has no files of {listing(absent, 4)}; run: railfuse download paderborn "
                f"'dataset.path={self.folder}' 'dataset.bearings=[{','.join(absent)}]'"
            )
        published = FILES_PER_CONDITION * len(bearings) * len(conditions)
        notes.append(f"{len(rows)} files found, of the {published} published for this selection")
        return Sheet(self.folder, pd.DataFrame(rows, index=range(1, len(rows) + 1)))

    def load(self, labelled: bool = True, spec: InputSpec | None = None) -> Samples:
        require(self.per_class is None or self.per_class > 0, "dataset.per_class must be above 0")
        samples = super().load(labelled, spec)
        if not (self.per_class and labelled):
            return samples
        spread = [
            rows[np.linspace(0, len(rows) - 1, min(self.per_class, len(rows))).astype(int)]
            for rows in samples.meta.groupby("label", observed=True).indices.values()
        ]
        return samples.take(np.sort(np.concatenate(spread)))
