"""Files as loggers, oscilloscopes and MATLAB write them."""

import struct
from pathlib import Path

import h5py
import matio
import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile

from railfuse.data.manifest import Manifest
from railfuse.errors import UserError

VALUES = np.random.default_rng(0).uniform(-0.9, 0.9, (100, 2)).round(4)
X, Y = VALUES.T
TIME = np.arange(100) / 1000


def load(cell, rate="", **settings):
    pd.DataFrame({"sensor": [cell], "rate": rate, "load_kn": 4}).to_csv("m.csv", index=False)
    return Manifest(path="m.csv", **settings).load(labelled=False).modalities["sensor"]


def assert_read(cell, rate="", values=VALUES, own_rate=1000, atol=1e-6):
    signal = load(cell, rate, window_s=None)
    np.testing.assert_allclose(signal.values()[0].T, values.reshape(len(values), -1), atol=atol)
    assert signal.rate == own_rate


def lines(*columns, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in zip(*columns, strict=True))


def lvm(x_columns="One", segments=1, count=100, separator="\t", mark=".", restart=False, headers=True, step="0.001000"):
    top = [
        "LabVIEW Measurement|",
        "Separator|" + ("Tab" if separator == "\t" else "Comma"),
        f"Decimal_Separator|{mark}",
    ]
    rows = [*top, f"X_Columns|{x_columns}", "Date|2024/01/02", "***End_of_Header***|", "|"]
    between = "||" if x_columns == "Multi" else "|"
    for number, part in enumerate(np.array_split(np.arange(count), segments)):
        if headers or not number:
            settings = {"Samples": len(part), "Date": "2024/01/02", "Time": "10:00:00.5", "Y_Unit_Label": "g"}
            rows += [
                "Channels|2||",
                *(f"{name}|{value}{between}{value}|" for name, value in (settings | {"Delta_X": step}).items()),
            ]
            rows += [
                "***End_of_Header***|||",
                "X_Value|Axial|" + "X_Value|" * (x_columns == "Multi") + "Radial|Comment",
            ]
        for point in part:
            time = "" if x_columns == "No" else f"{TIME[point - restart * part[0]]:.6f}"
            cells = [time, X[point], *[time] * (x_columns == "Multi"), Y[point], *["a note"] * int(point == 3)]
            rows.append("|".join(map(str, cells)))
        rows.append("|")
    return "\r\n".join(rows).replace(".", mark).replace("|", separator)


LVM = {
    "one": {},
    "several X columns": {"x_columns": "Multi"},
    "no X column": {"x_columns": "No"},
    "few rows": {"x_columns": "No", "count": 10},
    "segments": {"segments": 4},
    "segments that start again": {"segments": 4, "restart": True, "x_columns": "Multi"},
    "segments without X": {"segments": 2, "x_columns": "No"},
    "segments under one header": {"segments": 3, "headers": False},
    "commas": {"separator": ","},
    "decimal commas": {"mark": ",", "segments": 2},
}


@pytest.mark.parametrize("form", LVM)
def test_lvm(form):
    Path("a.lvm").write_bytes(lvm(**LVM[form]).encode())
    assert_read("a.lvm", values=VALUES[: LVM[form].get("count")])
    assert load("a.lvm", 500).channels == ("Axial", "Radial") and load("a.lvm", 500).rate == 1000


def test_a_rounded_lvm_interval_gives_way_to_a_rate_that_it_rounds():
    Path("a.lvm").write_text(lvm("No", step="0.000020"))
    assert load("a.lvm", 51_200).rate == 51_200


