"""A run's folder, which is the record. docs/results.md describes its format."""

import functools
import json
import shutil
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import pydantic
import yaml
from filelock import FileLock

from railfuse.errors import UserError, require
from railfuse.files import append_row, digest, replacing, safe_name, write_csv, write_json, write_text
from railfuse.results import frames
from railfuse.results.records import WHOLE, Extras, Outcome, Result, Trial

FORMAT = 2
MODEL = "model.safetensors"
RESULTS = "results.csv"
PACKAGES = ("railfuse", "torch", "torch-geometric", "numpy", "scipy", "scikit-learn", "pandas", "mlflow")
SAMPLE_COLUMNS = {"sample", "group", "split_group", "label", "side", "p0"}
TRAIN_AGAIN = "delete its folder and run the same train command again"


@dataclass
class Record:
    """run.json.

    Parameters
    ----------
    format_version : of the file.
    id : names the run in MLflow.
    command : how to repeat it.
    versions : of the libraries, when it began.
    configurations : without their trials.
    skipped : each configuration that did not apply, and why.
    """

    format_version: int
    id: str
    command: str
    versions: dict[str, str]
    configurations: list[Outcome]
    skipped: list[str]


@functools.cache
def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in PACKAGES}


@dataclass
class Run:
    """Reads and writes one run.

    Parameters
    ----------
    folder : its `output_dir`.
    """

    folder: Path

    @property
    def exists(self) -> bool:
        return (self.folder / "run.json").is_file()

    def record(self) -> Record:
        require(self.exists, f"{self.folder} holds no railfuse run; give the output_dir of `railfuse train`")
        return _read(self.folder / "run.json", self._parse_record, "restore it from a copy")

    def outcomes(self) -> list[Outcome]:
        """The configurations that have a finished trial."""
        outcomes = self.record().configurations
        for outcome in outcomes:
            trials = [_trial(folder) for folder in self.home(outcome).glob("seed*")]
            outcome.trials = sorted(trials, key=lambda trial: trial.key)
        return [outcome for outcome in outcomes if outcome.trials]

    def home(self, outcome: Outcome) -> Path:
        """The folder of a configuration's trials."""
        stem = outcome.method if outcome.ablation == WHOLE else f"{outcome.method}_{outcome.ablation}"
        return self.folder / "trials" / f"{safe_name(stem)}_{outcome.key}"

    def model_path(self, outcome: Outcome, configurations: int) -> Path:
        """Where a configuration's model lies, in a run that has so many."""
        return self.folder / MODEL if configurations == 1 else self.folder / "models" / self.home(outcome).name / MODEL

    def fold_models(self, outcome: Outcome) -> list[Path]:
        """Format 1 kept a model per trial."""
        return sorted(self.home(outcome).glob(f"seed*/{MODEL}"))

    def begin(self, planned: list[Outcome], skipped: list[str], command: str) -> Path | None:
        """Record the plan. Earlier trials that it does not take up move to a run of their own, which is returned."""
        record = Record(FORMAT, uuid.uuid4().hex, command, versions(), planned, skipped)
        stale = None
        if self.exists:
            earlier = self.record()
            record = replace(record, id=earlier.id, versions=earlier.versions)
            stale = self._set_aside(earlier, {outcome.key for outcome in planned})
            for outcome in earlier.configurations:
                _move(self.model_path(outcome, len(earlier.configurations)), self.model_path(outcome, len(planned)))
        self._write(record)
        for draft in self.folder.glob("trials/*/.*.seed*"):  # left by a killed run
            shutil.rmtree(draft)
        if outcomes := self.outcomes():
            write_csv(self.folder / RESULTS, frames.results(outcomes))
        else:
            (self.folder / RESULTS).unlink(missing_ok=True)
        return stale

    def add_trial(self, outcome: Outcome, result: Result, samples: pd.DataFrame, extras: Extras) -> None:
        """The trial joins the record, and results.csv, only once it is whole."""
        fold = f"_{safe_name(result.title)}_{digest(result.trained_on, result.fold)[:8]}" if result.fold else ""
        flat = asdict(result)
        flat |= flat.pop("scores")
        with FileLock(self.folder / ".results.lock"):
            with replacing(self.home(outcome) / f"seed{result.seed}{fold}") as draft:
                draft.mkdir()
                (draft / "samples.parquet").write_bytes(samples.to_parquet())
                write_json(draft / "details.json", asdict(extras))
                write_json(draft / "result.json", flat)
            if not append_row(self.folder / RESULTS, frames.result_row(outcome, result)):
                write_csv(self.folder / RESULTS, frames.results(self.outcomes()))

    def _write(self, record: Record) -> None:
        without_trials = [replace(outcome, trials=[]) for outcome in record.configurations]
        write_json(self.folder / "run.json", asdict(replace(record, configurations=without_trials)))
        settings = {self.home(outcome).name: outcome.settings for outcome in record.configurations}
        shown = settings if len(settings) > 1 else record.configurations[0].settings
        write_text(self.folder / "config.yaml", yaml.safe_dump(shown, sort_keys=False, allow_unicode=True))

    def _set_aside(self, earlier: Record, kept: set[str]) -> Path | None:
        count = len(earlier.configurations)
        dropped = [outcome for outcome in earlier.configurations if outcome.key not in kept]
        dropped = [one for one in dropped if any(self.home(one).glob("seed*")) or self.model_path(one, count).exists()]
        if not dropped:
            return None
        aside = Run(self.folder / "stale" / str(len(list(self.folder.glob("stale/*"))) + 1))
        aside._write(replace(earlier, format_version=FORMAT, configurations=dropped, skipped=[]))
        for outcome in dropped:
            _move(self.model_path(outcome, count), aside.model_path(outcome, len(dropped)))
            _move(self.home(outcome), aside.home(outcome))
        return aside.folder

    def _parse_record(self, path: Path) -> Record:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        require(version <= FORMAT, f"{self.folder} has format {version}, newer than this railfuse's; upgrade railfuse")
        if version == 1:
            from railfuse.runs import format1

            content = format1.migrated(content)
        return _checked(Record, content)


