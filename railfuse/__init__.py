"""Honest, quick experiments in multi-sensor rail-defect and bearing diagnosis."""

import importlib
from typing import Any

# Imported on first use, so that the command starts at once.
_HOMES = {
    "load_model": "runs.prediction",
    "Manifest": "data.manifest",
    "Samples": "data.samples",
    "UserError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"railfuse has no attribute {name!r}")
    return getattr(importlib.import_module(f"railfuse.{_HOMES[name]}"), name)
