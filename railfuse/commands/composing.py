"""Composing one config from Hydra's groups and the user's overrides.

A config file names a class, and gives only what differs from that class's defaults. The defaults themselves live in
the class alone, and are filled in here so that they can be printed and overridden.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from railfuse.commands.request import TUNE, Request, is_hydras, parsed, swept_values
from railfuse.commands.usage import CONF, options
from railfuse.errors import UserError, require, suggest
from railfuse.options import Options

BUILT = ("dataset", "method", "split", "task")  # the groups that name a class
GROUPS = (*BUILT, "ablation", "experiment")
# What Hydra composes where the user gives an import path, or switches off a part that has no preset.
STAND_INS = {"dataset": "manifest", "method": "majority", "split": "fixed", "task": "classify", "ablation": "none"}
TARGET = "_target_"
WITH_OPTIONS = "config"  # the file in conf/ whose commands take `Options`


@dataclass
class Config:
    """One combination of a request's values, resolved.

    Parameters
    ----------
    settings : everything, by group, with the defaults filled in.
    nodes : for each group that names a class, only what files and the user gave.
    choices : the option chosen in each group, or the import path given instead.
    swept : the values of the keys that vary, other than groups.
    """

    settings: dict[str, Any]
    nodes: dict[str, dict[str, Any]]
    choices: dict[str, str]
    swept: dict[str, Any]

    def options(self) -> Options:
        return Options(**{setting.name: self.settings[setting.name] for setting in fields(Options)})

    def switched_off(self) -> dict[str, str]:
        """The parts that the ablation switches off, each with a name for that."""
        switches = self.settings["ablation"]
        for name, is_on in switches.items():
            require(is_on in (True, False), f"ablation.{name} is {is_on!r}; choose from true, false")
        off = [name for name, is_on in switches.items() if not is_on]
        is_preset = len(off) == 1 and self.choices["ablation"] != "none"
        return {name: self.choices["ablation"] if is_preset else f"no_{name}" for name in off}

    def as_yaml(self) -> str:
        return yaml.safe_dump(self.settings, sort_keys=False, allow_unicode=True)


@contextmanager
def session(folders: list[Path]) -> Iterator[None]:
    """Hydra, set up on conf/ and the user's folders, with its errors as one line."""
    try:
        with hydra.initialize_config_dir(str(CONF.absolute()), "railfuse", version_base="1.3"):
            loader: Any = GlobalHydra.instance().config_loader()
            for folder in folders:
                loader.get_search_path().prepend("command line", f"file://{folder}", SearchPathQuery("schema"))
            loader.repository.initialize_sources(loader.get_search_path())
            yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        text = str(error) or str(error.__cause__)
        reason = " ".join(text.split()) if isinstance(error, yaml.YAMLError) else text.strip().partition("\n")[0]
        raise UserError(f"{reason}; `--cfg job` lists the settings") from error


def compose(config_name: str, overrides: list[str]) -> DictConfig:
    """From the root folder, since Hydra notes the working one in the config, where a `${` in its name would fail."""
    with chdir(CONF.absolute().anchor):
        return hydra.compose(config_name, overrides, return_hydra_config=True)


