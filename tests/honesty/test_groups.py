"""Every table says what was held out, and copies and respelt names stay together."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from fakes import edit, recordings, train_on, write_manifest
from PIL import Image, ImageEnhance
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from railfuse import Fixed, Grouped, Manifest, Paper, UserError

QUICK = "method=majority", "seeds=2", "output_dir=run"


def bearings(**columns):
    """Six bearings of two classes, each at four loads, as a feature table."""
    bearing, load = np.divmod(np.arange(24), 4)
    table = pd.DataFrame({"label": np.array(["a", "b"])[bearing % 2], "x": np.random.default_rng(0).normal(size=24)})
    known = {"bearing": np.char.add("B", bearing.astype(str)), "load": np.char.add("L", load.astype(str))}
    table.assign(
        **{name: known.get(values, values) if isinstance(values, str) else values for name, values in columns.items()}
    ).to_csv("t.csv", index=False)
    return "t.csv"


def caption(path, split=None, **settings):
    return str((split or Grouped()).caption(Manifest(path=path, **settings).load()))


def test_holding_out_by_a_condition_says_that_it_leaks(railfuse):
    ran = railfuse(*train_on(bearings(group="bearing", load_hp="load")), "dataset.group=load_hp", *QUICK)
    for text in (ran.out, *(Path("run", name).read_text() for name in ("results.csv", "summary.md", "report.html"))):
        assert "by load_hp; leaky: each group is on both sides" in text


def test_an_honest_split_says_only_what_it_holds_out(railfuse):
    ran = railfuse(*train_on(bearings(group="bearing", load_hp="load")), *QUICK)
    assert "grouped split by group, 2 seeds" in ran.out and set(pd.read_csv("run/results.csv")["split"]) == {"grouped"}


def test_shared_groups_with_several_labels_are_no_leak():
    assert caption(bearings(group="load", unit_no="bearing"), group="unit_no") == "grouped split by unit_no"


def test_a_specimen_that_the_groups_cut_through_is_a_leak_but_a_finer_diagnosis_is_not():
    halves = [f"g{row // 2}" for row in range(24)]
    assert caption(bearings(group=halves, bearing_id="bearing")).endswith("leaky: each bearing_id is on both sides")
    assert "leaky" not in caption(bearings(group=halves, fault="bearing"))
    assert "leaky: each brg is" in caption(bearings(load_hp="load", brg="bearing"), group="load_hp")


def test_fixed_and_shuffled_splits_say_so_too():
    sides = ["train"] * 14 + ["test"] * 10
    path = bearings(group="bearing", split=sides)
    assert caption(path, Fixed(), group="recording").endswith("group is on both sides for 1 of its 6 values")
    assert caption(bearings(bearing_id="bearing"), Paper()) == "paper (leaky) split by sample"


@pytest.mark.parametrize("column", ["bearing_id", "Motor No", "whatever"])
def test_a_column_that_looks_like_the_specimen_must_be_chosen_or_declined(railfuse, column):
    command = *train_on(bearings(**{column: "bearing"})), *QUICK
    name = column.lower().replace(" ", "_")
    railfuse(*command).refused(f"dataset.group={name}", "dataset.group=recording")
    assert f"by {name}, 2 seeds" in railfuse(*command, f"dataset.group={name}").out
    declined = railfuse(*command, "dataset.group=recording", "output_dir=other")
    assert f"by recording; leaky: each {name} is on both sides" in declined.out


def test_a_condition_or_another_name_for_the_class_needs_no_choice(railfuse):
    path = bearings(load_hp="load", description=np.array(["worn", "new"])[np.arange(24) // 4 % 2])
    assert railfuse(*train_on(path), *QUICK).code == 0


def test_class_folders_say_by_recording_in_every_table(railfuse):
    for number in range(8):
        Path("set", "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        soundfile.write(f"set/{'ab'[number % 2]}/{number}.wav", np.random.default_rng(number).normal(0, 0.1, 800), 400)
    ran = railfuse(*train_on("set"), *QUICK)
    files = "results.csv", "predictions.csv", "splits.csv", "summary.csv", "summary.md", "summary.tex", "report.html"
    assert all("by recording" in text for text in (ran.out, *(Path("run", name).read_text() for name in files)))


def test_a_real_column_called_recording_wins():
    path = bearings(recording="bearing")
    assert [Manifest(path=path, group=name).load().meta["group"].nunique() for name in ("recording", "row")] == [6, 24]


def signal(seed, points=6000):
    """Two channels of coloured noise under a tone."""
    noise = lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(0, 0.03, (2, points))).T
    return noise + 0.1 * np.sin(np.arange(points) / 9)[:, None]


def save_csv(values, digits="%.18e", names="x,y"):
    np.savetxt("copy.csv", values, digits, ",", header=names, comments="")
    return "copy.csv"


def save_wav(values, depth="PCM_16"):
    soundfile.write("copy.wav", values, 1000, depth)
    return "copy.wav"


COPIES = {
    "six decimals": lambda values: save_csv(values, "%.6f"),
    "four digits": lambda values: save_csv(values, "%.4g"),
    "16 bits": save_wav,
    "8 bits": lambda values: save_wav(3 * values, "PCM_U8"),
    "clipped": lambda values: save_wav((5 * values).clip(-1, 1)),
    "rescaled": lambda values: save_csv(9.81 * values + 2),
    "inverted": lambda values: save_csv(-values),
    "columns swapped": lambda values: save_csv(values[:, ::-1]),
    "columns and names swapped": lambda values: save_csv(values[:, ::-1], names="y,x"),
    "cut at the end": lambda values: save_csv(values[:3001]),
    "cut at both ends": lambda values: save_csv(values[1237:1900]),
    "all of it": lambda values: save_wav(0.3 * values[777:4000, ::-1]),
}


def split_groups(files):
    rows = [{"label": "ab"[row % 2], "group": f"g{row}", "v": file, "rate": 1000} for row, file in enumerate(files)]
    samples = Manifest(path=write_manifest(".", rows)).load()
    return samples.meta.groupby("group", sort=False)["split_group"].first().tolist()


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_one_however_it_was_saved(kind):
    for seed in range(5):
        pd.DataFrame(signal(seed), columns=["x", "y"]).to_csv(f"{seed}.csv", index=False)
    files = [*(f"{seed}.csv" for seed in range(5)), COPIES[kind](signal(2))]
    assert split_groups(files) == ["g0", "g1", "g2", "g3", "g4", "g2"]


def test_clips_that_overlap_stay_together():
    for clip in range(6):
        np.save(f"{clip}.npy", signal(clip // 3)[clip % 3 * 500 :][:1000])
    assert split_groups([f"{clip}.npy" for clip in range(6)]) == ["g0"] * 3 + ["g3"] * 3


TIME = np.arange(4000)
ALIKE = {
    "mains current with faint noise": lambda rng: np.sin(TIME / 7) + rng.normal(0, 0.003, len(TIME)),
    "one pulse train in noise": lambda rng: np.exp(-(TIME % 400) / 20) * np.sin(TIME) + rng.normal(0, 0.01, len(TIME)),
    "a pure tone at any level": lambda rng: rng.uniform(1, 2) * np.sin(2 * np.pi * TIME / 50),
    "a shared excitation": lambda rng: np.column_stack([signal(9, 4000)[:, 0], rng.normal(size=len(TIME))]),
    "coarse whole numbers": lambda rng: rng.normal(0, 1, len(TIME)).round(),
}


@pytest.mark.parametrize("kind", ALIKE)
def test_recordings_that_are_merely_alike_are_no_copies(kind):
    for seed in range(8):
        np.save(f"{seed}.npy", ALIKE[kind](np.random.default_rng(seed)))
    assert len(set(split_groups([f"{seed}.npy" for seed in range(8)]))) == 8


@pytest.mark.parametrize(
    "save",
    [
        lambda picture: picture.save("copy.jpg", quality=85),
        lambda picture: picture.resize((60, 45)).save("copy.jpg", "PNG"),
        lambda picture: ImageEnhance.Brightness(picture).enhance(0.7).save("copy.jpg", "PNG"),
    ],
    ids=["jpeg", "halved", "darker"],
)
def test_a_copy_of_a_picture_is_one_and_shared_stripes_make_none(save):
    stripes = np.random.default_rng(9).uniform(60, 180, 120)
    for seed in range(5):
        texture = 60 * gaussian_filter(np.random.default_rng(seed).normal(size=(90, 120)), 1.5)
        Image.fromarray((stripes + texture).astype(np.uint8)).save(f"{seed}.png")
    save(Image.open("3.png"))
    assert split_groups([*(f"{seed}.png" for seed in range(5)), "copy.jpg"]) == ["g0", "g1", "g2", "g3", "g4", "g3"]


def table_groups(values):
    rows = np.arange(len(values))
    table = (
        pd.DataFrame(values)
        .add_prefix("f")
        .assign(label=rows % 20 % 2, group=np.char.add("g", (rows % 20).astype(str)))
    )
    table.to_csv("t.csv", index=False)
    return Manifest(path="t.csv").load().meta["split_group"].nunique()


@pytest.mark.parametrize(("columns", "levels"), [(1, 50), (3, 4), (4, 10), (12, 2)])
def test_equal_rows_of_whole_numbers_join_no_groups(columns, levels):
    assert table_groups(np.random.default_rng(0).integers(0, levels, (400, columns))) == 20


def test_close_rows_of_features_that_rise_together_join_no_groups():
    level = np.random.default_rng(0).lognormal(size=(2000, 1))
    assert table_groups(level ** np.array([1, 1.01, 2])) == 20


@pytest.mark.parametrize("copy", [lambda row: row, lambda row: row.round(6)], ids=["exact", "six decimals"])
@pytest.mark.parametrize("scale", [None, 10_000], ids=["fractions", "counts"])
def test_a_repeated_row_of_real_measurements_is_a_copy(copy, scale):
    values = np.random.default_rng(0).normal(size=(200, 5))
    values = (values * scale).round() if scale else values
    values[7] = copy(values[1])
    assert table_groups(values) == 19


def classes(*labels):
    rows = "".join(f"{label};{row * row / 7}\n" for row, label in enumerate(labels))
    Path("t.csv").write_text("label;x\n" + rows)
    return Manifest(path="t.csv").load()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "1.0", "01", "1,0", "2"], ["1", "2"]),
        (["inner race", "inner_race", "Inner-Race", "InnerRace", "inner race", "ball"], ["ball", "inner race"]),
        (["OR007", "OR_007", "or 007", "OR007", "OR014"], ["OR007", "OR014"]),
    ],
)
def test_spellings_of_one_label_are_one_class_and_the_user_is_told(labels, expected):
    samples = classes(*labels)
    assert samples.classes == expected and "taken for one class" in " ".join(samples.notes)


def test_labels_that_differ_stay_apart():
    labels = ["-1", "1", "12", "1_2", "A+", "A-", "NA", "None"]
    assert classes(*labels).classes == labels


def test_what_programs_write_for_a_blank_is_one():
    samples = classes("a", "b", "nan", "N/A", "NaN", "#N/A", "NULL", "NA")
    assert samples.classes == ["a", "b", "NA"] and "5 rows with a blank label skipped" in samples.notes[0]


def test_labels_that_may_be_one_number_or_two_codes_are_refused_by_name():
    with pytest.raises(UserError, match=r"'1\.1', '1\.10'"):
        classes("1.1", "1.10", "2")


def test_spellings_of_one_group_stay_on_one_side_and_a_missing_group_is_refused():
    path = recordings()
    edit(path, lambda table: table.assign(group=["B1", "b_1", "7", "7.0", "c", "d", "e", "f"]))
    assert Manifest(path=path).load().meta["split_group"].nunique() == 6
    edit(path, lambda table: table.replace("c", "nan"))
    with pytest.raises(UserError, match="line 6: group is blank"):
        Manifest(path=path).load()
