"""How much the graph's two settings matter (the paper's section 4.5)."""

import numpy as np
import pandas as pd

from railfuse.methods.lwvaf import Graph, Lwvaf
from railfuse.methods.lwvaf.graph import weights_from
from railfuse.monitor.grindings import Pair

NEIGHBOURS = (5, 8, 10, 12, 15, 20)
WIDTHS = (0.2, 0.5, 1.0, 2.0)
MOST_WINDOWS = 5000


def sensitivity(model: Lwvaf, windows: pd.DataFrame, compared: list[Pair]) -> dict[str, pd.DataFrame]:
    """By name, a k × t table of changes against the model's own k and t, in percent."""
    points = model.reference_[:: 1 + len(model.reference_) // MOST_WINDOWS] / model.scale_
    sections = windows.groupby("section")[model.names_].mean().to_numpy() / model.scale_
    runs = np.array([[run[model.names_].mean() / model.scale_ for run in (p.before, p.after)] for p in compared])
    sections = np.nan_to_num(sections)
    runs = np.nan_to_num(runs[[pair.before["lwvaf"].count() > 0 < pair.after["lwvaf"].count() for pair in compared]])
    usual = weights_from(Graph.of(points, model.k).scores(model.t))

    def spread(weights: np.ndarray) -> float:
        return float((sections @ weights).std())

    def change_rate(weights: np.ndarray) -> float:
        return float(np.mean(runs[:, 1] @ weights / (runs[:, 0] @ weights) - 1))

    measures = {"largest change of a weight (points)": lambda weights: np.abs(weights - usual).max()}
    if spread(usual) > 0:
        measures["spread between sections (%)"] = lambda weights: spread(weights) / spread(usual) - 1
    if len(runs) and change_rate(usual):
        measures["mean change rate (%)"] = lambda weights: change_rate(weights) / change_rate(usual) - 1
    graphs = [Graph.of(points, k) for k in NEIGHBOURS]
    grid = [[weights_from(graph.scores(t)) for t in WIDTHS] for graph in graphs]
    return {
        name: pd.DataFrame([[100 * measure(weights) for weights in row] for row in grid], NEIGHBOURS, WIDTHS)
        for name, measure in measures.items()
    }
