"""One configuration and one seed: split, fit, predict, score and save."""

import sys
import time
import traceback
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from railfuse.data.samples import Samples
from railfuse.errors import UserError
from railfuse.evaluation.metrics import scores
from railfuse.evaluation.robustness import robustness
from railfuse.files import write_json, write_text
from railfuse.methods import storage
from railfuse.methods.base import Method
from railfuse.methods.model import Model
from railfuse.runs.building import build_method
from railfuse.runs.plan import Configuration, choose_device
from railfuse.runs.store import Run, versions

EMBEDDED = 300  # test samples that t-SNE draws


def attempt(run: Run, configuration: Configuration, seed: int) -> dict[str, Any] | str:
    """The trial's result, or why it failed. A full disk or the like is raised, since no other trial can do better."""
    try:
        return run_trial(run, configuration, seed)
    except OSError:
        raise
    except (UserError, FloatingPointError) as error:
        return str(error)
    except MemoryError:
        return "out of memory; lower jobs="
    except Exception as error:
        log = run.home(configuration.outcome) / f"failure{seed}.txt"
        write_text(log, traceback.format_exc())
        return f"{type(error).__name__}: {' '.join(str(error).split())[:200]} (traceback in {log})"


def run_trial(run: Run, configuration: Configuration, seed: int) -> dict[str, Any]:
    outcome, samples = configuration.outcome, configuration.samples
    train_rows, test_rows = configuration.split.sides(samples, seed)
    train, test = samples.take(train_rows), samples.take(test_rows)
    method = build_method(outcome.settings, seed=seed)
    method.device = choose_device(configuration.device)
    # One thread a trial: seeds are what runs in parallel, and a result must not depend on `jobs`.
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    with threadpool_limits(1):
        started = time.perf_counter()
        method.fit(train)
        seconds = time.perf_counter() - started
        # Rounded, so that any reader of predictions.csv sees the ties that were scored.
        probabilities = method.predict_proba(test.without_labels()).round(10)
        details = asdict(method.details()) | {"versions": versions(), "finished": time.time()}
        if seed == 0:
            details["embeddings"] = _embeddings(method, test)
        if outcome.settings["noise_db"] is not None:
            details["robustness"] = robustness(method, test, outcome.settings["noise_db"])
        model = Model.of(method, train, outcome.settings["dataset"].get("window_s"))

    result = {"seed": seed} | scores(samples.codes[test_rows], probabilities)
    result |= {"fit_seconds": round(seconds, 3), "trained": len(train), "tested": len(test)}
    table = samples.meta[["sample", "group", "unit", "label"]].assign(side="train")
    table.loc[test_rows, "side"] = "test"
    table = table.join(pd.DataFrame(probabilities, index=test_rows).add_prefix("p"))
    with run.new_trial(outcome, seed) as folder:
        storage.save(model, folder / "model.safetensors")
        (folder / "samples.parquet").write_bytes(table.to_parquet())
        write_json(folder / "details.json", details)
        write_json(folder / "result.json", result)
    return result


def _embeddings(method: Method, test: Samples) -> dict[str, Any]:
    test = test.take(np.sort(np.random.default_rng(0).permutation(len(test))[:EMBEDDED]))
    layers = method.layers(test) if len(test) > 4 else {}
    if not layers:
        return {}
    from sklearn.manifold import TSNE

    tsne = TSNE(perplexity=min(30, (len(test) - 1) / 3), max_iter=500, random_state=0)
    points = {
        name: tsne.fit_transform(values).astype(float).round(2)
        for name, values in layers.items()
        if values.std(0).any()
    }
    return {"labels": test.labels, "layers": points}
