"""Choosing where torch runs."""

import os
import warnings

from railfuse.errors import UserError


def lists_a_gpu() -> bool:
    """Whether the driver lists one. This does not start CUDA, so workers can still be forked."""
    os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")
    import torch

    return torch.cuda.is_available()


def choose_device(wanted: str) -> str:
    """`auto` is a GPU that really computes, else the CPU. This starts CUDA, so it belongs in a worker."""
    if wanted == "cpu":
        return "cpu"
    device = "cuda" if wanted == "auto" else wanted
    problem = _problem_with(device) if lists_a_gpu() else "torch finds no GPU"
    if problem and wanted != "auto":
        raise UserError(f"device={wanted} is not on this machine or does not work ({problem}); use device=auto or cpu")
    return "cpu" if problem else device


def _problem_with(device: str) -> str:
    """A listed GPU may still have too old a driver, or be too old or too new for this build of torch."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0][:120]
    return ""
