"""Features from a frozen image network, which comes from a model hub or from a folder."""

import functools
import json
import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from railfuse.arguments import parameters_of
from railfuse.errors import UserError, require
from railfuse.features.planes import resized
from railfuse.features.precision import roughly
from railfuse.files import digest, file_digest
from railfuse.tags import tagged

USUAL = "facebook/dinov2-small"
FILES = ["config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json"]
USUAL_COLOURS = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
DEPTHS = (3 / 12, 6 / 12, 7 / 12, 8 / 12, 9 / 12, 10 / 12, 1.0)
SIDE = 224
PATCH = 14  # the usual backbone's; a picture's sides are multiples of it
WIDEST = 4  # a picture keeps its shape up to this ratio of sides
BATCH = 8  # pictures
ODDEST = 10  # one in this many places
MARGINS = (1 / 4, 3 / 8)  # around the two centres


@functools.cache
def locate(name: str) -> Path:
    """The backbone's folder. The network is used only if this machine has no copy yet."""
    if (folder := Path(name).expanduser()).is_dir():
        require(
            any(folder.glob("*.safetensors")),
            f"{folder} holds no .safetensors weights; save the model with save_pretrained",
        )
        return folder
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    for offline in (True, False):
        if not offline:
            logging.getLogger("railfuse").warning("Downloading the image backbone %s from huggingface.co, once.", name)
        try:
            folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=FILES, local_files_only=offline))
            if any(folder.glob("*.safetensors")):
                return folder
            problem = "it has no safetensors weights"
        except Exception as error:  # the hub's client has many errors for one cause: no model to be had
            problem = type(error).__name__
    raise UserError(
        f"the backbone {name} is no folder and cannot be downloaded ({problem}); "
        "connect this machine, or copy the model here and give method.backbone=FOLDER"
    )


@functools.cache
def identity(name: str) -> str:
    return digest([file_digest(path) for path in sorted(locate(name).glob("*.safetensors"))])


def require_usable(name: str) -> None:
    """Raise before any training if the backbone is missing, or is no network for pictures."""
    folder = locate(name)
    require((folder / "config.json").is_file(), f"{folder} has no config.json; save the model with save_pretrained")
    settings = json.loads((folder / "config.json").read_bytes())
    takes_pictures = {"vision_config", "num_channels", "image_size", "patch_size"} & settings.keys()
    require(takes_pictures, f"{name} is no network for pictures; choose one such as {USUAL}")


@functools.lru_cache(maxsize=1)
def _load(name: str, device: str) -> tuple[Any, np.ndarray, np.ndarray]:
    """The network, and the mean and the spread of each colour that it was trained on, in bytes."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = locate(name)
    try:
        model = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, local_files_only=True
        )
    except (ValueError, ImportError) as error:
        raise UserError(f"{name} cannot be loaded ({_first_line(error)}); choose a backbone such as {USUAL}") from error
    model = getattr(model, "vision_model", model)  # of a model for pictures and text, such as CLIP
    settings = [json.loads(path.read_bytes()) for path in folder.glob("preprocessor_config.json")]
    colours = USUAL_COLOURS | (settings[0] if settings else {})
    mean, spread = (255 * np.array(colours[key], np.float32)[:, None, None] for key in USUAL_COLOURS)
    return model.float().eval().to(device), mean, spread


def layers_at(planes: np.ndarray, name: str, device: str, depths: Sequence[float]) -> list[tuple[Any, Any]]:
    """As `_layers`, at those shares of the depth. A plain transformer is run no further than the deepest of them."""
    model, _, _ = _load(name, device)
    encoder = getattr(model, "encoder", None)
    blocks = getattr(encoder, "layer", None) if max(depths) < 1 else None
    with roughly(device):
        if blocks is None:
            layers = _layers(planes, name, device)
            found = [layers[_place(depth, len(layers))] for depth in depths]
        else:
            states = _early_states(planes, name, device, blocks[: _place(max(depths), len(blocks)) + 1])
            found = [_on_grid(states[_place(depth, len(blocks))], planes.shape[2:], model.config) for depth in depths]
    return [(summary.float(), grid.float()) for summary, grid in found]


def _place(depth: float, layers: int) -> int:
    return max(round(depth * layers), 1) - 1


class _DeepEnough(Exception):
    """Ends a pass through the backbone."""


def _early_states(planes: np.ndarray, name: str, device: str, blocks: Any) -> list[Any]:
    states = []

    def keep(block: Any, inputs: Any, output: Any) -> None:
        states.append(output[0] if isinstance(output, tuple) else output)
        if len(states) == len(blocks):
            raise _DeepEnough

    with ExitStack() as hooks, suppress(_DeepEnough):
        for block in blocks:
            hooks.enter_context(block.register_forward_hook(keep))
        _layers(planes, name, device)
    return states


def _layers(planes: np.ndarray, name: str, device: str) -> list[tuple[Any, Any]]:
    """Each layer's summary, and its features as (samples, rows, columns, channels)."""
    import torch

    model, mean, spread = _load(name, device)
    options = {"output_hidden_states": True}
    if "interpolate_pos_encoding" in parameters_of(model.forward):
        options["interpolate_pos_encoding"] = True
    try:
        with torch.inference_mode():
            output = model(torch.tensor((planes - mean) / spread, device=device), **options)
        return [_on_grid(state, planes.shape[2:], model.config) for state in _states(output)]
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(f"{name} cannot be a backbone ({_first_line(error)}); choose one such as {USUAL}") from error


