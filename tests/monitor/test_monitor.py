from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import RATE, edit, tone
from sklearn.metrics import roc_auc_score

DEPTHS = {"A": [4, 1, 1.5], "B": [2, 2.5, 3]}  # by month; A is ground after the first


def line(folder, months, gain=1.0):
    rows = []
    Path(folder).mkdir()
    for section, depths in DEPTHS.items():
        for month in months:
            rng, name = np.random.default_rng(month + ord(section)), f"{section}{month}.npz"
            bump = depths[month - 1] * np.repeat(np.where(np.arange(20) // 5 == 2, 2, 1), RATE)
            np.savez(f"{folder}/{name}", p=gain * tone(rng, 80, bump, 20 * RATE), a=tone(rng, 80, bump, 20 * RATE))
            place = (
                {"position": "K1+000", "direction": "up"}
                if section == "A"
                else {"position": "K2+199", "direction": "Down"}
            )
            files = {"sound": f"{name}#p", "vibration": f"{name}#a", "rate": RATE}
            rows.append({"section": section, "date": f"15.0{month}.2024", "speed_kmh": 36} | place | files)
    pd.DataFrame(rows).to_csv(f"{folder}/manifest.csv", index=False)
    Path("ground.csv").write_text("Section;Date\na;1 Feb 2024\n")
    return "monitor", f"dataset.path={folder}"


def test_outputs_place_windows_rank_rails_and_measure_the_grinding(railfuse):
    assert railfuse(*line("all", [1, 2, 3]), "grindings=ground.csv", "output_dir=out").code == 0
    features, weights, changes, ranking = (
        pd.read_csv(f"out/{n}.csv") for n in ("features", "weights", "change_rates", "ranking")
    )
    assert features.groupby("section")["position"].agg(["first", "last"]).values.tolist() == [
        [1000, 1190],
        [2199, 2009],
    ]
    assert ranking["section"].tolist() == ["B", "A"] and ranking["worst_stretch"].tolist() == [
        "K2+050 to K2+100",
        "K1+100 to K1+150",
    ]

    before, after = (features[(features["section"] == "A") & (features["date"] == f"2024-0{m}-15")] for m in (1, 2))
    names = weights["feature"]
    np.testing.assert_allclose(
        features[names] / pd.concat([before, after])[names].mean() @ weights["weight"].values, features["lwvaf"]
    )
    for row in changes.itertuples():
        old, new = before[row.feature], after[row.feature]
        assert row.low < row.change_rate == pytest.approx(new.mean() / old.mean() - 1) and row.change_rate < row.high
        assert row.auc == pytest.approx(roc_auc_score([1] * 20 + [0] * 20, [*old, *new]))
        assert row.effect_size == pytest.approx((new.mean() - old.mean()) / np.sqrt((old.var() + new.var()) / 2))
    assert changes["feature"].tolist() == [*names, "lwvaf"]

    railfuse(*line("millipascal", [1, 2, 3], gain=1000), "grindings=ground.csv", "output_dir=scaled")
    np.testing.assert_allclose(pd.read_csv("scaled/weights.csv")["weight"], weights["weight"], rtol=1e-3)
    np.testing.assert_allclose(pd.read_csv("scaled/change_rates.csv")["change_rate"], changes["change_rate"], rtol=1e-4)


def test_next_month_stays_on_the_saved_scale_and_needs_no_old_recordings(railfuse):
    railfuse(*line("all", [1, 2, 3]), "grindings=ground.csv", "output_dir=whole")
    railfuse(*line("winter", [1, 2]), "grindings=ground.csv", "output_dir=february")
    for file in Path("winter").iterdir():
        file.unlink()
    assert railfuse(*line("spring", [3]), "model=february", "output_dir=march").code == 0
    for name, order in (
        ("features", ["section", "date", "position"]),
        ("change_rates", "feature"),
        ("weights", "feature"),
    ):
        one, other = (pd.read_csv(f"{f}/{name}.csv").sort_values(order, ignore_index=True) for f in ("whole", "march"))
        pd.testing.assert_frame_equal(*(table.drop(columns="dataset", errors="ignore") for table in (one, other)))

    ran = railfuse("monitor", "dataset.path=all", "model=february", "update=incremental", "output_dir=grown")
    assert (
        "40 windows added" in ran.out and "The scale moved" in ran.out and len(pd.read_csv("grown/features.csv")) == 120
    )
    railfuse("monitor", "dataset.path=all", "model=february", "method.k=5").refused("fixed by model=")
    railfuse("monitor", "dataset.path=all", "model=all").refused("no output of")


def test_a_bare_manifest_is_enough(railfuse):
    command = line("all", [1])
    edit("all/manifest.csv", lambda table: table[["vibration", "rate"]])
    assert (
        "A1.npz, 10 to 15 s" in railfuse(*command, "output_dir=out", figures=True).out
        and not Path("out/change_rates.csv").exists()
    )
    railfuse(*command, "grindings=ground.csv").refused("need a date")


@pytest.mark.parametrize(
    ("row", "cause"),
    [("C,2024-02-01", "has no recordings"), ("A,01/02/2024", "day-first"), ("A,2024-02-15", "before or after")],
)
def test_bad_grindings_are_refused(railfuse, row, cause):
    command = line("all", [1, 2])
    Path("ground.csv").write_text(f"section,date\n{row}\n")
    railfuse(*command, "grindings=ground.csv").refused(cause)


def test_real_corrugation_is_told_from_smooth_rail(railfuse, shared):
    railfuse("train", f"dataset.path={shared / 'corrugation'}", "method=lwvaf", "output_dir=run")
    assert pd.read_csv("run/results.csv")["auc"].mean() >= 0.92
