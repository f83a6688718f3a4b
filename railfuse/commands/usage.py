"""What `--help` prints."""

import textwrap
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # a wheel, or a checkout

DATA = {
    "dataset=mfl": "which data",
    "dataset.path=my/manifest.csv": "your manifest, or a folder of class folders",
    "'dataset.pattern={label}_{group}.mat'": "or a folder whose file names hold the labels",
    "'dataset.classes={B:ball}'": "the classes that codes stand for",
    "dataset.group=bearing": "the column whose values never lie on both sides of a split",
    "dataset.window_s=0.5": "the length of a sample, in seconds",
    "dataset.modalities=[sound]": "keep only these sensors",
}
OUTPUT = {"output_dir=outputs/try": "where to write (default: a new folder under outputs/)"}
DEVICE = {"device=cpu": "cpu, cuda or cuda:N (default: what the machine has)"}
# By name: what it does, an example, and an example of each option.
COMMANDS: dict[str, tuple[str, str, dict[str, str]]] = {
    "train": (
        "train and score a method over several seeds",
        "dataset=manifest dataset.path=my/manifest.csv method=auto",
        DATA
        | {
            "method=cnn": "which method; set its own options as in method.epochs=50",
            "method=mine.MyModel": "your own method, classifier or network, by import path from this folder",
            "--config-dir my/conf": "your own config groups: methods, datasets and experiments",
            "ablation=no_se": "switch parts off; toggles combine, as in ablation.se=false ablation.gat=false",
            "split=paper": "how to split; the default holds whole groups out",
            "split=leave_out split.by=load": "test each value of a column in turn; split=transfer tests every pair",
            "split=transfer split.to=b.csv": "train on the dataset, and test on another manifest",
            "-m split.shots=1,2,5": "so many training recordings a class, as a learning curve",
            "'tune.keep=[2,4,8]'": "choose a method's setting inside each training set",
            "task=detect dataset.healthy=good": "learn from healthy data alone; false_alarms=0.05 sets the alarm",
            "dataset.events=events.csv": "learn from marked stretches of long recordings, for `railfuse scan`",
            "experiment=rail_comparison": "a paper's table",
            "seeds=3": "run seeds 0 to 2 (default 10)",
            "jobs=2": "trials at a time (default: one per core)",
            **DEVICE,
            "robustness=true": "also score with added noise and with each sensor dead",
            **OUTPUT,
            "-m method=cnn,svm": "sweep over the values of any keys, into one table",
            "--cfg job": "print every setting and stop",
        },
    ),
    "inspect": ("show what was read, its split and what looks wrong", "dataset=bearing", DATA | OUTPUT),
    "predict": (
        "label new recordings with a trained model",
        "model=outputs/try input=new/manifest.csv",
        {
            "model=outputs/try": "the output_dir of a training run, or a model.safetensors",
            "input=new/": "a manifest, a folder of recordings or one recording",
            "trust=[mine]": "your own modules that the model may import",
            "configuration=cnn": "which of a sweep's configurations",
            "rate=12000": "the sampling rate, where neither the files nor a manifest give one",
            **DEVICE,
            **OUTPUT,
        },
    ),
    "scan": (
        "list the defects along long recordings and pictures",
        "model=outputs/try input=run/manifest.csv",
        {
            "model=outputs/try": "a classifier of clips, a detector, or a model of marked stretches",
            "input=run/": "a manifest, a folder of recordings or one recording",
            "dataset=mfl_run": "or a simulated run, which needs no download: mfl_run or rail_run",
            "threshold=0": "the confidence from which an event is listed (default: from held-out groups)",
            "events=truth.csv": "the true events, to score the scan against",
            "speed_kmh=40 mm_per_pixel=2": "where no manifest gives them; so too rate= and position=",
            "join=true": "take the files, in their order, for one run",
            "healthy=[sound]": "the model's classes that are no defect, if their names do not say so",
            **DEVICE,
            **OUTPUT,
        },
    ),
    "diagnose": (
        "name bearing faults from their frequencies, with no training",
        "input=bearings/manifest.csv",
        {
            "input=pump.wav": "a manifest, a folder of recordings or one recording",
            "rpm=1480": "the shaft's speed, or the name of its variable or channel, where no manifest gives it",
            "bpfo=3.58 bpfi=5.42 bsf=2.36": "the fault orders, as multiples of the shaft's speed",
            "balls=9 ball_diameter=7.94 pitch_diameter=39": "or the geometry",
            "baseline=healthy/": "the same machines when healthy, which then set the limits",
            "rate=12000": "the sampling rate, where neither the files nor a manifest give one",
            **OUTPUT,
        },
    ),
    "monitor": (
        "follow corrugation along the track and over time",
        "dataset=metro",
        {
            "dataset.path=line/manifest.csv": "your recordings; no labels are needed",
            "grindings=line/grindings.csv": "a table of section, date and optionally side",
            "limit=10": "the level at which to grind, in µm (default: margin_db=12 over the background)",
            "axle_box=vibration.z": "the axle box's acceleration, or false (default: a lone or vertical channel)",
            "model=outputs/march": "score on an earlier output's scale, and carry its windows forward",
            "update=minibatch": "with model=, also update the weights: incremental or minibatch",
            "method.band_hz=[400,600]": "the corrugation band (default: found from the data)",
            **OUTPUT,
        },
    ),
    "report": ("join finished runs into one comparison", "outputs/one outputs/two", OUTPUT),
    "download": (
        "fetch the Paderborn bearing data",
        "paderborn dataset.bearings=[K001,KA04]",
        {"dataset.path=data/paderborn": "where to put it", "dataset=paderborn_paper": "only the paper's five bearings"},
    ),
    "ui": ("open the MLflow UI on this folder's store", "port=5001", {"port=5001": "default: 5000, or any free one"}),
}


def options(group: str, folder: Path = CONF) -> list[str]:
    return sorted(path.stem for path in (folder / group).glob("*.yaml"))


def usage(only: str | None = None) -> str:
    lines = ["railfuse: honest experiments in rail-defect and bearing diagnosis"]
    for name, (purpose, example, settings) in COMMANDS.items():
        if only in (None, name):
            lines += ["", f"{name}: {purpose}", f"  $ railfuse {name} {example}"]
            lines += [f"    {setting:<31} {meaning}" for setting, meaning in settings.items()]
    if only in (None, "train"):
        lines.append("")
        for group in ("dataset", "method", "ablation", "split", "task", "experiment"):
            lines += textwrap.wrap(f"{group + '=':<12}{', '.join(options(group))}", 100, subsequent_indent=" " * 12)
    return "\n".join(lines)
