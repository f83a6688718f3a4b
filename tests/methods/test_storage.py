import json
from pathlib import Path

import pytest
import safetensors.numpy
from fakes import paired

from railfuse.errors import UserError
from railfuse.methods import storage
from railfuse.methods.baselines.majority import Majority

PATH = Path("model.safetensors")


@pytest.mark.parametrize("damage", [lambda b: b[:-5], lambda b: b[:20], lambda b: b"", lambda b: b[:-1] + b"\1"])
def test_a_damaged_file_is_named(damage):
    storage.save(Majority().fit(paired()), PATH)
    PATH.write_bytes(damage(PATH.read_bytes()))
    with pytest.raises(UserError, match=r"model\.safetensors is damaged"):
        storage.load(PATH)


def test_a_newer_file_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", storage.FORMAT + 1)
        storage.save(Majority().fit(paired()), PATH)
    with pytest.raises(UserError, match="upgrade railfuse"):
        storage.load(PATH)


@pytest.mark.parametrize("target", ["pathlib.Path", "railfuse.methods.storage.Path", "railfuse.methods.storage.save"])
def test_only_railfuses_own_classes_are_loaded(target):
    state = json.dumps({"class": target, "state": {"dict": {}}})
    safetensors.numpy.save_file(
        {}, PATH, {"format_version": "1", "state": state, "checksum": storage._checksum(state, {})}
    )
    with pytest.raises(UserError, match=r"no railfuse method|upgrade railfuse"):
        storage.load(PATH)
