"""A scan's blocks on every core."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from railfuse.methods.scanning.blocks import in_turn, spread_by
from railfuse.runs import pool
from railfuse.runs.listener import Listener

WORTH_WORKERS_S = 0.5


@dataclass
class OnEveryCore:
    """A `Spreader`. The first block runs here, which loads what the workers then share and shows if they are worth it.

    Parameters
    ----------
    progress : hears the share of the blocks that is done.
    """

    progress: Callable[[float], None]

    def __call__(self, blocks: Sequence[Callable[[], Any]]) -> list[Any]:
        started = time.perf_counter()
        results = dict(enumerate(in_turn(blocks[:1])))
        rest = blocks[1:]
        is_worth_it = (time.perf_counter() - started) * len(rest) > WORTH_WORKERS_S
        jobs = min(pool.default_jobs(), len(rest)) if is_worth_it else 1
        if jobs > 1 and pool.can_fork():
            ended = pool.run_all([partial(_alone, block) for block in rest], jobs, Listener())
        else:
            ended = ((place, block()) for place, block in enumerate(rest))
        for place, result in ended:
            if result is pool.KILLED:
                raise MemoryError
            results[place + 1] = result
            self.progress(len(results) / len(blocks))
        return [results[place] for place in range(len(blocks))]


def _alone(block: Callable[[], Any]) -> Any:
    with pool.on_one_thread(), spread_by(in_turn):
        return block()
