"""Folders as they come, and manifests as people's spreadsheets save them."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from PIL import Image

from railfuse import load_model
from railfuse.data.manifest import Manifest
from railfuse.errors import UserError

RNG = np.random.default_rng(0)


def files(*names):
    for name in names:
        path = Path("set", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".jpg", ".png", ".bmp"):
            is_mask = (
                "mask" in name or "truth" in name or path.with_suffix(".jpg").as_posix()[4:] in set(names) - {name}
            )
            Image.fromarray(RNG.integers(0, 2 if is_mask else 256, (16, 16), np.uint8)).save(path)
        elif path.suffix == ".mat":
            scipy.io.savemat(path, {f"X{len(name)}_DE": RNG.normal(size=100), f"X{len(name)}_FE": RNG.normal(size=100)})
        else:
            np.savetxt(path, RNG.normal(size=100))


def load(**settings):
    return Manifest(path="set", rate=100, **settings).load()


def rows(samples, *columns):
    return sorted(map(tuple, samples.meta[list(columns)].astype(str).to_numpy().tolist()))


@pytest.mark.parametrize("layout", ["{split}/{label}/1.png", "{label}/{split}/1.png"])
def test_train_and_test_folders_are_the_split(layout):
    files(*(layout.format(split=split, label=label) for split in ("Train", "test") for label in ("good", "crack")))
    assert rows(load(), "label", "split") == [
        ("crack", "test"),
        ("crack", "train"),
        ("good", "test"),
        ("good", "train"),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["crack/Imgs/a.jpg", "crack/Imgs/a.png", "good/Imgs/a.jpg", "good/Imgs/a.png"],
        ["crack/a.jpg", "crack/a_mask.bmp", "good/b.jpg"],
        ["test/crack/0.jpg", "ground_truth/crack/0_mask.png", "train/good/0.jpg"],
        ["crack/images/a.jpg", "crack/masks/a.png", "good/images/b.jpg"],
    ],
)
def test_masks_are_left_out(names):
    files(*names)
    samples = load()
    assert rows(samples, "label", "recording") == sorted(
        ("crack" if "crack" in name else "good", name) for name in names if name.endswith("jpg")
    )
    assert samples.meta["group"].is_unique and "left out" in samples.notes[0]


def test_files_named_by_their_dates():
    files("good/2004.02.12.10.32.39", "good/2004.02.12.10.32.49", "worn/2004.02.19.06.22.39", "README")
    assert load().labels.tolist() == ["good", "good", "worn"]


def test_12_bit_pictures_share_one_scale_which_a_model_keeps(railfuse):
    for number in range(8):
        Path(f"set/{number % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(RNG.integers(0, 4096 if number % 2 else 1000, (32, 32), np.uint16)).save(
            f"set/{number % 2}/{number}.png"
        )
    pixels = load().modalities["image"].values()
    assert len(np.unique(pixels)) == 256 and pixels[0].max() == round(1000 / 4095 * 255)
    railfuse(
        "train", "dataset.path=set", "method=cnn", "method.epochs=1", "method.width=16", "seeds=1", "output_dir=run"
    )
    model = load_model("run")
    alone, together = (model.predict(path).samples["p_0"][0] for path in ("set/0/0.png", "set"))
    assert alone == pytest.approx(together, abs=1e-5)
    Image.fromarray(RNG.integers(0, 60_000, (32, 32), np.uint16)).save("bright.png")
    with pytest.raises(UserError, match="up to 4095"):
        model.predict("bright.png")


def test_a_template_over_subfolders_with_codes():
    files("2023/IR_b1_1500.mat", "2024/x/ir_b2_900.mat", "N_b3_1500.mat", "CAL_b0_0.mat", "notes.txt")
    samples = load(pattern="{label}_{group}_{rpm}.mat#DE", classes={"IR": "inner", "N": "healthy", "CAL": None})
    assert rows(samples, "label", "group", "rpm") == [
        ("healthy", "b3", "1500.0"),
        ("inner", "b1", "1500.0"),
        ("inner", "b2", "900.0"),
    ]
    assert (
        samples.modalities["signal"].channels == ("DE",)
        and "do not fit the pattern left out: notes.txt" in samples.notes[0]
    )


@pytest.mark.parametrize(
    ("pattern", "name", "fields"),
    [
        (r"(?P<group>(?P<label>[A-Z]+)\d{3})_(?P<load>\d)\.mat", "B007_0.mat", ("B", "B007")),
        (r"^(?<group>(?<label>[A-Z]+)\d+)_", "sub/OR014_3.mat", ("OR", "OR014")),
        ("{label}/{group}/*.csv", "2024/ball/b 7/run_1.csv", ("ball", "b 7")),
        ("{label}-{group}", "Ball-7.5.csv", ("Ball", "7.5")),
        ("{group}_{label}_*", "b1_worn_run_2.txt", ("worn", "b1")),
        ("{group}_{label}_{rpm}.CSV", "7_worn_1500.csv", ("worn", "7")),
    ],
)
def test_patterns(pattern, name, fields):
    files(name)
    assert rows(load(pattern=pattern), "label", "group") == [fields]


def test_a_field_may_name_the_sensor():
    files(*(f"{label}_{number}_{sensor}.csv" for label in "ab" for number in "12" for sensor in ("mic", "acc")))
    samples = load(pattern="{label}_{group}_{sensor}.csv")
    assert len(samples) == 4 and set(samples.modalities) == {"acc", "mic"}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{label}_{group}.csv", "in two ways"),
        ("{label}.wav", "such as inner_race_b1.csv"),
        ("*.csv", "needs 1 to"),
        ("{label_{group}", "unmatched brace"),
        ("(?P<label>[a-z+)", "cannot be read"),
    ],
)
def test_a_bad_pattern_is_refused(railfuse, pattern, cause):
    files("inner_race_b1.csv")
    railfuse("inspect", "dataset.path=set", f"dataset.pattern={pattern}").refused(cause)
    assert rows(load(pattern="{label}_{group}.csv", classes={"inner_race": "inner"}), "label", "group") == [
        ("inner", "b1")
    ]


def test_inspect_writes_the_manifest_that_it_used(railfuse):
    files(*(f"{code}_b{code}{number}.mat" for code in (0, 1) for number in range(3)))
    settings = "dataset.pattern={label}_{group}.mat#DE#FE", "dataset.classes={0:good,1:'=worn'}", "dataset.rate=100"
    assert "look/manifest.csv" in railfuse("inspect", "dataset.path=set", *settings, "output_dir=look").out
    Path("look/manifest.csv").rename("March.csv")
    edited = Manifest(path="March.csv").load()
    used = load(pattern="{label}_{group}.mat#DE#FE", classes={0: "good", 1: "=worn"})
    assert (
        edited.name == "March" and used.name == "set" and rows(edited, "label", "group") == rows(used, "label", "group")
    )
    np.testing.assert_array_equal(edited.modalities["signal"].values(), used.modalities["signal"].values())


def test_a_folder_with_no_labels_gets_its_contents_listed_and_a_draft(railfuse):
    files("a.mat", "b.mat")
    Path("set/c.mat").write_text("damaged")
    ran = railfuse("inspect", "dataset.path=set", "output_dir=look")
    assert (
        ran.code == 0 and "X5_DE, X5_FE: 100 points, no sampling rate" in ran.out and "c.mat cannot be read" in ran.out
    )
    draft = pd.read_csv("look/manifest.csv")
    assert list(draft) == ["label", "group", "signal", "rate"]
    draft.head(2).assign(label=["x", "y"], group=[1, 2], rate=100).to_csv("look/manifest.csv", index=False)
    assert len(Manifest(path="look").load()) == 2
    railfuse("train", "dataset.path=set").refused("dataset.pattern=", "inspect")


def test_the_real_bearings_go_from_their_names_to_a_table(railfuse, shared):
    pattern = r"dataset.pattern=(?P<group>(?P<label>[A-Z]+)\d+)_\d"
    settings = f"dataset.path={shared / 'cwru'}", pattern, "dataset.rate=12000", "method=majority", "seeds=1"
    assert "144 samples from 36 recordings in 9 groups" in railfuse("train", *settings).out


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [("gbk", "正常 磨损"), ("cp1251", "норма износ"), ("shift_jis", "正常 摩耗"), ("cp1250", "łożysko dobre")],
)
def test_a_manifest_in_a_national_encoding_is_refused(encoding, labels):
    files("a.csv", "b.csv")
    table = pd.DataFrame({"label": labels.split(), "signal": ["a.csv", "b.csv"]})
    table.to_csv("set/manifest.csv", index=False, encoding=encoding)
    with pytest.raises(UserError, match="UTF-8"):
        load()
    table.assign(note=table["label"], label=["x", "y"]).to_csv("set/manifest.csv", index=False, encoding=encoding)
    assert load().classes == ["x", "y"]


def test_semicolons_in_every_note_are_no_separator():
    files("a.csv", "b.csv")
    Path("set/manifest.csv").write_text("label,signal,note\nx,a.csv,cold; no load\ny,b.csv,warm; full load\n")
    assert load().metadata["note"].tolist() == ["cold; no load", "warm; full load"]


@pytest.mark.parametrize(("speed", "rate"), [("62,5", 12_800), ("62.5", 12.8), (62.5, None)])
def test_a_typed_number_in_a_workbook_follows_its_decimal_mark(speed, rate):
    files("a.csv")
    pd.DataFrame({"label": ["x"], "signal": "a.csv", "rate": "12.800", "speed_kmh": speed, "rpm": 1.234}).to_excel(
        "set/manifest.xlsx", index=False
    )
    if rate:
        samples = load(window_s=None)
        assert samples.modalities["signal"].rate == rate and samples.meta[["speed_kmh", "rpm"]].values.tolist() == [
            [62.5, 1.234]
        ]
    else:
        with pytest.raises(UserError, match="decimal or a thousands mark"):
            load()


def test_12_bit_colour_keeps_its_levels():
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    values = RNG.integers(0, 4096, (8, 9, 3))
    scanlines = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    header = chunk(b"IHDR", struct.pack(">2I5B", 9, 8, 16, 2, 0, 0, 0))
    Path("set/a").mkdir(parents=True)
    Path("set/a/1.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(scanlines)) + chunk(b"IEND", b"")
    )
    np.testing.assert_array_equal(load().modalities["image"].values()[0], np.round(values * 255 / 4095))
