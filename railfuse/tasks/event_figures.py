"""The figure of how many events a scan finds, at what cost."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from railfuse.drawing import grid, legend_below
from railfuse.tasks.event_scores import Tally


def curves(title: str, tallies: Mapping[str, Tally]) -> Figure:
    """Precision against recall, and recall against false alarms: in a kilometre or, failing that, for each event."""
    figure, (by_recall, by_cost) = grid(title, 2, 2, 3.0, paper_across=1)
    has_length = all(one.kilometres[0] > 0 for one in tallies.values())
    lines = []
    for one in tallies.values():
        hits, false_alarms = (counts[0] for counts in one.curve())
        recalls = hits / max(one.events[0], 1)
        per = one.kilometres[0] if has_length else max(one.events[0], 1)
        lines += by_recall.plot(recalls, hits / (hits + false_alarms), lw=1.2)
        by_cost.step(np.append(0, false_alarms / per), np.append(0, recalls), where="post", lw=1.2)
        usual = {name: values[0] for name, values in one.scores().items()}
        cost = (one.is_listed & (one.verdicts == 0)).sum() / per
        by_recall.plot(usual["event_recall"], usual["event_precision"], "o", color=lines[-1].get_color())
        by_cost.plot(cost, usual["event_recall"], "o", color=lines[-1].get_color(), clip_on=False)
    by_recall.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    by_cost.set_xscale("symlog", linthresh=1 if has_length else 0.1)
    by_cost.xaxis.set_major_formatter("{x:g}")
    cost_title = "false alarms a kilometre" if has_length else "false alarms for each true event"
    by_cost.set(xlabel=cost_title, ylabel="recall", xlim=(0, None), ylim=(0, 1.02))
    legend_below(figure, lines, list(tallies))
    return figure
