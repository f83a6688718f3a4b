"""The evidence behind a detector's verdicts: where and why each flagged recording is odd."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfuse.data.metadata import machines_of
from railfuse.data.samples import Samples
from railfuse.drawing import GREY, WIDTH, grid, legend_below
from railfuse.methods.detection.alarm import Alarm
from railfuse.reporting.evidence import EvidencePage, Exhibit, Trend
from railfuse.reporting.tables import Table

MOST_REASONS = 3
MOST_CHANNELS = 8
PICTURE_HEIGHT = 2.4  # inches
HOTTEST = 0.75  # the opacity of a heat map at its peak
TREND = "Each recording's score. Dotted: the alarm. Recordings that the model learned from score lower than new ones."
PERSISTS = "An alarm persists from the first of three in a row, if at least eight of the ten from there are alarms."


@dataclass
class AlarmPage:
    """What a detector made of some recordings.

    Parameters
    ----------
    alarm : the model.
    samples : as it took them.
    windows, verdicts, machines : predictions.csv, verdicts.csv and any alarms.csv.
    """

    alarm: Alarm
    samples: Samples
    windows: pd.DataFrame
    verdicts: pd.DataFrame
    machines: pd.DataFrame | None

    def write(self, folder: Path) -> None:
        about = self.samples.meta.drop_duplicates("recording").reset_index(drop=True)
        rate = f"The alarm is set so that about {self.alarm.false_alarms:.0%} of healthy samples raise it, or fewer."
        EvidencePage(
            title=self.samples.name,
            verdicts=self.verdicts.filter(["recording", "date", "predicted", "score"]),
            worst_first=np.argsort(-self.verdicts["score"].to_numpy(), kind="stable").tolist(),
            exhibit=self._exhibit,
            about=about.assign(group=machines_of(about)),
            trend=partial(Trend, self.verdicts[["score"]], "score", TREND, 1),
            notes=[*self.samples.notes, rate],
            tables=[] if self.machines is None else [machine_table(self.machines)],
            at_least=int(self.verdicts["alarm"].sum()) if self._has_pictures else 0,
        ).write(folder)

    @property
    def _has_pictures(self) -> bool:
        return any(modality.kind == "image" for modality in self.samples.modalities.values())

    def _exhibit(self, row: int) -> Exhibit:
        """Of the recording's oddest window."""
        verdict = self.verdicts.iloc[row]
        window = self.windows.loc[self.windows["recording"] == verdict["recording"], "score"].idxmax()
        sample = self.samples.take([window])
        [found] = self.alarm.explain(sample)
        reason = f"Its score is {verdict['score']:.2f}, and the alarm is at 1."
        if found.reasons:
            reason += f" Against the healthy recordings, {'; '.join(found.reasons[:MOST_REASONS])}."
        figures = [
            partial(_heat_map, next(iter(sample.modalities[name])), heat if verdict["alarm"] else None)
            for name, heat in found.heat.items()
        ]
        figures += [partial(_excess, found.excess_db)] if found.excess_db else []
        return Exhibit(f"{verdict['recording']}: {verdict['predicted']}", reason, figures)


def machine_table(machines: pd.DataFrame) -> Table:
    since = machines["persists_from"].dt.strftime("%Y-%m-%d %H:%M").str.removesuffix(" 00:00").fillna("never")
    shown = machines.assign(persists_from=since).rename(columns=lambda name: name.replace("_", " "))
    return Table.of("Alarms by machine", shown, PERSISTS)


def _heat_map(picture: np.ndarray, heat: np.ndarray | None) -> Figure:
    """The picture, and beside it the same under its heat."""
    height, width, _ = picture.shape
    count = 1 if heat is None else 2
    inches = min(PICTURE_HEIGHT * max(height / width, 1) ** 0.5 / height, WIDTH / 2.05 / width)
    figure = Figure((inches * width * count * 1.02, inches * height))
    for place in range(count):
        axes = figure.add_axes((place / count, 0, 0.98 / count, 1))
        axes.imshow(picture, extent=(0, width, height, 0))
        axes.set_axis_off()
    if heat is not None:
        share = heat / (heat.max() or 1)
        axes.imshow(share, "autumn", alpha=HOTTEST * share**2, vmin=0.5, vmax=1, extent=(0, width, height, 0))
    return figure


def _excess(excess_db: dict[str, np.ndarray]) -> Figure:
    """Of the channels that differ most."""
    names = sorted(excess_db, key=lambda name: -np.abs(excess_db[name][1]).max())[:MOST_CHANNELS]
    figure, [axes] = grid("", 1, 1, 1.7)
    lines = [axes.plot(*excess_db[name][:, 1:], lw=1.2)[0] for name in names]
    axes.axhline(0, color=GREY, lw=0.8)
    axes.set(xscale="log", xlabel="Hz", ylabel="dB over healthy")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    legend_below(figure, lines, names)
    return figure
