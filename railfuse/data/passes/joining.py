"""Which pieces follow each other, and which show the same track."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from railfuse.data.passes.aligned import Pass, Tie
from railfuse.data.passes.pieces import JOINED
from railfuse.data.passes.tape import Piece, Tape
from railfuse.data.windows import MIN_POINTS

# A piece follows another if it starts within this share of that one's length from its end, and within this distance.
SLACK = 0.05
SLACK_M = 5.0
UNSEEN = 0.25  # of a piece, which may be missing between two of a second sensor without ending the pass


def passes_of(sensors: Mapping[str, Tape]) -> list[Pass]:
    """Each tape holds all of a sensor's pieces, in the manifest's order. The first leads."""
    lead_name, *others = sensors
    pieces = _with_lengths({name: tape.pieces for name, tape in sensors.items()})
    rows_led = {piece.row for piece in pieces[lead_name]}
    beside = {name: _by(pieces[name], "row") for name in others}
    chains = _chains(pieces[lead_name])
    # One long recording may lie beside many frames, or in a row of its own.
    longest = max(piece.length_m for piece in pieces[lead_name])
    loose = {name: [one for one in pieces[name] if _is_loose(one, rows_led, longest)] for name in others}
    found = []
    for chain in chains:
        lead = replace(sensors[lead_name], pieces=chain)
        tapes = {lead_name: lead}
        ties = {}
        covered = np.array([[0, len(lead)]], float)
        for name in others:
            partners = [one for row in dict.fromkeys(piece.row for piece in chain) for one in beside[name][row]]
            partners += [one for one in loose[name] if one not in partners and _meets(one, lead)]
            tied = sorted(_tied(partners, lead), key=lambda pair: pair[1][0])
            if tied:
                tapes[name] = replace(sensors[name], pieces=[piece for piece, _ in tied])
                ties[name] = Tie(np.maximum.accumulate(np.concatenate([own for _, own in tied])), tapes[name].knots)
            covered = _common(covered, _coverage([own for _, own in tied]))
        found += [Pass(tapes, ties, start, stop) for start, stop in covered.round().astype(int).tolist()]
    return [one for one in found if one.stop - one.start >= MIN_POINTS]


def _by(pieces: list[Piece], what: str) -> dict[object, list[Piece]]:
    found = defaultdict(list)
    for piece in pieces:
        found[getattr(piece, what)].append(piece)
    return found


def _with_lengths(pieces: dict[str, list[Piece]]) -> dict[str, list[Piece]]:
    """A missing length or position comes from the row's other sensor, or from the neighbours in a named run."""
    by_row = _by([piece for own in pieces.values() for piece in own if piece.length_m > 0], "row")
    completed = {}
    for name, own in pieces.items():
        own = [_like(replace(piece), by_row[piece.row][0]) if by_row[piece.row] else replace(piece) for piece in own]
        for line in _by([piece for piece in own if piece.line.run and _start(piece) > -np.inf], "line").values():
            line.sort(key=_start)
            for piece, following in zip(line, [*line[1:], None], strict=True):
                if np.isnan(piece.length_m) and len(line) > 1:
                    before, after = (piece, following) if following else (line[-2], piece)
                    _set_length(piece, (_start(after) - _start(before)) * piece.count / before.count)
        for earlier, later in itertools.pairwise(own):
            if later.line.run and later.line == earlier.line and np.isnan(later.positions[0]):
                later.positions = earlier.positions[-1] + later.line.direction * later.travelled
        completed[name] = own
    return completed


def _like(piece: Piece, other: Piece) -> Piece:
    if np.isnan(piece.positions[0]):
        direction = -1 if other.positions[-1] < other.positions[0] else piece.line.direction
        piece.line = piece.line._replace(direction=direction)
        piece.positions = other.positions[0] + direction * np.append(0, piece.travelled[1:])
    if np.isnan(piece.length_m):
        _set_length(piece, other.length_m)
    return piece


def _set_length(piece: Piece, metres: float) -> None:
    piece.travelled = piece.knots / piece.count * metres
    piece.positions = piece.positions[0] + piece.line.direction * piece.travelled


def _direction(piece: Piece) -> int:
    return -1 if piece.positions[-1] < piece.positions[0] else piece.line.direction


