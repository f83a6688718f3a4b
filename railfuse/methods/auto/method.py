"""`auto` as a `Method`. A family is all the signals together, one image modality, or the feature table."""

from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from railfuse.data.pace import paced
from railfuse.data.samples import Modality, Samples
from railfuse.features import marks, views
from railfuse.features.backbone import many_layers
from railfuse.features.bearing.combs import clear_lines
from railfuse.features.pictures import picture_statistics
from railfuse.methods.auto import pooling
from railfuse.methods.auto.members import Member
from railfuse.methods.auto.physics import Physics
from railfuse.methods.backboned import Backboned
from railfuse.methods.base import Details
from railfuse.methods.detection.novelty import Novelty
from railfuse.methods.impacts import comb_spectra
from railfuse.methods.scanning.dense import Dense
from railfuse.methods.speed_check import SpeedCheck, realigned, speed_checks
from railfuse.protocols.folds import Split, inner_splits, spread_rows
from railfuse.tags import tagged

Tables = dict[str, dict[str, np.ndarray]]  # by view, then by sensor: (samples, features)
ENVELOPES = [view.__name__ for view in views.ENVELOPE_VIEWS]
SIGNAL_VIEWS = {view.__name__: view for view in views.LINE_VIEWS + views.OTHER_VIEWS}
IMPACTS = "impacts"  # the view of comb spectra, which is taken only of signals that hear some
THROUGH_BACKBONE = (" backbone", " marks", " patches")  # the ends of those views' names
LINE_PROMINENCE = 3.5  # from which an envelope has lines; noise alone peaks near 2.5
BLUR = 7  # per cent, the width of a line, so that it is known again at a slightly different speed
JUDGED_ROWS = 1500
INNER_FOLDS = 3
SECOND_SHUFFLE = 1000  # added to the seed
TREES = 200
JUDGING_TREES = 30
USUAL_QUANTILE = 0.9  # of the samples' lengths
MOST_SVM_CLASSES = 24  # it holds a contest for every two
NEARLY_ALL = 0.8


