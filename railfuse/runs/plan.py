"""Everything that can be checked before training: the data, the splits and each method's fit to them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, UserError, listing, require, suggest
from railfuse.files import digest
from railfuse.importing import own_code
from railfuse.methods.base import Method
from railfuse.methods.tuning import Tuning
from railfuse.options import MAX_TRIALS, Options
from railfuse.protocols import Fold, Grouped, Protocol
from railfuse.results.joining import tell_apart
from railfuse.results.records import SHOTS, WHOLE, Identity, Outcome
from railfuse.runs import identity
from railfuse.runs.dataset import Dataset
from railfuse.runs.listener import Listener
from railfuse.runs.store import FORMAT
from railfuse.tags import tag_of
from railfuse.tasks import Classify, Task

KEY_LENGTH = 10


@dataclass
class Configuration:
    """One row of a table, as objects.

    Parameters
    ----------
    data, method, split, task : what to run. Configurations that share a `data` object read it once.
    options : the seeds, the device and robustness.
    name : the method's, in tables. By default it is its tag or its import path.
    switched_off : parts of the method to ablate, each with the name to give that if the method has no such part.
    swept : the values of any keys that tell it from its neighbours.
    published : papers' figures, by the name of a method or an ablation and then by metric.
    tuning : the settings to choose inside each training set, as far as the method has them.
    """

    data: Manifest | Samples
    method: Method
    split: Protocol = field(default_factory=Grouped)
    task: Task = field(default_factory=Classify)
    options: Options = field(default_factory=Options)
    name: str | None = None
    switched_off: Mapping[str, str] = field(default_factory=dict)
    swept: Mapping[str, Any] = field(default_factory=dict)
    published: Mapping[str, dict[str, float]] = field(default_factory=dict)
    tuning: Tuning = field(default_factory=Tuning)


@dataclass
class Planned:
    """A configuration that has passed every check.

    Parameters
    ----------
    outcome : its record, without trials.
    samples, protocol, task, method, tuning : what runs it. The method is not fitted.
    folds : a trial each.
    device : as the user asked for it.
    """

    outcome: Outcome
    samples: Samples
    protocol: Protocol
    task: Task
    method: Method
    tuning: Tuning
    folds: list[Fold]
    device: str

    @property
    def model_key(self) -> str:
        """Configurations that share this have the same model, whatever their splits."""
        found = self.outcome.identity
        final = self.protocol.final(self.samples)
        return digest(found.content, found.channels, vars(found.task), vars(found.method), found.tuning, final)


@dataclass
class Plan:
    """What will run.

    Parameters
    ----------
    planned : each distinct configuration that applies.
    skipped : each that does not, and why.
    """

    planned: list[Planned]
    skipped: list[str]


def make_plan(configurations: Sequence[Configuration], listener: Listener) -> Plan:
    require(configurations, "there is nothing to run; give at least one method")
    _require_few_enough(sum(configuration.options.seeds for configuration in configurations))
    _check_settings(configurations)
    configurations = [replace(one, task=one.task.for_source(one.data)) for one in configurations]
    if any(configuration.method.adapts for configuration in configurations):
        configurations = [replace(one, split=one.split.with_adaptation() or one.split) for one in configurations]

    datasets: dict[tuple[int, str], Dataset] = {}
    planned: dict[str, Planned] = {}
    skipped: dict[str, str] = {}
    for configuration in configurations:
        source = id(configuration.data), digest(asdict(identity.part_of(configuration.task)))
        if source not in datasets:
            datasets[source] = Dataset.load(configuration.data, configuration.task, listener)
        dataset = datasets[source]
        task = configuration.task.for_data(dataset.samples)
        one = _planned(
            replace(configuration, task=task, split=task.protocol_for(dataset.samples, configuration.split)), dataset
        )
        try:
            _require_applicable(one, configuration.switched_off)
        except NotApplicable as error:
            reason = f"{one.outcome.method} {error}"
            skipped[f"{one.outcome.name} on {one.outcome.setting}: {reason}"] = reason
        else:
            earlier = planned.setdefault(one.outcome.key, one)
            earlier.folds = max(earlier.folds, one.folds, key=len)
    if not planned:
        raise UserError(next(iter(skipped.values())))
    _require_few_enough(sum(len(one.folds) for one in planned.values()))
    tell_apart([one.outcome for one in planned.values()])
    return Plan(list(planned.values()), list(skipped))


def _require_few_enough(trials: int) -> None:
    require(trials <= MAX_TRIALS, f"{trials:,} trials exceed the limit of {MAX_TRIALS:,}; use fewer seeds or values")


def _check_settings(configurations: Sequence[Configuration]) -> None:
    """A setting is tuned for the methods that have it, and at least one must."""
    known = dict.fromkeys(name for one in configurations for name in one.method.settings())
    for configuration in configurations:
        method = configuration.method
        method.validate()
        for name in configuration.tuning.space:
            require(name in known, f"there is no setting {name!r} to tune; {suggest(name, known, 'tune.')}")
            require(f"method.{name}" not in configuration.swept, f"{name} is both swept and tuned; drop method.{name}")
        for settings in configuration.tuning.for_method(method).extremes(method):
            method.with_settings(settings).validate()


def _planned(configuration: Configuration, dataset: Dataset) -> Planned:
    switches = configuration.method.switches()
    method = configuration.method.with_settings(
        {name: False for name in configuration.switched_off if name in switches}
    )
    foreign = [name for switch, name in configuration.switched_off.items() if switch not in switches]
    ablation = "+".join(sorted(foreign)) or identity.ablation_name(method)
    name = configuration.name or identity.method_name(method)
    protocol = configuration.split
    options = configuration.options
    samples, content, folds, caption, remarks = dataset.divided(protocol, options.seeds)
    tuning = configuration.tuning.for_method(method)
    tuned = identity.plain({"space": tuning.described(), "budget": tuning.budget}) if tuning else {}
    interval = tag_of(type(protocol.interval))
    if interval is None:
        raise UserError(f"{type(protocol).__name__}.interval must be one of those in railfuse.protocols.intervals")

    parts = identity.part_of(protocol), identity.part_of(configuration.task), identity.method_part(method, samples)
    identified = Identity(content, samples.channels(), *parts, options.noise_levels, tuned, samples.orders_digest())
    outcome = Outcome(
        key=digest(samples.name, name, asdict(identified))[:KEY_LENGTH],
        dataset=samples.name,
        method=name,
        ablation=ablation,
        swept=dict(configuration.swept) | ({SHOTS: protocol.shots} if protocol.shots else {}),
        caption=caption,
        identity=identified,
        interval=interval.name,
        classes=samples.classes,
        settings=_settings(replace(configuration, method=method, tuning=tuning)),
        published=configuration.published.get(name if ablation == WHOLE else ablation, {}),
        remarks=remarks,
        format_version=FORMAT,
    )
    return Planned(outcome, samples, protocol, configuration.task, method, tuning, folds, options.device)


def _require_applicable(one: Planned, switched_off: Mapping[str, str]) -> None:
    if foreign := switched_off.keys() - one.method.switches().keys():
        raise NotApplicable(f"has no part called {listing(sorted(foreign))} to switch off; use ablation=none")
    task = one.outcome.identity.task.tag
    if one.outcome.identity.noise_db is not None and not one.task.can_spoil:
        raise NotApplicable(f"cannot be scored for robustness under task={task}; compare dataset.modalities instead")
    if one.task.needs(task) not in one.method.tasks:
        raise NotApplicable(f"does not {task}; choose another method, such as auto, or task={one.method.tasks[0]}")
    if one.tuning and not one.task.can_tune:
        raise NotApplicable(f"cannot be tuned under task={task}, where faults only score it; sweep it with -m")
    if one.method.adapts and not any(len(fold.adapt) for fold in one.folds):
        raise NotApplicable("adapts to a target, which this split lacks; use split=transfer or split=leave_out")
    if one.tuning and not any(one.protocol.inner(one.samples.take(fold.train), fold.seed) for fold in one.folds):
        raise NotApplicable("cannot be tuned with one training group of some class; add groups, or fix its settings")
    with own_code(f"checking {one.outcome.method}"):
        one.method.usable(one.samples)


def _settings(configuration: Configuration) -> dict[str, Any]:
    """Every setting by config group, as config.yaml and MLflow show them."""

    def node(thing: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {"_target_": identity.import_path(thing)} | identity.plain(settings)

    data = configuration.data
    method = configuration.method
    tuning = configuration.tuning
    settings = {name: value for name, value in method.settings().items() if name not in tuning.space}
    switches = {name: settings.pop(name) for name in method.switches() if name in settings}
    return {
        "dataset": {} if isinstance(data, Samples) else node(type(data), identity.settings_of(data)),
        "method": node(method.definition(), settings),
        "ablation": identity.plain(switches),
        "split": node(type(configuration.split), identity.settings_of(configuration.split)),
        "task": node(type(configuration.task), identity.settings_of(configuration.task)),
        "noise_db": configuration.options.noise_levels,
        **({"tune": identity.plain(tuning.described()), "tune_budget": tuning.budget} if tuning else {}),
    }
