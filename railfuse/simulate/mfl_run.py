"""A kilometre of flux leakage, with the defects of `mfl` between welds and joints, at a changing speed and lift-off.

As in the clips, each defect lies 9 to 15 dB above the noise around it, unless that is `steady`.
"""

from pathlib import Path

import numpy as np

from railfuse.data.motion import KMH
from railfuse.simulate import mfl
from railfuse.simulate.journey import swinging, travel, write_events, write_speed
from railfuse.simulate.physics import smooth_noise

LENGTH_M = 1000
SITE_M = 5.0  # between the places at which a defect may lie
SECTIONS = 10  # each is a file and a group
WELD_M = 100  # the length of a welded string's rails
JOINT_EVERY = 5  # of those
SPEEDS_KMH = (30, 50)
LIFT_OFF_M = (20, 60)  # the distance over which the sensors rise and fall once
FIELD_M = 0.4  # beyond which a defect's field is lost in the noise
SPREAD_MM = 4.0  # of that field beyond the defect's ends, which a marked stretch includes
DRIFT_M = (2, 10)


def mfl_run(
    folder: Path, rng: np.random.Generator, scale: float, defects: float = 1.0, joins: bool = True, steady: bool = False
) -> list[dict]:
    """`defects` is the share of the sites that have one, and `joins` says whether there are welds and joints."""
    length_m = max(LENGTH_M * scale, 4 * SITE_M)
    metres = travel(rng, length_m, (SPEEDS_KMH[0] / KMH, SPEEDS_KMH[1] / KMH), mfl.RATE)
    sites = np.arange(SITE_M / 2, length_m - 1, SITE_M)
    sites += rng.uniform(-0.3, 0.3, len(sites)) * SITE_M
    shares = np.array(list(mfl.COUNTS.values())) / sum(mfl.COUNTS.values())
    labels = rng.choice(list(mfl.COUNTS), len(sites), p=shares).tolist()
    seams = np.arange(WELD_M / 2, length_m - 1, WELD_M) if joins else np.empty(0)
    labels += ["joint" if number % JOINT_EVERY == 2 else "weld" for number in range(len(seams))]
    places = np.concatenate([sites, seams])
    lift_offs = swinging(rng, places, *mfl.LIFT_OFFS, LIFT_OFF_M)
    spans = np.searchsorted(metres, places[:, None] + [-FIELD_M, FIELD_M])
    pits = [
        mfl.leakage(rng, label, 0.0, 1000 * (metres[start:stop] - place), lift_off)
        for label, place, lift_off, (start, stop) in zip(labels, places, lift_offs, spans, strict=True)
    ]
    traces = mfl.with_spalls_matched([trace for trace, _ in pits], np.array(labels))
    levels = np.log([mfl.noise_level(rng, trace) for trace in traces[: len(sites)]])
    noise = np.exp(np.median(levels) if steady else np.interp(metres, sites, levels))
    field = noise * rng.standard_normal(len(metres)) + 0.1 * smooth_noise(rng, len(metres), 60)
    field += swinging(rng, metres, -4, 4, DRIFT_M)
    borders = np.linspace(0, len(metres), SECTIONS + 1).astype(int)
    names = [f"section{number:02d}" for number in range(SECTIONS)]
    events = []
    for number in np.flatnonzero(np.append(rng.random(len(sites)) < defects, np.ones(len(seams), bool))):
        field[slice(*spans[number])] += traces[number]
        ends = np.searchsorted(metres, places[number] + (pits[number][1] + [-SPREAD_MM, SPREAD_MM]) / 1000)
        section = np.searchsorted(borders, ends[0], "right") - 1
        events.append((f"{names[section]}.npz", *((ends - borders[section]) / mfl.RATE), labels[number]))
    write_events(folder, events)
    rows = []
    for name, start, stop in zip(names, borders, borders[1:], strict=False):
        np.savez(folder / f"{name}.npz", field_mT=field[start:stop].astype(np.float32))
        row = {"group": name, "leakage": f"{name}.npz", "rate": mfl.RATE, "position": round(metres[start], 3)}
        rows.append(row | write_speed(folder, name, metres[start:stop], mfl.RATE))
    return rows
