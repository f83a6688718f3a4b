"""From the command line to resolved configs, through Hydra's grammar, groups and sweeps."""

import itertools
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from railfuse.commands.usage import CONF, options
from railfuse.errors import UserError, require, suggest

GROUPS = ("dataset", "method", "ablation", "split", "experiment")
# These take any text, which Hydra's grammar would otherwise read as lists, numbers or sweeps.
TEXT = re.compile(
    r"output_dir|model|input|grindings|configuration|backbone|dataset\.(path|name|label|group|url)|method\.backbone"
)


@dataclass
class Request:
    """A command line, as a list of values per key."""

    config_name: str
    values: dict[str, list[str]]
    sweeps: bool = False
    prints: bool = False

    @classmethod
    def parse(cls, config_name: str, arguments: list[str]) -> "Request":
        request = cls(config_name, {}, sweeps=bool({"-m", "--multirun"} & set(arguments)))
        words = iter(arguments)
        for word in words:
            if word in ("--cfg", "-c", "--cfg=job"):
                request.prints = True
                require("=" in word or next(words, "job") == "job", "only `--cfg job` is offered")
            elif word not in ("-m", "--multirun", "--resolve"):
                key, equals, value = word.partition("=")
                if word.startswith("-") or not equals:
                    example = word.lstrip("-") if equals else "seeds=3"
                    raise UserError(f"{word!r} is no option; write key=value, as in {example}, or see --help")
                require(not re.search(r"hydra\.(run|sweep)\.dir", key), "name the folder with output_dir=")
                # Hydra's + would accept a misspelt key.
                key = key if "hydra" in key else key.lstrip("+")
                request.values[key] = _values(key, value, request.sweeps or any("experiment=" in a for a in arguments))
        if "dataset.path" in request.values and not {"dataset", "experiment"} & set(request.values):
            request.values |= {"dataset": ["manifest"]}
        return request

    def configs(self) -> list[tuple[DictConfig, dict[str, Any]]]:
        """A config per combination, with the values of the keys that vary.

        A key that only some of a sweep's methods or datasets have is set for those alone.
        """
        values = self.values
        for key, choices in values.items():
            for choice in choices if key in GROUPS else ():
                known = choice in options(key) or (key, choice) == ("experiment", "null")
                require(known, f"there is no {key} called {choice!r}; {suggest(choice, options(key))}")
        with session():
            if "experiment" in values:
                require(len(values["experiment"]) == 1, "run one experiment at a time; `railfuse report` joins them")
                swept = self._compose({"experiment": values["experiment"][0]}).hydra.sweeper.params or {}
                values = {key: _values(key, str(value), True) for key, value in swept.items()} | values
                self.sweeps = True
            varied = [key for key, choices in values.items() if len(choices) > 1]
            for key in varied:
                require(self.sweeps, f"{key} has several values; add -m to sweep over them, or write a list as [a,b]")
                require(
                    key not in ("output_dir", "seeds", "jobs"), f"{key} takes one value; seeds=N runs seeds 0 to N-1"
                )

            found, seen = [], set()
            for combination in itertools.product(*values.values()):
                chosen = dict(zip(values, combination, strict=True))
                groups = {key: value for key, value in chosen.items() if key in GROUPS or "hydra" in key}
                config = self._compose(groups)
                seen |= (keys := set(_keys(config)))
                if settings := {key: value for key, value in chosen.items() if key in keys and key not in groups}:
                    config = self._compose(groups | settings)
                others = [key for key in varied if key not in GROUPS]
                found.append((config, {key: _plain(OmegaConf.select(config, key)) for key in others}))
        for key in values:
            if key not in seen and "hydra" not in key:
                raise UserError(f"there is no setting {key!r} here; {_nearest(key, seen)}")
        return found

    def single(self) -> dict[str, Any]:
        self.sweeps = False
        require(
            all(len(choices) == 1 for choices in self.values.values()), "only `railfuse train` sweeps; give one value"
        )
        require("experiment" not in self.values, "only `railfuse train` runs experiments; name the dataset")
        config = resolved(self.configs()[0][0])
        if self.prints:
            print(OmegaConf.to_yaml(config), end="")
            raise SystemExit(0)
        return config

    def _compose(self, chosen: dict[str, str]) -> DictConfig:
        overrides = [f"{key}={value}" for key, value in chosen.items()]
        return hydra.compose(self.config_name, overrides, return_hydra_config=True)


@contextmanager
def session() -> Iterator[None]:
    """Hydra, set up on conf/, with its errors as one line."""
    try:
        with hydra.initialize_config_dir(str(CONF.absolute()), "railfuse", version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(f"{str(error).strip().splitlines()[0]}; `--cfg job` lists the settings") from error


def resolved(config: DictConfig) -> dict[str, Any]:
    try:
        ours = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        return OmegaConf.to_container(ours, resolve=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        raise UserError(f"{str(error).splitlines()[0]}; check {error.full_key}") from error


def command_line(name: str, arguments: list[str]) -> str:
    return shlex.join(["railfuse", name, *arguments])


def _values(key: str, text: str, sweeps: bool) -> list[str]:
    if TEXT.fullmatch(key) and text != "null" and not re.fullmatch(r"'.*'|\".*\"", text):
        several = sweeps and key != "output_dir" and not Path(text).exists()
        parts = text.split(",") if several else [text]
        return [QuotedString(part.replace("${", r"\${"), Quote.single).with_quotes() for part in parts]
    if key == "dataset.modalities" and re.fullmatch(r"\w+|\[[^'\"\[\]]*\]", text) and text != "null":
        return [str([name.strip() for name in text.strip("[]").split(",")])]
    try:
        override = OverridesParser.create().parse_override(f"{key}={text}")
        return list(override.sweep_string_iterator()) if override.is_sweep_override() else [text]
    except (OverrideParseException, HydraException) as error:
        raise UserError(f"cannot read {key}={text}; write lists as [a,b], and put other marks in quotes") from error


def _keys(node: DictConfig, prefix: str = "") -> Iterator[str]:
    yield from () if prefix else ("experiment",)
    for key, value in node.items_ex(resolve=False):
        if key not in ("hydra", "_target_"):
            yield f"{prefix}{key!s}"
            if isinstance(value, DictConfig):
                yield from _keys(value, f"{prefix}{key!s}.")


def _nearest(key: str, keys: set[str]) -> str:
    group, _, last = key.rpartition(".")
    if same := sorted(other for other in keys if other.rpartition(".")[2] == last):
        return f"did you mean {same[0]}?"
    siblings = sorted(other.rpartition(".")[2] for other in keys if other.rpartition(".")[0] == group)
    return (
        suggest(last, siblings).replace("mean ", f"mean {group}." if group else "mean ")
        if siblings
        else suggest(key, sorted(keys))
    )


def _plain(value: Any) -> Any:
    return str(value) if OmegaConf.is_config(value) else value
