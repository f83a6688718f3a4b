"""Outcomes from several runs, as one list."""

from dataclasses import replace
from typing import Any

from railfuse.results.records import Outcome

HASH_SHOWN = 6  # characters


def join(outcomes: list[Outcome]) -> list[Outcome]:
    """Each trial once, with a column for whatever tells namesakes apart."""
    merged: dict[str, Outcome] = {}
    for outcome in outcomes:
        first = merged.setdefault(outcome.key, outcome)
        trials = {trial.key: trial for trial in [*outcome.trials, *first.trials]}
        merged[outcome.key] = replace(first, trials=[trials[key] for key in sorted(trials)])
    tell_apart(list(merged.values()))
    return list(merged.values())


def tell_apart(outcomes: list[Outcome]) -> None:
    """Add to `swept` the settings in which namesakes differ; failing those, their data, version or key."""
    for facts_of in (_settings, _content, _version, _key):
        namesakes: dict[tuple[str, ...], list[Outcome]] = {}
        for outcome in outcomes:
            # A caption says more in later formats, so outcomes that are paired count as namesakes whatever it says.
            setting = outcome.setting if facts_of in (_settings, _content) else outcome.pairing
            namesakes.setdefault((outcome.name, setting), []).append(outcome)
        for twins in namesakes.values():
            facts = [facts_of(twin) for twin in twins]
            shared = [name for name in facts[0] if all(name in others for others in facts)]
            differing = [name for name in shared if any(others[name] != facts[0][name] for others in facts)]
            for twin, own in zip(twins, facts, strict=True):
                twin.swept = twin.swept | {name: str(own[name]) for name in differing}


def _settings(outcome: Outcome) -> dict[str, Any]:
    groups = {group: outcome.settings.get(group) for group in ("dataset", "method", "split")}
    found = {f"{group}.{name}": value for group, node in groups.items() if node for name, value in node.items()}
    return {name: value for name, value in found.items() if "_target_" not in name} | {
        "noise_db": outcome.identity.noise_db,
        "tune": outcome.identity.tuning,
    }


def _content(outcome: Outcome) -> dict[str, Any]:
    return {"dataset.content": outcome.identity.content[:HASH_SHOWN]}


def _version(outcome: Outcome) -> dict[str, Any]:
    return {"method.version": outcome.identity.method.version[:HASH_SHOWN]}


def _key(outcome: Outcome) -> dict[str, Any]:
    return {"run": outcome.key[:HASH_SHOWN]}
