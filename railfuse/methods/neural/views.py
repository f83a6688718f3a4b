"""`view=auto`: whether a network should see a signal's spectrogram or its rates of impact."""

import numpy as np

from railfuse.data.pace import Pace
from railfuse.data.samples import Samples
from railfuse.features import spectra
from railfuse.features.bearing.combs import clear_lines
from railfuse.methods.auto.pooling import standard_error
from railfuse.methods.estimators.ridge import Ridge
from railfuse.methods.impacts import comb_spectra, is_struck
from railfuse.protocols.folds import inner_splits, spread_rows

JUDGED_ROWS = 400
INNER_FOLDS = 3
BANDS = 32


def shows_impacts(samples: Samples, pace: Pace | None, seed: int) -> list[str]:
    """The signals to show by their rates of impact.

    Given both, a network learns each specimen's resonances, which are easier, and fails on the next. So the signals
    that hear impacts are shown by those alone, unless a linear classifier does a standard error better on
    held-out groups with their spectra.
    """
    samples = samples.take(spread_rows(samples.codes, JUDGED_ROWS, seed))
    signals = {name: modality for name, modality in samples.modalities.items() if modality.kind == "signal"}
    combs = {name: comb_spectra(signal, pace) for name, signal in signals.items()}
    struck = [name for name in signals if is_struck(combs[name])]
    splits = inner_splits(samples, INNER_FOLDS, seed)
    if not struck or not splits:
        return struck
    codes = samples.codes
    groups = samples.split_groups
    accuracies = []
    for parts in (
        [clear_lines(combs[name].max(axis=2)) for name in struck],
        [signals[name].derive(spectra.band_spectrum, count=BANDS) for name in struck],
    ):
        features = np.hstack([part.reshape(len(samples), -1) for part in parts])
        guesses = [
            Ridge().fit(features[train], codes[train], groups[train]).predict_proba(features[test]).argmax(axis=1)
            for train, test in splits
        ]
        accuracies.append(np.mean(np.concatenate(guesses) == np.concatenate([codes[test] for _, test in splits])))
    cases = len(samples.meta.drop_duplicates(["split_group", "label"]))
    of_impacts, of_spectra = accuracies
    return [] if of_spectra > of_impacts + standard_error(cases) else struck
