"""A metre of rail, seen by a line-scan camera and felt by an axle-box accelerometer.

One height map gives both. Joints fool either sensor, stains and glare the camera, and wheel flats
the accelerometer. Lengths are in millimetres.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, gaussian_filter1d, grey_closing

from railfuse.data.motion import KMH
from railfuse.simulate.physics import filtered, resonance, smooth_noise

CLASSES = ("normal", "abrasion", "spalling", "corrugation")
STRETCHES = 40
RATE = 10_000
POINTS = 1000
PIXEL = 2.0
HEAD = 72.0
WHEEL_RADIUS = 460.0
POLISH = 4  # how much more light a crest reflects, for each millimetre of its height
Y, X = np.meshgrid((np.arange(48) - 23.5) * PIXEL, np.arange(512) * PIXEL, indexing="ij")


@dataclass
class Stretch:
    """What stays the same along one stretch of track and differs between stretches.

    Parameters
    ----------
    speed : in m/s.
    band_centre, band_width : of the running band, across the rail.
    light, gain : of the camera and of the accelerometer.
    track_mode, rail_mode : in Hz: the unsprung mass on the track's stiffness, and the rail between its sleepers.
    wavelength : of any corrugation.
    roughness : of the sound surface.
    """

    speed: float
    band_centre: float
    band_width: float
    light: float
    gain: float
    track_mode: float
    rail_mode: float
    wavelength: float
    roughness: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Stretch:
        limits = [(9, 12), (-5, 5), (12, 19), (0.7, 1.2), (0.7, 1.4), (50, 90), (800, 1200), (35, 80), (0.002, 0.005)]
        return cls(*(rng.uniform(*limit) for limit in limits))


def rail(folder: Path, rng: np.random.Generator, scale: float) -> list[dict]:
    rows = []
    for number in range(STRETCHES):
        stretch = Stretch.draw(rng)
        labels = rng.permutation(np.repeat(CLASSES, max(round(5 * scale), 1)))
        for place, label in enumerate(labels):
            height, shade = _surface(rng, stretch, label)
            name = f"stretch{number:02d}_{place:03d}"
            picture = exposed(rng, stretch, soiled(rng, lit(rng, height, shade)))
            Image.fromarray(picture).save(folder / f"{name}.png", compress_level=1)
            vibration = _vibration(rng, stretch, height)
            (folder / f"{name}.csv").write_text("acceleration\n" + "".join(f"{a:.3f}\n" for a in vibration.tolist()))
            rows.append(
                {"label": label, "group": f"stretch{number:02d}", "image": f"{name}.png", "vibration": f"{name}.csv"}
                | {"rate": RATE, "position": 1000 * number + place, "speed_kmh": round(KMH * stretch.speed, 1)}
            )
    return rows


def _blob(rng: np.random.Generator, x: float, y: float, length: float, width: float, ragged: float) -> np.ndarray:
    """1 at the centre of a rough ellipse, falling to 0 at its edge."""
    angle = np.arctan2((Y - y) / width, (X - x) / length)
    radius = 2 * np.hypot((X - x) / length, (Y - y) / width)
    blob = np.zeros_like(X)
    near = radius < 2
    outline = 1 + ragged * sum(np.sin(k * angle[near] + rng.uniform(0, 7)) / 2 for k in (2, 3, 5))
    blob[near] = np.clip(1 - (radius[near] / outline) ** 2, 0, 1)
    return blob


def _surface(rng: np.random.Generator, stretch: Stretch, label: str) -> tuple[np.ndarray, np.ndarray]:
    """The height of the running surface, and the factor by which it reflects less or more light."""
    height = roughness(rng, stretch, X.shape[1])
    shade = np.ones_like(X)
    damage(rng, stretch, label, height, shade)
    if rng.random() < 0.08:
        joint(rng, np.abs(X - rng.uniform(100, 900)), height, shade)
    return height, with_running_band(stretch, shade)


def roughness(rng: np.random.Generator, stretch: Stretch, pixels: int) -> np.ndarray:
    """(across, pixels): the height of a sound surface."""
    along = smooth_noise(rng, pixels, 4) + 3 * smooth_noise(rng, pixels, 25)
    return stretch.roughness * along + np.zeros((len(Y), 1))


def damage(rng: np.random.Generator, stretch: Stretch, label: str, height: np.ndarray, shade: np.ndarray) -> None:
    """Put a defect into a metre of surface."""
    centre = rng.uniform(150, 850)
    if label == "abrasion":  # a wheel burn: a shallow, heat-darkened oval with a smeared bright rim
        y = stretch.band_centre + rng.normal(0, 3)
        burn = _blob(rng, centre, y, rng.uniform(40, 100), rng.uniform(18, 34), 0.08)
        height -= rng.uniform(0.1, 0.8) * burn**2
        shade *= 1 - rng.uniform(0.25, 0.6) * np.sqrt(burn) + 1.2 * burn * (1 - burn) ** 4
    elif label == "spalling":  # steep, ragged pits, often towards the gauge corner
        y = stretch.band_centre + rng.uniform(-4, 14)
        for _ in range(rng.integers(3, 10)):
            size = rng.uniform(5, 18)
            pit = _blob(rng, centre + rng.normal(0, 55), y + rng.normal(0, 5), 1.4 * size, size, 0.4) ** 0.3
            height -= rng.uniform(0.3, 2.5) * pit
            shade *= 1 - rng.uniform(0.4, 0.75) * pit
    elif label == "corrugation":  # polished crests and dull troughs
        wave = corrugation(rng, stretch, X.shape[1])
        height += wave
        shade *= 1 + POLISH * wave


def corrugation(rng: np.random.Generator, stretch: Stretch, pixels: int) -> np.ndarray:
    """(across, pixels): its height."""
    phase = 2 * np.pi * (PIXEL * np.arange(pixels)) / (stretch.wavelength * rng.uniform(0.9, 1.1))
    phase += 0.5 * smooth_noise(rng, pixels, 40)
    depth = rng.uniform(0.01, 0.08) * np.clip(1 + 0.3 * smooth_noise(rng, pixels, 50), 0.1, None)
    return depth * np.sin(phase + rng.uniform(0, 7)) * _running_band(stretch)


def joint(rng: np.random.Generator, distance: np.ndarray, height: np.ndarray, shade: np.ndarray) -> None:
    """Put in a gap between dipped rail ends, given each place's distance from it."""
    height -= rng.uniform(0.1, 0.5) * np.exp(-distance / 60) + 3 * (distance < 3)
    shade *= 1 - 0.85 * (distance < 3)


