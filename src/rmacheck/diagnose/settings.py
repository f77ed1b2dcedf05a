"""Searches the library's own control variables for a value under which a failing test passes."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from rmacheck.cases.program_features import Test
from rmacheck.cases.timeouts import start_allowance
from rmacheck.diagnose.experiments import Experiments, launch_of
from rmacheck.errors import RunError
from rmacheck.launch.job import PYTHON, Job
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.reduce.observations import WRONG, way_of

Setting = tuple[str, str]
# By the words of a variable's name.
_ON_THE_PATH = re.compile(
    r"(?i)(^|_)(osc|rma|win|acc|accumulate|atomics?|amo|op|datatype|ddt|yaksa|typerep|dataloop|eager|am|shm|sm|smsc)(_|$)"
)
# Where traffic goes, what is written, and what only talks or concerns other calls.
_LEFT_ALONE = re.compile(
    r"(?i)(^|_)(hosts?|hostname|if|iface|interface|addr|address|ports?|ip\w*|uri|files?|path|dir|directory|nic|net|netmod"
    r"|tcp|ofi|ucx|nolocal|cliques?|verbose|debug|dump|print|show|version|coll|gpu|cuda|io|dsync|\w*(reduce|bcast|gather))(_|$)"
)
_OF_ACCUMULATES = re.compile(r"(?i)(^|_)(acc|accumulate|amo)(_|$)")
_LISTED_CHOICE = re.compile(r"^(\w+) +- ", re.MULTILINE)  # MPICH lists its choices only in words
_LARGER, _LARGEST = 16, 1 << 24
_AT_ONCE, _PASSES_IN_A_ROW = 16, 3


def is_worth_a_try(name: str) -> bool:
    return bool(re.fullmatch(r"\w+", name, re.ASCII) and _ON_THE_PATH.search(name) and not _LEFT_ALONE.search(name))


def _is_a_fast_path(variable: dict[str, Any]) -> bool:
    """Whether it is a switch that is on, and concerns accumulates. The short search only turns these off."""
    return variable["value"] == 1 and bool(_OF_ACCUMULATES.search(variable["name"]))


def _other_values(variable: dict[str, Any]) -> list[str]:
    value, listed = variable["value"], _LISTED_CHOICE.findall(variable["says"])
    if variable["choices"] or len(listed) > 1:
        choices = variable["choices"] or {name: number for number, name in enumerate(listed)}
        return [name for name, number in choices.items() if number != value]
    if value in (0, 1):
        return [str(1 - value)]
    return ["0", str(_LARGER * value)] if 0 < _LARGER * value <= _LARGEST else ["0"]


def settings_to_try(setup: Setup, timeout: float, stop: Stop, *, thorough: bool) -> Iterator[list[Setting]]:
    """Yields them in groups, of which each names a variable once. What the user has set stays as it is."""
    launcher, answer = setup.launcher, setup.launcher.work / "variables.json"
    answer.write_text("[]")
    with Job(launcher, [*PYTHON, "-m", "rmacheck.ranks.variables", str(answer)]) as job:
        job.wait(start_allowance(timeout, launcher.ranks), stop)
    prefix = "OMPI_MCA_" if setup.environment["library"]["name"] == "Open MPI" else ""
    values = {
        prefix + variable["name"]: _other_values(variable)
        for variable in json.loads(answer.read_bytes())
        if is_worth_a_try(variable["name"]) and (thorough or _is_a_fast_path(variable))
    }
    free = {
        name: others for name, others in values.items() if name not in {*launcher.rank_settings, *launcher.left_alone}
    }
    for turn in range(max(map(len, free.values()), default=0)):
        settings, size = (
            [(name, others[turn]) for name, others in free.items() if turn < len(others)],
            _AT_ONCE if thorough else 1,
        )
        yield from (settings[start : start + size] for start in range(0, len(settings), size))


class SettingsSearch:
    """Tries many settings at once, and halves a group that cures something or breaks the library."""

    def __init__(self, experiments_with: Callable[[list[Setting]], Experiments], sound: list[Test]) -> None:
        """The `sound` tests tell whether the library still works."""
        self._experiments_with, self._sound = experiments_with, sound
        self.cures: dict[str, list[Setting]] = {}

    def _cured(self, settings: list[Setting], failing: dict[str, Test]) -> dict[str, Test] | None:
        """Returns None if the library does not work with these settings."""
        with closing(self._experiments_with(settings)) as run:
            try:
                # A cure may give wrong values elsewhere, which its check reports. In a group, they could hide a cure.
                for outcome in run(self._sound, True):
                    if outcome["verdict"] != "pass" and (len(settings) > 1 or way_of(outcome) != WRONG):
                        return None
                return {
                    key: test
                    for key, test in sorted(failing.items(), key=lambda entry: launch_of(entry[1]))
                    if all(outcome["verdict"] == "pass" for outcome in run([test] * _PASSES_IN_A_ROW, False))
                }
            except RunError:
                return None

    def search(self, settings: list[Setting], failing: dict[str, Test]) -> None:
        """`failing` has, by key, tests that were seen to fail steadily without the settings."""
        cured = self._cured(settings, failing)
        if len(settings) == 1:
            for key in cured or ():
                self.cures.setdefault(key, []).append(settings[0])
        elif cured != {}:
            for half in (settings[: len(settings) // 2], settings[len(settings) // 2 :]):
                self.search(half, cured or failing)
