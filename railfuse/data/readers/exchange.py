"""The exchange formats of test benches and vehicles: UFF dataset 58, and MDF."""

import logging
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from railfuse.data.readers.channel import Channel, Times, rows
from railfuse.data.readers.clocks import Timing
from railfuse.errors import UserError, require

FUNCTION = 58
TIME_RESPONSES = (0, 1)  # of UFF's function types: general, and time response
TIME_AXES = (0, 17)  # of its kinds of abscissa: unknown, and time
DIRECTIONS = ["", "x", "y", "z", "rx", "ry", "rz"]
TIME_MASTER = 1  # MDF's kind of synchronisation


def open_uff(path: Path) -> dict[str, Channel]:
    """The time responses, by their titles or, where those do not tell them apart, by node and direction."""
    import pyuff

    file = pyuff.UFF(str(path))
    places = np.flatnonzero(np.array(file.get_dataset_types()) == FUNCTION)
    functions = [file.read_datasets(int(place)) for place in places]
    responses = [
        one
        for one in functions
        if one["func_type"] in TIME_RESPONSES
        and one["abscissa_spec_data_type"] in TIME_AXES
        and np.isrealobj(one["data"])
    ]
    require(responses, f"{path} holds no time response in a dataset 58; export the time data, not spectra")
    titles = [one["id1"].strip() for one in responses]
    nodes = [f"{one['rsp_node']}{DIRECTIONS[abs(one['rsp_dir'])]}" for one in responses]
    numbers = [str(place + 1) for place in range(len(responses))]
    names = next(each for each in (titles, nodes, numbers) if len(set(each) - {"", "NONE"}) == len(each))
    channels = {}
    for name, one in zip(names, responses, strict=True):
        if len(one["data"]) < one["num_pts"]:
            raise UserError(f"{path} is cut short ({len(one['data'])} of {one['num_pts']} points); copy it again")
        is_even = one["abscissa_spacing"] == 1 and one["abscissa_inc"] > 0
        timing = Timing.of_interval(f"{one['abscissa_inc']:.5e}", "header", "increment") if is_even else None
        times = None if is_even else Times(partial(np.asarray, one["x"]))
        unit = one["ordinate_axis_units_lab"].replace("NONE", "").strip()
        channels[name] = Channel(partial(rows, one["data"]), 0, len(one["data"]), timing, unit=unit, times=times)
    return channels


def open_mdf(path: Path) -> dict[str, Channel]:
    """Each channel in its physical unit, read only if it is asked for."""
    from asammdf import MDF

    logging.getLogger("asammdf").setLevel(logging.CRITICAL)  # its messages become our error
    file: Any = MDF(path)  # closes once the channels are dropped

    @cache
    def values(number: int, place: int) -> np.ndarray:
        samples = file.get(group=number, index=place, ignore_invalidation_bits=False, samples_only=False).samples
        is_whole = len(samples) == file.groups[number].channel_group.cycles_nr
        require(is_whole, f"{path}: {file.groups[number].channels[place].name} has invalid points; pick other channels")
        return samples

    def read(number: int, place: int, start: int, stop: int) -> np.ndarray:
        return rows(values(number, place), start, stop)

    channels = {}
    for number, group in enumerate(file.groups):
        master = file.masters_db.get(number)
        is_timed = master is not None and getattr(group.channels[master], "sync_type", TIME_MASTER) == TIME_MASTER
        times = Times(partial(file.get_master, number), unit_s=1.0) if is_timed else None
        for place, channel in enumerate(group.channels):
            if place != master and group.channel_group.cycles_nr and _is_numeric(file, number, place):
                name = channel.name if len(file.channels_db[channel.name]) == 1 else f"{number + 1}.{channel.name}"
                points = group.channel_group.cycles_nr
                channels[name] = Channel(partial(read, number, place), 0, points, unit=channel.unit, times=times)
    return channels


def _is_numeric(file: Any, number: int, place: int) -> bool:
    first = file.get(group=number, index=place, record_count=1, ignore_invalidation_bits=True).samples
    return first.ndim == 1 and first.dtype.kind in "iuf"
