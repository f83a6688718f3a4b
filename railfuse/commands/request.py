"""A command line, read with Hydra's grammar."""

import itertools
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from railfuse.errors import UserError, require
from railfuse.options import MAX_CONFIGURATIONS

# These take any text, which Hydra's grammar would otherwise read as lists, numbers or sweeps.
TEXT = re.compile(
    r"output_dir|model|input|baseline|rpm|grindings|events|configuration|backbone|method\.backbone"
    r"|dataset\.(path|events|pattern|name|label|group|url)|split\.(by|to)"
)
NAMES = ("dataset.modalities", "dataset.features", "trust")  # lists of names, which may look like numbers
TUNE = "tune."
SWEEPER = "hydra.sweeper.params"
TOO_MANY = f"a sweep may have up to {MAX_CONFIGURATIONS:,} configurations; give fewer values"


@dataclass
class Request:
    """What the user asked for.

    Parameters
    ----------
    values : by key, its value or the values to sweep over, each as Hydra's text.
    folders : the user's own config folders.
    sweeps : whether a key may have several values.
    prints : whether only to print the settings.
    """

    values: dict[str, list[str]] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    sweeps: bool = False
    prints: bool = False

    @classmethod
    def parse(cls, arguments: list[str]) -> Request:
        request = cls(sweeps=bool({"-m", "--multirun"} & set(arguments)))
        may_sweep = request.sweeps or any("experiment=" in word for word in arguments)
        words = iter(arguments)
        for word in words:
            key, equals, value = word.partition("=")
            if key in ("--cfg", "-c"):
                request.prints = True
                require((value or next(words, "job")) == "job", "only `--cfg job` is offered")
            elif key in ("--config-dir", "-cd"):
                request._add_folder(value or next(words, ""))
            elif word in ("-m", "--multirun", "--resolve"):
                continue
            elif word.startswith("-") or not equals:
                example = word.lstrip("-") if equals else "seeds=3"
                raise UserError(f"{word!r} is no option; write key=value, as in {example}, or see --help")
            else:
                request._add(key, value, may_sweep)
        if "dataset.path" in request.values and not {"dataset", "experiment"} & set(request.values):
            request.values["dataset"] = ["manifest"]
        needs_auto = request.values.get("task") in (["detect"], ["scan"]) or "dataset.events" in request.values
        if needs_auto and not {"method", "experiment"} & set(request.values):
            request.values["method"] = ["auto"]
        return request

    def _add(self, key: str, text: str, may_sweep: bool) -> None:
        bare = key.lstrip("+")  # Hydra's + would accept a misspelt key
        require(not re.fullmatch(r"hydra\.(run|sweep)\.dir", bare), "name the folder with output_dir=")
        if bare == "hydra.searchpath":
            for entry in _as_list(parsed(text)):
                self._add_folder(_search_folder(str(entry)))
        elif bare.startswith(SWEEPER):
            self.sweeps = True
            self.values |= swept_values(_sweeper_params(bare, text))
        else:
            self.values[key if is_hydras(bare) else bare] = choices(bare, text, may_sweep)

    def _add_folder(self, text: str) -> None:
        folder = Path(text).expanduser()
        require(
            text and folder.is_dir(),
            f"the config folder {text!r} does not exist; give one that holds method/ or the like",
        )
        self.folders.append(folder.absolute())


def is_hydras(key: str) -> bool:
    return re.match(r"[+~]*hydra[./]", key) is not None


def swept_values(params: dict[str, Any]) -> dict[str, list[str]]:
    """From the `params` of Hydra's sweeper."""
    return {key.lstrip("+"): choices(key.lstrip("+"), str(value), may_sweep=True) for key, value in params.items()}


def choices(key: str, text: str, may_sweep: bool) -> list[str]:
    if key.startswith(TUNE):
        return [_to_tune(key, text)]
    is_quoted = re.fullmatch(r"'.*'|\".*\"", text)
    if TEXT.fullmatch(key) and text != "null" and not is_quoted:
        several = may_sweep and key not in ("output_dir", "dataset.pattern") and "," in text and not _exists(text)
        return [quoted(part) for part in (text.split(",") if several else [text])]
    if key in NAMES and re.fullmatch(r"[\w.]+|\[[^'\"\[\]]*\]", text) and text != "null":
        return [f"[{','.join(quoted(name.strip()) for name in text.strip('[]').split(',') if name.strip())}]"]
    require(re.sub(r"[\[{].*?[\]}]", "", text).count(",") < MAX_CONFIGURATIONS, TOO_MANY)  # parsing them is slow
    try:
        override = OverridesParser.create().parse_override(f"{key}={text}")
        if not override.is_sweep_override():
            return [text]
        values = list(itertools.islice(override.sweep_string_iterator(), MAX_CONFIGURATIONS + 1))
    except HydraException as error:
        raise UserError(f"cannot read {key}={text}; write lists as [a,b], and put other marks in quotes") from error
    require(len(values) <= MAX_CONFIGURATIONS, TOO_MANY)
    require(values, f"{key}={text} gives no values")
    return values


def _to_tune(key: str, text: str) -> str:
    """Hydra's sweeps as one value: `range(2,8)` and `2,4,8` as lists, and `interval(2,8)` as its ends."""
    try:
        override = OverridesParser.create().parse_override(f"{key}={text}")
    except HydraException as error:
        raise UserError(f"cannot read {key}={text}; give a list, as in [2,4,8], or interval(2,8)") from error
    if override.is_interval_sweep():
        sweep: Any = override.value()
        return f"{{low:{sweep.start},high:{sweep.end},log:{'log' in sweep.tags}}}"
    if not override.is_sweep_override():
        return text
    values = list(itertools.islice(override.sweep_string_iterator(), MAX_CONFIGURATIONS + 1))
    require(len(values) <= MAX_CONFIGURATIONS, f"{key} has too many values; give a range, as in interval(2,8)")
    return f"[{','.join(values)}]"


def parsed(text: str) -> Any:
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
    except HydraException as error:
        raise UserError(f"cannot read {text}; write lists as [a,b], and put other marks in quotes") from error
    require(not override.is_sweep_override(), f"give one value in place of {text}, or write a list as [a,b]")
    return override.value()


def quoted(text: str) -> str:
    """Text that neither Hydra nor OmegaConf will take for anything else."""
    return QuotedString(escaped(text), Quote.single).with_quotes()


def escaped(text: str) -> str:
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def command_line(name: str, arguments: list[str]) -> str:
    return shlex.join(["railfuse", name, *arguments])


def _exists(text: str) -> bool:
    with suppress(OSError):  # too long for a path
        return Path(text).exists()
    return False


def _as_list(value: Any) -> Iterator[Any]:
    return iter(value if isinstance(value, list) else [value])


def _sweeper_params(key: str, text: str) -> dict[str, Any]:
    if key != SWEEPER:
        return {key.removeprefix(f"{SWEEPER}."): text.strip("'\"")}
    params = parsed(text)
    require(isinstance(params, dict), f"write {SWEEPER}={{method:'cnn,svm'}}, or simply -m method=cnn,svm")
    return params


def _search_folder(entry: str) -> str:
    """An entry of `hydra.searchpath`, as a folder."""
    if not entry.startswith("pkg://"):
        return entry.removeprefix("file://")
    from importlib.resources import files

    from railfuse.importing import add_working_folder

    add_working_folder()
    package, *inside = re.split("[./]", entry.removeprefix("pkg://"))
    try:
        return str(files(package).joinpath(*inside or "."))
    except (ImportError, TypeError, ValueError) as error:
        raise UserError(f"there is no package {package!r} for hydra.searchpath; install it") from error
