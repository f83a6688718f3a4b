"""The settings of a run that belong to no config group. Nothing heavy is imported, so a typo is answered at once."""

import math
import re
from dataclasses import dataclass, field

from railfuse.errors import require

MAX_SEEDS = 1000
MAX_CONFIGURATIONS = 1000
MAX_TRIALS = 100_000


@dataclass(kw_only=True)
class Options:
    """How to run, as against what.

    Parameters
    ----------
    seeds : runs seeds 0 to N - 1.
    jobs : trials at a time. By default there is one per core, as far as memory allows.
    device : `auto`, `cpu`, `cuda` or `cuda:N`.
    output_dir : by default, a new folder under outputs/.
    robustness : whether to score also with noise, and with each sensor dead.
    noise_db : the signal-to-noise ratios that robustness tries.
    """

    seeds: int = 10
    jobs: int | None = None
    device: str = "auto"
    output_dir: str | None = None
    robustness: bool = False
    noise_db: list[float] = field(default_factory=lambda: [20.0, 10.0, 5.0, 0.0])

    def __post_init__(self) -> None:
        require(_is_whole(self.seeds), f"seeds is {self.seeds!r}, but it should be a whole number")
        require(1 <= self.seeds <= MAX_SEEDS, f"seeds must be at least 1 and at most {MAX_SEEDS:,}, got {self.seeds:,}")
        has_jobs = self.jobs is None or (_is_whole(self.jobs) and self.jobs > 0)
        require(has_jobs, f"jobs must be a whole number above 0, got {self.jobs}")
        require_device(self.device)
        require(self.robustness in (True, False), f"robustness is {self.robustness!r}; choose from true, false")
        are_levels = isinstance(self.noise_db, list | tuple) and all(map(_is_finite, self.noise_db))
        require(are_levels, f"noise_db is {self.noise_db!r}; give a list of numbers, as in [20,10]")

    @property
    def noise_levels(self) -> list[float] | None:
        return [float(level) for level in self.noise_db] if self.robustness else None


def require_device(device: object) -> None:
    is_device = re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(device))
    require(is_device, f"device={device} is not on this machine; choose from auto, cpu, cuda, cuda:N")


def _is_whole(value: object) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool)


def _is_finite(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
