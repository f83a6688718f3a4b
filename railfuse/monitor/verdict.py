"""The plan in words: what needs grinding, and what cannot be told."""

import numpy as np
import pandas as pd

from railfuse.data.motion import KMH
from railfuse.errors import counted, listing
from railfuse.features.wavelengths import THIRD, WAVELENGTHS_MM
from railfuse.monitor.grindings import dates_for
from railfuse.monitor.places import RAIL, rail_name
from railfuse.monitor.plan import Plan
from railfuse.monitor.rail import Rail
from railfuse.monitor.sides import side_of
from railfuse.monitor.survey import Survey

LEAST_PLACES = 10  # 50 m, for there to be a background
SHORT_PITCH_MM = 30  # the shortest corrugation that is common
ENOUGH_HZ = 700  # which holds that, up to 75 km/h
MOST_PEAKS = 2


def verdict(survey: Survey, plan: Plan) -> list[str]:
    """The answer in a sentence, and then whatever qualifies it."""
    stretches = plan.stretches
    is_over = stretches["worst"] >= stretches["limit"]
    unknown = _unknowns(survey, plan)
    has_sleepers = any(rail.sleepers.any() for rail in plan.rails)
    if is_over.any():
        metres = (stretches["end"] - stretches["start"])[is_over].sum()
        length = f", {metres:,.0f} m of rail in all" if metres else ""
        verb = "needs" if is_over.sum() == 1 else "need"
        answer = f"{'At least ' if unknown else ''}{counted(is_over.sum(), 'stretch')} {verb} grinding{length}."
    elif unknown:
        answer = "Cannot tell whether anything needs grinding."
    elif not plan.rails:
        answer = "Every rail has been ground since it was last measured."
    else:
        proviso = ", if the long wave all along the rail is the sleepers'" if has_sleepers else ""
        answer = f"Nothing needs grinding{' yet' if len(stretches) else ''}{proviso}."
    sentences = [answer]
    if not is_over.all():
        sentences.append(f"{counted((~is_over).sum(), 'stretch')} will reach the limit within a year.")
    if plan.slight:
        sentences.append(f"Slight corrugation, under the limit: {counted(plan.slight, 'stretch')}.")
    if plan.resonances:
        stretches = counted(plan.resonances, "stretch")
        sentences.append(f"Left out as resonances, since they keep their frequency: {stretches}.")
    if has_sleepers:
        sentences.append("A wave of 500 to 760 mm that is there all along is taken for the sleepers.")
    return sentences + unknown + survey.warnings


def limit_note(survey: Survey) -> str:
    line = survey.line
    channel = line.channels[line.main]
    at_speed = f" at {line.usual_kmh:.0f} km/h" if line.has_speeds else ""
    if line.unit == "µm":
        level = f"A level is the axle box's RMS displacement{at_speed}, from {channel}. It is not calibrated roughness."
    elif line.gives_displacement:
        level = (
            f"A level is in proportion to the axle box's displacement{at_speed}. "
            f"For µm, give the unit in a column {channel.partition('.')[0]}_unit."
        )
    else:
        level = (
            f"A level is the RMS of {channel}{at_speed}. If that is the axle box's acceleration, name it in axle_box=."
        )
    if line.limit:
        return f"{level} The limit is {line.limit:g}, and at least 6 dB over the background."
    return f"{level} The limit is {line.margin_db:g} dB over what the rail's smooth track gives at that wavelength."


def _unknowns(survey: Survey, plan: Plan) -> list[str]:
    """Each reason for which corrugation may have gone unseen."""
    sentences = []
    judged = {(rail.section, rail.side) for rail in plan.rails if len(rail.places) >= LEAST_PLACES}
    last_runs = survey.windows.groupby(RAIL)["date"].max()
    unjudged = [
        "the track" if rail == ("all", "") else rail_name(*rail)
        for rail, date in last_runs.items()
        if rail not in judged and not date < max(dates_for(survey.grindings, *rail), default=pd.NaT)
    ]
    if unjudged:
        sentences.append(f"Too little is known of {listing(unjudged)}: it takes 50 m with a working sensor.")
    if (survey.windows["content"] == "").any():
        sentences.append(
            "The earliest recordings were kept without their spectra; list them again to judge their track."
        )
    if {"left", "right"} <= set(map(side_of, survey.line.channels)) and not any(survey.windows["side"]):
        judged_one = survey.line.channels[survey.line.main]
        sentences.append(
            f"This survey joins both rails, and judges {judged_one}; start one without model= to part them."
        )
    if coarse := [rail for rail in plan.rails if _misses_short_waves(rail)]:
        shortest = max(rail.shortest_mm() for rail in coarse)
        if survey.line.has_speeds and np.isfinite(shortest):
            sentences.append(f"Waves under {shortest:.0f} mm were not measured{_on(coarse, plan)}; record faster.")
        else:
            sentences.append(f"Short waves were not measured{_on(coarse, plan)}; record faster.")
    return sentences + _doubts(survey, plan)


def _misses_short_waves(rail: Rail) -> bool:
    if rail.line.has_speeds:
        return rail.shortest_mm() > SHORT_PITCH_MM
    return rail.line.usual_kmh / KMH * 1000 / rail.shortest_mm() < ENOUGH_HZ


def _doubts(survey: Survey, plan: Plan) -> list[str]:
    doubtful = {}
    for rail in plan.rails:
        planned = [patch.band for patch in plan.patches if patch.rail is rail]
        if bands := [band for band in rail.doubts() if all(abs(band - other) > THIRD for other in planned)]:
            doubtful[id(rail)] = (rail, bands)
    if not doubtful:
        return []
    line = survey.line
    rails = [rail for rail, _ in doubtful.values()]
    peaks = [
        f"{WAVELENGTHS_MM[band]:.0f} mm ({line.hertz[band]:.0f} Hz)"
        if line.has_speeds
        else f"{line.hertz[band]:.0f} Hz"
        for band in sorted(next(iter(doubtful.values()))[1][:MOST_PEAKS])
    ]
    ways = "add a run that is a quarter slower" if line.has_speeds else "give the speeds"
    return [
        f"A peak at {' and at '.join(peaks)} is there all along{_on(rails, plan)}. At one speed, corrugation "
        f"throughout cannot be told from a resonance; {ways}, add track that is known to be smooth, or give limit=."
    ]


def _on(some: list[Rail], plan: Plan) -> str:
    return "" if len(some) == len(plan.rails) else f" on {listing(rail_name(one.section, one.side) for one in some)}"