BESIDE = ["Record Length,1.0e+02", "Sample Interval,1.0e-03", "Trigger Point,50", ",", "Source,CH1", *[","] * 95]
STAMPS = pd.date_range("2024-03-01 23:59:59.95", periods=100, freq="ms")
TEXTS = {
    "settings beside": lines(BESIDE, [""] * 100, TIME - 0.05, X, Y, [""] * 100),
    "settings above": "Model,MSO4\nSample Interval,0.001\nRecord Length,100\n,\nTIME,CH1,CH2\n" + lines(TIME, X, Y),
    "settings under their names": "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-5.0e-02,1.000000e-03\n"
    + lines(range(100), X, Y, [""] * 100),
    "a rate in the preamble": "# Sampling rate: 1 kHz\n" + lines(X, Y),
    "a row of units": "x-axis,1,2\nsecond,Volt,Volt\n" + lines(TIME, X, Y),
    "a time for each channel": "Time (s),a,Time (s),b\n" + lines(TIME, X, TIME, Y),
    "milliseconds": "millis,a,b\n" + lines(range(5000, 5100), X, Y),
    "Chinese": "时间(s),a,b\n" + lines(TIME, X, Y),
    "any name with a unit": "Dauer [ms];a;b\n" + lines(range(100), X, Y, separator=";"),
    "units after spaces": "t (ms) a (g) b (g)\n" + lines(range(100), X, Y, separator=" "),
    "nanoseconds since 1970": "time,a,b\n" + lines(STAMPS.as_unit("ns").astype(int), X, Y),
    "ISO stamps": "when,a,b\n" + lines(STAMPS, X, Y),
    "times of day, over midnight": "when;a;b\n" + lines(STAMPS.strftime("%d.%m.%Y %H:%M:%S,%f"), X, Y, separator=";"),
    "a counter that wraps": "micros,a,b\n" + lines((np.arange(100) * 1000 - 30_000) % 2**32, X, Y),
    "lines ended by semicolons": "time_s,a,b;\n" + lines(TIME, X, Y, end=";\n"),
    "a row for each channel": lines(["Time (s)", "a", "b"], *np.c_[TIME, VALUES].tolist()),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_that_gives_its_own_rate(form):
    Path("a.csv").write_text(TEXTS[form], encoding="utf-8")
    assert_read("a.csv")
    assert_read("a.csv", 1000)
    with pytest.raises(UserError, match=r"about 1e\+03 Hz|about 1000 Hz"):
        load("a.csv", 250)


PLAIN = {
    "2021.05.01.09.15.00": lines(X, Y, separator="\t"),
    "run.log": lines(X, Y),
    "clock.csv": lines([10] * 100, [21] * 100, [7] * 30 + [8] * 70, (970_000 + 1000 * np.arange(100)) % 10**6, X, Y),
    "late packets.csv": "arrival,a,b\n" + lines(np.arange(100) - 2 * (np.arange(100) % 40 == 9), X, Y),
    "closing remark.csv": "a,b\n" + lines(X, Y) + "*** End of data ***\n",
    "rows.csv": lines(*VALUES.tolist()),
    "european rows.csv": lines(*VALUES.tolist(), separator=";").replace(".", ","),
    "records.dat": "999,999;" + lines(X, Y, end=";") + "111,111;",
    "activity.txt": lines([33] * 100, ["Jogging"] * 100, X, Y, end=";\n"),
    "counting seconds.csv": "Time (s),a,b\n" + lines(range(100), X, Y),
    "a sensor in ms.csv": "a,latency (ms)\n" + lines(X, Y),
    "gaps.csv#a#b": "a,Speed,note,b,fix\n"
    + lines(X, ["NaN", "", *range(98)], [0, "ERR", *range(98)], Y, [1, *[""] * 99]),
}


@pytest.mark.parametrize("cell", PLAIN)
def test_text_that_does_not(cell):
    Path(cell.partition("#")[0]).write_text(PLAIN[cell])
    assert_read(cell, 1000)


def test_a_signal_in_one_long_row(monkeypatch):
    monkeypatch.setattr("railfuse.data.readers.signal_table.HEAD_BYTES", 200)
    Path("a.csv").write_text(",".join(map(str, np.tile(X, 30))))
    assert_read("a.csv", 1000, np.tile(X, 30))


@pytest.mark.filterwarnings("ignore:duration_to_mat")
@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_tables_and_timetables(version):
    table = pd.DataFrame({"y": X, "x": Y})
    matio.save_to_mat("table.mat", {"run": table}, version=version)
    assert_read("table.mat", 1000)
    assert_read("table.mat#x", 1000, Y)
    matio.save_to_mat(
        "timetable.mat", {"run": table.set_index(pd.to_timedelta(np.arange(100), "ms").as_unit("ms"))}, version=version
    )
    assert_read("timetable.mat")


@pytest.mark.parametrize("cell", ["a.mat", "a.mat#data"])
def test_a_matrixs_column_of_times_is_no_channel(cell):
    scipy.io.savemat("a.mat", {"data": np.c_[TIME, VALUES]})
    assert_read(cell, 1000)


@pytest.mark.parametrize(
    ("scalars", "stated", "rate"),
    [
        ({"sr": 2000, "rate": 25}, 1000, 2000),
        ({"rate": 25}, 1000, 1000),
        ({"rate": 2000}, 1000, 2000),
        ({"rate": 400}, "", 400),
    ],
)
def test_a_scalar_called_rate_may_be_the_shafts(scalars, stated, rate):
    scipy.io.savemat("a.mat", {"bearing": {"gs": X} | scalars})
    assert load("a.mat", stated).rate == rate


@pytest.mark.parametrize(
    ("scalar", "stated", "cause"), [(1797, 12_000, "may be a shaft"), (25, "", "no sampling rate")]
)
def test_a_doubtful_scalar_is_refused(scalar, stated, cause):
    scipy.io.savemat("a.mat", {"gs": X, "rate": scalar})
    with pytest.raises(UserError, match=cause):
        load("a.mat", stated)


def test_hdf5_datasets_records_and_attributes():
    with h5py.File("a.h5", "w") as file:
        file["rig/acc"] = VALUES.T
        file["rig/acc"].attrs["SamplingRate"] = 1000
        file["rig/slow"] = X[:10]
        file["rig/slow"].attrs["fs"] = 100
        file["log"] = np.rec.fromarrays([TIME, X, Y], names="time_s,a,b")
        file["note"] = "text"
    assert_read("a.h5#acc")
    assert_read("a.h5#rig/slow", values=X[:10], own_rate=100)
    assert_read("a.h5#log.a#log.b")
    with pytest.raises(UserError, match="differ in length or rate"):
        load("a.h5")


@pytest.mark.parametrize("binary", [0, 1])
def test_uff_58(binary):
    import pyuff

    common = {"type": 58, "binary": binary, "rsp_node": 1, "ref_node": 1, "ref_dir": 1, "abscissa_spacing": 1}
    common |= {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0}
    sets = [common | {"func_type": 1, "rsp_dir": way, "data": values, "x": TIME} for way, values in ((1, X), (3, Y))]
    spectrum = common | {"func_type": 4, "rsp_dir": 1, "data": X[:20] * 1j, "x": np.arange(20.0)}
    pyuff.UFF("a.uff").write_datasets([*sets, spectrum], "add")
    assert_read("a.uff")
    assert_read("a.uff#1z", values=Y)


@pytest.mark.parametrize(("name", "version"), [("a.mf4", "4.10"), ("a.mdf", "3.30")])
def test_mdf(name, version):
    from asammdf import MDF, Signal

    with MDF(version=version) as file:
        raw = Signal((X * 1e4).round().astype(np.int16), TIME, name="a", conversion={"a": 1e-4, "b": 0})
        file.append([raw, Signal(Y, TIME, name="b", unit="g")])
        file.append([Signal(X[:10], TIME[::10], name="Speed")])
        file.save(name)
    assert_read(name)


def write_tdms():
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter("a.tdms") as writer:
        for part in (slice(50), slice(50, None)):
            last = writer._file.tell()
            writer.write_segment(
                [
                    ChannelObject("g", name, values[part], {"wf_increment": 1e-3})
                    for name, values in (("a", X), ("b", Y))
                ]
            )
    return bytearray(Path("a.tdms").read_bytes()), last


def test_tdms_whose_length_was_never_written():
    content, last = write_tdms()
    content[last + 12 : last + 20] = b"\xff" * 8
    Path("a.tdms").write_bytes(content)
    assert_read("a.tdms")
    Path("a.tdms").write_bytes(content[:-84])
    assert_read("a.tdms", values=VALUES[:89])


@pytest.mark.parametrize(("riff", "data"), [(0, 0), (8, 0), (36, 0), (0xFFFFFFFF, 0xFFFFFFFF)])
def test_wav_whose_length_was_never_written(riff, data):
    soundfile.write("a.wav", VALUES, 1000)
    content = Path("a.wav").read_bytes()
    Path("a.wav").write_bytes(
        b"RIFF" + struct.pack("<I", riff) + content[8:40] + struct.pack("<I", data) + content[44:]
    )
    assert_read("a.wav", atol=1e-4)


def test_a_wav_file_is_read_in_place_and_a_change_to_it_is_noticed():
    soundfile.write("a.wav", VALUES, 1000)
    signal = load("a.wav#2")
    np.testing.assert_array_equal(signal.values()[0, 0], soundfile.read("a.wav", dtype="float32")[0][:, 1])
    assert not list(Path("outputs/cache").rglob("*.bin"))
    signal = load("a.wav#2")
    soundfile.write("a.wav", -VALUES, 1000)
    with pytest.raises(UserError, match="changed during the run"):
        signal.values()


def test_a_backup_of_a_file_that_is_read_in_place_is_no_change_to_it(monkeypatch):
    soundfile.write("a.wav", VALUES, 1000)
    signal = load("a.wav#2")
    before = Path("a.wav").stat().st_ctime_ns
    while Path("a.wav").stat().st_ctime_ns == before:
        Path("a.wav").chmod(0o444)
    expected = soundfile.read("a.wav", dtype="float32")[0][:, 1]
    np.testing.assert_array_equal(signal.values()[0, 0], expected)
    monkeypatch.delattr("railfuse.data.recordings._content")  # it is hashed once for each touch
    np.testing.assert_array_equal(signal.values()[0, 0], expected)


@pytest.mark.parametrize(
    ("cell", "cause"), [("a.bin", "no known ending"), ("a.h5#acc", "cannot be read"), ("b.xyz#acc", "not there")]
)
def test_a_file_that_cannot_be_read_never_makes_a_feature_table(cell, cause):
    for name in ("a.bin", "a.h5"):
        Path(name).write_bytes(VALUES.tobytes())
    with pytest.raises(UserError, match=cause):
        load(cell, 1000)
