"""Joining files into passes, aligning sensors, and reading events onto them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import edit, write_manifest
from PIL import Image
from runs_of_track import RATE, both_sensors, signal, signal_run, strip, strip_run, write_events

from railfuse.data.manifest import Manifest
from railfuse.data.passes.events import as_written, marked
from railfuse.data.passes.reading import Journey
from railfuse.data.passes.stretches import load_stretches, parts_of
from railfuse.errors import UserError


def passes(path):
    return Journey.read(Manifest(path=path)).passes


def whole(one, name=None):
    name = name or one.lead_name
    return one.read(name, *np.round(one.on_tape(name, one.bounds)).astype(int))


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("seed", range(3))
def test_files_join_by_position_in_whatever_order_they_are_listed(seed, direction):
    values, _ = signal()
    cuts = np.sort(np.random.default_rng(seed).choice(np.arange(500, len(values) - 500, 100), 5, replace=False))
    path = signal_run("run", values, cuts, direction=direction)
    edit(path, lambda table: table.sample(frac=1, random_state=seed))
    [one] = passes(path)
    np.testing.assert_array_equal(whole(one)[:, 0], values)
    assert one.lead.position_at(2000) == pytest.approx(1000 + 10 * direction)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("position", ["1000", "1060"]),
        ("side", ["left", "right"]),
        ("date", ["2024-03-01", "2024-04-01"]),
        ("run", ["a", "b"]),
    ],
)
def test_files_of_other_track_are_not_joined(column, values):
    path = signal_run("run", signal()[0], [9000])
    edit(path, lambda table: table.assign(**{column: values}))
    assert len(passes(path)) == 2


def test_a_named_run_joins_in_its_order_or_reaches_from_position_to_position():
    values, _ = signal()
    path = signal_run("run", values, [6000, 12_000], run="north")
    edit(path, lambda table: table.drop(columns="speed_kmh"))
    [one] = passes(path)
    assert one.length_m == pytest.approx(len(values) / 200)
    edit(path, lambda table: table.drop(columns="position"))
    [one] = passes(path)
    assert np.isnan(one.length_m) and len(whole(one)) == len(values)
    edit(path, lambda table: table.drop(columns="run"))
    assert len(passes(path)) == 3


@pytest.mark.parametrize("turned", [False, True])
def test_frames_keep_their_pixels_and_a_short_last_one_its_direction(turned):
    pixels, _ = strip(events=60)
    [one] = passes(strip_run("run", pixels, [11_990], turned))
    np.testing.assert_array_equal(whole(one)[..., 0], pixels)


@pytest.mark.parametrize("layout", ["own rows", "repeated", "offset"])
def test_a_picture_and_a_signal_are_aligned_by_position(layout):
    pixels, _ = strip()  # 24 m from 1000 m
    path = strip_run("run", pixels, [1600, 3200])
    metres = 995 + np.arange(3 * RATE) / RATE * 15  # a ramp that reads its own position, at 54 km/h
    np.save("run/v.npy", (metres - 1000 + 0.01 * (-1) ** np.arange(len(metres))).astype(np.float32))
    table = pd.read_csv(path).assign(vibration="v.npy", rate=RATE, speed_kmh=54)
    if layout == "own rows":
        own = table[:1].assign(image="", position=995)
        table = pd.concat([table.assign(vibration=""), own])
    elif layout == "offset":
        table["vibration_position"] = 995
    else:
        np.save("run/v.npy", np.load("run/v.npy")[round(RATE / 3) :])
    table.to_csv(path, index=False)
    [one] = passes(path)
    assert one.bounds.tolist() == [0, 4800]
    places = one.on_tape("vibration", np.array([400.0, 4000.0])).round().astype(int)
    assert [one.read("vibration", at, at + 1).item() for at in places] == pytest.approx([2, 20], abs=0.03)


def test_a_recording_beside_many_frames_cannot_be_aligned_without_their_scale():
    path = strip_run("run", strip()[0], [1600], vibration="v.npy", rate=RATE, speed_kmh=36)
    np.save("run/v.npy", signal()[0])
    edit(path, lambda table: table.drop(columns="mm_per_pixel"))
    with pytest.raises(UserError, match="give image a mm_per_pixel"):
        passes(path)


def test_track_that_one_sensor_missed_is_left_out_and_said_so():
    path = strip_run("run", strip()[0])
    np.save("run/v.npy", np.random.default_rng(0).normal(size=RATE))
    edit(path, lambda table: table.assign(vibration="v.npy", rate=RATE, speed_kmh=36))
    journey = Journey.read(Manifest(path=path))
    assert journey.length_m == pytest.approx(10) and "image: 58% left out" in " ".join(journey.notes)


def test_nothing_beyond_a_part_is_read():
    values, _ = signal()
    [one] = passes(signal_run("run", values))
    read = one.part(1000, 1100).read("flux", 900, 1300)[:, 0]
    assert len(read) == 400 and set(read) == set(values[1000:1100])


CLEAN = "recording,start,end,label\n0.npy,2.9,3.1,crack\n1.npy,0.5,0.75,dent\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "March\n\nRecording;Start (s);End (s);Label;note\n1.NPY;0,5;0,75;dent;\n\nrun\\0.npy;2,9;3,1;crack;x\n",
        "label\trecording\tstart\tend\ncrack\t0\t2900 ms\t3100 ms\ndent\t1\t0.5 s\t0.75 s\nFalse alarm\t1\t2\t3\n",
        "recording,start,end,label\n0.npy,2.9,3,crack\n1.npy,0,0.1,crack\n1.npy,0.5,0.75,dent\n1.npy,0.5,0.75,dent\n",
    ],
)
def test_events_as_people_save_them(text):
    [one] = passes(signal_run("run", signal()[0], [6000]))
    Path("events.csv").write_text(text, encoding="utf-8-sig")
    [one] = marked([one], Path("events.csv"), [])
    np.testing.assert_allclose(one.marks.spans, [[5800, 6200], [7000, 7500]])
    assert one.marks.labels.tolist() == ["crack", "dent"]
    written = as_written(one, one.marks.spans)
    assert written.to_numpy().tolist() == [["0.npy", 2.9, 3.1, 1029, 2], ["1.npy", 0.5, 0.75, 1035, 2.5]]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.npy", "7.npy", "line 2.*none of the recordings"),
        ("0.5,0.75", "1000,1500", "line 3.*in seconds"),
        ("2.9,3.1", "3.1,2.9", "line 2.*start < end"),
        ("2.9", "", "line 2: start is no number"),
        ("start", "from", "needs recording, start, end"),
    ],
)
def test_bad_events_are_refused(old, new, words):
    Path("events.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(UserError, match=words):
        marked(passes(signal_run("run", signal()[0], [6000])), Path("events.csv"), [])


def test_events_that_were_marked_on_the_picture_serve_the_signal_alone():
    path = both_sensors()
    whole, alone = (
        Journey.read(Manifest(path=path, events="events.csv", modalities=names)) for names in (None, ["flux"])
    )
    assert list(alone.passes[0].tapes) == ["flux"] and len(alone.passes[0].marks) == 10
    np.testing.assert_allclose(alone.passes[0].marks.spans, whole.passes[0].marks.spans)


def test_without_groups_the_same_track_stays_on_one_side():
    Path("run").mkdir()
    rows = []
    for seed, date in enumerate(["2024-03-01", "2024-04-01"]):
        Image.fromarray(strip(seed=seed)[0]).save(f"run/{seed}.png")
        rows.append({"image": f"{seed}.png", "date": date, "position": 0, "mm_per_pixel": 5})
    Path("events.csv").write_text("recording,start,end\n0.png,100,130\n1.png,4000,4030\n")
    samples = load_stretches(Manifest(path=write_manifest("run", rows), events="events.csv"))
    assert samples.meta["group"].nunique() == 12 and samples.meta.groupby("position")["group"].nunique().max() == 1
    assert samples.classes == ["background", "event"]
    assert sum(len(one.marks) for one, *_ in parts_of(samples)) == 2


@pytest.mark.parametrize(("position", "is_one_group"), [(5000, True), (1000, False), ("", True)])
def test_blocks_of_track_keep_a_file_and_its_copy_on_one_side(position, is_one_group):
    values, truth = signal()
    other, _ = signal(seed=2)
    path = signal_run("data", np.concatenate([values, other, 3 * values]), [len(values), 2 * len(values)])
    edit(path, lambda table: table.assign(position=[1000, 3000, position] if position else ""))
    samples = load_stretches(Manifest(path=path, events=write_events("events.csv", "0.npy", truth)))
    sides = samples.meta.groupby(samples.meta["recording"].str[0])["split_group"].agg(set)
    assert sides["0"] == sides["2"] and sides["1"] - sides["0"]
    assert (len(sides["0"]) == 1) == is_one_group
