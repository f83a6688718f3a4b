"""Every form of a signal file gives the clean file's values, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile
from PIL import Image

from railfuse.data.recordings import Recording
from railfuse.errors import UserError

VALUES = np.random.default_rng(0).uniform(-0.9, 0.9, (40, 2)).round(4)
TABLE = pd.DataFrame(VALUES, columns=["x", "y"])
CLEAN = TABLE.to_csv(index=False)
BODY = CLEAN.removeprefix("x,y\n")
TIMED = TABLE.assign(t=np.arange(40) / 100)[["t", "x", "y"]]
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")


def read(cell):
    return Recording.from_cell(cell, Path()).entry().read()


TEXTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "comma and space": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no header": BODY,
    "numbered header": "0,1\n" + BODY,
    "title": "Run 4 of the rig\n\n" + CLEAN,
    "title without header": "Run 4\n" + BODY,
    "preamble": "Logger,LX-10\nRate,1000\nChannels,2\n" + CLEAN,
    "long preamble": "".join(f"setting {i}: on\n" for i in range(60)) + CLEAN,
    "commented header": "# x y\n" + BODY.replace(",", " "),
    "units row": "x,y\nm/s²,g\n" + BODY,
    "units row under time": TIMED.to_csv(index=False).replace("y\n", "y\ns,m/s^2,[mV]\n", 1),
    "units in names": "x (g),y [g]\n" + BODY,
    "empty rows": CLEAN.replace("\n", "\n\n", 5) + ",\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "excel hint": "sep=;\n" + EUROPEAN,
    "time column": TIMED.rename(columns={"t": " Time (s) "}).to_csv(index=False),
    "unnamed time column": TIMED.to_csv(index=False, header=False),
    "row numbers": TABLE.to_csv(),
    "timestamps": TIMED.assign(t=pd.date_range("2024", periods=40, freq="s")).to_csv(index=False),
    "meter and speed": TABLE.assign(Meter=1.5, Speed=67).to_csv(index=False),
    "unicode minus": CLEAN.replace("-", "−"),
    "exponents": TABLE.to_csv(index=False, float_format="%.6E"),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_forms(form):
    Path("a.csv").write_bytes(TEXTS[form].encode())
    np.testing.assert_allclose(read("a.csv"), VALUES, atol=1e-7)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    Path("a.txt").write_bytes(("größe,y\n" + BODY).encode(encoding))
    np.testing.assert_allclose(read("a.txt#Größe"), VALUES[:, :1], atol=1e-7)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("last", ["1.5,2", "−1.5,2"])
def test_a_file_longer_than_the_part_that_shows_its_layout(monkeypatch, encoding, separator, last):
    monkeypatch.setattr("railfuse.data.readers.signal_table.HEAD_BYTES", 200)
    Path("a.csv").write_bytes((CLEAN + last).replace(",", separator).encode(encoding))
    np.testing.assert_allclose(np.abs(read("a.csv")), [*np.abs(VALUES), [1.5, 2]], atol=1e-7)


@pytest.mark.parametrize("header", ["x\n", ""])
def test_one_column_of_decimal_commas(header):
    Path("a.csv").write_text(header + TABLE[["x"]].to_csv(index=False, header=False, sep=";", decimal=","))
    np.testing.assert_allclose(read("a.csv"), VALUES[:, :1], atol=1e-7)


def write_xls(path):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (row, column), value in np.ndenumerate(VALUES):
        sheet.write(row, column, value)
    book.save(path)


def write_tdms(path):
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(path) as writer:
        writer.write_segment(
            [ChannelObject("g", name, TABLE[name].to_numpy(), {"wf_increment": 0.001}) for name in "xy"]
        )


def write_mat73(path):
    import hdf5storage

    hdf5storage.savemat(path, {"x": VALUES[:, 0], "y": VALUES[:, 1]}, store_python_metadata=False)


def write_book_with_notes(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"note": ["rig 2"]}).to_excel(book, sheet_name="about")
        TIMED.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "Run 4"


WRITERS = {
    "a.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "text cells.xlsx": lambda path: TABLE.astype(str).to_excel(path, index=False),
    "notes.xlsx": write_book_with_notes,
    "a.xls": write_xls,
    "a.parquet": TIMED.to_parquet,
    "a.npy": lambda path: np.save(path, VALUES),
    "rows.npy": lambda path: np.save(path, VALUES.T),
    "a.npz": lambda path: np.savez(path, x=VALUES[:, 0], y=VALUES[:, 1], fs=1000),
    "a.mat": lambda path: scipy.io.savemat(
        path, {"X7_DE_time": VALUES[:, :1], "X7_FE_time": VALUES[:, 1:], "X7RPM": 1797}
    ),
    "struct.mat": lambda path: scipy.io.savemat(path, {"rig": {"gs": VALUES, "sr": 1000, "name": "x"}}),
    "v73.mat": write_mat73,
    "a.tdms": write_tdms,
    "Prüfstand (2) [a].CSV": lambda path: TABLE.to_csv(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(name):
    WRITERS[name](name)
    entry = Recording.from_cell(name, Path()).entry()
    np.testing.assert_allclose(entry.read(), VALUES, atol=1e-7)
    assert (entry.facts["timing"] or {}).get("rate") == (
        1000 if name in ("a.npz", "struct.mat", "a.tdms") else 100 if name in ("notes.xlsx", "a.parquet") else None
    )


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.parquet", "a.npy", "a.npz", "a.mat", "a.tdms", "a.wav", "a.flac", "a.png"]
)
def test_a_truncated_file_is_named(name):
    noise = np.random.default_rng(0).uniform(-1, 1, (9000, 2))
    others = {"a.png": Image.fromarray((noise * 99 + 99).astype(np.uint8)).save}
    (WRITERS | others).get(name, lambda path: soundfile.write(path, noise, 1000))(name)
    Path(name).write_bytes(Path(name).read_bytes()[: int(0.8 * Path(name).stat().st_size)])
    with pytest.raises(UserError, match=name):
        read(name)


@pytest.mark.parametrize("form", ["PCM_U8.wav", "PCM_16.wav", "PCM_24.wav", "PCM_32.wav", "FLOAT.wav", "PCM_24.flac"])
def test_sound_has_the_same_amplitude_at_any_depth(form):
    soundfile.write(form, VALUES, 8000, form.partition(".")[0])
    np.testing.assert_allclose(read(form), VALUES, atol=1e-2 if "U8" in form else 1e-4)


def test_a_slow_wave_is_no_time_axis_but_rounded_times_are():
    time = np.arange(2000) / 51_200
    np.save("a.npy", np.column_stack([time.round(4), np.sin(2 * np.pi * 10 * time)]))
    np.testing.assert_allclose(read("a.npy")[:, 0], np.sin(2 * np.pi * 10 * time), atol=1e-7)


def test_channels_by_exact_name_else_by_ending():
    scipy.io.savemat(
        "a.mat", {"X098_DE_time": VALUES[:, 0], "X099_DE_time": VALUES[:, 1], "X099_FE_time": VALUES[:, 0]}
    )
    np.testing.assert_allclose(read("a.mat#fe_time#X099_DE_time"), VALUES, atol=1e-7)
    with pytest.raises(UserError, match="any of X098_DE_time, X099_DE_time"):
        read("a.mat#DE_time")


LINES = CLEAN.splitlines()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n".join([*LINES[:5], "nan,1", *LINES[5:]]), "line 6|value 5"),
        ("\n".join([*LINES[:5], ",1", *LINES[5:]]), "value 5 of channel x is empty"),
        ("\n".join([*LINES[:5], "ERR,1", *LINES[5:]]), "line 6: 'ERR'"),
        ("\n".join([LINES[0], "ERR,0.5", *LINES[1:]]), "line 2"),
        ("\n".join([LINES[0], "ERR,1", *LINES[1:]]), "line 2"),
        ("\n".join([*LINES[:5], "1,2,3", *LINES[5:]]), "line 6: expected 2"),
        ("\n".join([LINES[0], "1,2,3", *LINES[1:]]), "line 2: expected 2"),
        (CLEAN + "0.5", "value 41 of channel y"),
        ("1,25\n3,5\n2,75\n7,1\n", "one number or two"),
        ("x;y\n1.234;5.678\n2.345;6.789\n", "decimal or a thousands mark"),
        ("x,x\n" + BODY, "two columns called 'x'"),
        ("", "empty"),
        ("x,y\n", "no columns of numbers"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    Path("a.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read("a.csv")


GREY = np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8)


def turned(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        *((f"a.{ending}", Image.fromarray(GREY).save) for ending in ("png", "bmp", "tif")),
        ("rgba.png", Image.fromarray(GREY).convert("RGBA").save),
        ("palette.png", Image.fromarray(GREY).convert("P").save),
        *((f"deep.{ending}", Image.fromarray(GREY.astype(np.uint16) * 257).save) for ending in ("png", "tiff")),
        ("turned.png", turned),
        ("a.jpg", lambda path: Image.fromarray(GREY).save(path, quality=100)),
    ],
)
def test_image_forms(name, write):
    write(name)
    np.testing.assert_allclose(read(name), np.dstack([GREY] * 3), atol=2 if "jpg" in name else 0)