def with_running_band(stretch: Stretch, shade: np.ndarray) -> np.ndarray:
    return shade * (0.45 + 0.55 * _running_band(stretch))


def _running_band(stretch: Stretch) -> np.ndarray:
    return np.exp(-(((Y[:, :1] - stretch.band_centre) / stretch.band_width) ** 4))


def lit(rng: np.random.Generator, height: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """The light that the steel returns, when lit from one end."""
    grain = 1 + 0.06 * smooth_noise(rng, shade.shape, (0.6, 12)) + 0.03 * smooth_noise(rng, shade.shape, 0.7)
    return shade * grain * np.clip(1 + 2 * np.gradient(height, PIXEL, axis=1), 0.5, 1.6)


def soiled(rng: np.random.Generator, steel: np.ndarray) -> np.ndarray:
    """A metre of it, perhaps with oil or glare."""
    for _ in range(rng.poisson(0.4)):
        stain = _blob(rng, rng.uniform(0, 1000), rng.uniform(-25, 25), rng.uniform(10, 70), rng.uniform(8, 25), 0.3)
        steel = steel * (1 - rng.uniform(0.2, 0.6) * gaussian_filter(np.sqrt(stain), 1))
    if rng.random() < 0.15:
        steel = steel + rng.uniform(0.3, 0.9) * np.exp(-(((X - rng.uniform(0, 1000)) / rng.uniform(60, 200)) ** 2))
    return steel


def exposed(rng: np.random.Generator, stretch: Stretch, steel: np.ndarray) -> np.ndarray:
    """The picture, with ballast on both sides."""
    ballast = 0.18 + 0.06 * smooth_noise(rng, steel.shape, 2)
    scene = np.where(np.abs(Y[:, :1]) < HEAD / 2, steel, ballast) * stretch.light * 185
    return np.clip(scene + rng.normal(0, 3, steel.shape), 0, 255).astype(np.uint8)


def contact_line(rng: np.random.Generator, stretch: Stretch, height: np.ndarray) -> np.ndarray:
    """The height under the wheel."""
    return height[np.abs(Y[:, 0] - stretch.band_centre - rng.normal(0, 2)) < 5].mean(axis=0)


def wheel_path(contact: np.ndarray) -> np.ndarray:
    """The wheel cannot reach the bottom of a short pit, and its contact patch averages the rest."""
    rim = -((np.arange(-30, 31) * PIXEL) ** 2) / (2 * WHEEL_RADIUS)
    return gaussian_filter1d(grey_closing(contact, structure=rim, mode="nearest"), 1.5)


def axle_box(stretch: Stretch, lift: np.ndarray) -> np.ndarray:
    """Its acceleration in m/s², from the wheel's lift at each point in time."""
    hertz = np.fft.rfftfreq(len(lift), 1 / RATE)
    modes = resonance(hertz, stretch.track_mode, 0.25) + 0.1 * resonance(hertz, stretch.rail_mode, 0.04)
    return filtered(lift / 1000, -((2 * np.pi * hertz) ** 2) * modes)


def _vibration(rng: np.random.Generator, stretch: Stretch, height: np.ndarray) -> np.ndarray:
    path = wheel_path(contact_line(rng, stretch, height))
    travelled = 512 + (np.arange(2 * POINTS) - POINTS) * stretch.speed * 1000 / RATE
    lift = np.interp(travelled, X[0], path) * np.clip(2 - np.abs(travelled - 512) / 512, 0, 1)
    lift += 0.3 * stretch.roughness * smooth_noise(rng, 2 * POINTS, 2)  # the wheel's own roughness
    if rng.random() < 0.1:  # a wheel flat
        lift -= rng.uniform(0.03, 0.2) * np.exp(-(((travelled - rng.uniform(0, 1000)) / 10) ** 2))
    return stretch.gain * axle_box(stretch, lift)[POINTS // 2 : -POINTS // 2] + rng.normal(0, 0.5, POINTS)
