"""What the first run of the monitor settles about a line, and the limit that the user sets."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from railfuse.data.motion import KMH
from railfuse.data.readers.cells import key
from railfuse.errors import require, suggest
from railfuse.features.wavelengths import WAVENUMBERS
from railfuse.files import write_json
from railfuse.methods.lwvaf.indicator import role
from railfuse.monitor.units import ACCELERATION, Unit

VERTICAL = re.compile(r"(.*_)?(acc(el)?)?(z|vert|vertical)(_.*)?")
USUAL_MARGIN_DB = 12.0  # four times the amplitude
LEAST_MARGIN_DB = 6  # less cannot be told from the scatter of smooth track


@dataclass
class Line:
    """How a line's recordings are to be understood.

    Parameters
    ----------
    channels, units : the indicator's, in order.
    axle_box : those that are the axle box's vertical acceleration.
    main : the place of the one that stretches are found in.
    usual_kmh : the speed to which everything is brought.
    has_speeds : if not, that speed is nominal, and no wavelength is known.
    limit : the user's, in the unit of the levels.
    margin_db : the limit above the background, where the user gives none.
    """

    channels: list[str] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    axle_box: list[str] = field(default_factory=list)
    main: int = 0
    usual_kmh: float = 0.0
    has_speeds: bool = False
    limit: float | None = None
    margin_db: float = USUAL_MARGIN_DB

    def choose_channels(self, given: list[str] | None, is_heard: np.ndarray) -> None:
        """Without the user's word, a lone vibration channel is the axle box's, and of several the vertical ones."""
        spellings = {key(name): name for name in self.channels}
        for name in given or ():
            require(key(name) in spellings, f"axle_box: there is no channel {name!r}; {suggest(name, self.channels)}")
        vibrations = [name for name in self.channels if role(name.partition(".")[0]) == "vibration"]
        possible = [name for name in vibrations if self.units[self.channels.index(name)].may_be_acceleration]
        found = possible if len(vibrations) == 1 else [name for name in possible if VERTICAL.fullmatch(key(name))]
        self.axle_box = found if given is None else [spellings[key(name)] for name in given]
        in_order = [self.channels.index(name) for name in (*self.axle_box, *vibrations, *self.channels)]
        self.main = next((place for place in in_order if is_heard[place]), in_order[0])

    def set_limit(self, limit: float | None, margin_db: float | None) -> None:
        """Either replaces an earlier run's."""
        require(limit is None or margin_db is None, "give limit= or margin_db=, not both")
        require(limit is None or 0 < limit < np.inf, f"limit must be a level above 0, got {limit}")
        is_sound = margin_db is None or LEAST_MARGIN_DB <= margin_db < 100
        require(is_sound, f"margin_db must be from {LEAST_MARGIN_DB} to 100, got {margin_db}")
        if limit or margin_db:
            self.limit = limit
            self.margin_db = margin_db or USUAL_MARGIN_DB

    @property
    def gives_displacement(self) -> bool:
        return self.channels[self.main] in self.axle_box

    @property
    def unit(self) -> str:
        """Of the levels."""
        return "µm" if self.gives_displacement and self.units[self.main].name == ACCELERATION else "relative"

    @property
    def hertz(self) -> np.ndarray:
        """(bands,), at the usual speed."""
        return WAVENUMBERS * self.usual_kmh / KMH

    def squared_levels(self, spectra: np.ndarray) -> np.ndarray:
        """The main channel's spectra at the usual speed, as squared levels. An unstated unit counts as m/s²."""
        if not self.gives_displacement:
            return spectra
        micrometres = 1e6 * self.units[self.main].size / (2 * np.pi * self.hertz) ** 2
        return spectra * np.square(micrometres).astype(np.float32)

    def save(self, folder: Path) -> None:
        write_json(folder / "line.json", asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Line:
        stored = json.loads((folder / "line.json").read_bytes())
        return cls(**stored | {"units": [Unit(**unit) for unit in stored["units"]]})
