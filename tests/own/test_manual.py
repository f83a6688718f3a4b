"""The manual's pages on own methods and on Python, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from fakes import recordings

DOCS = Path(__file__).parents[2] / "docs"
QUICK = ["seeds=2", "method.epochs=3"]


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def follow(page, railfuse):
    """A block that names its file in a comment is saved. Any other is run, with fewer seeds and epochs."""
    recordings("cwru")
    for language, code in blocks(page):
        if named := re.search(r"(?m)^# (\S+\.(?:py|yaml))\n", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                ran = railfuse(*shlex.split(line)[1:], *QUICK * ("mine.Net," in line or "filters" in line))
                assert ran.code == 0 and "Skipped" not in ran.out, ran.err


def test_your_own_method(railfuse):
    follow("your-method.md", railfuse)
    scores = pd.read_csv("outputs/mine/results.csv").groupby("method")["accuracy"].mean()
    assert set(scores.index) == {"mine.Net", "mine.forest", "pjr_gafn", "auto"} and scores["mine.forest"] == 1

    for number, file in enumerate(Path("outputs/mine/models").glob("*/model.safetensors")):
        alone = shutil.copy(file, f"alone{number}.safetensors")
        command = "predict", f"model={alone}", "input=cwru"
        if file.parent.name.startswith("mine"):
            railfuse(*command).refused("trust=[mine]")
        assert railfuse(*command, *["trust=[mine]"] * file.parent.name.startswith("mine")).code == 0
    assert number == 3


@pytest.mark.usefixtures("no_mirror")
def test_python(railfuse, capsys):
    follow("python.md", railfuse)
    assert "LogisticRegression  1.000" in capsys.readouterr().out
