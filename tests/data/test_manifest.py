import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from fakes import RATE, edit, recordings
from PIL import Image

from railfuse.data import cache, windows
from railfuse.data.checks import suspicions
from railfuse.data.manifest import Manifest
from railfuse.data.readers import signals
from railfuse.data.splits import Grouped
from railfuse.errors import UserError
from railfuse.features.spectra import band_spectrum


def load(path, **settings):
    return Manifest(path=str(path), **settings).load()


def table(text, **settings):
    Path("m.csv").write_text(text)
    return load("m.csv", **settings)


FORMS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "stray spaces": lambda text: text.replace(",", " , "),
    "title": lambda text: "Recordings of March\n,,,,\n" + text,
    "title with commas": lambda text: "Rig 2, March\n" + text,
    "units row": lambda text: text.replace("rate\n", "rate\n,,,,Hz\n"),
    "kilohertz header": lambda text: text.replace("rate", "Sampling rate (kHz)").replace(",400", ",0.4"),
    "units in cells": lambda text: text.replace(",400", ",0.4 kHz"),
    "empty rows": lambda text: text.replace("\n", "\n\n,,,,\n"),
    "trailing separators": lambda text: text.replace("\n", ",,\r\n"),
    "header case": lambda text: text.replace("label,group,sound", "Label,GROUP,Sound"),
    "label case": lambda text: text.replace("\nbad", "\nBAD ", 1),
    "repeated header": lambda text: text.replace("\ngood", "\nlabel,group,sound,vibration,rate\ngood", 1),
    "file case": lambda text: text.replace(".csv#acc", ".CSV#ACC"),
    "backslashes": lambda text: text.replace("#mic,", "#mic,..\\data\\"),
    "byte-order mark": lambda text: "\ufeff" + text,
}


@pytest.mark.parametrize("form", FORMS)
def test_manifest_forms_equal_the_clean_one(form):
    path = recordings()
    clean = load(path).fingerprint()
    path.write_bytes(FORMS[form](path.read_text()).encode())
    assert load(path).fingerprint() == clean


def test_workbook_and_utf16_manifests_equal_the_clean_one():
    path = recordings()
    pd.read_csv(path).to_excel("data/list.xlsx", index=False, startrow=1)
    pd.read_csv(path).to_csv("data/list.txt", index=False, sep="\t", encoding="utf-16")
    assert load("data/list.xlsx").fingerprint() == load("data/list.txt").fingerprint() == load("data").fingerprint()


def test_names_stay_as_typed():
    samples = table("label,group,x\nNA,01,0.1\nNone,1,0.2\nNA,1.10,0.3\n,1.1,0.4\nNone,1.1,0.5\n")
    assert samples.classes == ["NA", "None"] and list(samples.meta["group"]) == ["01", "1", "1.10", "1.1"]
    assert "1 rows with a blank label skipped" in samples.notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive_in_a_short_file(encoding):
    Path("m.csv").write_bytes("label,x,rpm\nÉcaillé,1,n/a\nß–°,2,9\n".encode(encoding))
    assert load("m.csv").classes == ["ß–°", "Écaillé"]


def test_a_feature_table_leaves_out_what_is_no_measurement():
    rows = [f"a,{i},{i + 7},{i / 2},{50 + i % 3},{i % 4},{i % 3},{i % 5},note" for i in range(9)]
    text = "\n".join(["label,id,row_number,Time (s),speed,rise_time,crest_index,sample_entropy,remark", *rows])
    assert table(text).modalities["features"].channels == ("rise_time", "crest_index", "sample_entropy")
    assert table(text, features=["speed"]).modalities["features"].values()[:2, 0].tolist() == [50, 51]


def test_windows_are_aligned_across_rates_and_the_rest_is_counted():
    np.save("slow.npy", np.arange(260) / 100)
    np.save("fast.npy", np.arange(3500) / 1000)
    np.save("short.npy", np.ones(50))
    samples = table("label,a,b,a_rate,rate\nx,slow.npy#1,fast.npy#1,100,1000\ny,short.npy#1,fast.npy#1,100,1000\n")
    slow, fast = samples.modalities.values()
    assert [s[0, 0] for s in slow.take([0, 1])] == [s[0, 0] for s in fast.take([0, 1])] == [0, 1]
    assert (slow.lengths().tolist(), fast.lengths().tolist()) == ([100, 100, 50], [1000, 1000, 500])
    assert any(note.startswith("4.5 s left out") for note in samples.notes)


def test_recordings_are_resampled_to_the_lowest_rate():
    for rate in (8000, 44_100):
        soundfile.write(f"{rate}.wav", 0.5 * np.sin(2 * np.pi * 300 * np.arange(rate) / rate), rate)
    samples = table("label,sound\na,8000.wav\nb,44100.wav\n")
    one, other = samples.modalities["sound"].values()
    np.testing.assert_allclose(other[:, 100:-100], one[:, 100:-100], atol=1e-3)
    np.testing.assert_allclose(one[0, 100:-100], soundfile.read("8000.wav")[0][100:-100], atol=1e-3)
    assert "resampled from 44100 to 8000 Hz, and all limited to 3200 Hz" in samples.notes[-1]


