"""Launches of more ranks than the run has, for the programs that need them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from rmacheck.launch import tuning
from rmacheck.launch.job import Launcher


def widened(launcher: Launcher, library: dict[str, Any], own: dict[str, str], ranks: int) -> Launcher:
    """`own` has the user's settings. The command must end with the count that rmacheck gave it."""
    crowded = ranks > len(os.sched_getaffinity(0))
    return replace(
        launcher,
        command=[*launcher.command[:-1], str(ranks)],
        own_settings=launcher.own_settings | (tuning.to_oversubscribe() if library["name"] == "Open MPI" else {}),
        rank_settings=tuning.for_ranks(library, own, one_host=True, crowded=crowded) | launcher.rank_settings,
        ranks=ranks,
        slowness=max(launcher.slowness, tuning.slowness(library, crowded=crowded)),
    )


def can_widen(launcher: Launcher) -> bool:
    """Only on this host, and not through a batch system, is there surely room for more ranks."""
    return not launcher.spans_hosts and Path(launcher.command[0]).name.startswith("mpi")
