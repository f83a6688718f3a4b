"""`auto` as a `Finder`: every step along the track says whether an event covers it, which, and where that ends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, softmax

from railfuse.data.derived import at_versions
from railfuse.data.modality import Modality
from railfuse.data.passes.aligned import Marks, Pass
from railfuse.data.samples import Samples
from railfuse.features.backbone import PATCH
from railfuse.features.steps import signal_steps, strip_patches
from railfuse.methods.backboned import Backboned
from railfuse.methods.estimators.whitening import Whitening
from railfuse.methods.scanning import boxes
from railfuse.methods.scanning.blocks import each, slices
from railfuse.methods.scanning.candidates import Candidates
from railfuse.methods.scanning.finder import Finder, Part, frames_like, usual_event
from railfuse.methods.scanning.framing import Framing
from railfuse.tags import tagged

if TYPE_CHECKING:
    from railfuse.methods.scanning.head import Head

STEPS = 36  # in a tile
SHARED_STEPS = 8  # with the next tile
EVENT_STEPS = 3.5  # in the usual event
LANES = (2, 32)  # of patches across a picture: the least and the most
STEP_POINTS = 8  # of a signal, at least
LONGEST_STEP_S = 0.1
TILES_AT_ONCE = 16
SIGNAL_VALUES = 1 << 18  # at once
MOST_TILES = 1500  # with events, and as many without
LEAST_EMPTY = 300
WHITENED_TILES = 200
WHITENED_ROWS = 12_000
WHITENED_BACKGROUND = 1 / 8  # of the steps without an event
HEADS = 3


@tagged("dense_finder")
@dataclass(kw_only=True, eq=False, repr=False)
class Dense(Backboned, Finder):
    """A small convolutional `Head` over overlapping tiles of any mix of pictures and signals.

    A step is about a third of the usual event. A picture's steps are rows of the backbone's patches, and a signal's are
    its levels in octave bands.

    Parameters
    ----------
    backbone : a name on huggingface.co, or a folder.

    Attributes
    ----------
    whitenings_ : by modality.
    weights_ : of each head; their outputs are averaged.
    """

    def __post_init__(self) -> None:
        self._is_cached = True  # in training. A loaded model scans each pass once, and so keeps nothing.

    def probed(self, samples: Samples) -> np.ndarray:
        with at_versions(self.feature_versions_):
            return np.tanh(self._outputs(samples))

    @cached_property
    def heads(self) -> list[Head]:
        import torch

        from railfuse.methods.scanning.head import Head

        heads = []
        for weights in self.weights_:
            with torch.random.fork_rng(devices=[]):
                head = Head([one.axes.shape[1] for one in self.whitenings_.values()], len(self.labels_))
            head.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
            heads.append(head.eval())
        return heads

    def _frame(self, passes: list[Pass]) -> Framing:
        """Sizes are powers of two, so that the folds of a run share their features."""
        lead = passes[0].lead
        step = usual_event(passes) / EVENT_STEPS
        if lead.rate:
            step = _power_of_two(max(min(step, LONGEST_STEP_S * lead.rate), STEP_POINTS))
        else:
            across = np.median([one.lead.across for one in passes])
            step = across / _power_of_two(np.clip(across / max(step, PATCH / 2), *LANES))
        frames = frames_like(passes, STEPS * step)
        for name, frame in frames.items():
            if frame.across:
                lanes = int(np.clip(round(STEPS * frame.across / frame.along), *LANES))
                frames[name] = replace(frame, along=PATCH * STEPS, across=PATCH * lanes)
            else:
                frames[name] = replace(frame, along=STEPS * max(round(frame.along / STEPS), 2))
        return Framing(frames)

    def _learn(self, parts: list[Part], is_final: bool) -> None:
        from railfuse.methods.scanning import head

        rng = np.random.default_rng(self.seed)
        chosen = list(self._chosen([part.one for part in parts], rng))
        targets = head.Targets(*map(np.array, zip(*(one for _, own in chosen for one in own), strict=True)))
        self.whitenings_ = {name: self._whitening(name, chosen, rng) for name in self.framing_.frames}
        inputs = [
            np.concatenate([whiten(self._features(tiles.modalities[name])) for tiles, _ in chosen])
            for name, whiten in self.whitenings_.items()
        ]
        seeds = [HEADS * self.seed + number for number in range(HEADS if is_final else 1)]
        self.heads = [
            head.trained(inputs, targets, len(self.labels_), seed, self.device, self._may_flip) for seed in seeds
        ]
        self.weights_ = [{name: part.cpu().numpy() for name, part in one.state_dict().items()} for one in self.heads]

    def _find(self, one: Pass) -> Candidates:
        from railfuse.methods.scanning.head import CLASSES, COVERED, REACHES

        centres = self._grid(one)
        tiles = self.framing_.spans(one, centres)
        # Each step is taken from the tile whose middle is nearest.
        borders = one.borders_between(centres)

        def in_block(own: slice) -> tuple[np.ndarray, np.ndarray]:
            places = tiles[own, :1] + (np.arange(STEPS) + 0.5) * np.diff(tiles[own]) / STEPS
            is_own = (places >= borders[own, None]) & (places < borders[1:][own, None])
            return places[is_own], self._outputs(self.framing_.cut(one, centres[own], self._caches))[is_own]

        blocks = each(in_block, slices(len(centres), self._block_size(one)))
        places, steps = map(np.concatenate, zip(*blocks, strict=True))
        edges = one.borders_between(places)
        rows = boxes.boxes(expit(steps[:, COVERED]), np.exp(steps[:, REACHES]), softmax(steps[:, CLASSES], axis=1))
        found = Candidates.of(rows, len(self.labels_))
        found = found.moved(np.interp(found.spans, np.arange(len(edges)), edges) if len(found) else found.spans)
        return found.bridged(self.threshold_, boxes.REACH * np.ptp(tiles[0]) / STEPS)

    @property
    def _may_flip(self) -> bool:
        """A signal rings after an impact and not before it."""
        return all(frame.across for frame in self.framing_.frames.values())

    @property
    def _caches(self) -> bool:
        """Only a backbone's features are worth the disk."""
        return getattr(self, "_is_cached", False) and any(frame.across for frame in self.framing_.frames.values())

    def _grid(self, one: Pass) -> np.ndarray:
        return self.framing_.grid(one, STEPS / (STEPS - SHARED_STEPS))

    def _block_size(self, one: Pass) -> int:
        frames = self.framing_.frames.values()
        if any(frame.across for frame in frames):
            return TILES_AT_ONCE
        values = sum(frame.along * one.tapes[name].across for name, frame in self.framing_.frames.items())
        return max(SIGNAL_VALUES // values, 1)

    def _features(self, tiles: Modality) -> np.ndarray:
        """(tiles, steps, lanes, features)."""
        if tiles.kind == "signal":
            return tiles.uncached().derive(signal_steps, steps=STEPS)
        lanes = int(tiles.sizes()[0, 1]) // PATCH
        return self.embed(tiles, strip_patches, steps=STEPS, lanes=lanes)

    def _outputs(self, tiles: Samples) -> np.ndarray:
        from railfuse.methods.scanning.head import mean_outputs

        inputs = [whiten(self._features(tiles.modalities[name])) for name, whiten in self.whitenings_.items()]
        return mean_outputs([head.to(self.device) for head in self.heads], inputs, self.device, self._may_flip)

    def _chosen(self, passes: list[Pass], rng: np.random.Generator) -> Iterator[tuple[Samples, list[tuple]]]:
        """Tiles to learn from, with their targets. Memory and time do not grow with the length of the track."""
        grids = [self._grid(one) for one in passes]
        spans = [self.framing_.spans(one, centres) for one, centres in zip(passes, grids, strict=True)]
        has_event = np.array(
            [len(one.marks.within(*span)) > 0 for one, own in zip(passes, spans, strict=True) for span in own]
        )
        is_chosen = np.zeros(len(has_event), bool)
        is_chosen[rng.permutation(np.flatnonzero(has_event))[:MOST_TILES]] = True
        is_chosen[rng.permutation(np.flatnonzero(~has_event))[: max(is_chosen.sum(), LEAST_EMPTY)]] = True
        by_pass = np.split(is_chosen, np.cumsum([len(centres) for centres in grids])[:-1])
        for one, centres, own, chosen in zip(passes, grids, spans, by_pass, strict=True):
            for block in slices(len(centres), self._block_size(one)):
                if len(rows := np.flatnonzero(chosen[block])):
                    tiles = self.framing_.cut(one, centres[block], is_cached=True)
                    yield tiles.take(rows), [self._targets(one.marks, span) for span in own[block][rows]]

    def _targets(self, marks: Marks, tile: np.ndarray) -> tuple:
        step = np.ptp(tile) / STEPS
        near = marks.within(tile[0] - boxes.REACH * step, tile[1] + boxes.REACH * step)
        codes = np.array([self.labels_.index(label) for label in near.labels])
        return boxes.targets(Marks((near.spans - tile[0]) / step, near.labels), codes, STEPS)

    def _whitening(self, name: str, chosen: list[tuple[Samples, list[tuple]]], rng: np.random.Generator) -> Whitening:
        """From the steps with events and some without, so that the axes hold what tells events apart."""
        rows = []
        tiles_seen = 0
        for place in rng.permutation(len(chosen)):
            tiles, targets = chosen[place]
            features = self._features(tiles.modalities[name])
            is_covered = np.array([covered for covered, *_ in targets]) > 0
            is_taken = is_covered | (rng.random(is_covered.shape) < WHITENED_BACKGROUND)
            rows.append(features[is_taken].reshape(-1, features.shape[3]))
            tiles_seen += len(tiles)
            if tiles_seen >= WHITENED_TILES:
                break
        return Whitening.of(rng.permutation(np.concatenate(rows))[:WHITENED_ROWS])


def _power_of_two(value: float) -> int:
    return 2 ** round(np.log2(value))