@tagged("auto", version=4)
@dataclass(kw_only=True, eq=False, repr=False)
class Auto(Backboned):
    """The best answer with no settings, for any mix of signals, pictures and features. docs/methods/auto.md has more.

    Learners on many views of each modality are scored on held-out groups and averaged within their family. The
    families' averages are then multiplied, each raised to a fitted exponent.

    Parameters
    ----------
    backbone : for pictures: a name on huggingface.co, or a folder.
    calibrate : with False, the exponents are scaled to sum to 1.

    Attributes
    ----------
    families_ : the members that were kept, by family.
    exponents_ : (families,).
    points_ : by signal, the length on whose grid of frequencies its samples are described.
    speed_checks_ : for each signal that hears impacts, their rates in training.
    physics_ : the fault lines' part, where fault orders are known.
    """

    calibrate: bool = True

    tasks: ClassVar[tuple[str, ...]] = ("classify", "detect")
    takes_speed_out: ClassVar[bool] = True
    # As in a model that was stored without them
    physics_ = cast("Physics | None", None)
    speed_checks_ = cast("dict[str, SpeedCheck]", {})
    widening_ = cast("dict[str, int]", {})

    def prepare(self, samples: Samples) -> None:
        super().prepare(samples)
        Member("", "trees").fit(np.eye(2), np.arange(2), np.arange(2), seed=0, trees=1)  # compiled once for all workers

    def _fit(self, samples: Samples) -> None:
        signals = {name: modality for name, modality in samples.modalities.items() if modality.kind == "signal"}
        self.points_ = {name: _usual_length(modality.lengths()) for name, modality in signals.items()}
        self.widening_ = {"blur": BLUR}
        self.speed_checks_ = speed_checks(samples, self.pace_)
        self.families_ = self._candidates(samples)
        tables = self._tables(samples)
        features = {view: np.hstack(list(parts.values())) for view, parts in tables.items()}
        self._weigh(samples, features)
        self._refit(samples, tables, features)
        self.physics_ = Physics.of(samples)

    def _weigh(self, samples: Samples, features: dict[str, np.ndarray]) -> None:
        """Set the members' weights and the families' exponents, and drop the members that get no weight."""
        has_lines = bool(self.points_) and np.median(features["envelope"].max(axis=1)) > LINE_PROMINENCE
        splits = self._splits(samples)
        tested = np.concatenate([np.arange(0), *(split.test for split in splits)])
        truth = samples.codes[tested]
        group_count = len(samples.meta.iloc[tested].drop_duplicates(["split_group", "label"]))
        held_out = []
        for family in self.families_:
            weights = np.array([_prior(member, has_lines, bool(splits)) for member in family])
            if splits:
                guesses = np.array(
                    [self._held_out(member, features[member.view], samples, splits) for member in family]
                )
                accuracies = (guesses.argmax(axis=2) == truth).mean(axis=1)
                weights = pooling.member_weights(accuracies, weights, group_count)
                held_out.append(np.tensordot(weights, guesses, 1))
            for member, weight in zip(family, weights / weights.sum(), strict=True):
                member.weight = weight
        self.families_ = [[member for member in family if member.weight] for family in self.families_]
        if splits:
            self.exponents_ = pooling.fit_exponents(np.array(held_out), truth, group_count)
        else:
            self.exponents_ = np.full(len(self.families_), 1 / len(self.families_))

    def _refit(self, samples: Samples, tables: Tables, features: dict[str, np.ndarray]) -> None:
        """Fit the chosen members on the whole training set, and note what each view and sensor carries."""
        codes = samples.codes
        groups = samples.split_groups
        by_view = dict.fromkeys(tables, 0.0)
        by_sensor: dict[str, float] = defaultdict(float)
        for family, family_share in zip(self.families_, self.exponents_ / self.exponents_.sum(), strict=True):
            for member in family:
                share = family_share * member.weight
                importances = share * member.fit(features[member.view], codes, groups, self.seed, TREES)
                by_view[member.view] += share
                ends = np.cumsum([part.shape[1] for part in tables[member.view].values()])
                for sensor, part in zip(tables[member.view], np.split(importances, ends[:-1]), strict=True):
                    by_sensor[sensor] += part.sum()
        self.shares_ = {"share of the decision, by view": by_view, "share of the decision, by sensor": dict(by_sensor)}

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        tables = self._tables(realigned(self.speed_checks_, samples, self.pace_))
        features = {view: np.hstack(list(parts.values())) for view, parts in tables.items()}
        averages = [
            sum(member.weight * member.predict_proba(features[member.view]) for member in family)
            for family in self.families_
        ]
        exponents = self.exponents_ if self.calibrate else self.exponents_ / self.exponents_.sum()
        learned = np.exp(pooling.combine(np.array(averages), exponents))
        return self.physics_.joined(samples, learned) if self.physics_ else learned

    def detector_for(self) -> Novelty:
        return Novelty(backbone=self.backbone, seed=self.seed, device=self.device)

    def finder_for(self) -> Dense:
        return Dense(backbone=self.backbone, seed=self.seed, device=self.device)

    def details(self) -> Details:
        return Details(bars=self.shares_)

    def _candidates(self, samples: Samples) -> list[list[Member]]:
        families = []
        if self.points_:
            names = [*SIGNAL_VIEWS, IMPACTS] if self.speed_checks_ else list(SIGNAL_VIEWS)
            families.append([Member(view, learner) for view in names for learner in ("trees", "ridge")])
        for name, modality in samples.modalities.items():
            if modality.kind == "image":
                is_large = np.median(modality.sizes().prod(axis=1)) >= marks.LARGE
                learners = {"marks": "ridge", "patches": "attention"} if is_large else {"backbone": "ridge"}
                learners["statistics"] = "trees"
                families.append([Member(f"{name} {view}", learner) for view, learner in learners.items()])
            elif modality.kind == "table":
                kinds = ("trees", "ridge", "svm") if len(samples.classes) <= MOST_SVM_CLASSES else ("trees", "ridge")
                families.append([Member(f"{name} table", learner) for learner in kinds])
        return families

    def _tables(self, samples: Samples) -> Tables:
        """The views that the members take."""
        wanted = dict.fromkeys(member.view for family in self.families_ for member in family)
        return {view: self._table(samples, view) for view in wanted}

    def _table(self, samples: Samples, view: str) -> dict[str, np.ndarray]:
        if view in (*SIGNAL_VIEWS, IMPACTS):
            by_channel: dict[str, np.ndarray] = {}
            for name, points in self.points_.items():
                signal = samples.modalities[name]
                values = self._view(signal, view, points).astype(np.float32)
                by_channel |= zip(signal.channel_names(name), values.swapaxes(0, 1), strict=True)
            return by_channel
        name, _, source = view.rpartition(" ")
        modality = samples.modalities[name]
        if modality.kind == "table":
            return dict(zip(modality.channels, modality.values().T[..., None], strict=True))
        return {name: self._picture_view(modality, source)}

    def summary(self, images: Modality) -> np.ndarray:
        is_large = any(member.view.endswith((" marks", " patches")) for family in self.families_ for member in family)
        return self._picture_view(images, "marks" if is_large else "backbone")

    def _picture_view(self, pictures: Modality, view: str) -> np.ndarray:
        match view:
            case "backbone":
                return self.embed(pictures, many_layers)
            case "marks":
                return (
                    self.embed(pictures, marks.odd_places)[:, : marks.SUMMARIES]
                    .reshape(len(pictures), -1)
                    .astype(np.float32)
                )
            case "patches":
                return self.embed(pictures, marks.odd_places)[:, marks.SUMMARIES :]
        return pictures.derive(picture_statistics)

    def _view(self, signal: Modality, view: str, points: int) -> np.ndarray:
        if view == IMPACTS:
            return clear_lines(comb_spectra(signal, self.pace_).max(axis=2))
        if SIGNAL_VIEWS[view] in views.LINE_VIEWS:
            return signal.derive(SIGNAL_VIEWS[view], paced(signal), rate=signal.rate, points=points, **self.widening_)
        return signal.derive(SIGNAL_VIEWS[view], rate=signal.rate, points=points)

    def _splits(self, samples: Samples) -> list[Split]:
        rows = spread_rows(samples.codes, JUDGED_ROWS, self.seed)
        judged = samples.take(rows)
        splits = inner_splits(judged, INNER_FOLDS, self.seed)
        if len(splits) == 2:  # two groups a class can be paired off in several ways
            splits += inner_splits(judged, INNER_FOLDS, self.seed + SECOND_SHUFFLE)
        return [Split(rows[train], rows[test]) for train, test in splits]

    def _held_out(self, member: Member, features: np.ndarray, samples: Samples, splits: list[Split]) -> np.ndarray:
        codes = samples.codes
        groups = samples.split_groups
        guesses = []
        for train, test in splits:
            member.fit(features[train], codes[train], groups[train], self.seed, JUDGING_TREES)
            guesses.append(member.predict_proba(features[test]))
        return np.concatenate(guesses)


def _prior(member: Member, has_lines: bool, is_judged: bool) -> float:
    """Its weight before any held-out group is seen. With too few groups for that, a backbone beats plain statistics."""
    if member.view == IMPACTS:
        return pooling.HEAD_START**2
    is_favoured = (has_lines and member.view in ENVELOPES) or (not is_judged and member.view.endswith(THROUGH_BACKBONE))
    return pooling.HEAD_START if is_favoured else 1.0


def _usual_length(lengths: np.ndarray) -> int:
    """The length of nearly all samples, else a power of two that holds most, so that seeds share their features."""
    usual = int(np.quantile(lengths, USUAL_QUANTILE, method="lower"))
    return usual if (lengths == usual).mean() > NEARLY_ALL else 1 << (usual - 1).bit_length()
