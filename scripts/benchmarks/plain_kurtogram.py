"""The peer: a SciPy kurtogram script. Arguments: a folder with a manifest, and the table to write."""

import sys

import numpy as np
import pandas as pd
import scipy.signal
import soundfile

WINDOWS = (8, 12, 16, 24, 32, 48, 64, 96, 128)  # of the short-time transform: the kurtogram's levels
LIMIT_DB = 14
SLIP = 0.02


def verdict(signal: np.ndarray, rate: float, fault_hz: dict[str, float]) -> str:
    signal = signal - signal.mean()
    best = (-np.inf, 0.0, 0.0)
    for window in WINDOWS:
        half_width = 2 * rate / window
        if half_width < 1.5 * max(fault_hz.values()):
            break
        hertz, _, power = scipy.signal.spectrogram(signal, rate, "hann", window, 3 * window // 4, detrend=False)
        kurtosis = ((power**2).mean(axis=1) / power.mean(axis=1) ** 2)[1:-1]
        best = max(best, (kurtosis.max(), hertz[1 + kurtosis.argmax()], half_width))
    _, centre, half_width = best
    band = np.clip([centre - half_width, centre + half_width], 0.01 * rate, 0.49 * rate)
    filtered = scipy.signal.sosfiltfilt(scipy.signal.butter(4, band, "bandpass", fs=rate, output="sos"), signal)
    envelope = np.abs(scipy.signal.hilbert(filtered))
    hertz, power = scipy.signal.periodogram(envelope, rate, "hann")
    floor = np.median(power[hertz < 3 * max(fault_hz.values())])
    levels = {
        fault: np.mean([10 * np.log10(power[abs(hertz - k * one) <= SLIP * k * one].max() / floor) for k in (1, 2, 3)])
        for fault, one in fault_hz.items()
    }
    worst = max(levels, key=levels.get)
    return worst if levels[worst] >= LIMIT_DB else "healthy"


if __name__ == "__main__":
    manifest = pd.read_csv(f"{sys.argv[1]}/manifest.csv")
    verdicts = []
    for row in manifest.itertuples():
        orders = {"outer": row.bpfo, "inner": row.bpfi, "ball": 2 * row.bsf}
        signal, rate = soundfile.read(f"{sys.argv[1]}/{row.vibration}", dtype="float32")
        verdicts.append(verdict(signal, rate, {fault: order * row.rpm / 60 for fault, order in orders.items()}))
    manifest.assign(predicted=verdicts).to_csv(sys.argv[2], index=False)
