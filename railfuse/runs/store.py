"""A run's folder, which is the record. docs/results.md describes its format."""

import json
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from omegaconf import OmegaConf

from railfuse.errors import UserError, require
from railfuse.evaluation.outcomes import Outcome, Trial
from railfuse.files import OUTPUTS, replacing, write_csv, write_json, write_text
from railfuse.reporting.records import results_table

FORMAT = 1
PACKAGES = ("railfuse", "torch", "torch-geometric", "numpy", "scipy", "scikit-learn", "pandas", "mlflow")


def new_folder(stem: str) -> Path:
    return OUTPUTS / f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{stem}_{uuid.uuid4().hex[:4]}"


def require_unused(folder: Path) -> None:
    """Nothing that a user has is ever overwritten."""
    taken = folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*"))
    require(not taken, f"{folder} already holds other files; give a new output_dir")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder against other runs. The lock goes with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise UserError(f"another run is writing to {folder}; wait for it, or give a new output_dir") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def fresh_folder(given: str | None, stem: str) -> Iterator[Path]:
    """An unused folder for a command that cannot resume. If the command fails, the folder is left as it was."""
    folder = Path(given).expanduser() if given else new_folder(stem)
    require_unused(folder)
    existed = folder.exists()
    with locked(folder):
        require_unused(folder)
        try:
            yield folder
        except BaseException:
            for path in folder.glob("[!.]*") if existed else [folder]:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            raise


def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in PACKAGES}


@dataclass
class Run:
    folder: Path

    @property
    def record(self) -> dict[str, Any]:
        path = self.folder / "run.json"
        require(path.is_file(), f"{self.folder} holds no railfuse run; give the output_dir of `railfuse train`")
        record = _read(path, "restore it from a copy")
        newer = f"{self.folder} has format {record['format_version']}, newer than this railfuse's; upgrade railfuse"
        require(record["format_version"] <= FORMAT, newer)
        return record

    def outcomes(self) -> list[Outcome]:
        """The configurations that have a finished trial."""
        outcomes = [Outcome(**entry) for entry in self.record["configurations"]]
        for outcome in outcomes:
            paths = self.home(outcome).glob("seed*/result.json")
            trials = [Trial(path.parent, _read(path, "delete its folder and train again")) for path in paths]
            outcome.trials = {t.result["seed"]: t for t in sorted(trials, key=lambda t: t.result["seed"])}
        return [outcome for outcome in outcomes if outcome.trials]

    def home(self, outcome: Outcome) -> Path:
        stem = re.sub(r"\W", "_", f"{outcome.columns['method']}_{outcome.columns['ablation']}")
        return self.folder / "trials" / f"{stem.removesuffix('_none')}_{outcome.key}"

    def earlier(self, planned: list[Outcome]) -> tuple[set[tuple[str, int]], dict[str, str]]:
        """The trials already here and the configurations already skipped. Any other content is refused."""
        if not (self.folder / "run.json").exists():
            require_unused(self.folder)
            return set(), {}
        found = self.outcomes()
        for outcome in found:
            if outcome.key not in {wanted.key for wanted in planned}:
                differs = "settings" if outcome.data in {wanted.data for wanted in planned} else "data"
                raise UserError(
                    f"{self.folder} holds trials of {outcome.name} with other {differs}; "
                    "repeat the command in its run.json to resume, or give a new output_dir"
                )
        return {(outcome.key, seed) for outcome in found for seed in outcome.trials}, self.record["skipped"]

    def begin(self, planned: list[Outcome], skipped: dict[str, str], command: str) -> None:
        resumed = (self.folder / "run.json").exists()
        saved = [field.name for field in fields(Outcome) if field.name != "trials"]
        record = {
            "format_version": FORMAT,
            "id": self.record["id"] if resumed else uuid.uuid4().hex,
            "command": command,
            "versions": self.record["versions"] if resumed else versions(),
            "configurations": [{name: getattr(outcome, name) for name in saved} for outcome in planned],
            "skipped": skipped,
        }
        write_json(self.folder / "run.json", record)
        configs = {self.home(outcome).name: outcome.settings for outcome in planned}
        write_text(self.folder / "config.yaml", OmegaConf.to_yaml(configs if len(planned) > 1 else planned[0].settings))
        for draft in self.folder.glob("trials/*/.*.seed*"):  # left by a killed run
            shutil.rmtree(draft)

    @contextmanager
    def new_trial(self, outcome: Outcome, seed: int) -> Iterator[Path]:
        """A folder to fill. It joins the record, and results.csv, only once it is whole."""
        with replacing(self.home(outcome) / f"seed{seed}") as draft:
            draft.mkdir()
            yield draft
        with FileLock(self.folder / ".results.lock"):
            write_csv(self.folder / "results.csv", results_table(self.outcomes()))


def _read(path: Path, fix: str) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise UserError(f"{path} is damaged; {fix}") from None