def _states(output: Any) -> list[Any]:
    if maps := getattr(output, "reshaped_hidden_states", None):  # a hierarchical transformer's, such as Swin's
        return list(maps[1:])
    return [*output.hidden_states[1:-1], output.last_hidden_state]


def _on_grid(state: Any, picture_size: tuple[int, ...], config: Any) -> tuple[Any, Any]:
    """From maps, or from tokens of which the last are the patches. The summary is the class token, else the mean."""
    if state.ndim == 4:
        return state.mean((2, 3)), state.permute(0, 2, 3, 1)
    rows, columns = (side // config.patch_size for side in picture_size)
    if state.shape[1] < rows * columns:
        raise ValueError("its tokens are no grid of patches")
    summary = state[:, 0] if state.shape[1] > rows * columns else state.mean(1)
    return summary, state[:, -rows * columns :].unflatten(1, (rows, columns))


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:120]


@tagged("backbone_summary", version=2)
def last_layer(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    with roughly(device):
        return exact_last_layer(images, name, weights, device)


@tagged("backbone_layers", version=2)
def many_layers(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    with roughly(device):
        return exact_many_layers(images, name, weights, device)


@tagged("backbone_summary")
def exact_last_layer(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    """The backbone's own summary of each picture. `weights` only keys the cache."""
    parts = np.array_split(resized(images, SIDE, SIDE, smooth=True), 1 + len(images) // BATCH)
    return np.concatenate([_layers(part, name, device)[-1][0].float().cpu().numpy() for part in parts])


@tagged("backbone_layers")
def exact_many_layers(images: np.ndarray, name: str, weights: str, device: str) -> np.ndarray:
    """Several depths, each pooled in several ways, averaged over the picture and the picture turned about."""
    import torch

    stretch = np.clip(images.shape[2] / images.shape[1], 1 / WIDEST, WIDEST) ** 0.5
    height, width = (PATCH * round(SIDE * factor / PATCH) for factor in (1 / stretch, stretch))
    rows = []
    for planes in np.array_split(resized(images, height, width, smooth=True), -(-len(images) // 2)):
        layers = _layers(np.concatenate([planes, planes[..., ::-1, ::-1]]), name, device)
        places = sorted({_place(depth, len(layers)) for depth in DEPTHS})
        pooled = torch.cat([_pooled(*layers[place]) for place in places], dim=1)
        rows.append(pooled.unflatten(0, (2, -1)).mean(0).cpu().numpy())
    return np.concatenate(rows)


def _pooled(token: Any, grid: Any) -> Any:
    """The summary token; the mean, maximum and spread; the oddest tenth, wherever it lies; and two centres."""
    import torch

    token, grid = (torch.nn.functional.layer_norm(values.float(), values.shape[-1:]) for values in (token, grid))
    places = grid.flatten(1, 2)
    height, width = grid.shape[1:3]
    mean = places.mean(1, keepdim=True)
    oddest = (places - mean).norm(dim=2).topk(max(height * width // ODDEST, 1), dim=1).indices
    odd = places.take_along_dim(oddest[..., None], dim=1).mean(1)
    margins = [(int(share * height), int(share * width)) for share in MARGINS]
    centres = [grid[:, top : height - top, left : width - left].mean((1, 2)) for top, left in margins]
    return torch.cat([token, mean[:, 0], places.amax(1), places.std(1, correction=0), odd, *centres], dim=1)
