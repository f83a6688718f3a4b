"""A run over rails of 25 m, with the defects of `rail` between welds and joints, at a changing speed.

The camera takes a line every 2 mm and saves frames of 5 m. The accelerometer saves a file for each rail.
"""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.signal.windows import tukey

from railfuse.simulate import rail
from railfuse.simulate.journey import travel, write_events, write_speed
from railfuse.simulate.physics import smooth_noise
from railfuse.simulate.rail import PIXEL, RATE, Stretch

RAILS = 20
FRAMES = 5  # of a rail
FRAME = 2500  # pixels
CLIP = rail.X.shape[1]
SITE = 2500  # pixels between the places at which a defect may lie
CORRUGATED = (400, 1400)  # pixels
JOINT_EVERY = 4  # rails; the others are welded
SEAM = 150  # pixels into a rail's first frame, where it meets the last rail
SEAM_REACH = 12  # pixels either way, that a weld or a joint is marked over
WHEEL_M = 2 * np.pi * rail.WHEEL_RADIUS / 1000
SPEEDS = (9.0, 12.0)  # m/s
TAPER = 0.2

Mark = tuple[int, int, str]


def rail_run(folder: Path, rng: np.random.Generator, scale: float, defects: float = 1.0) -> list[dict]:
    """`defects` is the share of the sites that have one."""
    vehicle = Stretch.draw(rng)
    count = max(round(RAILS * scale), 2)
    pixels = FRAMES * FRAME
    rows = []
    events = []
    contacts = []
    for number in range(count):
        stretch = replace(Stretch.draw(rng), light=vehicle.light * rng.uniform(0.97, 1.03))
        height, shade, marks = _rail(rng, stretch, pixels, defects, is_jointed=number % JOINT_EVERY == 1)
        contacts.append(rail.contact_line(rng, stretch, height))
        names = [f"rail{number:02d}_{frame}.png" for frame in range(FRAMES)]
        for frame, picture in enumerate(np.split(_picture(rng, stretch, height, shade), FRAMES, axis=1)):
            Image.fromarray(picture).save(folder / names[frame], compress_level=1)
            position = (number * pixels + frame * FRAME) * PIXEL / 1000
            rows.append({"group": f"rail{number:02d}", "image": names[frame], "position": position})
        events += [
            (names[start // FRAME], start % FRAME, start % FRAME + stop - start, label) for start, stop, label in marks
        ]
    write_events(folder, events)
    metres = travel(rng, count * pixels * PIXEL / 1000, SPEEDS, RATE)
    vibration = _vibration(rng, vehicle, np.concatenate(contacts), metres)
    borders = np.searchsorted(metres, np.arange(count + 1) * pixels * PIXEL / 1000)
    for number, (start, stop) in enumerate(itertools.pairwise(borders)):
        name = f"rail{number:02d}"
        np.savez(folder / f"{name}.npz", acceleration=vibration[start:stop].astype(np.float32))
        cells = {"vibration": f"{name}.npz", "rate": RATE, "mm_per_pixel": PIXEL}
        cells |= write_speed(folder, name, metres[start:stop], RATE)
        for row in rows[FRAMES * number : FRAMES * (number + 1)]:
            row |= cells
    return rows


def _rail(
    rng: np.random.Generator, stretch: Stretch, pixels: int, defects: float, is_jointed: bool
) -> tuple[np.ndarray, np.ndarray, list[Mark]]:
    """Its height and shade, (across, along), and its marks."""
    height = rail.roughness(rng, stretch, pixels)
    height *= tukey(pixels, 2 * SEAM / pixels)
    shade = np.ones_like(height)
    marks = []
    for site in range(2 * SEAM, pixels - CORRUGATED[1], SITE):
        label = str(rng.choice(rail.CLASSES[1:]))
        length = int(rng.integers(*CORRUGATED)) if label == "corrugation" else CLIP
        start = site + int(rng.integers(min(SITE, pixels - site) - length))
        own = slice(start, start + length)
        if rng.random() < defects:
            if label == "corrugation":
                wave = rail.corrugation(rng, stretch, length) * tukey(length, TAPER)
                height[:, own] += wave
                shade[:, own] *= 1 + rail.POLISH * wave
            else:
                rail.damage(rng, stretch, label, height[:, own], shade[:, own])
            first, last = start + np.flatnonzero((shade[:, own] != 1).any(axis=0))[[0, -1]]
            marks.append((int(first), int(last) + 1, label))
    distance = PIXEL * np.abs(np.arange(pixels) - SEAM)
    if is_jointed:
        rail.joint(rng, distance, height, shade)
    else:  # a weld is ground nearly flat; its softer zone dips a little, and is brighter
        zone = np.exp(-((distance / (PIXEL * SEAM_REACH)) ** 4))
        height -= rng.uniform(0.02, 0.1) * zone
        shade *= 1 + rng.uniform(0.05, 0.2) * zone
    marks.append((SEAM - SEAM_REACH, SEAM + SEAM_REACH, "joint" if is_jointed else "weld"))
    return height, rail.with_running_band(stretch, shade), marks


def _picture(rng: np.random.Generator, stretch: Stretch, height: np.ndarray, shade: np.ndarray) -> np.ndarray:
    steel = rail.lit(rng, height, shade)
    for start in range(0, steel.shape[1] - CLIP, CLIP):
        clean = steel[:, start : start + CLIP]
        clean += tukey(CLIP, TAPER) * (rail.soiled(rng, clean) - clean)
    return rail.exposed(rng, stretch, steel)


def _vibration(rng: np.random.Generator, vehicle: Stretch, contact: np.ndarray, metres: np.ndarray) -> np.ndarray:
    lift = np.interp(1000 * metres, PIXEL * np.arange(len(contact)), rail.wheel_path(contact))
    lift += 0.3 * vehicle.roughness * smooth_noise(rng, len(lift), 2)
    from_flat = 1000 * ((metres + rng.uniform(0, WHEEL_M)) % WHEEL_M - WHEEL_M / 2)
    lift -= rng.uniform(0, 0.05) * np.exp(-((from_flat / 10) ** 2))  # a slight flat strikes once a turn
    return vehicle.gain * rail.axle_box(vehicle, lift) + rng.normal(0, 0.5, len(lift))
