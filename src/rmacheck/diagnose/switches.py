"""The settings that are worth a try: other values of the library's own control variables."""

import json
import re
from collections.abc import Iterator
from typing import Any

from rmacheck.cases.timeouts import start_allowance
from rmacheck.launch.job import PYTHON, Job
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop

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
_LISTED_CHOICE = re.compile(r"^(\w+) +- ", re.MULTILINE)  # MPICH lists its choices only in words
_LARGER, _LARGEST = 16, 1 << 24


def is_worth_a_try(name: str) -> bool:
    return bool(re.fullmatch(r"\w+", name, re.ASCII) and _ON_THE_PATH.search(name) and not _LEFT_ALONE.search(name))


def _other_values(variable: dict[str, Any]) -> list[str]:
    value, listed = variable["value"], _LISTED_CHOICE.findall(variable["says"])
    if variable["choices"] or len(listed) > 1:
        choices = variable["choices"] or {name: number for number, name in enumerate(listed)}
        return [name for name, number in choices.items() if number != value]
    return [str(1 - value)] if value in (0, 1) else ["0", *[str(_LARGER * value)] * (0 < _LARGER * value <= _LARGEST)]


def settings_to_try(setup: Setup, timeout: float, stop: Stop) -> Iterator[list[Setting]]:
    """In rounds, of which each names a variable once. What the user has set stays as it is."""
    launcher, answer = setup.launcher, setup.launcher.work / "variables.json"
    answer.write_text("[]")
    with Job(launcher, [*PYTHON, "-m", "rmacheck.ranks.variables", str(answer)]) as job:
        job.wait(start_allowance(timeout, launcher.ranks), stop)
    prefix = "OMPI_MCA_" * (setup.environment["library"]["name"] == "Open MPI")
    values = {
        prefix + variable["name"]: _other_values(variable)
        for variable in json.loads(answer.read_bytes())
        if is_worth_a_try(variable["name"])
    }
    free = {
        name: others for name, others in values.items() if name not in {*launcher.rank_settings, *launcher.left_alone}
    }
    for turn in range(max(map(len, free.values()), default=0)):
        yield [(name, others[turn]) for name, others in free.items() if turn < len(others)]
