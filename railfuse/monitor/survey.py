"""One run of the monitor: new recordings joined to the earlier ones, and scored on one scale."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.samples import Samples
from railfuse.errors import UserError, require
from railfuse.files import replacing, write_csv
from railfuse.methods.lwvaf import Lwvaf
from railfuse.methods.lwvaf.updating import update
from railfuse.methods.model import Model
from railfuse.methods.probe import Probe
from railfuse.monitor.grindings import Pair, change_rates, pairs, read_grindings
from railfuse.monitor.priorities import ranking

PLACING = {"section": "all", "side": "", "date": pd.NaT, "position": np.nan, "speed_kmh": np.nan}


def no_grindings() -> pd.DataFrame:
    return pd.DataFrame({"section": [], "side": [], "date": pd.to_datetime([])})


@dataclass
class Survey:
    """All that the monitor knows of a line.

    Parameters
    ----------
    model : the indicator.
    windows : a row per window. Its `batch` counts the runs of the monitor, and `row` is its place in one.
    grindings : `section, side, date`.
    notes : for the user.
    """

    model: Lwvaf
    windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    grindings: pd.DataFrame = field(default_factory=no_grindings)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, folder: Path) -> "Survey":
        whole = all((folder / name).is_file() for name in ("model.safetensors", "windows.parquet", "grindings.parquet"))
        require(whole, f"{folder} is no output of `railfuse monitor`; give that command's output_dir")
        saved = Model.load(folder / "model.safetensors")
        try:
            windows, grindings = (pd.read_parquet(folder / f"{name}.parquet") for name in ("windows", "grindings"))
        except (ValueError, OSError) as error:
            raise UserError(f"{folder} is damaged ({error}); restore it from a copy") from error
        if not isinstance(saved.method, Lwvaf):
            raise UserError(f"{folder} holds no indicator; give the output_dir of `railfuse monitor`")
        return cls(saved.method, windows, grindings)

    def add(self, samples: Samples, grindings: Path | None, mode: str | None = None) -> None:
        """Score new recordings. The first ones also set the scale; later ones change it only if given a `mode`."""
        new = self._placed(samples)
        if grindings:
            given = read_grindings(grindings, pd.concat([self.windows, new]))
            self.grindings = pd.concat([self.grindings, given]).drop_duplicates() if len(self.grindings) else given
        if self.windows.empty:
            self._calibrate(samples, new)
        new[self.model.names_] = self.model.features(samples)
        if self.windows.empty:
            self.windows = new
        else:
            self._carry_forward(new, mode)
        self.windows["lwvaf"] = self.model.combine(self.windows[self.model.names_].to_numpy())
        for pair in pairs(self.windows, self.grindings):
            if pair.before.empty or pair.after.empty:
                lacking = "before" if pair.before.empty else "after"
                self.notes.append(f"{pair.name} has no run {lacking} its grinding of {pair.date:%Y-%m-%d}.")

    def _placed(self, samples: Samples) -> pd.DataFrame:
        new = samples.meta.assign(**{name: blank for name, blank in PLACING.items() if name not in samples.meta})
        new = new[["sample", "recording", *PLACING, "start_s"]].assign(dataset=samples.name, row=range(len(new)))
        if (new["position"].notna() & new["speed_kmh"].isna() & (new["start_s"] > 0)).any():
            self.notes.append("Without speed_kmh, all windows of a recording are placed at its start.")
        if self.windows.empty:
            return new.assign(batch=0)
        alike = self.windows["date"].isna().any() == new["date"].isna().any()
        require(alike, "only one of the earlier and the new recordings has dates; give both or neither")
        spellings = {name.casefold(): name for name in self.windows["section"].unique()}
        sections = new["section"].map(lambda name: spellings.get(name.casefold(), name))
        return new.assign(section=sections, batch=self.windows["batch"].max() + 1)

    def _calibrate(self, samples: Samples, new: pd.DataFrame) -> None:
        whole = [pair for pair in pairs(new, self.grindings) if len(pair.before) and len(pair.after)]
        rows = sorted({row for pair in whole for run in (pair.before, pair.after) for row in run["row"]})
        self.model.calibrate(samples.take(rows) if rows else samples)
        around = ", those just before and after the grindings" if rows else ""
        self.notes.append(f"The band, scale and weights come from {len(rows) or len(samples):,} windows{around}.")

    def _carry_forward(self, new: pd.DataFrame, mode: str | None) -> None:
        """A manifest that grows from month to month lists old recordings again. They count once."""
        ours, theirs = (self._identities(table) for table in (self.windows, new))
        kept = self.windows[~ours.isin(theirs)]
        self.windows = pd.concat([kept, new], ignore_index=True)
        self.notes.append(f"The earlier run gave the band, the scale, the weights and {len(kept):,} windows.")
        if mode:
            self._update(new[~theirs.isin(ours)].sort_values(["date", "row"]), mode)

    def _identities(self, windows: pd.DataFrame) -> pd.Series:
        """Undated files may reuse a name, so there their levels tell them apart."""
        level = np.log(windows[self.model.names_].sum(axis=1) + 1e-30).round(4).where(windows["date"].isna(), 0)
        named = windows[["start_s", "section", "side"]].assign(date=windows["date"].astype(str), level=level)
        return pd.util.hash_pandas_object(named.assign(file=windows["recording"]), index=False)

    def _update(self, unseen: pd.DataFrame, mode: str) -> None:
        model = self.model
        everything = self.windows[model.names_].to_numpy()
        require(not model.published_weights, "the paper's weights are fixed; leave out update=")
        level = model.combine(everything).mean()
        weights = model.weights_
        scale = model.scale_
        done = update(model, unseen[model.names_].to_numpy(), mode)
        shifts = model.scale_ / scale - 1
        most = np.abs(shifts).argmax()
        self.notes += [
            f"Update: {done.added:,} windows added, {done.outliers:,} outliers screened, {done.resets} drift resets.",
            f"The scale moved: the same windows now read {model.combine(everything).mean() / level - 1:+.1%}.",
            f"The scale of {model.names_[most]} moved most, by {shifts[most]:+.1%}.",
            f"No weight moved by more than {np.abs(model.weights_ - weights).max():.3f}.",
            "Earlier windows are scored again on the new scale.",
        ]

    def pairs(self) -> list[Pair]:
        return [pair for pair in pairs(self.windows, self.grindings) if len(pair.before) and len(pair.after)]

    def tables(self) -> dict[str, pd.DataFrame]:
        model = self.model
        compared = self.pairs()
        shown = ["dataset", "sample", "recording", *PLACING, "start_s", *model.names_, "lwvaf"]
        weights = {"feature": model.names_, "laplacian_score": model.scores_, "weight": model.weights_}
        tables = {
            "features": self.windows[shown],
            "weights": pd.DataFrame(weights),
            "ranking": ranking(self.windows, self.grindings),
        }
        return tables | ({"change_rates": change_rates(compared, [*model.names_, "lwvaf"])} if compared else {})

    def save(self, folder: Path, tables: dict[str, pd.DataFrame], samples: Samples) -> None:
        for name, table in tables.items():
            is_named = name in ("ranking", "change_rates")  # so that a simulated line says so wherever it goes
            write_csv(folder / f"{name}.csv", table.assign(dataset=self.name) if is_named else table)
        for name, table in (("windows", self.windows), ("grindings", self.grindings)):
            with replacing(folder / f"{name}.parquet") as draft:
                table.to_parquet(draft, index=False)
        Model(self.model, probe=Probe.like(samples, self.model.inputs_)).save(folder / "model.safetensors")

    @property
    def name(self) -> str:
        return ", ".join(self.windows["dataset"].unique())
