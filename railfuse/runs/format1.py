"""A run.json of format 1, brought to today's form."""

from typing import Any

from railfuse.methods.storage.format1 import tag_for

PROTOCOL_DEFAULTS = {"folds": 4, "test_share": 0.25}
FORMER_DEFAULTS = {"view": "spectrogram"}  # of methods, which it stored whether or not they were given
NAMES = ("dataset", "method", "ablation", "split")


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    configurations = [_configuration(entry) for entry in record["configurations"]]
    return record | {"configurations": configurations, "skipped": list(record["skipped"].values())}


def _configuration(entry: dict[str, Any]) -> dict[str, Any]:
    """Its method's settings are all there were, and the names of its channels are only in its models."""
    columns = entry["columns"]
    settings = entry["settings"]
    protocol = _part(settings["split"])
    protocol["settings"] = {
        name: value for name, value in protocol["settings"].items() if value != PROTOCOL_DEFAULTS.get(name)
    }
    method = _part(settings["method"])
    method["settings"] |= {name: False for name, is_on in settings["ablation"].items() if not is_on}
    name, leaky, _ = columns["split"].partition(" (leaky)")
    return {
        **{name: columns[name] for name in ("dataset", "method", "ablation")},
        **{name: entry[name] for name in ("key", "classes", "settings", "published")},
        "swept": {name: value for name, value in columns.items() if name not in NAMES},
        "caption": {"protocol": name, "held_out": "", "keeps_groups": protocol["tag"] != "paper", "leaky": bool(leaky)},
        "identity": {
            "content": entry["data"],
            "channels": {},
            "protocol": protocol,
            "task": {"tag": "classify", "version": "1", "settings": {}},
            "method": method,
            "noise_db": settings["noise_db"],
        },
        "interval": "corrected_t" if entry["resampled"] else "group_bootstrap",
        "remarks": [],
        "format_version": 1,
    }


def _part(node: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in node.items() if name != "_target_"}
    return {"tag": tag_for(node["_target_"]), "version": "1", "settings": settings}