class Composer:
    """Makes the configs of one request, within a `session`.

    Parameters
    ----------
    config_name : the file in conf/ to start from.
    folders : the user's own config folders.
    groups : those whose defaults are filled in.
    """

    def __init__(self, config_name: str, folders: list[Path], groups: tuple[str, ...]) -> None:
        self.config_name = config_name
        self.folders = folders
        self.groups = groups
        self._known = {"experiment"}  # every key that some config so far has had
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        for folder, group in itertools.product(folders, GROUPS):
            if folder.resolve() != CONF.resolve() and (taken := set(options(group, folder)) & set(options(group))):
                raise UserError(f"{folder / group / min(taken)}.yaml has the name of one of railfuse's own; rename it")

    def with_experiment(self, request: Request) -> dict[str, list[str]]:
        """The request's values, on top of those that its experiment sweeps over."""
        if "experiment" not in request.values:
            return request.values
        experiments = request.values["experiment"]
        require(len(experiments) == 1, "run one experiment at a time; `railfuse report` joins them")
        params = self._compose({"experiment": experiments[0]}).hydra.sweeper.params
        return swept_values(dict(params or {})) | request.values

    def config(self, chosen: dict[str, str], varied: list[str]) -> Config:
        """`chosen` has a value for each of the request's keys, and `varied` names those that have several."""
        for_hydra = {key: text for key, text in chosen.items() if key in GROUPS or is_hydras(key)}
        overrides = {key: parsed(text) for key, text in chosen.items() if key not in for_hydra}
        tree, choices = self._tree(for_hydra, overrides)
        self._check_top_level(tree, overrides)
        given = {group: self._fill(tree, group) for group in self.groups if group in tree}
        self._set(tree, overrides)

        settings = {str(key): _resolved(tree, str(key)) for key in tree}
        overridden = {tuple(key.split(".")[:2]) for key in overrides}
        nodes = {
            group: {key: value for key, value in settings[group].items() if key in keys or (group, key) in overridden}
            for group, keys in given.items()
        }
        swept = [key for key in varied if key in overrides and not key.endswith(TARGET)]
        return Config(settings, nodes, choices, {key: _shown(OmegaConf.select(tree, key)) for key in swept})

    def require_known(self, keys: Iterable[str]) -> None:
        for key in keys:
            require(key in self._known, f"there is no setting {key!r} here; {_nearest(key, self._known)}")

    def _compose(self, chosen: dict[str, str]) -> DictConfig:
        overrides = tuple(f"{key}={self._option(key, text) if key in GROUPS else text}" for key, text in chosen.items())
        if overrides not in self._composed:
            self._composed[overrides] = compose(self.config_name, list(overrides))
        return self._composed[overrides]

    def _options(self, group: str) -> list[str]:
        return [name for folder in (CONF, *self.folders) for name in options(group, folder)]

    def _option(self, group: str, name: str) -> str:
        if name in self._options(group) or (group, name) == ("experiment", "null"):
            return name
        is_own = (group in BUILT and "." in name) or (group == "ablation" and name.startswith("no_"))
        require(is_own, f"there is no {group} called {name!r}; {suggest(name, self._options(group))}")
        return STAND_INS[group]

    def _tree(self, chosen: dict[str, str], overrides: dict[str, Any]) -> tuple[DictConfig, dict[str, str]]:
        """What the files give, with the user's import paths and ablation in place of stand-ins; and the choices."""
        composed = self._compose(chosen)
        choices = {str(group): str(name) for group, name in composed.hydra.runtime.choices.items() if name}
        raw: Any = OmegaConf.to_container(composed, resolve=False)
        del raw["hydra"]
        tree = OmegaConf.create(asdict(Options()) | raw if self.config_name == WITH_OPTIONS else raw)
        own = {group: name for group, name in chosen.items() if group in STAND_INS and name not in self._options(group)}
        own |= {group: str(overrides[f"{group}.{TARGET}"]) for group in BUILT if f"{group}.{TARGET}" in overrides}
        for group, name in own.items():
            choices[group] = name
            if group == "ablation":
                tree.ablation[name.removeprefix("no_")] = False
            elif group in tree:
                tree[group][TARGET] = name
        return tree, choices

    def _check_top_level(self, tree: DictConfig, overrides: dict[str, Any]) -> None:
        """Answer a slip here before any class is imported."""
        top_level = {key: value for key, value in overrides.items() if key.partition(".")[0] not in GROUPS}
        self._set(tree, top_level)
        self.require_known(key for key in overrides if key.partition(".")[0] not in tree)
        if self.config_name == WITH_OPTIONS:
            Options(**{setting.name: _resolved(tree, setting.name) for setting in fields(Options)})

    def _fill(self, tree: DictConfig, group: str) -> set[str]:
        """Add the defaults of the group's class, and a method's switches. Returns the keys that the files gave."""
        from railfuse.commands import building

        node: Any = OmegaConf.to_container(tree[group], resolve=False)
        # A value that refers to another key may not be resolvable yet.
        ready = {key: value for key, value in node.items() if "${" not in str(value) and value != "???"}
        defaults, switches = building.defaults(group, ready)
        if group == "method":
            node |= {key: value for key, value in tree.get("variant", {}).items() if key in defaults}
            tree.ablation = dict.fromkeys(switches, True) | dict(tree.ablation)
        tree[group] = {TARGET: node[TARGET]} | defaults | node
        return set(node)

    def _set(self, tree: DictConfig, overrides: dict[str, Any]) -> None:
        """Set the keys that this config has. A part may be switched off in any, which then may not apply."""
        keys = set(_keys(tree))
        self._known |= keys
        for key, value in overrides.items():
            if key.startswith(TUNE) and "tune" in tree:  # whether any method has it is seen once all are built
                tree.tune[key.removeprefix(TUNE).removeprefix("method.")] = value
                self._known.add(key)
            elif key in keys or (key.startswith("ablation.") and "ablation" in tree):
                OmegaConf.update(tree, key, value)


def _resolved(tree: DictConfig, key: str) -> Any:
    try:
        value = tree[key]
        return (
            OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if OmegaConf.is_config(value) else value
        )
    except OmegaConfBaseException as error:
        raise UserError(f"{str(error).splitlines()[0]}; check {error.full_key}") from error


def _keys(node: DictConfig, prefix: str = "") -> Iterator[str]:
    for key, value in node.items_ex(resolve=False):
        yield f"{prefix}{key!s}"
        if isinstance(value, DictConfig):
            yield from _keys(value, f"{prefix}{key!s}.")


def _nearest(key: str, keys: set[str]) -> str:
    group, _, last = key.rpartition(".")
    if same := sorted(other for other in keys if other.rpartition(".")[2] == last):
        return f"did you mean {same[0]}?"
    prefix = f"{group}." if group else ""
    siblings = sorted(other.removeprefix(prefix) for other in keys if other.rpartition(".")[0] == group)
    siblings = [name for name in siblings if name != "_target_"]
    return suggest(last, siblings, prefix) if siblings else suggest(key, sorted(keys))


def _shown(value: Any) -> Any:
    return str(value) if OmegaConf.is_config(value) else value