def _start(piece: Piece) -> float:
    """It grows in the order of travel. Without a position, it is the lowest."""
    return float(np.nan_to_num(_direction(piece) * piece.positions[0], nan=-np.inf))


def _chains(pieces: list[Piece]) -> list[list[Piece]]:
    """In the manifest's order of their first pieces."""
    chains: list[list[Piece]] = []
    unfinished: dict[tuple, list[list[Piece]]] = defaultdict(list)
    for piece in sorted(pieces, key=_start):
        line = piece.line, _direction(piece), piece.across
        within_reach = [chain for chain in unfinished[line] if _gap(chain[-1], piece) <= SLACK_M]
        fitting = [chain for chain in within_reach if _follows(chain[-1], piece)]
        if fitting:
            likeliest = min(
                fitting, key=lambda chain: (chain[-1].group != piece.group, abs(chain[-1].row + 1 - piece.row))
            )
            likeliest.append(piece)
        else:
            chains.append([piece])
            within_reach.append(chains[-1])
        unfinished[line] = within_reach
    return sorted(chains, key=lambda chain: (min(piece.row for piece in chain), chain[0].start_s))


def _gap(earlier: Piece, later: Piece) -> float:
    """In metres. Files without positions have none within a named run, and an endless one otherwise."""
    if later.line.run == JOINED or (np.isnan(earlier.positions[0]) and np.isnan(later.positions[0])):
        return 0 if later.line.run else np.inf
    return float(np.nan_to_num(_direction(later) * (later.positions[0] - earlier.positions[-1]), nan=np.inf))


def _follows(earlier: Piece, later: Piece) -> bool:
    return not later.start_s and abs(_gap(earlier, later)) <= np.fmin(SLACK * earlier.length_m, SLACK_M)


def _is_loose(piece: Piece, rows_led: set[int], longest: float) -> bool:
    return bool(np.isfinite(piece.positions).all()) and (piece.row not in rows_led or piece.length_m > 2 * longest)


def _meets(piece: Piece, lead: Tape) -> bool:
    overlap = min(piece.positions.max(), lead.positions.max()) - max(piece.positions.min(), lead.positions.min())
    return piece.line == lead.pieces[0].line and bool(overlap > 0)


def _tied(partners: list[Piece], lead: Tape) -> Iterator[tuple[Piece, np.ndarray]]:
    """Each partner, with the lead's places at its knots."""
    by_row = _by(lead.pieces, "row")
    borders = dict(zip(lead.pieces, lead.borders, strict=False))
    direction = _direction(lead.pieces[0])
    along = np.maximum.accumulate(direction * lead.positions)
    for piece in partners:
        beside = next(iter(by_row[piece.row]), None)
        is_offset = beside is None or (abs(piece.positions[0] - beside.positions[0]) > 0 and not beside.start_s)
        if beside and piece.rate and beside.rate and (piece.start_s or not is_offset):
            yield piece, borders[beside] + beside.place_of(piece.as_written(piece.knots))
        elif np.isfinite(along).all() and np.isfinite(piece.positions).all():
            yield piece, _extended(direction * piece.positions, along, lead.knots)
        elif beside and lead.has_scale and piece.length_m > 0:
            metres = lead.metres_at(borders[beside]) + piece.travelled
            yield piece, _extended(metres, lead.travelled, lead.knots)
        elif beside:
            yield piece, borders[beside] + piece.knots / piece.count * beside.count


def _extended(values: np.ndarray, known: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Interpolated, and beyond both ends carried on at the mean slope."""
    beyond = values - values.clip(known[0], known[-1])
    return np.interp(values, known, places) + beyond * np.ptp(places) / (np.ptp(known) or np.inf)


def _coverage(ties: list[np.ndarray]) -> np.ndarray:
    """(spans, 2), of the lead."""
    spans: list[list[float]] = []
    for start, stop in (own[[0, -1]] for own in ties):
        if spans and start - spans[-1][1] <= UNSEEN * min(stop - start, spans[-1][1] - spans[-1][0]):
            spans[-1][1] = max(stop, spans[-1][1])
        else:
            spans.append([start, stop])
    return np.array(spans).reshape(-1, 2)


def _common(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    starts = np.maximum(some[:, :1], others[:, 0])
    stops = np.minimum(some[:, 1:], others[:, 1])
    return np.column_stack([starts[starts < stops], stops[starts < stops]])
