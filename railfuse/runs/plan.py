"""Everything that can be checked before training: the data, the splits and each method's fit to them."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from railfuse.data.samples import Samples
from railfuse.data.splits import Split
from railfuse.data.summary import describe
from railfuse.errors import NotApplicable, UserError, require
from railfuse.evaluation.outcomes import Outcome
from railfuse.files import digest
from railfuse.runs.building import build, build_method, checked

MAX_CLASSES = 1000


@dataclass
class Configuration:
    outcome: Outcome
    samples: Samples
    split: Split
    seeds: int
    device: str


@dataclass
class Plan:
    configurations: list[Configuration] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # by key: the configuration, and why


def make_plan(requests: Sequence[tuple[dict[str, Any], dict[str, Any]]]) -> Plan:
    """Each request is a resolved config, and the names of its choices with any other swept values."""
    loaded: dict[str, tuple[Samples, str]] = {}
    found: dict[str, Configuration] = {}
    for config, names in requests:
        settings = {group: config[group] for group in ("dataset", "method", "ablation", "split")}
        wanted = checked("robustness", config["robustness"], bool)
        settings["noise_db"] = checked("noise_db", config["noise_db"], list[float]) if wanted else None
        seeds = checked("seeds", config["seeds"], int)
        require(seeds > 0, f"seeds must be at least 1, got {seeds}")
        if (source := digest(settings["dataset"])) not in loaded:
            samples = build("dataset", settings["dataset"]).load()
            print("\n".join(describe(samples)), flush=True)
            many = f"{samples.name} has over {MAX_CLASSES} classes; check that the label column holds classes"
            require(len(samples.classes) <= MAX_CLASSES, many)
            loaded[source] = samples, samples.fingerprint()
        samples, data = loaded[source]

        split = build("split", settings["split"])
        leaky = " (leaky)" if split.leaks(samples) else ""
        columns = {"dataset": samples.name} | names | {"split": names["split"] + leaky}
        panel = digest(samples.name, data, settings["split"])
        key = digest(panel, names["method"], settings["method"], names["ablation"], settings["noise_db"])[:10]
        published = config["published"].get(names["method"] if names["ablation"] == "none" else names["ablation"])
        outcome = Outcome(key, columns, settings, data, panel, samples.classes, split.resampled, published)
        found.setdefault(key, Configuration(outcome, split.prepare(samples), split, seeds, str(config["device"])))
    return Plan(list(found.values()))


def check(plan: Plan, settled: dict[str, str], done: set[tuple[str, int]], here: bool) -> None:
    """Drop the configurations that do not apply. What an earlier run `settled` or has `done` needs no check.

    Devices are checked only for trials that run `here`: a cluster's GPUs are not on its login node.
    """
    os.environ.setdefault(
        "PYTORCH_NVML_BASED_CUDA_CHECK", "1"
    )  # finds a GPU without starting CUDA, so workers can fork
    reasons, drawn = [], set[tuple[str, int]]()
    for configuration in plan.configurations:
        outcome = configuration.outcome
        seeds = [seed for seed in range(configuration.seeds) if (outcome.key, seed) not in done]
        if outcome.key in settled and done:
            plan.skipped[outcome.key] = settled[outcome.key]
        elif seeds:
            for seed in seeds:
                if (outcome.panel, seed) not in drawn:
                    configuration.split.sides(configuration.samples, seed)
                    drawn.add((outcome.panel, seed))
            try:
                build_method(outcome.settings).check(configuration.samples)
            except NotApplicable as error:
                reasons.append(f"{outcome.columns['method']} {error}")
                plan.skipped[outcome.key] = f"{outcome.name} on {outcome.setting}: {reasons[-1]}"
            if here:
                configuration.device = choose_device(configuration.device)
    plan.configurations = [c for c in plan.configurations if c.outcome.key not in plan.skipped]
    if not plan.configurations:
        raise UserError((reasons or list(plan.skipped.values()))[0])


def choose_device(wanted: str) -> str:
    """`auto` is a GPU where there is one and the method has loaded torch."""
    if wanted == "cpu" or (wanted == "auto" and "torch" not in sys.modules):
        return "cpu"
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    devices = ["cpu", *(["cuda"] if count else []), *(f"cuda:{place}" for place in range(count))]
    if wanted == "auto":
        return "cuda" if count else "cpu"
    require(wanted in devices, f"device={wanted} is not on this machine; choose from auto, {', '.join(devices)}")
    return wanted
