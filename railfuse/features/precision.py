"""Where networks may work in bfloat16, on a processor that has it."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from railfuse.data.derived import is_watched


def _has(capability: str) -> bool:
    import torch

    found = torch.cpu.get_capabilities()
    return bool(found.get(capability)) and torch.backends.cpu.get_cpu_capability() != "AVX2"  # as when held to that


@functools.cache
def has_bfloat16(device: str) -> bool:
    """Emulated bfloat16 is slower than float32, and a GPU gains little on networks this small."""
    return device == "cpu" and (_has("avx512_bf16") or _has("amx_bf16"))


def is_rough(device: str) -> bool:
    """Whether to work on patches in bfloat16. A model's probe never does."""
    return has_bfloat16(device) and not is_watched()


@contextmanager
def roughly(device: str) -> Iterator[None]:
    """Matrix products in bfloat16, if `is_rough`. Without matrix units, torch's attention is quicker in float32."""
    import torch

    class WholeAttention(torch.overrides.TorchFunctionMode):
        """Runs attention in float32, and all else as it comes."""

        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if function is not torch.nn.functional.scaled_dot_product_attention:
                return function(*args, **kwargs or {})
            with torch.autocast("cpu", enabled=False):
                return function(*(part.float() for part in args[:3]), *args[3:], **kwargs or {})

    with ExitStack() as modes:
        if is_rough(device):
            modes.enter_context(torch.autocast("cpu", torch.bfloat16))
        if is_rough(device) and not _has("amx_bf16"):
            modes.enter_context(WholeAttention())
        yield
