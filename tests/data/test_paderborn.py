"""On files built to the published layout, and a server of our own on loopback."""

import hashlib
import io
import struct
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

from railfuse.data import download, paderborn
from railfuse.data.paderborn import Paderborn
from railfuse.errors import UserError

NAMES = ["force", "phase_current_1", "phase_current_2", "speed", "temp_2_bearing_module", "torque", "vibration_1"]
FIVE = ["K001", "KA04", "KA15", "KB23", "KI21"]


def measurement(name, points=64_010):
    rng, kind = np.random.default_rng(zlib.crc32(name.encode())), [("Name", "O"), ("Raster", "O"), ("Data", "O")]
    fast = {"phase_current_1": 1, "phase_current_2": 2, "vibration_1": 3}
    y = [
        (
            n,
            "HostService" if n in fast else "Mech_4kHz",
            fast.get(n, 0) + rng.normal(0, 0.1, (1, points if n in fast else 40)),
        )
        for n in NAMES
    ]
    x = [("", raster, np.arange(40.0)[None]) for raster in ("Mech_4kHz", "HostService", "Temp_1Hz")]
    file = io.BytesIO()
    scipy.io.savemat(
        file,
        {name: {"Info": {"Revision": 1}, "X": np.array([x], kind), "Y": np.array([y], kind), "Description": "rig"}},
    )
    return file.getvalue()


def put(name, folder="data/paderborn"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{name}.mat").write_bytes(measurement(name))


def test_files_are_found_at_any_depth_and_channels_by_name():
    put("N15_M07_F10_K001_1", "data/paderborn/K001/K001")
    put("N15_M07_F10_KB27_10")
    put("N09_M07_F10_KB27_1")
    samples = Paderborn(bearings=["k001", "KB27"]).load()
    assert list(samples.labels) == ["healthy", "both"] and "2 files found" in samples.notes[0]
    assert samples.modalities["current"].values().mean(axis=(0, 2)).round().tolist() == [1, 2]
    assert samples.modalities["vibration"].values().mean().round() == 3
    assert (len(Paderborn().selection()), len(Paderborn(origin="artificial").selection())) == (20, 18)


def test_only_the_known_corrupt_file_is_left_out():
    put("N15_M01_F10_KA08_1")
    Path("data/paderborn/N15_M01_F10_KA08_2.mat").write_bytes(measurement("x")[:999])
    dataset = Paderborn(bearings=["KA08"], conditions=["N15_M01_F10"])
    assert "KA08_2.mat left out" in dataset.load().notes[0]
    Path("data/paderborn/N15_M01_F10_KA08_3.mat").write_bytes(measurement("x")[:999])
    with pytest.raises(UserError, match=r"KA08_3\.mat"):
        dataset.load()


def test_the_papers_preset(railfuse):
    railfuse("train", "dataset=paderborn_paper").refused("railfuse download paderborn", "K001")
    for bearing in FIVE:
        put(f"N15_M07_F10_{bearing}_1")
    railfuse("train", "dataset=paderborn_paper", "method=majority").refused("one group")
    ran = railfuse(
        "train", "experiment=paderborn_generalization", "method=cnn", "method.epochs=1", "seeds=1", "output_dir=run"
    )
    assert ran.code == 0 and "400 samples" in ran.out and "400 points" in ran.out
    assert pd.read_csv("run/results.csv")["split"][0] == "paper (leaky)"


def rar(files):
    """A RAR 4 archive that stores its files uncompressed."""

    def block(body):
        return struct.pack("<H", zlib.crc32(body) & 0xFFFF) + body

    archive = b"Rar!\x1a\x07\x00" + block(struct.pack("<BHHHI", 0x73, 0, 13, 0, 0))
    for name, data in files.items():
        fields = (
            0x74,
            0x8000,
            32 + len(name),
            len(data),
            len(data),
            2,
            zlib.crc32(data),
            0x50210000,
            20,
            0x30,
            len(name),
            0x20,
        )
        archive += block(struct.pack("<BHHIIBIIBBHI", *fields) + name.encode()) + data
    return archive + block(struct.pack("<BHH", 0x7B, 0, 7))


@pytest.fixture
def server(monkeypatch):
    name = "N15_M07_F10_K001_1"
    archive = rar({f"K001\\{name}.mat": measurement(name), "..\\..\\stray.pdf": b"text"})
    known = paderborn.catalogue()
    known.loc["K001", ["bytes", "sha256"]] = len(archive), hashlib.sha256(archive).hexdigest()
    monkeypatch.setattr(paderborn, "catalogue", lambda: known)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers["Range"][6:-1]) if made.ranges else 0
            made.asked.append((self.path, start))
            if made.refusals:
                status, headers = made.refusals.pop(0)
                self.send_response(status)
                for name, value in (headers | {"Content-Length": "0"}).items():
                    self.send_header(name, value)
                self.end_headers()
                return
            self.send_response(206 if made.ranges else 200)
            self.send_header("Content-Length", str(len(made.body) - start))
            self.end_headers()
            self.wfile.write(made.body[start:][: made.cut])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.body, made.cut, made.ranges, made.asked = archive, None, True, []
        made.refusals, made.waits = [], []
        monkeypatch.setattr(download, "sleep", made.waits.append)
        made.command = (
            "download",
            "paderborn",
            "dataset.bearings=[K001]",
            f"dataset.url=http://127.0.0.1:{made.server_port}",
        )
        threading.Thread(target=made.serve_forever, daemon=True).start()
        yield made
        made.shutdown()


