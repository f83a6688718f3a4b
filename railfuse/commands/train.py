"""`railfuse train`"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from railfuse.commands.config import Request, command_line, resolved
from railfuse.commands.usage import CONF, options
from railfuse.errors import require


def run(arguments: list[str]) -> int:
    request = Request.parse("config", arguments)
    configs = request.configs()
    if request.prints:
        print("---\n".join(OmegaConf.to_yaml(resolved(config)) for config, _ in configs), end="")
        return 0
    first = configs[0][0]
    jobs = first.jobs
    require(jobs is None or (isinstance(jobs, int) and jobs > 0), f"jobs must be a whole number above 0, got {jobs}")

    from railfuse.runs.plan import make_plan
    from railfuse.runs.store import Run, new_folder
    from railfuse.runs.sweep import sweep

    requests = []
    for config, swept in configs:
        settings, choices = resolved(config), config.hydra.runtime.choices
        names = {"method": choices.method, "ablation": ablation_name(settings["ablation"]), "split": choices.split}
        requests.append((settings, names | swept))
    choices = first.hydra.runtime.choices
    stem = choices.experiment or (choices.method if len(configs) == 1 else "sweep")
    folder = Path(first.output_dir).expanduser() if first.output_dir else new_folder(stem)

    launcher = None
    if choices["hydra/launcher"] != "basic":
        from railfuse.commands.launchers import launch

        launcher = partial(launch, request, folder.absolute())
    failures = sweep(
        make_plan(requests),
        Run(folder.absolute() if launcher else folder),
        command_line("train", arguments),
        jobs,
        launcher,
    )
    for failure in failures:
        print(f"railfuse: failed: {failure}", file=sys.stderr)
    return 1 if failures else 0


def ablation_name(toggles: dict[str, Any]) -> str:
    """The presets that switch off exactly the toggles that are off."""
    off = {name for name, on in toggles.items() if not on}
    presets = {name: OmegaConf.load(CONF / "ablation" / f"{name}.yaml") for name in options("ablation")}
    return "+".join(name for name, preset in presets.items() if name != "none" and off & set(preset)) or "none"
