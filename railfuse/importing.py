"""Finding the user's own classes and functions by import path, from the working folder."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from railfuse.errors import OwnCodeError, UserError, require, suggest, traceback_of


def add_working_folder() -> None:
    """It goes last, so that a stray file there cannot stand in for a library. It stays, for imports made later."""
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()


@contextmanager
def own_code(doing: str) -> Iterator[None]:
    """An error in here is the user's, and is shown with its traceback."""
    try:
        yield
    except UserError, OwnCodeError, MemoryError:
        raise
    except Exception as error:
        raise OwnCodeError(f"{doing} failed:\n{traceback_of(error)}") from error


def find(path: str) -> Any:
    """What an import path such as `mine.MyModel` names."""
    parts = path.replace(":", ".").split(".")
    require(len(parts) > 1 and all(map(str.isidentifier, parts)), f"{path!r} is no import path such as mine.MyModel")
    add_working_folder()
    found: Any = _module(parts[0])
    require(
        found, f"there is no module {parts[0]!r} for {path}; put {parts[0]}.py in the working folder, or install it"
    )
    for place, name in enumerate(parts[1:], start=1):
        owner = ".".join(parts[:place])
        if not hasattr(found, name) and not (hasattr(found, "__path__") and _module(f"{owner}.{name}")):
            raise UserError(f"{owner} has nothing called {name!r}{_hint(found, name)}")
        found = getattr(found, name)
    return found


def _module(name: str) -> ModuleType | None:
    with own_code(f"importing {name}"):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:  # the module is there, but something that it imports is not
                raise
    return None


def _hint(owner: Any, name: str) -> str:
    local = Path.cwd() / f"{getattr(owner, '__name__', '')}.py"
    if local.is_file() and Path(getattr(owner, "__file__", None) or "") != local:
        return f"; {local.name} has the name of an installed module, so rename it"
    public = [
        other for other, value in vars(owner).items() if not other.startswith("_") and not isinstance(value, ModuleType)
    ]
    return f"; {suggest(name, public)}"
