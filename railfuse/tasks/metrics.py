"""The metrics, equal to scikit-learn's, for many weightings of the samples at once."""

import numpy as np


def weighted_scores(codes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """A score per row of `weights`, which says how often each sample counts."""
    one_hot = np.eye(probabilities.shape[1])
    truth = one_hot[codes]
    guess = one_hot[probabilities.argmax(axis=1)]
    actual = weights @ truth  # (weightings, classes)
    predicted = weights @ guess
    hits = weights @ (truth * guess)
    total = weights.sum(1)
    correct = hits.sum(1)
    chance = (actual * predicted).sum(1)
    spread = np.sqrt((total**2 - (actual**2).sum(1)) * (total**2 - (predicted**2).sum(1)))
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "accuracy": correct / total,
            "auc": class_areas(codes, probabilities, weights).mean(axis=0),
            "f1": np.nanmean(2 * hits / (actual + predicted), axis=1),
            "mcc": np.where(spread > 0, (correct * total - chance) / spread, 0.0),
            "kappa": (correct * total - chance) / (total**2 - chance),
            "balanced_accuracy": np.nanmean(hits / actual, axis=1),
        }


def class_areas(codes: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(classes, weightings): the AUC of each class against the rest."""
    with np.errstate(invalid="ignore"):
        return np.array([auc(codes == code, column, weights) for code, column in enumerate(probabilities.T)])


def per_class(codes: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Each class's precision, recall and F1, NaN where undefined, and its number of samples."""
    guesses = probabilities.argmax(axis=1)
    count = probabilities.shape[1]
    actual = np.bincount(codes, minlength=count)
    predicted = np.bincount(guesses, minlength=count)
    hits = np.bincount(codes[codes == guesses], minlength=count)
    with np.errstate(invalid="ignore"):
        f1 = 2 * hits / (actual + predicted)
        return {"precision": hits / predicted, "recall": hits / actual, "f1": f1, "tested": actual}


def auc(positive: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a positive sample outscores a negative one, with ties counted half."""
    order = np.argsort(values)
    starts = np.flatnonzero(np.diff(values[order], prepend=-np.inf))
    ups, downs = (np.add.reduceat((weights * kind)[:, order], starts, axis=1) for kind in (positive, ~positive))
    return (ups * (downs.cumsum(1) - downs / 2)).sum(1) / (ups.sum(1) * downs.sum(1))


def calibration_error(codes: np.ndarray, probabilities: np.ndarray, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    confidence = probabilities.max(axis=1)
    gaps = confidence - (probabilities.argmax(axis=1) == codes)
    return float(np.abs(np.bincount((confidence * bins).astype(int).clip(max=bins - 1), gaps)).sum() / len(codes))
