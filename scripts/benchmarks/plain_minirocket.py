"""The peer: aeon's MiniRocket on cwru's MAT files, on all cores. Arguments: the folder, and the test masks."""

import sys

import numpy as np
import pandas as pd
import scipy.io
from aeon.classification.convolution_based import MiniRocketClassifier

if __name__ == "__main__":
    folder, windows, labels = sys.argv[1], [], []
    for row in pd.read_csv(f"{folder}/manifest.csv").itertuples():
        variables = scipy.io.loadmat(f"{folder}/{row.drive_end.partition('#')[0]}")
        both = [
            next(v for name, v in variables.items() if name.endswith(end)).ravel() for end in ("DE_time", "FE_time")
        ]
        windows += np.split(np.array(both), len(both[0]) // row.rate, axis=1)
        labels += [row.label] * (len(windows) - len(labels))
    x, y = np.array(windows), np.array(labels)
    scores = [
        MiniRocketClassifier(n_jobs=-1, random_state=seed).fit(x[~test], y[~test]).score(x[test], y[test])
        for seed, test in enumerate(np.load(sys.argv[2]))
    ]
    print(np.mean(scores))
