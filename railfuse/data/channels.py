"""Matching one file's channels to another's, or to a model's."""

import itertools
import re
from collections.abc import Callable, Sequence

from railfuse.data.readers.cells import key
from railfuse.errors import UserError, listing

UNIT = re.compile(r"\s*[\[(].*[\])]$")
WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][a-z]*|\d+")


def channel_order(
    found: Sequence[str], expected: Sequence[str], where: str, reference: str, picked: bool = False
) -> list[int]:
    """The place in `found` of each expected channel. Only if all are matched by name may `found` have more.

    Channels go by position only where their names cannot contradict that: there is one, one side's are mere numbers,
    or the user `picked` them in an order.
    """
    same_count = len(found) == len(expected)
    if (same_count or not _are_digits(expected)) and (order := _by_name(found, expected)):
        return order
    overlap = set(map(_bare, found)) & set(map(_bare, expected))
    nameless = len(found) == 1 or picked or _are_numbered(found) or _are_numbered(expected)
    if same_count and ((nameless and not overlap) or _are_digits([*found, *expected])):
        return list(range(len(found)))
    raise UserError(
        f"{where} has the channels {listing(found)}, but {reference} has {listing(expected)}; "
        "rename them, or pick them in that order, as in file#x#y"
    )


def _by_name(found: Sequence[str], expected: Sequence[str]) -> list[int] | None:
    """From the strictest reading of a name to the loosest, the first that gives each channel a partner of its own."""
    readings: list[tuple[Sequence[str], Sequence[str], Callable[[str, str], bool]]] = [
        ([*map(key, found)], [*map(key, expected)], str.__eq__),
        ([*map(_bare, found)], [*map(_bare, expected)], str.__eq__),
        (_cores(found), _cores(expected), str.__eq__),
        ([*map(_bare, found)], [*map(_bare, expected)], str.endswith),
        (found, expected, _share_words),
    ]
    for ours, theirs, agree in readings:
        partners = [[place for place, name in enumerate(ours) if agree(name, wanted)] for wanted in theirs]
        order = [places[0] for places in partners if len(places) == 1]
        if len(set(order)) == len(expected):
            return order
    return None


def _bare(name: str) -> str:
    """`Fan (g)` becomes `fan`."""
    return key(UNIT.sub("", name)) or key(name)


def _cores(names: Sequence[str]) -> list[str]:
    """What is left of each name without the start and the end that all share: `x` and `y` of `AccX` and `AccY`."""
    bare = [_bare(name) for name in names]
    if len(bare) == 1:
        return bare
    start = _shared_start(bare)
    rests = [name.removeprefix(start) for name in bare]
    end = _shared_start([rest[::-1] for rest in rests])[::-1]
    cores = [rest.removesuffix(end).strip("_") for rest in rests]
    return [core.lstrip("0") or core for core in cores]


def _shared_start(names: Sequence[str]) -> str:
    places = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in places)


def _share_words(one: str, other: str) -> bool:
    """Whether all the words of one name are among the other's, as in `fan` and `Fan end accel`."""
    ours, theirs = ({word.casefold() for word in WORD.findall(UNIT.sub("", name))} for name in (one, other))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def _are_numbered(names: Sequence[str]) -> bool:
    return _are_digits(_cores(names))


def _are_digits(names: Sequence[str]) -> bool:
    return all(name.isdigit() for name in names)
