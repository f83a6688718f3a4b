"""`tune.<setting>`: choosing a method's settings by a score that the caller works out on inner splits."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from railfuse.errors import UserError, require

if TYPE_CHECKING:
    from railfuse.methods.base import Method

USUAL_BUDGET = 20  # candidates, where a range is searched
MOST_CANDIDATES = 1000
RANDOM_START = 0.4  # of the budget, before the search follows its scores
Settings = dict[str, Any]


class Range(NamedTuple):
    """The numbers from `low` to `high`. They are whole if both ends and the setting's default are."""

    low: float
    high: float
    log: bool = False


@dataclass
class Candidate:
    """Settings that were tried.

    Parameters
    ----------
    settings : by name.
    score : on the inner splits; NaN if the method could not be fitted.
    """

    settings: Settings
    score: float


@dataclass
class Tuning:
    """What to choose among. Lists are tried in every combination, unless Optuna searches ranges or keeps to a budget.

    Parameters
    ----------
    space : by setting, a list of values or a `Range`.
    budget : the most candidates to try.
    """

    space: dict[str, list | Range] = field(default_factory=dict)
    budget: int | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any], budget: int | None) -> Tuning:
        """From lists, and from ranges as mappings of `low`, `high` and perhaps `log`."""
        require(isinstance(given, Mapping), f"tune is {given!r}; name a setting, as in tune.keep=[2,4,8]")
        is_budget = budget is None or (type(budget) is int and 1 <= budget <= MOST_CANDIDATES)
        require(is_budget, f"tune_budget is {budget!r}; give a whole number from 1 to {MOST_CANDIDATES:,}")
        tuning = cls({name: _choices(name, value) for name, value in sorted(given.items())}, budget)
        many = f"tune has over {MOST_CANDIDATES:,} combinations; give fewer values, or try some with tune_budget=50"
        require(budget or not MOST_CANDIDATES < tuning._combinations() < math.inf, many)
        return tuning

    def __bool__(self) -> bool:
        return bool(self.space)

    def for_method(self, method: Method) -> Tuning:
        """The part that this method has settings for."""
        space = {name: choices for name, choices in self.space.items() if name in method.settings()}
        return Tuning(space, self.budget if space else None)

    def described(self) -> Settings:
        """As a config would give it."""
        return {
            name: choices._asdict() if isinstance(choices, Range) else choices for name, choices in self.space.items()
        }

    def extremes(self, method: Method) -> Iterator[Settings]:
        """Each listed value and each end of a range, alone, so that a slip is found before any training."""
        for name, choices in self.space.items():
            for value in _ends(choices, method.settings()[name]) if isinstance(choices, Range) else choices:
                yield {name: value}

    def search(self, method: Method, score: Callable[[Settings], float], seed: int) -> list[Candidate]:
        """Every candidate that was tried, in order."""
        if self._combinations() <= (self.budget or MOST_CANDIDATES):
            grid = [dict(zip(self.space, values, strict=True)) for values in itertools.product(*self.space.values())]
            return [Candidate(settings, score(settings)) for settings in grid]
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        budget = self.budget or USUAL_BUDGET
        sampler = optuna.samplers.TPESampler(n_startup_trials=math.ceil(RANDOM_START * budget), seed=seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        tried: dict[str, Candidate] = {}
        for _ in range(budget):
            trial = study.ask()
            settings = {name: _suggested(trial, name, one, method.settings()[name]) for name, one in self.space.items()}
            if repr(settings) not in tried:
                tried[repr(settings)] = Candidate(settings, score(settings))
            study.tell(trial, np.nan_to_num(tried[repr(settings)].score, nan=-1))
        return list(tried.values())

    def _combinations(self) -> float:
        return math.prod(math.inf if isinstance(choices, Range) else len(choices) for choices in self.space.values())


def _choices(name: str, given: Any) -> list | Range:
    if isinstance(given, Mapping) and {"low", "high"} <= set(given) <= set(Range._fields):
        given = Range(**given)
    if isinstance(given, Range):
        are_numbers = all(isinstance(end, int | float) and math.isfinite(end) for end in given[:2])
        require(are_numbers and given.low < given.high, f"tune.{name} must run from a number to a higher one")
        require(given.low > 0 or not given.log, f"tune.{name} is on a log scale, so it must start above 0")
        return given
    if isinstance(given, list | tuple | range | np.ndarray) and len(given):
        return [value.item() if isinstance(value, np.generic) else value for value in given]
    raise UserError(f"tune.{name} is {given!r}; give a list, as in [2,4,8], or a range, as in interval(2,8)")


def _ends(limits: Range, usual: Any) -> tuple[float, float]:
    is_whole = type(usual) is int and limits.low % 1 == 0 and limits.high % 1 == 0
    return (int(limits.low), int(limits.high)) if is_whole else (float(limits.low), float(limits.high))


def _suggested(trial: Any, name: str, choices: list | Range, usual: Any) -> Any:
    if not isinstance(choices, Range):
        return choices[trial.suggest_categorical(name, range(len(choices)))]  # Optuna itself takes only plain values
    low, high = _ends(choices, usual)
    suggest = trial.suggest_int if isinstance(low, int) else trial.suggest_float
    return suggest(name, low, high, log=choices.log)
