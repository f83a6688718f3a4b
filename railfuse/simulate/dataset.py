"""A dataset that is simulated until the user gives it a manifest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from railfuse.data.cache import code_stamp
from railfuse.data.manifest import Manifest, sheet_at
from railfuse.data.readers.sheet import Sheet
from railfuse.errors import require
from railfuse.files import OUTPUTS, digest, replacing

# Writes recordings into a folder, given a random generator, a scale and any `physics`, and returns the manifest's rows.
Simulator = Callable[..., list[dict]]
MAX_SCALE = 1000


@dataclass(kw_only=True)
class Simulated(Manifest):
    """A simulated dataset or, given a `path`, the user's own under the same settings.

    Parameters
    ----------
    simulator : writes ordinary files and gives the manifest's rows.
    scale : the amount of data, against the paper's.
    seed : of the simulation.
    physics : the simulator's own settings.

    The others are `Manifest`'s.
    """

    simulator: Simulator
    scale: float = 1.0
    seed: int = 0
    physics: dict[str, Any] = field(default_factory=dict)

    def sheet(self, notes: list[str]) -> Sheet:
        if self.path:
            return super().sheet(notes)
        require(0 < self.scale <= MAX_SCALE, f"dataset.scale must be above 0 and at most {MAX_SCALE}, got {self.scale}")
        require(self.seed >= 0, f"dataset.seed must be 0 or more, got {self.seed}")
        stamp = digest(code_stamp(Path(__file__).parent), self.seed, float(self.scale), self.physics)[:8]
        folder = (OUTPUTS / "simulated" / f"{self.simulator.__name__}-{stamp}").absolute()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".lock"):
            if not folder.exists():
                with replacing(folder) as draft:
                    draft.mkdir()
                    rows = self.simulator(draft, np.random.default_rng(self.seed), self.scale, **self.physics)
                    pd.DataFrame(rows).to_csv(draft / "manifest.csv", index=False)
        notes.append(f"simulated, which says nothing about real equipment; the files are in {folder}")
        return sheet_at(folder, "label", notes)

    def events_file(self, sheet: Sheet) -> Path:
        return super().events_file(sheet) if self.path else sheet.folder / str(self.events)

    def title(self, sheet: Sheet) -> str:
        return super().title(sheet) if self.path else f"{self.name or self.simulator.__name__} (simulated)"