def test_channels_are_matched_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["x", "y"])
    frame.to_csv("a.csv", index=False)
    frame[["y", "x"]].to_csv("b.csv", index=False)
    np.testing.assert_array_equal(*table("label,v,rate\na,a.csv,20\nb,b.csv,20\n").modalities["v"].values())
    frame.rename(columns={"y": "temperature"}).to_csv("b.csv", index=False)
    with pytest.raises(UserError, match="x, temperature"):
        load("m.csv")


def test_class_folders_with_pictures_of_mixed_sizes():
    for number, name in enumerate(["cracked/rail 1/a", "cracked/rail 1/b", "fine/c"]):
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (10 + number, 20), number).save(f"set/{name}.png")
        np.save(f"set/{name}.npy", np.sin(np.arange(300.0) + number))
    Path("set/fine/Thumbs.db").touch()
    samples = load("set", rate=100)
    assert list(samples.meta["group"]) == ["rail 1", "rail 1", "fine/c"] and samples.classes == ["cracked", "fine"]
    assert samples.modalities["signal"].lengths().tolist() == [300] * 3 and "Thumbs.db" in samples.notes[0]


def test_copies_never_lie_on_both_sides_and_are_reported():
    path = recordings()
    pd.read_csv("data/r00.csv").to_csv("data/r01.csv", sep=";", decimal=",", index=False)
    samples = load(path)
    for seed in range(12):
        tested = set(samples.column("group")[Grouped().sides(samples, seed)[1]])
        assert ("g00" in tested) == ("g01" in tested)
    assert suspicions(samples) == ["copies: r01.csv repeats r00.csv"]


def test_dead_and_clipped_channels_and_a_giveaway_are_reported():
    path = recordings()
    for name in ("r00", "r01"):
        edit(f"data/{name}.csv", lambda t: t.assign(mic=0))
    edit("data/r10.csv", lambda t: t.assign(acc=t["acc"].astype(float).clip(-1, 1)))
    edit(path, lambda t: t.assign(operator=t["label"].map({"bad": "day", "good": "night"}), load=[1, 2] * 4))
    found = suspicions(load(path))
    starts = ["sound is constant in 4 samples", "vibration is clipped in 2 samples: r10.csv", "column operator gives"]
    assert all(map(str.startswith, found, starts, strict=True))


def test_the_cache_follows_content_and_settings_and_parses_each_file_once(monkeypatch):
    path, parsed, parse = recordings(), [], signals.open_channels
    monkeypatch.setattr(signals, "open_channels", lambda file: parsed.append(file.name) or parse(file))
    first = load(path).fingerprint()
    assert len(parsed) == 8
    assert load(path).fingerprint() == first != load(path, window_s=0.5).fingerprint()
    assert len(parsed) == 8
    edit("data/r00.csv", lambda t: t.assign(mic=t["mic"][::-1].to_numpy()))
    assert load(path).fingerprint() != first and parsed[8:] == ["r00.csv"]


@pytest.mark.parametrize("fault", ["deleted", "flipped", "cut", "json"])
def test_a_lost_or_damaged_cache_heals(fault):
    path = recordings()
    samples = load(path)
    expected, values = samples.modalities["sound"].derive(band_spectrum, count=8), samples.modalities["sound"].values()
    if fault == "deleted":
        shutil.rmtree(cache.folder())
    else:
        for file in cache.folder().rglob("*.json" if fault == "json" else "*.bin"):
            file.write_bytes(file.read_bytes()[::-1] if fault == "flipped" else file.read_bytes()[:9])
        samples = load(path)
    np.testing.assert_array_equal(samples.modalities["sound"].values(), values)
    np.testing.assert_array_equal(
        samples.take([9, 2]).modalities["sound"].derive(band_spectrum, count=8), expected[[9, 2]]
    )


def test_sizes_past_the_limits_are_refused(monkeypatch):
    monkeypatch.setattr(windows, "MAX_SAMPLES", 10)
    with pytest.raises(UserError, match="16 windows exceed"):
        load(recordings())
    with pytest.raises(UserError, match="under 8 points"):
        load(recordings(), window_s=2 / RATE)


@pytest.mark.parametrize(
    ("name", "count", "groups"),
    [("cwru", 144, 9), ("motor", 200, 5), ("corrugation", 105, 20), ("rail_images", 678, 372)],
)
def test_the_real_recordings(shared, name, count, groups):
    samples = load(shared / name / "manifest.csv")
    assert (samples.name, len(samples), samples.meta["group"].nunique()) == (name, count, groups)
