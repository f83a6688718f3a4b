"""Honest, quick experiments in multi-sensor rail-defect and bearing diagnosis. docs/python.md lists these names."""

import importlib
from typing import Any

# Imported on first use, so that the command starts at once.
_HOMES = {
    "evaluate": "runs.evaluation",
    "TrialsFailed": "runs.evaluation",
    "Results": "runs.results",
    "check_method": "runs.contract",
    "load_model": "runs.prediction",
    "diagnose": "diagnosis.api",
    "as_method": "methods.own",
    "Method": "methods.base",
    "Auto": "methods.auto",
    "PjrGafn": "methods.pjr_gafn",
    "Lwvaf": "methods.lwvaf",
    "PsoRbf": "methods.pso_rbf",
    "Grouped": "protocols",
    "Paper": "protocols",
    "Fixed": "protocols",
    "LeaveOut": "protocols",
    "Transfer": "protocols",
    "Later": "protocols",
    "Detect": "tasks",
    "Scan": "tasks",
    "Range": "methods.tuning",
    "Manifest": "data.manifest",
    "Samples": "data.samples",
    "NotApplicable": "errors",
    "UserError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"railfuse has no attribute {name!r}")
    return getattr(importlib.import_module(f"railfuse.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