def test_download_fetches_what_is_needed_once_and_stays_in_its_folder(railfuse, server):
    ran = railfuse(*server.command)
    assert ran.code == 0 and "CC BY-NC 4.0" in ran.out and "1 archives to fetch, 2 MB" in ran.out
    assert [str(path) for path in Path().rglob("stray.pdf")] == ["data/paderborn/K001/stray.pdf"]
    assert len(Paderborn(bearings=["K001"]).load()) == 1
    assert railfuse(*server.command).code == 0 and server.asked == [("/K001.rar", 0)]


@pytest.mark.parametrize("ranges", [True, False])
def test_download_survives_a_cut_connection(railfuse, server, ranges):
    server.cut, server.ranges = 150_000, ranges
    railfuse(*server.command).refused("run the command again")
    server.cut = None
    assert railfuse(*server.command).code == 0 and (server.asked[-1][1] > 400_000) == ranges
    assert len(Paderborn(bearings=["K001"]).load()) == 1


def test_download_discards_a_wrong_sum(railfuse, server):
    server.body = server.body[:-1] + b"x"
    railfuse(*server.command).refused("SHA-256")
    assert [path.name for path in Path("data/paderborn").iterdir() if path.suffix != ".lock"] == []


def test_download_waits_out_a_busy_server_but_not_a_missing_file(railfuse, server):
    server.refusals = [(503, {}), (503, {}), (429, {"Retry-After": "30"})]
    assert railfuse(*server.command).code == 0 and [wait for wait in server.waits if wait] == [2, 4, 30]
    server.refusals, server.asked = [(404, {})] * 9, []
    railfuse(*server.command, "dataset.path=elsewhere").refused("404")
    assert len(server.asked) == 1


def test_download_accepts_what_the_user_unpacked_by_hand(railfuse, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "libarchive", type(sys)("libarchive"))
    sys.modules["libarchive"].ArchiveError = type("ArchiveError", (Exception,), {"msg": "unsupported"})

    def fail(path):
        raise sys.modules["libarchive"].ArchiveError

    sys.modules["libarchive"].file_reader = fail
    railfuse(*server.command).refused("K001.rar cannot be unpacked", "unrar")
    assert Path("data/paderborn/K001.rar").read_bytes() == server.body
    put("N15_M07_F10_K001_1", "data/paderborn/K001")
    ran = railfuse(*server.command)
    assert ran.code == 0 and "0 archives to fetch" in ran.out and len(server.asked) == 1
