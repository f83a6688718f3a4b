"""A dataset once it is read and checked, with what all its configurations share."""

from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from railfuse.data import array_checks
from railfuse.data.checks import suspicions
from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.files import digest
from railfuse.protocols import Caption, Fold, Protocol
from railfuse.runs import identity
from railfuse.runs.listener import Listener
from railfuse.tasks import Task


class Divided(NamedTuple):
    """The samples as a protocol needs them, a hash of all that its folds depend on, and those folds."""

    samples: Samples
    content: str
    folds: list[Fold]
    caption: Caption
    remarks: list[str]


@dataclass
class Dataset:
    """Samples, with what is worked out once for all their configurations.

    Parameters
    ----------
    source : what they were read from, unless they came from arrays.
    samples : with digests, so that their features are cached.
    problems : what looks wrong.
    listener : hears of them.
    divisions : by protocol and number of seeds.
    """

    source: Manifest | None
    samples: Samples
    problems: list[str]
    listener: Listener
    divisions: dict[str, Divided] = field(default_factory=dict)

    @classmethod
    def load(cls, data: Manifest | Samples, task: Task, listener: Listener) -> Dataset:
        samples = array_checks.checked(task.load(data).identified())
        problems = suspicions(samples)
        listener.loaded(samples, problems)
        return cls(data if isinstance(data, Manifest) else None, samples, problems, listener)

    def divided(self, protocol: Protocol, seeds: int) -> Divided:
        key = digest(asdict(identity.part_of(protocol)), seeds)
        if key not in self.divisions:
            self.divisions[key] = self._divide(protocol, seeds)
        return self.divisions[key]

    def _divide(self, protocol: Protocol, seeds: int) -> Divided:
        samples = protocol.adjusted(self.samples, self.source)
        for note in samples.notes[len(self.samples.notes) :]:
            self.listener.note(f"  {note}")
        folds = protocol.trials(samples, range(seeds))
        caption = protocol.caption(samples)
        caption.notes = protocol.notes(samples, folds)
        content = samples.content_digest()
        if beyond := protocol.fingerprint(samples):
            content = digest(content, beyond)
        return Divided(samples, content, folds, caption, [*samples.notes, *self.problems])
