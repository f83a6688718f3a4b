"""Fuzz railfuse's own parsers: `python -m scripts.fuzz [ROUNDS [TARGET...]]`.

Mangled input may be refused, but only with a UserError. Input in any ordinary form must read as the clean one.
"""

import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from railfuse.data import places
from railfuse.data.kinematics import HIGHEST_ORDER, read_orders
from railfuse.data.manifest import Manifest
from railfuse.data.passes.stretches import load_stretches, parts_of
from railfuse.data.patterns import Pattern
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import Recording
from railfuse.errors import UserError

PIECES = [*",;\t \n\r\"'#+-./:0159eEK()[]é−\0", "nan", "1e999", "km", "Hz", "\ufeff", ".csv", "²", "label", "99999"]


def mangled(text: str, rng: random.Random) -> str:
    for _ in range(rng.randint(1, 5)):
        start = rng.randint(0, min(len(text), rng.choice([30, 300])))
        text = text[:start] + rng.choice([*PIECES, ""]) + text[start + rng.choice([0, 0, 1, 3, 9, 999]) :]
    return text


def cells(rng: random.Random, folder: Path) -> None:
    seeds = ["K10+200", "10.2 km", "1,234.5", "2024-03-15 10:30", "15/03/24", "15 March 2024", "45366"]
    sheet = Sheet(
        folder, pd.DataFrame({"c": [mangled(rng.choice(seeds), rng) for _ in range(2)]}), rng.choice([".", ",", None])
    )
    for read in (places.metres, places.dates):
        with suppress(UserError):
            read(sheet, "c")


def signal_text(rng: random.Random) -> tuple[str, np.ndarray]:
    values = np.random.default_rng(rng.getrandbits(32)).normal(0, 3, (rng.randint(10, 60), rng.randint(2, 4))).round(4)
    separator, width = rng.choice(",;\t "), values.shape[1]
    mark = "." if separator == "," else rng.choice(".,")
    lines = [separator.join(f"{value:.4f}".replace(".", mark) for value in row) for row in values]
    header = [separator.join(f"ch{place}" for place in range(width))] * rng.randint(0, 1)
    units = [separator.join(["m/s2"] * width)] * rng.randint(0, len(header))
    title = rng.sample(["Recording", "", "Operator:night", "Exported"], rng.randint(0, 3))
    end = separator * rng.randint(0, 1) + rng.choice(["\n", "\r\n", "\n\n"])
    return end.join([*title, *header, *units, *lines]) + end * rng.randint(0, 2), values


def ordinary_tables(rng: random.Random, folder: Path) -> None:
    text, values = signal_text(rng)
    (folder / "a.csv").write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    np.testing.assert_allclose(Recording(folder / "a.csv").entry().read(), values, atol=1e-5)


def mangled_tables(rng: random.Random, folder: Path) -> None:
    (folder / "a.csv").write_bytes(mangled(signal_text(rng)[0], rng).encode())
    try:
        Recording(folder / "a.csv").entry()
    except UserError as error:  # a slip of ours must not pass for a damaged file
        assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError | ArithmeticError), error


def manifests(rng: random.Random, folder: Path) -> None:
    np.save(folder / "a.npy", np.sin(np.arange(50.0)))
    files = "label,v,rate,position,direction,speed_kmh,side\na,a.npy,25,K1+100,up,60,L\nb,a.npy#1,25,1200,down,61,R\n"
    text = rng.choice([files, "label,group,x,y\na,1,0.5,2\nb,2,1.5,3\nb,3,2.5,1\n"])
    (folder / "m.csv").write_bytes(mangled(text, rng).encode())
    with suppress(UserError):
        Manifest(path=str(folder / "m.csv")).load()


