"""`diagnose`"""

from pathlib import Path

from railfuse.arguments import require_settings
from railfuse.data.kinematics import ORDERS, Geometry
from railfuse.data.shafts import PULSES
from railfuse.diagnosis.findings import Diagnosis
from railfuse.diagnosis.intake import Intake, Undiagnosed

COLUMNS = ("rpm", *ORDERS, *Geometry._fields, PULSES)


def diagnose(
    path: str | Path, *, rate: float | None = None, baseline: str | Path | None = None, **columns: float | str | None
) -> Diagnosis:
    """A verdict on each recording from the lines in its envelope, with no training and no labels.

    Parameters
    ----------
    path : a manifest, a folder or one recording.
    rate : in Hz, for files that state none.
    baseline : recordings of the same machines when they were healthy, which then set the limits.
    columns : any of `COLUMNS`, for the rows that lack it. `rpm` may name a variable or a channel of each file.
    """
    require_settings("diagnose", columns, COLUMNS)
    given = {name: value for name, value in columns.items() if value is not None}

    def of(source: str | Path) -> Diagnosis:
        return Diagnosis.of(Intake.read(Undiagnosed(path=source, rate=rate, given=given)))

    return of(path).against(of(baseline)) if baseline else of(path)
