"""`split.shots`: few labelled recordings, against an unchanged test set."""

import numpy as np
import pandas as pd

from railfuse.data.samples import Samples
from railfuse.errors import counted, listing
from railfuse.protocols.folds import Fold


def thinned(fold: Fold, samples: Samples, shots: int) -> Fold:
    """With so many training recordings a class. A seed puts the recordings in one order, so its sets are nested."""
    recordings, names = pd.factorize(samples.column("recording"), sort=True)
    turns = np.random.default_rng(fold.seed).permutation(len(names))[recordings]
    turn_in_class = pd.Series(turns[fold.train]).groupby(samples.codes[fold.train]).rank(method="dense")
    return fold._replace(train=fold.train[turn_in_class <= shots])


def shortfalls(folds: list[Fold], samples: Samples, shots: int) -> list[str]:
    """A sentence on the classes that have fewer training recordings than were asked for, if any has."""
    counts = [samples.meta.iloc[fold.train].groupby("label", observed=True)["recording"].nunique() for fold in folds]
    fewest = pd.concat(counts, axis=1).min(axis=1).astype(int)
    short = [f"{label} {counted(count, 'recording')}" for label, count in fewest[fewest < shots].items()]
    return [f"Short of {shots} shots, and trained on all there is: {listing(short)}, at the fewest."] if short else []