def instruments(rng: random.Random, folder: Path) -> None:
    """Files with their own rates, whose clocks may jitter, pause, wrap round or stand still."""
    steps = [rng.choice([0.01] * rng.choice([3, 60]) + [0, 0.003, -0.02, 0.5, -9]) for _ in range(rng.randint(3, 80))]
    rows = "".join(f"{time:.3f},{rng.gauss(0, 1):.3f}\n" for time in np.cumsum(steps))
    segment = "\nChannels,1,\nDate,2024/01/02,\nTime,10:00:00.5,\nDelta_X,0.010000,\nX_Value,acc,Comment\n" + rows
    stamped = "".join(f"15.03.2024 10:00:{number / 2:06.3f},{rng.random():.2f}\n" for number in range(20))
    forms = ["Time (s),acc\n" + rows, "Sample Interval,0.01\ntime,acc\n" + rows, rows.replace("\n", ";"), stamped]
    text = rng.choice([*forms, "LabVIEW Measurement,\nSeparator,Comma\n" + segment * rng.randint(1, 3)])
    (folder / "a.txt").write_bytes((mangled(text, rng) if rng.random() < 0.5 else text).encode())
    (folder / "m.csv").write_text(f"sensor,rate\na.txt,{rng.choice(['', 100])}\n")
    try:
        samples = Manifest(path=folder / "m.csv", window_s=rng.choice([None, 0.1, 1])).load(labelled=False)
        assert all(np.isfinite(values).all() for values in samples.modalities["sensor"])
    except UserError as error:
        assert not isinstance(error.__cause__, LookupError | TypeError | AttributeError | ArithmeticError), error


def patterns(rng: random.Random, folder: Path) -> None:
    text = rng.choice(["{label}_{group}_{rpm}.mat#DE", "{label}/*/{group}{}", r"(?P<group>(?P<label>[A-Z]+)\d+)_\d"])
    with suppress(UserError):
        pattern = Pattern.parse(mangled(text, rng) + rng.choice(["", "{", "}", "{x}", "*"]), rng.choice([[], ["B"]]))
        pattern.fields(Path("B/x/B007_1_1500.mat"))


def geometry(rng: random.Random, folder: Path) -> None:
    stated = {
        "balls": "9",
        "ball_diameter": "7.94 mm",
        "pitch_diameter_in": "1.537",
        "contact_angle": "15",
        "bpfo": "3.58",
    }
    cells = {
        name: [mangled(text, rng) if rng.random() < 0.3 else text]
        for name, text in stated.items()
        if rng.random() < 0.8
    }
    with suppress(UserError):
        orders = read_orders(Sheet(folder, pd.DataFrame(cells, [2], dtype=str), rng.choice([".", ",", None])))
        assert ((orders > 0) & (orders <= HIGHEST_ORDER) | orders.isna()).all(axis=None), orders


def events(rng: random.Random, folder: Path) -> None:
    """Two sensors in two files each, with a slip in their manifest or in their events."""
    if not (folder / "0.png").exists():
        for number in range(2):
            noise = np.random.default_rng(number).integers(255, size=(200, 8), dtype=np.uint8)
            Image.fromarray(noise).save(folder / f"{number}.png")
            np.save(folder / f"{number}.npy", noise[:, 0] / 9)
    texts = [
        "image,v,rate,position,mm_per_pixel,speed_kmh,run\n0.png,0.npy,100,5,5,1.8,a\n1.png,1.npy,100,6,5,1.8,a\n",
        "recording,start,end,label\n0.png,10,30,dent\n0.png,190,220,crack\n1.npy,0.5,0.75,\n",
    ]
    slip = rng.randrange(2)
    for place, name in enumerate(("m.csv", "e.csv")):
        (folder / name).write_bytes((mangled(texts[place], rng) if place == slip else texts[place]).encode())
    with suppress(UserError):
        samples = load_stretches(Manifest(path=folder / "m.csv", events=folder / "e.csv"))
        for one, _, _ in parts_of(samples):
            assert (one.marks.lengths > 0).all() and (one.marks.spans >= one.start).all()
        assert all(np.isfinite(modality.source[0]).all() for modality in samples.modalities.values())


TARGETS: list[Callable[[random.Random, Path], None]] = [cells, ordinary_tables, mangled_tables, manifests]
TARGETS += [instruments, patterns, geometry, events]


def run(target: Callable[[random.Random, Path], None], seeds: Iterable[int]) -> list[str]:
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            try:
                target(random.Random(seed), Path(folder))
            except Exception as error:
                failures.append(f"{target.__name__}, seed {seed}: {error!r:.200}")
    return failures


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 10_000
    targets = [globals()[name] for name in sys.argv[2:]] or TARGETS
    with tempfile.TemporaryDirectory() as os.environ["RAILFUSE_CACHE"]:
        found = [failure for target in targets for failure in run(target, range(rounds))]
    print(*found[:40], f"{len(found)} failures in {rounds * len(targets):,} rounds", sep="\n")
    sys.exit(bool(found))
