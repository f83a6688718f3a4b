"""`auto` as a `Method`. A family is all the signals together, one image modality, or the feature table."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.data.splits import Sides, inner_splits
from railfuse.features import views
from railfuse.features.backbone import many_layers
from railfuse.features.pictures import picture_statistics
from railfuse.methods.auto import pooling
from railfuse.methods.auto.members import Member, spread_rows
from railfuse.methods.backboned import Backboned
from railfuse.methods.base import Details

Tables = dict[str, dict[str, np.ndarray]]  # by view, then by sensor
ENVELOPES = [view.__name__ for view in views.ENVELOPE_VIEWS]
SIGNAL_VIEWS = {view.__name__: view for view in views.ENVELOPE_VIEWS + views.OTHER_VIEWS}
# Impact rates follow a machine's geometry, and so carry over to other specimens where resonances do not. Envelope
# views get a head start wherever the envelope has lines: noise alone peaks near a prominence of 2.5.
LINE, HEAD_START = 3.5, 5.0
JUDGED_ROWS = 1500
TREES, JUDGING_TREES = 200, 30


@dataclass(kw_only=True, eq=False, repr=False)
class Auto(Backboned):
    calibrate: bool = True

    def _fit(self, samples: Samples) -> None:
        signals = {name: m for name, m in samples.modalities.items() if m.kind == "signal"}
        self.points_ = {name: _usual_length(modality.lengths()) for name, modality in signals.items()}
        self.families_ = self._candidates(samples)
        tables = self._tables(samples, [member.view for family in self.families_ for member in family])
        features, codes = {view: np.hstack(list(parts.values())) for view, parts in tables.items()}, samples.codes
        has_lines = bool(signals) and np.median(features["envelope"].max(axis=1)) > LINE

        splits = self._splits(samples)
        checked = np.concatenate([np.arange(0), *(check for _, check in splits)])
        groups = len(samples.meta.iloc[checked].drop_duplicates(["unit", "label"]))
        held_out = []
        for family in self.families_:
            weights = np.array([HEAD_START if has_lines and member.view in ENVELOPES else 1.0 for member in family])
            if splits:
                guesses = np.array([self._held_out(member, features[member.view], codes, splits) for member in family])
                weights = pooling.member_weights(
                    (guesses.argmax(axis=2) == codes[checked]).mean(axis=1), weights, groups
                )
                held_out.append(np.tensordot(weights, guesses, 1))
            family[:] = [
                Member(m.view, m.learner, w) for m, w in zip(family, weights / weights.sum(), strict=True) if w
            ]
        count = len(self.families_)
        self.powers_ = (
            pooling.fit_powers(np.array(held_out), codes[checked], groups) if splits else np.full(count, 1 / count)
        )
        self._refit(tables, features, codes)

    def _refit(self, tables: Tables, features: dict[str, np.ndarray], codes: np.ndarray) -> None:
        """Fit the chosen members on the whole training side, and note what each view and sensor carries."""
        by_view: dict[str, float] = defaultdict(float, dict.fromkeys(tables, 0.0))
        by_sensor: dict[str, float] = defaultdict(float)
        for family, share in zip(self.families_, self.powers_ / self.powers_.sum(), strict=True):
            for member in family:
                importances = share * member.weight * member.fit(features[member.view], codes, self.seed, TREES)
                by_view[member.view] += share * member.weight
                ends = np.cumsum([part.shape[1] for part in tables[member.view].values()])
                for sensor, part in zip(tables[member.view], np.split(importances, ends[:-1]), strict=True):
                    by_sensor[sensor] += part.sum()
        self.shares_ = {
            "share of the decision, by view": dict(by_view),
            "share of the decision, by sensor": dict(by_sensor),
        }

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        tables = self._tables(samples, [member.view for family in self.families_ for member in family])
        families = [
            sum(m.weight * m.predict_proba(np.hstack(list(tables[m.view].values()))) for m in family)
            for family in self.families_
        ]
        return np.exp(pooling.combine(np.array(families), self.powers_ / (1 if self.calibrate else self.powers_.sum())))

    def details(self) -> Details:
        return Details(bars=self.shares_)

    def _candidates(self, samples: Samples) -> list[list[Member]]:
        families = (
            [[Member(view, learner) for view in SIGNAL_VIEWS for learner in ("trees", "ridge")]] if self.points_ else []
        )
        for name, modality in samples.modalities.items():
            if modality.kind == "image":
                families.append([Member(f"{name} backbone", "ridge"), Member(f"{name} statistics", "trees")])
            elif modality.kind == "table":
                families.append([Member(f"{name} table", learner) for learner in ("trees", "ridge", "svm")])
        return families

    def _tables(self, samples: Samples, wanted: Collection[str]) -> Tables:
        tables: Tables = {}
        for view in dict.fromkeys(wanted):
            name, _, kind = view.rpartition(" ")
            if not name:
                tables[view] = {}
                for name, points in self.points_.items():
                    signal = samples.modalities[name]
                    values = signal.derive(SIGNAL_VIEWS[view], rate=signal.rate, points=points).astype(np.float32)
                    tables[view] |= dict(zip(signal.channel_names(name), values.swapaxes(0, 1), strict=True))
            elif kind == "table":
                table = samples.modalities[name]
                tables[view] = dict(zip(table.channels, table.values().T[..., None], strict=True))
            else:
                images = samples.modalities[name]
                tables[view] = {
                    name: self.embed(images, many_layers) if kind == "backbone" else images.derive(picture_statistics)
                }
        return tables

    def _splits(self, samples: Samples) -> list[Sides]:
        rows = spread_rows(samples.codes, JUDGED_ROWS, self.seed)
        splits = inner_splits(samples.take(rows), 3, self.seed)
        if len(splits) == 2:  # two groups a class can be paired off in several ways
            splits += inner_splits(samples.take(rows), 3, self.seed + 1000)
        return [(rows[fit], rows[check]) for fit, check in splits]

    def _held_out(self, member: Member, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> np.ndarray:
        guesses = []
        for fit, check in splits:
            member.fit(features[fit], codes[fit], self.seed, JUDGING_TREES)
            guesses.append(member.predict_proba(features[check]))
        return np.concatenate(guesses)


def _usual_length(lengths: np.ndarray) -> int:
    """The length of nearly all samples, else a power of two that holds most, so that seeds share their features."""
    usual = int(np.quantile(lengths, 0.9, method="lower"))
    return usual if (lengths == usual).mean() > 0.8 else 1 << (usual - 1).bit_length()
