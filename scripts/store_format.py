"""Pack a run of every method and a monitor output, as today's format stores them: `python -m scripts.store_format`.

Run it once for each new format version. The tests hold later releases to what it packed.
"""

import contextlib
import sys
import tarfile
import tempfile
from pathlib import Path

from railfuse import cli
from railfuse.commands.usage import options
from railfuse.runs.store import FORMAT

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from fakes import recordings  # noqa: E402

if __name__ == "__main__":
    small = "method.epochs=2 method.height=16 method.width=16 method.size=4 method.kernels=84 seeds=1"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        data = f"dataset.path={recordings(groups=3)}"
        cli.main(["train", "-m", data, f"method={','.join(options('method'))}", *small.split(), "output_dir=run"])
        cli.main(["monitor", data, "output_dir=survey"])
        with tarfile.open(TESTS / "stored" / f"format{FORMAT}.tar.gz", "x:gz") as archive:
            for name in ("data", "run", "survey"):
                archive.add(
                    name, filter=lambda entry: None if "figures" in entry.name or ".html" in entry.name else entry
                )
