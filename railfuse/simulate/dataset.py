"""A dataset that is simulated until the user gives it a manifest."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from railfuse.data.cache import code_stamp
from railfuse.data.manifest import Manifest, sheet_at
from railfuse.data.readers.sheet import Sheet
from railfuse.errors import require
from railfuse.files import OUTPUTS, digest, replacing

# Writes recordings into a folder, given a random generator and a scale, and returns the manifest's rows.
Simulator = Callable[[Path, np.random.Generator, float], list[dict]]


@dataclass(kw_only=True)
class Simulated(Manifest):
    simulator: Simulator
    scale: float = 1.0  # the amount of data, against the paper's
    seed: int = 0

    def sheet(self, notes: list[str]) -> Sheet:
        if self.path:
            return super().sheet(notes)
        require(0 < self.scale <= 1000, f"dataset.scale must be above 0 and at most 1000, got {self.scale}")
        stamp = digest(code_stamp(Path(__file__).parent), self.seed, float(self.scale))[:8]
        folder = (OUTPUTS / "simulated" / f"{self.simulator.__name__}-{stamp}").absolute()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".lock"):
            if not folder.exists():
                with replacing(folder) as draft:
                    draft.mkdir()
                    rows = self.simulator(draft, np.random.default_rng(self.seed), self.scale)
                    pd.DataFrame(rows).to_csv(draft / "manifest.csv", index=False)
        notes.append(f"simulated, which says nothing about real equipment; the files are in {folder}")
        return sheet_at(folder, "label", notes)

    def title(self, sheet: Sheet) -> str:
        return super().title(sheet) if self.path else f"{self.name or self.simulator.__name__} (simulated)"