def _move(source: Path, target: Path) -> None:
    if source != target and source.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)


def _trial(folder: Path) -> Trial:
    return Trial(
        _read(folder / "result.json", _parse_result, TRAIN_AGAIN),
        functools.partial(_read, folder / "samples.parquet", _parse_samples, TRAIN_AGAIN),
        functools.partial(_read, folder / "details.json", _parse_extras, TRAIN_AGAIN),
    )


def _parse_result(path: Path) -> Result:
    flat = {"fold": "", "trained_on": "", "chosen": {}} | json.loads(path.read_bytes())
    named = {field.name: flat.pop(field.name) for field in fields(Result) if field.name != "scores"}
    return _checked(Result, named | {"scores": flat})


def _parse_samples(path: Path) -> pd.DataFrame:
    samples = pd.read_parquet(path).rename(columns={"unit": "split_group"})  # as format 1 called it
    if not set(samples) >= SAMPLE_COLUMNS:
        raise ValueError("it lacks columns")
    if "recording" not in samples:  # format 1 has it only in each sample's name
        samples["recording"] = samples["sample"].str.replace(r":\d+$", "", regex=True)
    return samples


def _parse_extras(path: Path) -> Extras:
    return _checked(Extras, json.loads(path.read_bytes()))


def _checked[Content](kind: type[Content], content: Any) -> Content:
    return _checker(kind).validate_python(content)


_checker: Callable[[Any], pydantic.TypeAdapter] = functools.cache(pydantic.TypeAdapter)


def _read[Content](path: Path, parse: Callable[[Path], Content], fix: str) -> Content:
    try:
        return parse(path)
    except PermissionError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{path} is damaged or missing; {fix}") from error
