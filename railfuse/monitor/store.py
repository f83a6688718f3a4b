"""A survey's folder: what next month's run needs."""

from pathlib import Path

import pandas as pd
from safetensors import SafetensorError

from railfuse.data.samples import Samples
from railfuse.errors import UserError, require
from railfuse.files import replacing
from railfuse.methods.lwvaf import Lwvaf
from railfuse.methods.model import Model
from railfuse.methods.probe import Probe
from railfuse.monitor.line import Line
from railfuse.monitor.profile import Profile
from railfuse.monitor.survey import Survey

NEEDED = ("model.safetensors", "windows.parquet", "grindings.parquet")


def save(survey: Survey, folder: Path, samples: Samples) -> None:
    for name, table in (("windows", survey.windows), ("grindings", survey.grindings)):
        with replacing(folder / f"{name}.parquet") as draft:
            table.to_parquet(draft, index=False)
    survey.line.save(folder)
    if survey.profile:
        survey.profile.save(folder)
    Model(survey.model, probe=Probe.like(samples, survey.model.inputs_)).save(folder / "model.safetensors")


def load(folder: Path) -> Survey:
    whole = all((folder / name).is_file() for name in NEEDED)
    require(whole, f"{folder} is no output of `railfuse monitor`; give that command's output_dir")
    model = Model.load(folder / "model.safetensors").method
    if not isinstance(model, Lwvaf):
        raise UserError(f"{folder} holds no indicator; give the output_dir of `railfuse monitor`")
    try:
        windows, grindings = (pd.read_parquet(folder / f"{name}.parquet") for name in ("windows", "grindings"))
        if "content" not in windows:
            return Survey(model, Line(), _from_format_1(windows, model.inputs_.window_s), None, grindings)
        profile = Profile.load(folder) if any(folder.glob("cells.*")) else None
        return Survey(model, Line.load(folder), windows, profile, grindings)
    except (ValueError, OSError, KeyError, TypeError, SafetensorError) as error:
        raise UserError(f"{folder} is damaged ({error}); restore it from a copy") from error


def _from_format_1(windows: pd.DataFrame, window_s: float | None) -> pd.DataFrame:
    """It kept no profile, and of a window only its start."""
    recordings = windows.groupby(["batch", "recording"])
    steps = recordings["position"].diff().groupby(recordings.ngroup()).transform("median").fillna(0)
    added = {"owner": -1, "content": "", "seconds": window_s or 1.0, "end": windows["position"] + steps}
    return windows.drop(columns=["row", "lwvaf"]).assign(**added)
