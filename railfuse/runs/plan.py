"""Everything that can be checked before training: the data, the splits and each method's fit to them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from railfuse.data import array_checks
from railfuse.data.checks import suspicions
from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, UserError, listing, require
from railfuse.files import digest
from railfuse.importing import own_code
from railfuse.methods.base import Method
from railfuse.options import MAX_TRIALS, Options
from railfuse.protocols import Caption, Fold, Grouped, Protocol
from railfuse.results.joining import tell_apart
from railfuse.results.records import WHOLE, Identity, Outcome
from railfuse.runs import identity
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
    published : accuracies from papers, by the name of a method or an ablation.
    """

    data: Manifest | Samples
    method: Method
    split: Protocol = field(default_factory=Grouped)
    task: Task = field(default_factory=Classify)
    options: Options = field(default_factory=Options)
    name: str | None = None
    switched_off: Mapping[str, str] = field(default_factory=dict)
    swept: Mapping[str, Any] = field(default_factory=dict)
    published: Mapping[str, float] = field(default_factory=dict)


@dataclass
class Planned:
    """A configuration that has passed every check.

    Parameters
    ----------
    outcome : its record, without trials.
    samples, protocol, task, method : what runs it. The method is not fitted.
    folds : a trial each.
    device : as the user asked for it.
    """

    outcome: Outcome
    samples: Samples
    protocol: Protocol
    task: Task
    method: Method
    folds: list[Fold]
    device: str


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


@dataclass
class Dataset:
    """Samples, with what is worked out once for all their configurations.

    Parameters
    ----------
    samples : with digests, so that their features are cached.
    content : the hash of their values, labels and groups.
    remarks : what was left out, and what looks wrong.
    splits : the folds and the caption, by protocol and number of seeds.
    """

    samples: Samples
    content: str
    remarks: list[str]
    splits: dict[str, tuple[list[Fold], Caption]] = field(default_factory=dict)

    @classmethod
    def load(cls, data: Manifest | Samples, task: Task, listener: Listener) -> "Dataset":
        samples = (data if isinstance(data, Samples) else data.load()).identified()
        task.check(samples)
        samples = array_checks.checked(samples)
        problems = suspicions(samples)
        listener.loaded(samples, problems)
        return cls(samples, samples.content_digest(), [*samples.notes, *problems])

    def split(self, protocol: Protocol, seeds: int) -> tuple[list[Fold], Caption]:
        key = digest(asdict(identity.part_of(protocol)), seeds)
        if key not in self.splits:
            self.splits[key] = protocol.draw(self.samples, range(seeds)), protocol.caption(self.samples)
        return self.splits[key]


def make_plan(configurations: Sequence[Configuration], listener: Listener) -> Plan:
    require(configurations, "there is nothing to run; give at least one method")
    trials = sum(configuration.options.seeds for configuration in configurations)
    require(trials <= MAX_TRIALS, f"{trials:,} trials exceed the limit of {MAX_TRIALS:,}; use fewer seeds or values")
    for configuration in configurations:
        configuration.method.validate()

    datasets: dict[int, Dataset] = {}
    planned: dict[str, Planned] = {}
    skipped: dict[str, str] = {}
    for configuration in configurations:
        if id(configuration.data) not in datasets:
            datasets[id(configuration.data)] = Dataset.load(configuration.data, configuration.task, listener)
        one = _planned(configuration, datasets[id(configuration.data)])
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
    tell_apart([one.outcome for one in planned.values()])
    return Plan(list(planned.values()), list(skipped))


def _planned(configuration: Configuration, dataset: Dataset) -> Planned:
    switches = configuration.method.switches()
    method = configuration.method.with_settings(
        {name: False for name in configuration.switched_off if name in switches}
    )
    foreign = [name for switch, name in configuration.switched_off.items() if switch not in switches]
    ablation = "+".join(sorted(foreign)) or identity.ablation_name(method)
    name = configuration.name or identity.method_name(method)
    samples = dataset.samples
    protocol = configuration.split
    options = configuration.options
    folds, caption = dataset.split(protocol, options.seeds)
    interval = tag_of(type(protocol.interval))
    if interval is None:
        raise UserError(f"{type(protocol).__name__}.interval must be one of those in railfuse.protocols.intervals")

    parts = identity.part_of(protocol), identity.part_of(configuration.task), identity.method_part(method)
    identified = Identity(dataset.content, samples.channels(), *parts, options.noise_levels)
    outcome = Outcome(
        key=digest(samples.name, name, asdict(identified))[:KEY_LENGTH],
        dataset=samples.name,
        method=name,
        ablation=ablation,
        swept=dict(configuration.swept),
        caption=caption,
        identity=identified,
        interval=interval.name,
        classes=samples.classes,
        settings=_settings(replace(configuration, method=method)),
        published=configuration.published.get(name if ablation == WHOLE else ablation),
        remarks=dataset.remarks,
        format_version=FORMAT,
    )
    return Planned(outcome, samples, protocol, configuration.task, method, folds, options.device)


def _require_applicable(one: Planned, switched_off: Mapping[str, str]) -> None:
    if foreign := switched_off.keys() - one.method.switches().keys():
        raise NotApplicable(f"has no part called {listing(sorted(foreign))} to switch off; use ablation=none")
    task = one.outcome.identity.task.tag
    if task not in one.method.tasks:
        raise NotApplicable(f"does not {task}; choose another method")
    with own_code(f"checking {one.outcome.method}"):
        one.method.usable(one.samples)


def _settings(configuration: Configuration) -> dict[str, Any]:
    """Every setting by config group, as config.yaml and MLflow show them."""

    def node(thing: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {"_target_": identity.import_path(thing)} | identity.plain(settings)

    data = configuration.data
    method = configuration.method
    settings = method.settings()
    switches = {name: settings.pop(name) for name in method.switches()}
    return {
        "dataset": {} if isinstance(data, Samples) else node(type(data), identity.settings_of(data)),
        "method": node(method.definition(), settings),
        "ablation": identity.plain(switches),
        "split": node(type(configuration.split), identity.settings_of(configuration.split)),
        "task": node(type(configuration.task), identity.settings_of(configuration.task)),
        "noise_db": configuration.options.noise_levels,
    }
