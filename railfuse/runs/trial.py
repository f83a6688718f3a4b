"""The work of one worker: a trial on one fold, or the model on all the data."""

import errno
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfuse.data.samples import Samples
from railfuse.errors import OwnCodeError, UserError, traceback_of
from railfuse.files import replacing, write_text
from railfuse.methods.base import Method
from railfuse.methods.model import Model
from railfuse.methods.own.wrapper import Wrapper
from railfuse.methods.storage.encoding import NotStorable
from railfuse.methods.tuning import Candidate
from railfuse.protocols import Fold, Grouped
from railfuse.results.records import Embeddings, Extras, Result, tested_in
from railfuse.runs.fitting import fitter
from railfuse.runs.identity import plain
from railfuse.runs.listener import Failure
from railfuse.runs.plan import Planned
from railfuse.runs.store import Run, versions
from railfuse.tags import tag_of
from railfuse.tasks.robustness import robustness

FULL_OR_READ_ONLY = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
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
    samples = planned.samples
    test = samples.take(fold.test)
    task = planned.task
    noise_db = planned.outcome.identity.noise_db
    with fitter(planned, planned.protocol, fold) as ready:
        started = time.perf_counter()
        fitted = ready.fit()
        seconds = time.perf_counter() - started
        method = fitted.method
        table = _sample_table(samples, fold, task.outputs(method, test))
        further_scores = task.further_scores(method, test)
        details = method.details()
        bars = {title: dict(values) for title, values in details.bars.items()}
        tried = [Candidate(plain(candidate.settings), candidate.score) for candidate in fitted.tried]
        extras = Extras(dict(details.curves), bars, versions(), finished=time.time(), tried=tried)
        if fold.key == min(one.key for one in planned.folds):
            extras.embeddings = _embeddings(method, test)
        if noise_db is not None:
            extras.robustness = robustness(task, method, test, noise_db)

    result = Result(
        seed=fold.seed,
        fold=fold.name,
        trained_on=fold.trained_on,
        scores=task.scores(tested_in(table, samples.classes)) | further_scores,
        fit_seconds=round(seconds, 3),
        trained=len(fold.train),
        tested=len(fold.test),
        chosen=plain(fitted.chosen),
    )
    run.add_trial(planned.outcome, result, table, extras)
    return result


def fit_model(planned: Planned, paths: list[Path]) -> str:
    """Fit on all the data and store that at each path. Returns why it cannot be stored, if it cannot.

    Its inner splits hold groups out whatever the protocol, since it is meant for unseen specimens.
    """
    with fitter(planned, Grouped(), planned.protocol.final(planned.samples)) as ready:
        method = ready.fit().method
        planned.task.finish(method, ready.train)
        try:
            Model.of(method, ready.train).save(paths[0])
        except NotStorable as error:
            return str(error)
    for path in paths[1:]:
        with replacing(path) as draft:
            shutil.copyfile(paths[0], draft)
    return ""


def _sample_table(samples: Samples, fold: Fold, outputs: np.ndarray) -> pd.DataFrame:
    table = samples.meta[["sample", "recording", "group", "split_group", "label"]].astype(str).assign(side="unused")
    table.loc[fold.train, "side"] = "train"
    table.loc[fold.adapt, "side"] = "adapt"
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
