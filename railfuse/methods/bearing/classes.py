"""Which of the user's classes each state of a bearing stands for."""

import re

import numpy as np

from railfuse.data.readers.cells import key
from railfuse.methods.bearing.rule import HEALTHY, STATES

# Matched against each word of a class's name.
WORDS = {
    HEALTHY: r"health\w*|normal|good|ok|baseline|intact|undamaged|n|h|no|none|nc",
    "outer": r"outer\w*|or|orf|o|of|bpfo",
    "inner": r"inner\w*|ir|irf|i|if|bpfi",
    "ball": r"balls?\w*|b|bf|re|rollers?|rolling\w*|bsf",
    "cage": r"cage\w*|ftf|retainer",
}
ABBREVIATION = 2  # letters. Only a first word is taken for one, so `lack of grease` is no outer fault.
COMBINED = r"both|combined|compound"
# The chance that a class's bearing is read as being in some state, before each row is brought to a sum of 1
SILENT = 0.2  # damaged, but without lines
MISREAD = 0.01
OTHER_TROUBLE = 0.5  # a class that is no bearing's damage, against the healthy one, where there are no lines


def named_states(name: str) -> list[str]:
    """By the field's usual words, as in `IR007`, `Outer race` and `normal`. There are none for other names."""
    words = [word for place, word in enumerate(_words(name)) if place == 0 or len(word) > ABBREVIATION]
    if any(re.fullmatch(COMBINED, word) for word in words):
        return ["outer", "inner"]
    found = [state for state, pattern in WORDS.items() if any(re.fullmatch(pattern, word) for word in words)]
    is_negated = words[:1] in (["not"], ["non"])
    return [] if is_negated else [state for state in found if state != HEALTHY] or found


def is_healthy(name: str) -> bool:
    """By a word that says so, and no mere letter."""
    return named_states(name) == [HEALTHY] and len(name) > 1


def likelihoods(classes: list[str], codes: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """(classes, `STATES`): how well each state fits each class. `readings` is the training set's (samples, `STATES`).

    Its name decides. Where that says nothing or is one letter, a class stands for any fault that it mostly shows.
    """
    table = np.full((len(classes), len(STATES)), MISREAD)
    for code, name in enumerate(classes):
        named = named_states(name)
        shown = readings[codes == code].mean(axis=0)
        is_vague = not named or len("".join(_words(name))) == 1
        states = [STATES[1 + shown[1:].argmax()]] if is_vague and shown[1:].max() > 0.5 else named
        table[code, 0] = 1 if states == [HEALTHY] else SILENT if states else OTHER_TROUBLE
        for state in set(states) - {HEALTHY}:
            table[code, STATES.index(state)] = 1 / len(states)
    return table


def class_probabilities(readings: np.ndarray, table: np.ndarray) -> np.ndarray:
    """(samples, classes), from (samples, `STATES`)."""
    return readings @ (table / table.sum(axis=0)).T


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", key(name))
