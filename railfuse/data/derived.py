"""The cache of features, and the record of which version of each a model was fitted on."""

import inspect
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock, Timeout

from railfuse import sources, tags
from railfuse.data import cache
from railfuse.errors import NotApplicable, require
from railfuse.files import digest

if TYPE_CHECKING:
    from railfuse.data.modality import Modality

Feature = Callable[..., np.ndarray]
BLOCK_VALUES = 1 << 21  # about, in a block of samples; this bounds memory, and fits the processor's cache
MOST_BLOCK_ROWS = 4096
AT_ONCE = 0  # FileLock's timeouts
FOREVER = -1

_versions: ContextVar[dict[str, int] | None] = ContextVar("versions", default=None)
_watched: ContextVar[list[tuple[str, np.ndarray]] | None] = ContextVar("watched", default=None)
_remembered: ContextVar[dict[Any, tuple[Any, np.ndarray]] | None] = ContextVar("remembered", default=None)


def few_at_once(rows: int) -> Callable[[Feature], Feature]:
    """For a feature that is far larger than its sample, and so is worked out and cached in smaller blocks."""

    def register(function: Feature) -> Feature:
        function.most_rows = rows  # type: ignore[attr-defined]
        return function

    return register


@contextmanager
def remembering() -> Iterator[None]:
    """Within this, a tagged feature of the same samples is worked out once, however many parts of a model ask."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


@contextmanager
def at_versions(versions: dict[str, int]) -> Iterator[None]:
    """Within this, a tagged feature runs at its version in `versions`. One that is not there yet is added."""
    token = _versions.set(versions)
    try:
        yield
    finally:
        _versions.reset(token)


@contextmanager
def watching() -> Iterator[list[tuple[str, np.ndarray]]]:
    """Collect the name and the values of each feature that is derived within this."""
    found: list[tuple[str, np.ndarray]] = []
    token = _watched.set(found)
    try:
        yield found
    finally:
        _watched.reset(token)


def is_watched() -> bool:
    """Whether features are being derived for a model's probe, which must give the same on any processor."""
    return _watched.get() is not None


def derive(modality: Modality, function: Feature, per_sample: Sequence[str], settings: dict[str, Any]) -> np.ndarray:
    """What `Modality.derive` does."""
    for name in per_sample:
        if name not in modality.conditions:
            raise NotApplicable(f"needs each recording's {name}; add that column to the manifest")
    conditions = {name: modality.conditions[name] for name in per_sample}
    function = _in_force(function)
    tag = tags.tag_of(function)
    memory = _remembered.get()
    if memory is None or tag is None:
        values = _computed(modality, function, conditions, settings)
    else:
        # A stretched source is made anew for each asker, from the same one.
        origin = getattr(modality.source, "identity", (modality.source, ""))
        key = id(origin[0]), tag, digest(origin[1], modality.rows, conditions, settings)
        if key not in memory:
            memory[key] = origin, _computed(modality, function, conditions, settings)  # held, to keep its id
        values = memory[key][1].copy()
    if (watched := _watched.get()) is not None:
        watched.append((tag.name if tag else getattr(function, "__name__", "feature"), values.copy()))
    return values


def _computed(
    modality: Modality, function: Feature, conditions: dict[str, np.ndarray], settings: dict[str, Any]
) -> np.ndarray:
    compute = partial(_apply, modality, partial(function, **settings), conditions)
    shapes = getattr(modality.source, "shapes", None)
    sample_values = modality.source[0].size if shapes is None else np.prod(shapes[0])
    block_rows = int(np.clip(BLOCK_VALUES // sample_values, 1, getattr(function, "most_rows", MOST_BLOCK_ROWS)))
    recipe = _recipe(function, settings) if modality.digest else None
    if recipe:
        return _through_cache(modality, compute, block_rows, digest(modality.digest, recipe, conditions))
    starts = range(0, len(modality), block_rows)
    return np.concatenate([compute(modality.rows[start : start + block_rows]) for start in starts])


def _in_force(function: Feature) -> Feature:
    tag = tags.tag_of(function)
    versions = _versions.get()
    if tag is None or versions is None:
        return function
    version = versions.setdefault(tag.name, tag.version)
    known = tags.bearers(tag.name)
    require(version in known, f"the model needs version {version} of the feature {tag.name}; upgrade railfuse")
    return known[version]


def _recipe(function: Feature, settings: dict[str, Any]) -> str | None:
    """What tells this function and its settings from any other. Where nothing can, its values are not cached."""
    try:
        arguments = [(name, sources.pickle_digest(value)) for name, value in sorted(settings.items())]
        if tag := tags.tag_of(function):
            return digest(tag, cache.code_stamp(Path(inspect.getfile(function)).parent), arguments)
        helpers = [sources.function_digest(value) for value in settings.values() if callable(value)]
        return digest(
            sources.function_digest(function), cache.code_stamp(tags.PACKAGE / "features"), arguments, helpers
        )
    except pickle.PicklingError, TypeError, ValueError, NameError:  # the last, of a type checker's annotation
        return None


def _apply(modality: Modality, function: Feature, conditions: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    samples = [modality.source[row] for row in rows]
    places_by_shape: dict[tuple[int, ...], list[int]] = {}
    for place, sample in enumerate(samples):
        places_by_shape.setdefault(sample.shape, []).append(place)
    parts = []
    for places in places_by_shape.values():
        stack = np.stack([samples[place] for place in places])
        parts.append(function(stack, **{name: values[rows[places]] for name, values in conditions.items()}))
    order = np.concatenate(list(places_by_shape.values()))
    return np.concatenate(parts)[np.argsort(order)]


def _through_cache(
    modality: Modality, compute: Callable[[np.ndarray], np.ndarray], block_rows: int, key: str
) -> np.ndarray:
    """Entries are whole blocks of the source, so that every selection of it shares them."""

    def make(block: int) -> cache.Content:
        stop = min((block + 1) * block_rows, len(modality.source))
        return [compute(np.arange(block * block_rows, stop))], {}

    order = np.argsort(modality.rows, kind="stable")
    blocks, starts = np.unique(modality.rows[order] // block_rows, return_index=True)
    entries = [cache.Entry(digest(key, block_rows, block), partial(make, block)) for block in blocks.tolist()]
    _share_work(entries)
    layout = entries[0].facts
    values = np.empty((len(modality), *layout["shape"][1:]), layout["dtype"])
    for entry, places in zip(entries, np.split(order, starts[1:]), strict=True):
        values[places] = entry.read()[modality.rows[places] % block_rows]
    return values


def _share_work(entries: list[cache.Entry]) -> None:
    """Make the entries that no other worker is making, then wait for the rest."""
    missing = [entry for entry in entries if not entry.is_whole()]
    for timeout in (AT_ONCE, FOREVER):
        taken = []
        for entry in missing:
            entry.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with FileLock(entry.path.with_suffix(".lock"), timeout=timeout):
                    entry.ensure()
            except Timeout:
                taken.append(entry)
        missing = taken
