"""Learning curves: comparisons that differ only in their number of shots."""

from dataclasses import dataclass, replace

from railfuse.results.comparison import Comparison
from railfuse.results.records import SHOTS


@dataclass
class Curve:
    """The same methods on the same test sets.

    Parameters
    ----------
    points : by the number of training recordings a class, in order. None, for all there are, comes last.
    """

    points: dict[int | None, Comparison]

    @property
    def last(self) -> Comparison:
        return list(self.points.values())[-1]

    @property
    def setting(self) -> str:
        outcome = self.last.captioned
        return replace(outcome, swept=outcome.swept | {SHOTS: None}).setting

    @property
    def names(self) -> list[str]:
        """The configurations, best at the last point first."""
        return list(dict.fromkeys(one.name for point in reversed(self.points.values()) for one in point.outcomes))


def curves(comparisons: list[Comparison]) -> list[Curve]:
    alike: dict[str, dict[int | None, Comparison]] = {}
    for comparison in comparisons:
        outcome = comparison.outcomes[0]
        protocol = outcome.identity.protocol
        settings = dict(protocol.settings)
        shots = settings.pop("shots", None)
        but_shots = replace(outcome.identity, protocol=replace(protocol, settings=settings))
        alike.setdefault(replace(outcome, identity=but_shots).pairing, {})[shots] = comparison
    found = (sorted(points.items(), key=lambda point: point[0] or float("inf")) for points in alike.values())
    return [Curve(dict(points)) for points in found if len(points) > 1]
