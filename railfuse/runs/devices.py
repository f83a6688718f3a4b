"""Choosing where torch runs."""

import os
import warnings

from railfuse.errors import UserError
from railfuse.runs.pool import worker_number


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
    if problem:
        return "cpu"
    _make_repeatable()
    return device


def cards() -> int:
    import torch

    return torch.cuda.device_count() if lists_a_gpu() else 0


def _make_repeatable() -> None:
    """A seed must repeat exactly, and a prediction must not depend on the batch, as it would under TF32."""
    import torch

    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.backends.cudnn.benchmark = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False


def _problem_with(device: str) -> str:
    """A listed GPU may still have too old a driver, or be too old or too new for this build of torch."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # read when CUDA starts
            if device == "cuda" and cards() > 1:  # with no card named, the workers take one each in turn
                torch.cuda.set_device(worker_number() % cards())
            torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:
        return str(error).strip().partition("\n")[0][:120]
    return ""
