"""Finished trials, as the tables and figures take them."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfuse.evaluation.metrics import METRICS, weighted_scores

KEYS = ("dataset", "method", "ablation", "split")
DRAWS = 2000


@dataclass
class Trial:
    folder: Path
    result: dict[str, Any]  # the seed, the five metrics, fit_seconds and the sizes of the sides

    @cached_property
    def samples(self) -> pd.DataFrame:
        """`sample, group, unit, label, side` for every sample, and `p0, p1, ...` for the test side."""
        return pd.read_parquet(self.folder / "samples.parquet")

    @cached_property
    def tested(self) -> pd.DataFrame:
        return self.samples[self.samples["side"] == "test"].reset_index(drop=True)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return self.tested.filter(regex=r"^p\d+$").to_numpy()

    @cached_property
    def details(self) -> dict[str, Any]:
        return json.loads((self.folder / "details.json").read_bytes())


@dataclass
class Outcome:
    """A configuration and its trials by seed. Outcomes with one `panel` share their data and splits."""

    key: str
    columns: dict[str, Any]
    settings: dict[str, Any]
    data: str
    panel: str
    classes: list[str]
    resampled: bool
    published: float | None = None
    trials: dict[int, Trial] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """What tells this configuration from the others on the same data and splits."""
        ablation = [] if self.columns["ablation"] == "none" else [self.columns["ablation"]]
        return " ".join([self.columns["method"], *ablation, *self._swept(of_data=False)])

    @property
    def setting(self) -> str:
        """The data and the splits."""
        return ", ".join([self.columns["dataset"], *self._swept(of_data=True), f"{self.columns['split']} split"])

    def _swept(self, of_data: bool) -> list[str]:
        others = {key: value for key, value in self.columns.items() if key not in KEYS and value is not None}
        return [f"{key}={value}" for key, value in others.items() if key.startswith(("dataset.", "split.")) == of_data]

    def values(self, name: str) -> pd.Series:
        return pd.Series({seed: trial.result[name] for seed, trial in self.trials.items()}, dtype=float)

    def codes(self, trial: Trial) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(trial.tested["label"])

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """The class codes and the probabilities of every seed's test side, end to end."""
        trials = self.trials.values()
        return np.concatenate([self.codes(t) for t in trials]), np.concatenate([t.probabilities for t in trials])

    @cached_property
    def draws(self) -> dict[str, np.ndarray]:
        """Each metric's mean over seeds, with the test groups of a fixed split drawn again and again."""
        units, names = pd.factorize(next(iter(self.trials.values())).tested["unit"], sort=True)
        if len(names) < 2:
            return dict.fromkeys(METRICS, np.array([]))
        rng, parts = np.random.default_rng(0), []
        for part in np.array_split(np.arange(DRAWS), min(1 + DRAWS * len(units) // 4_000_000, DRAWS)):
            weights = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), len(part))[:, units]
            parts.append([weighted_scores(self.codes(t), t.probabilities, weights) for t in self.trials.values()])
        return {m: np.concatenate([np.mean([s[m] for s in part], axis=0) for part in parts]) for m in METRICS}


def panels(outcomes: list[Outcome]) -> list[list[Outcome]]:
    found: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        found.setdefault(outcome.panel, []).append(outcome)
    return list(found.values())


def join(outcomes: list[Outcome]) -> list[Outcome]:
    """Outcomes from several runs, each trial once, with a column for whatever tells namesakes apart."""
    merged: dict[str, Outcome] = {}
    for outcome in outcomes:
        kept = merged.setdefault(outcome.key, outcome)
        kept.trials = dict(sorted((outcome.trials | kept.trials).items()))
    namesakes: dict[str, list[Outcome]] = {}
    for outcome in merged.values():
        namesakes.setdefault(f"{outcome.name} {outcome.setting}", []).append(outcome)
    for twins in namesakes.values():
        facts = [flatten(twin.settings) for twin in twins]
        differing = [name for name in facts[0] if any(other.get(name) != facts[0][name] for other in facts)]
        for twin, own in zip(twins, facts, strict=True):
            twin.columns |= {name: str(own.get(name)) for name in differing}
            if not differing and len(twins) > 1:
                twin.columns["dataset.content"] = twin.data[:6]
    return list(merged.values())


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
