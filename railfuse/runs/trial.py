"""The work of one worker: a trial on one fold, or the model on all the data."""

import errno
import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from railfuse.data.samples import Samples
from railfuse.errors import OwnCodeError, UserError, traceback_of
from railfuse.files import write_text
from railfuse.methods.base import Method
from railfuse.methods.model import Model
from railfuse.methods.own.wrapper import Wrapper
from railfuse.methods.storage.encoding import NotStorable
from railfuse.protocols import Fold
from railfuse.results.records import Embeddings, Extras, Result
from railfuse.runs.devices import choose_device
from railfuse.runs.listener import Failure
from railfuse.runs.plan import Planned
from railfuse.runs.store import Run, versions
from railfuse.tags import tag_of
from railfuse.tasks.base import Tested
from railfuse.tasks.robustness import robustness

FULL_OR_READ_ONLY = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
MODEL_SEED = 0
EMBEDDED = 300  # test samples that t-SNE draws
LEAST_EMBEDDED = 5
PERPLEXITY = 30
TSNE_ITERATIONS = 500
LONGEST_REASON = 200


def attempt(work: Callable[[], Any], method: Method, log: Path) -> Any:
    """What the work gives, or a `Failure`. A full disk or the like is raised, since no other trial can do better."""
    try:
        return work()
    except (UserError, FloatingPointError) as error:
        return Failure(str(error))
    except MemoryError:
        return Failure("out of memory; lower jobs=")
    except Exception as error:
        is_own = isinstance(method, Wrapper) or not tag_of(type(method))
        if isinstance(error, OSError) and (not is_own or error.errno in FULL_OR_READ_ONLY):
            raise
        cause = error.__cause__ if isinstance(error, OwnCodeError) and error.__cause__ else error
        traceback = traceback_of(cause, whole=not is_own)
        write_text(log, traceback)
        reason = f"{type(cause).__name__}: {' '.join(str(cause).split())[:LONGEST_REASON]} (traceback in {log})"
        return Failure(reason, traceback if is_own else "")


def run_trial(run: Run, planned: Planned, fold: Fold) -> Result:
    samples = planned.protocol.prepare(planned.samples)
    test = samples.take(fold.test)
    task = planned.task
    noise_db = planned.outcome.identity.noise_db
    with _fresh_method(planned, fold.seed) as method:
        started = time.perf_counter()
        task.learn(method, samples.take(fold.train))
        seconds = time.perf_counter() - started
        outputs = task.outputs(method, test)
        details = method.details()
        bars = {title: dict(values) for title, values in details.bars.items()}
        extras = Extras(dict(details.curves), bars, versions(), finished=time.time())
        if fold.seed == 0:
            extras.embeddings = _embeddings(method, test)
        if noise_db is not None:
            extras.robustness = robustness(task, method, test, noise_db)

    scores = task.scores(Tested(samples.classes, test.codes, outputs))
    result = Result(fold.seed, fold.name, scores, round(seconds, 3), len(fold.train), len(fold.test))
    run.add_trial(planned.outcome, result, _sample_table(samples, fold, outputs), extras)
    return result


def fit_model(planned: Planned, path: Path) -> str:
    """Fit on all the data and store that. Returns why it cannot be stored, if it cannot.

    Its inner splits keep the real groups whole even under `split=paper`, since it is meant for unseen specimens.
    """
    with _fresh_method(planned, MODEL_SEED) as method:
        planned.task.learn(method, planned.samples)
        try:
            Model.of(method, planned.samples).save(path)
        except NotStorable as error:
            return str(error)
    return ""


def seed_globally(seed: int) -> None:
    """For the user's code that draws from the libraries' own generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def _fresh_method(planned: Planned, seed: int) -> Iterator[Method]:
    """On one thread: seeds are what runs in parallel, and a result must not depend on `jobs`."""
    method = planned.method
    device = choose_device(planned.device) if method.uses_gpu(method.usable(planned.samples)) else "cpu"
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    seed_globally(seed)
    with threadpool_limits(1):
        yield method.unfitted(seed, device)


def _sample_table(samples: Samples, fold: Fold, outputs: np.ndarray) -> pd.DataFrame:
    table = samples.meta[["sample", "group", "split_group", "label"]].astype(str).assign(side="unused")
    table.loc[fold.train, "side"] = "train"
    table.loc[fold.test, "side"] = "test"
    return table.join(pd.DataFrame(outputs, index=fold.test).add_prefix("p"))


def _embeddings(method: Method, test: Samples) -> Embeddings:
    test = test.take(np.sort(np.random.default_rng(0).permutation(len(test))[:EMBEDDED]))
    layers = method.layers(test) if len(test) >= LEAST_EMBEDDED else {}
    if not layers:
        return Embeddings()
    from sklearn.manifold import TSNE

    tsne = TSNE(perplexity=min(PERPLEXITY, (len(test) - 1) / 3), max_iter=TSNE_ITERATIONS, random_state=0)
    varied = {name: values for name, values in layers.items() if values.std(0).any()}
    points = {name: tsne.fit_transform(values).astype(float).round(2).tolist() for name, values in varied.items()}
    return Embeddings(test.labels.tolist(), points)
