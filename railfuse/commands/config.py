"""From a request to a resolved config for each combination of its values."""

import itertools
import math

from railfuse.commands.composing import BUILT, GROUPS, Composer, Config, session
from railfuse.commands.request import TOO_MANY, Request, is_hydras
from railfuse.errors import require
from railfuse.options import MAX_CONFIGURATIONS

SINGLE = ("output_dir", "seeds", "jobs")


def single(config_name: str, request: Request, groups: tuple[str, ...] = BUILT) -> Config:
    """For a command that does not sweep. With `--cfg job`, this prints the settings and exits."""
    require(all(len(values) == 1 for values in request.values.values()), "only `railfuse train` sweeps; give one value")
    require("experiment" not in request.values, "only `railfuse train` runs experiments; name the dataset")
    [config] = configs(config_name, request, groups)
    if request.prints:
        print(config.as_yaml(), end="")
        raise SystemExit(0)
    return config


def configs(config_name: str, request: Request, groups: tuple[str, ...] = BUILT) -> list[Config]:
    """A config per combination. A key that only some of a sweep's methods or datasets have is set for those alone.

    Defaults are filled in for the `groups` that the command needs and those that the user sets or prints, since
    importing a class may take seconds.
    """
    named = {key.partition(".")[0] for key in request.values}
    named |= {"method"} if "ablation" in named else set()
    groups = tuple(group for group in BUILT if group in groups or group in named or request.prints)
    with session(request.folders):
        composer = Composer(config_name, request.folders, groups)
        values = composer.with_experiment(request)
        varied = [key for key, choices in values.items() if len(choices) > 1]
        for key in varied:
            sweeps = request.sweeps or "experiment" in values
            require(sweeps, f"{key} has several values; add -m to sweep over them, or write a list as [a,b]")
            require(key not in SINGLE and not is_hydras(key), f"{key} takes one value; seeds=N runs seeds 0 to N-1")
        require(math.prod(map(len, values.values())) <= MAX_CONFIGURATIONS, TOO_MANY)
        combinations = [dict(zip(values, one, strict=True)) for one in itertools.product(*values.values())]
        found = [composer.config(chosen, varied) for chosen in combinations]
    composer.require_known(key for key in values if key not in GROUPS and not is_hydras(key))
    return found
