"""One pool of worker processes that never outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from railfuse.runs.listener import Failure, Listener

WORKER_BYTES = 1 << 30
TICK_S = 0.5
KILLED = Failure("its worker was killed, perhaps for lack of memory; use less data or a larger machine")
_tasks: Sequence[Callable[..., Any]] = ()
_number = 0


def worker_number() -> int:
    """From 0, within its pool."""
    return _number


def default_jobs() -> int:
    """A worker per core that this process may use, as far as memory allows."""
    from joblib import cpu_count

    return max(min(cpu_count(), psutil.virtual_memory().available // WORKER_BYTES), 1)


def can_fork() -> bool:
    torch = sys.modules.get("torch")
    return sys.platform == "linux" and not (torch and torch.cuda.is_initialized())


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Workers are what runs in parallel, and a result must not depend on their number."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


@contextmanager
def workers(tasks: Sequence[Callable[..., Any]], jobs: int) -> Iterator[Callable[..., Future]]:
    """Yield a function that starts a task by its place, with any arguments. Forks inherit the imports and the data."""
    forks = can_fork()
    context = multiprocessing.get_context("fork" if forks else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        jobs, context, _start, (tasks if forks else cloudpickle.dumps(tasks), context.Value("i"))
    )
    try:
        yield lambda place, *arguments: pool.submit(_call, place, *arguments)
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def run_all(tasks: Sequence[Callable[[], Any]], jobs: int, listener: Listener) -> Iterator[tuple[int, Any]]:
    """Yield each task's place and result as it ends. After a worker is killed, go on with half as many."""
    waiting = deque(range(len(tasks)))
    while waiting:
        jobs = min(jobs, len(waiting))
        running: dict[Future, int] = {}
        try:
            with workers(tasks, jobs) as start:
                while waiting or running:
                    while waiting and len(running) < jobs:
                        running[start(waiting[0])] = waiting[0]
                        waiting.popleft()
                    for future in wait(running, TICK_S, FIRST_COMPLETED).done:
                        result = future.result()
                        yield running.pop(future), result
                    listener.tick()
        except BrokenProcessPool:
            if jobs == 1:
                yield from ((place, KILLED) for place in running.values())
            else:
                jobs //= 2
                waiting.extendleft(running.values())
                listener.note(f"A worker was killed, perhaps for lack of memory. Going on with jobs={jobs}.")


def _start(tasks: Sequence[Callable[..., Any]] | bytes, started: Any) -> None:
    """A worker that was not forked gets its tasks through cloudpickle, which also carries a notebook's classes."""
    global _tasks, _number
    with started.get_lock():
        _number = started.value
        started.value += 1
    os.environ["OMP_NUM_THREADS"] = "1"  # for libraries that a task loads later
    _tasks = cloudpickle.loads(tasks) if isinstance(tasks, bytes) else tasks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(place: int, *arguments: Any) -> Any:
    return _tasks[place](*arguments)
