"""Whose code a model file may call on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from railfuse.errors import UserError, listing

# What the user's own code is built from. They count as trusted along with it.
BUILDING_BLOCKS = ("sklearn", "numpy", "scipy", "torch", "torch_geometric", "aeon", "collections", "railfuse")
SCORE_FUNCTIONS = ("f_classif", "chi2", "mutual_info_classif", "_passthrough_scorer")


def package_of(name: str) -> str:
    return name.partition(".")[0]


def is_always_safe(name: str) -> bool:
    """Whether a class or function, by its full name, is one of scikit-learn's or railfuse's that only computes."""
    last = name.rpartition(".")[2]
    is_class = last.lstrip("_")[:1].isupper()
    return name.startswith(("sklearn.", "railfuse.methods.")) and (is_class or last in SCORE_FUNCTIONS)


@dataclass
class Trust:
    """The user's word on one file.

    Parameters
    ----------
    path : the file.
    modules : those that the user named, each with its submodules.
    """

    path: Path
    modules: Sequence[str]

    def covers(self, name: str) -> bool:
        """For a module, or for a class or function by its full name."""
        is_named = any(f"{name}.".startswith(f"{module}.") for module in self.modules)
        return is_named or is_always_safe(name) or (bool(self.modules) and package_of(name) in BUILDING_BLOCKS)

    def require_all(self, names: Iterable[str]) -> None:
        if packages := sorted({package_of(name) for name in names if not self.covers(name)}):
            wanted = ",".join([*self.modules, *packages])
            raise UserError(
                f"{self.path} uses code from {listing(packages)}, which is not railfuse's; if you trust that code and "
                f"this file, add trust=[{wanted}]"
            )
