"""How the members' probabilities become one, from what they did on held-out groups.

Both steps trust that evidence in proportion to the number of groups behind it: with two groups a class,
a held-out score is mostly luck.
"""

import numpy as np
import scipy
from scipy.special import log_softmax, softmax

FLOOR = 0.005  # no family may rule a class out alone
USUAL_EXPONENT = 2.0  # averaged probabilities are too flat by about this much
LOG_EXPONENT_BOUNDS = (-6, 3)
# Impact rates follow a machine's geometry, and so carry over to other specimens where resonances do not. Views of them
# start with this many times the weight, wherever there are impacts.
HEAD_START = 5.0
NEGLIGIBLE = 0.03  # of the best member's weight


def standard_error(groups: int) -> float:
    """Of an accuracy on so many groups, at most."""
    return 0.5 / np.sqrt(groups)


def member_weights(accuracies: np.ndarray, priors: np.ndarray, groups: int) -> np.ndarray:
    """A member one standard error behind another gets 1/e of its weight."""
    weights = softmax(accuracies / standard_error(groups) + np.log(priors))
    weights[weights < NEGLIGIBLE * weights.max()] = 0
    return weights / weights.sum()


def combine(families: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """Log probabilities from the product of (families, samples, classes), each raised to its exponent."""
    return log_softmax(np.tensordot(exponents, np.log(families + FLOOR), 1), axis=1)


def fit_exponents(families: np.ndarray, codes: np.ndarray, groups: int) -> np.ndarray:
    """The exponents with the best held-out log loss, which weights the families and calibrates them at once."""
    usual = np.full(len(families), np.log(USUAL_EXPONENT / len(families)))

    def loss(logs: np.ndarray) -> float:
        likelihood = combine(families, np.exp(logs))[np.arange(len(codes)), codes].mean()
        return float(-groups * likelihood + np.square(logs - usual).sum())

    return np.exp(scipy.optimize.minimize(loss, usual, bounds=[LOG_EXPONENT_BOUNDS] * len(usual)).x)
