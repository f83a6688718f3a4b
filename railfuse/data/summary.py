"""What was read, in words."""

from railfuse.data.passes.stretches import Stretches
from railfuse.data.samples import Samples
from railfuse.errors import counted, listing


def describe(samples: Samples) -> list[str]:
    meta = samples.meta
    recordings = counted(meta["recording"].nunique(), "recording")
    groups = counted(meta["group"].nunique(), "group")
    are_stretches = any(isinstance(modality.source, Stretches) for modality in samples.modalities.values())
    units = (
        counted(len(samples), "stretch") if are_stretches else f"{counted(len(samples), 'sample')} from {recordings}"
    )
    lines = [f"{samples.name}: {units} in {groups}"]
    if "label" in meta:
        sizes = meta["label"].value_counts()
        lines.append(f"  classes: {listing((f'{name} ({sizes[name]})' for name in samples.classes), 12)}")
    for name, modality in samples.modalities.items():
        if modality.kind == "signal":
            lengths = modality.lengths()
            points = " to ".join(f"{length:,}" for length in sorted({lengths.min(), lengths.max()}))
            noun = "channels" if len(modality.channels) > 1 else "channel"
            lines.append(
                f"  {name}: {modality.rate:g} Hz, {points} points a sample, {noun} {listing(modality.channels)}"
            )
        elif modality.kind == "image":
            height, width, _ = next(iter(modality)).shape
            lines.append(f"  {name}: images, the first {width} x {height}")
        else:
            lines.append(f"  {name}: {listing(modality.channels, 40)}")
    return lines + [f"  {note}" for note in samples.notes]
