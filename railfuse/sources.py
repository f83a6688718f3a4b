"""Hashes of the user's own code, so that nothing made by one version of it passes for another's."""

import ast
import functools
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import xxhash

from railfuse.files import digest, file_digest
from railfuse.tags import PACKAGE

LIBRARIES = [Path(folder).resolve() for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages())]
_first_seen: dict[int, tuple[object, str]] = {}  # by import of a module, which is held to keep its id


def source_digest(definition: Any) -> str:
    """Changes with the file that defines a class or function, and with any of the user's files that it imports.

    What was typed into a notebook has no file, so its compiled code is hashed instead.
    """
    module = sys.modules.get(definition.__module__)
    file = getattr(module, "__file__", None)
    if not file or not Path(file).is_file():
        return pickle_digest(definition)
    now = digest(sorted(map(file_digest, _with_imports(Path(file).resolve()))))
    # Files that were edited after their import are not what runs, so that state gets a hash of its own.
    loading = getattr(module, "__spec__", None) or module
    _, at_first = _first_seen.setdefault(id(loading), (loading, now))
    return now if now == at_first else digest(at_first, now)


def function_digest(function: Any) -> str:
    """Changes with anything that a function's result may depend on: its code, its closure and its globals."""
    if isinstance(function, functools.partial):
        return digest(function_digest(function.func), pickle_digest((function.args, function.keywords)))
    if not inspect.isroutine(function):
        return digest(source_digest(type(function)), pickle_digest(function))
    is_python = inspect.isfunction(function) or inspect.ismethod(function)
    used = inspect.getclosurevars(function).globals if is_python else {}
    return digest(source_digest(function), pickle_digest((function, sorted(used.items()))))


def pickle_digest(thing: Any) -> str:
    """The pickle is only hashed, and never stored or loaded."""
    return xxhash.xxh3_128_hexdigest(cloudpickle.dumps(thing))


def _with_imports(first: Path) -> set[Path]:
    found = {first}
    if _is_library(first):
        return found
    roots = [Path(entry).resolve() for entry in sys.path]
    roots = [root for root in roots if not _is_library(root)]
    waiting = [first]
    while waiting:
        imported = {path for path in _imported_files(waiting.pop(), roots) if not path.is_relative_to(PACKAGE)}
        waiting += imported - found
        found |= imported
    return found


def _is_library(path: Path) -> bool:
    return "site-packages" in path.parts or any(path.is_relative_to(folder) for folder in LIBRARIES)


def _imported_files(path: Path, roots: list[Path]) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        names = [alias.name for alias in node.names]
        folders = roots
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names = [module, *(f"{module}.{name}" for name in names)]
            folders = [path.parents[node.level - 1]] if node.level else roots
        stems = [folder.joinpath(*name.split(".")) for folder in folders for name in names]
        files = [file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py")]
        yield from filter(Path.is_file, files)
