"""Which of the trials in a folder a new plan can take up."""

from dataclasses import replace

from railfuse.data.readers.cells import key
from railfuse.errors import UserError
from railfuse.methods import storage
from railfuse.results.records import Outcome
from railfuse.runs import identity
from railfuse.runs.folders import require_unused
from railfuse.runs.format1 import FORMER_DEFAULTS
from railfuse.runs.plan import Planned
from railfuse.runs.store import Run


def take_up(run: Run, planned: list[Planned]) -> set[tuple[str, int, str, str]]:
    """The key, seed and fold of each trial that is done. A plan that continues a configuration takes on its key.

    Trials by another version of a method are stale, and are not taken up. Anything else in the folder is refused.
    """
    if not run.exists:
        require_unused(run.folder)
        return set()
    done = set()
    for earlier in run.outcomes():
        channels = _channels(run, earlier)
        on_same_data = [one for one in planned if _has_data(one.outcome, earlier, channels)]
        successors = [one for one in on_same_data if _has_settings(one, earlier)]
        if not successors:
            raise UserError(
                f"{run.folder} holds trials of {earlier.name} with other {'settings' if on_same_data else 'data'}; "
                "repeat the command in its run.json to resume, or give a new output_dir"
            )
        for one in successors:
            if _versions(one.outcome) == _versions(earlier):
                one.outcome.key = earlier.key
                done |= {(earlier.key, *trial.key) for trial in earlier.trials}
    return done


def _channels(run: Run, earlier: Outcome) -> dict[str, list[str]]:
    """Format 1 has them only in its models."""
    if earlier.identity.channels or not (models := run.fold_models(earlier)):
        return earlier.identity.channels
    sensors = storage.load(models[0]).method.inputs_.sensors
    return {name: [*map(key, sensor.channels)] for name, sensor in sensors.items()}


def _has_data(outcome: Outcome, earlier: Outcome, channels: dict[str, list[str]]) -> bool:
    same_names = all(outcome.identity.channels.get(name) == names for name, names in channels.items())
    same_orders = outcome.identity.orders == earlier.identity.orders or earlier.format_version == 1  # which had none
    return outcome.identity.content == earlier.identity.content and same_names and same_orders


def _has_settings(one: Planned, earlier: Outcome) -> bool:
    """A setting that the method no longer has is a change to the method, and so a matter of its version."""
    ours = one.outcome.identity
    theirs = earlier.identity
    current = one.method.settings()
    kept = {name: value for name, value in theirs.method.settings.items() if name in current}
    if earlier.format_version == 1:
        left_alone = [pair for pair in FORMER_DEFAULTS.items() if pair[0] not in ours.method.settings]
        kept = {name: value for name, value in kept.items() if (name, value) not in left_alone}
    method = replace(theirs.method, version=ours.method.version, settings=identity.changed(kept, one.method.defaults()))
    return (
        (one.outcome.dataset, one.outcome.method) == (earlier.dataset, earlier.method)
        and method == ours.method
        and replace(theirs.protocol, version=ours.protocol.version) == ours.protocol
        and replace(theirs.task, version=ours.task.version) == ours.task
        and theirs.noise_db == ours.noise_db
        and theirs.tuning == ours.tuning
    )


def _versions(outcome: Outcome) -> list[str]:
    return [part.version for part in (outcome.identity.method, outcome.identity.protocol, outcome.identity.task)]
