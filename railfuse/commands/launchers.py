"""A sweep's missing trials as jobs of a Hydra launcher, such as joblib's or submitit's.

Jobs write only their own trial's folder. The submitting process alone writes to MLflow.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from railfuse.commands.composing import compose, session
from railfuse.commands.request import Request, escaped, is_hydras
from railfuse.errors import UserError


def launch(request: Request, folder: Path, tasks: Sequence[Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
    overrides = [f"{key}={values[0]}" for key, values in request.values.items() if is_hydras(key)]
    with session(request.folders):
        config = compose("config", overrides)
        config.hydra.sweep.dir = escaped(str(folder / "launcher"))
        HydraConfig.instance().set_config(config)
        context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=context, task_function=partial(_job, tasks), config=config
        )
        try:
            jobs = launcher.launch([[f"+trial={place}"] for place in range(len(tasks))], initial_job_idx=0)
        except RuntimeError as error:  # what both launchers raise for a lost job or a missing cluster
            reason = str(error).strip().splitlines()[0]
            raise UserError(
                f"the launcher stopped ({reason}); its logs are in {folder / 'launcher'}, and finished trials are kept"
            ) from error
    yield from enumerate(job.return_value for job in jobs)


def _job(tasks: Sequence[Callable[[], Any]], config: DictConfig) -> Any:
    return tasks[config.trial]()
