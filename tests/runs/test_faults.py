"""What the command does when things go wrong around it."""

import errno
import multiprocessing
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest
from fakes import recordings, train_on

from railfuse.methods.baselines.majority import Majority
from railfuse.runs import mlflow_store, tracking
from railfuse.runs.folders import locked
from railfuse.runs.store import Run


@pytest.fixture
def command():
    return *train_on(recordings()), "method=majority", "seeds=4", "output_dir=run"


def start(*arguments):
    line = [sys.executable, "-m", "railfuse", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(line, **pipes, start_new_session=True, preexec_fn=hear_ctrl_c)


def hear_ctrl_c():
    """A shell's background job ignores it, and so would all that it starts."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def results(folder="run"):
    return pd.read_csv(f"{folder}/results.csv").drop(columns="fit_seconds")


def mirrored():
    with mlflow_store.connect() as (client, experiment):
        return [run for run in client.search_runs([experiment]) if "seed" in run.data.params]


def when_fitting(monkeypatch, action):
    fit = Majority._fit
    monkeypatch.setattr(Majority, "_fit", lambda self, samples: action(self.seed) or fit(self, samples))


@pytest.mark.parametrize("how", ["kill", "ctrl-c"])
def test_a_stopped_sweep_keeps_its_trials_and_carries_on(railfuse, how):
    command = *train_on(recordings()), "method=envelope_forest", "method.trees=150", "seeds=8", "jobs=2"
    process = start(*command, "output_dir=run")
    while not Path("run/results.csv").exists() and process.poll() is None:
        time.sleep(0.01)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill() if how == "kill" else os.killpg(process.pid, signal.SIGINT)
    message = process.communicate()[1]
    assert how == "kill" or (process.returncode, len(message.splitlines())) == (130, 1)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=2)[1])
    kept = pd.read_csv("run/results.csv")
    assert 0 < len(kept) < 8

    assert railfuse(*command, "output_dir=run", mlflow=True).code == railfuse(*command, "output_dir=whole").code == 0
    pd.testing.assert_frame_equal(results(), results("whole"))
    assert len(kept.merge(pd.read_csv("run/results.csv"))) == len(kept) and len(mirrored()) == 8


def test_two_sweeps_on_a_new_store_both_finish(command):
    processes = [start(*command, f"output_dir={name}") for name in ("one", "two")]
    assert all("4 trials added" in process.communicate()[0] for process in processes)
    assert len(mirrored()) == 8


def test_one_failed_trial_does_not_stop_the_rest(railfuse, command, monkeypatch):
    with monkeypatch.context() as patch:
        when_fitting(patch, lambda seed: 1 / (seed - 1) and None)
        ran = railfuse(*command)
    assert ran.code == 1 and "seed 1: ZeroDivisionError" in ran.err and results()["seed"].tolist() == [0, 2, 3]
    assert railfuse(*command).code == 0 and len(results()) == 4


def test_a_loss_that_turns_nan_is_a_failed_trial_and_frees_the_folder(railfuse):
    command = *train_on(recordings()), "method=cnn", "method.epochs=5", "seeds=1", "output_dir=run"
    ran = railfuse(*command, "method.learning_rate=1e30")
    assert ran.code == 1 and "lower method.learning_rate" in ran.err
    assert railfuse(*command).code == 0


def test_a_worker_killed_once_costs_nothing_and_one_always_killed_is_listed(railfuse, command, monkeypatch):
    def die(seed):
        if seed == 2 or (seed == 1 and not Path("died").exists()):
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    when_fitting(monkeypatch, die)
    ran = railfuse(*command, "jobs=2")
    assert "Going on with jobs=1" in ran.out and "seed 2: its worker was killed" in ran.err
    assert results()["seed"].tolist() == [0, 1, 3]


@pytest.mark.parametrize(("code", "fix"), [(errno.ENOSPC, "free some space"), (errno.EROFS, "can be written")])
def test_a_disk_that_takes_no_more(railfuse, command, monkeypatch, code, fix):
    def add_trial(run, outcome, result, *rest, add=Run.add_trial):
        if result.seed == 2:
            raise OSError(code, os.strerror(code))
        add(run, outcome, result, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "add_trial", add_trial)
        ran = railfuse(*command, "jobs=1")
    assert ran.code == 1 and fix in ran.err and len(ran.err.splitlines()) == 1 and len(results()) == 2
    assert railfuse(*command).code == 0 and len(results()) == 4


def test_two_runs_into_one_folder(command):
    with locked(Path("run")):
        assert "another run is writing to run" in start(*command).communicate()[1]


def test_mlflow_is_caught_up_after_any_trouble(railfuse, command, monkeypatch):
    with socket.socket() as unheard, monkeypatch.context() as patch:
        unheard.bind(("127.0.0.1", 0))  # ours, and not listening
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        patch.setenv("no_proxy", "127.0.0.1")
        ran = railfuse(*command, mlflow=True)
    assert ran.code == 0 and "Not mirrored" in ran.out and len(results()) == 4

    with monkeypatch.context() as patch:  # cut off between creating a run and closing it
        log = tracking._log
        patch.setattr(
            tracking, "_log", lambda *arguments: log(*arguments) if arguments[3] != {"seed": 2} else os._exit(1)
        )
        assert "Not mirrored" in railfuse(*command, mlflow=True).out
    monkeypatch.setattr(mlflow_store, "LOCKED_SECONDS", 0.1)
    with closing(sqlite3.connect("outputs/mlflow.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert "database is locked" in railfuse(*command, mlflow=True).out
    assert "2 trials added" in railfuse(*command, mlflow=True).out
    Path("outputs/mlflow.db").unlink()
    assert "4 trials added" in railfuse(*command, mlflow=True).out and len(mirrored()) == 4


def test_a_mirror_that_dies_before_the_trials_costs_no_result(railfuse, command, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tracking, "import_libraries", lambda: os._exit(1))
        ran = railfuse(*command, mlflow=True)
    assert ran.code == 0 and "its process was killed" in ran.out and len(results()) == 4
    assert "4 trials added" in railfuse(*command, mlflow=True).out


def test_a_refused_run_leaves_no_store_and_no_process(railfuse, command):
    railfuse(*command, "dataset.path=nowhere.csv", mlflow=True).refused("nowhere.csv")
    assert not Path("outputs/mlflow.db").exists() and not multiprocessing.active_children()


def test_hydras_joblib_launcher_gives_the_same_table(railfuse):
    """test_own_methods.py has submitit's."""
    command = *train_on(recordings()), "-m", "method=majority,pnn", "seeds=1"
    process = start(*command, "hydra/launcher=joblib", "output_dir=run")
    assert "2 trials added" in process.communicate()[0] and railfuse(*command, "output_dir=here").code == 0
    pd.testing.assert_frame_equal(results(), results("here"))
