"""The settings that `predict` and `scan` share."""

from collections.abc import Mapping
from typing import Any

from railfuse.commands.building import checked
from railfuse.runs.prediction import Predictor, load_model


def model_named(settings: Mapping[str, Any]) -> Predictor:
    trust = checked("trust", settings["trust"] or [], list[str])
    return load_model(settings["model"], settings["configuration"], settings["backbone"], trust, settings["device"])
