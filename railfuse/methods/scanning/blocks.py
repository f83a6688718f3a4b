"""A scan's blocks of work, which do not depend on each other. Whoever calls the scan may spread them over cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

Spreader = Callable[[Sequence[Callable[[], Any]]], list[Any]]  # gives each block's result, in order


def in_turn(blocks: Sequence[Callable[[], Any]]) -> list[Any]:
    return [block() for block in blocks]


_spreader: ContextVar[Spreader] = ContextVar("spreader", default=in_turn)


@contextmanager
def spread_by(spreader: Spreader) -> Iterator[None]:
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)


def each(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return _spreader.get()([partial(work, item) for item in items])


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
