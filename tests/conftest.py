import gc
import os
import shutil
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import Mock

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", HF_HUB_OFFLINE="1", MLFLOW_DISABLE_TELEMETRY="true")

import pytest
from fakes import save_tiny_backbone

from railfuse import cli
from railfuse.reporting import report
from railfuse.runs import evaluation, mlflow_store
from railfuse.runs.mirroring import Mirror

SHARED = Path(__file__).parents[2] / "shared" / "data"
DRAW_SECTIONS = report._sections


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Every test works in its own folder, with its own cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("RAILFUSE_CACHE", raising=False)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    yield
    for name, module in list(sys.modules.items()):  # the user's own code, which the next test writes afresh
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    def refused(self, *words):
        assert self.code == 2, self.out + self.err
        assert len(self.err.splitlines()) == 1, self.err
        assert all(word in self.err for word in words), self.err


def pytest_collection_finish():
    """As the command does. Every fork and collection would otherwise go through all the libraries' objects."""
    gc.freeze()
    gc.set_threshold(cli.YOUNG_OBJECTS)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """MLflow takes seconds to import and to lay out a store. Tests of a whole process still do both."""
    path = tmp_path_factory.mktemp("mlflow") / "empty.db"
    mlflow_store._create(path)
    return path


def leave_out_mirror(patch):
    patch.setattr(evaluation, "mirroring", lambda: nullcontext(Mock(Mirror, finish=lambda run: "")))


@pytest.fixture
def railfuse(capsys, monkeypatch, request):
    """The command. Unless asked for, the slow parts that most tests do not look at are left out."""

    def run(*arguments, mlflow=False, figures=False):
        with monkeypatch.context() as patch:
            if mlflow:
                patch.setattr(mlflow_store, "_create", partial(shutil.copy, request.getfixturevalue("empty_store")))
            else:
                leave_out_mirror(patch)
            patch.setattr(report, "_sections", DRAW_SECTIONS if figures else lambda *_: None)
            if not figures:
                patch.setattr("railfuse.reporting.evidence.EvidencePage.write", lambda *_: None)
                patch.setattr("railfuse.reporting.track_report.write_track_report", lambda *_: None)
            code = cli.main(list(map(str, arguments)))
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture
def no_mirror(monkeypatch):
    leave_out_mirror(monkeypatch)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(report, "_sections", lambda *_: None)


@pytest.fixture
def uncompiled_aeon(monkeypatch):
    """Its MiniRocket takes far longer to compile than to run on a test's data."""
    from aeon.transformations.collection.convolution_based import _minirocket

    for name in ("_fit_biases", "_static_transform_uni", "_static_transform_multi"):
        monkeypatch.setattr(_minirocket, name, getattr(_minirocket, name).py_func)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    return save_tiny_backbone(tmp_path_factory.mktemp("backbone"))
