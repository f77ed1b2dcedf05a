"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from rmacheck.cases.selection import Selection
    from rmacheck.launch.probing import MpiUnderTest

Command = TypeVar("Command", bound=Callable[..., Any])
Options = dict[str, Any]
MOST_RANKS = 1_000_000
_FILTERS = {
    "suite": "values, layouts, sync, requests, ordering, atomicity, fortran, programs, open or erroneous",
    "op": "an operator or a family, such as MAXLOC or bitwise",
    "datatype": "a type or a group, such as SHORT_INT or pair",
    "call": "such as get_accumulate",
    "window": "create, allocate, shared or dynamic",
    "sync": "such as fence or lock_all",
    "layout": "such as vector, in any of a call's buffers",
    "count": "elements in a call",
}


class Given(click.ParamType):  # type: ignore[type-arg]
    """Refuses what an unset shell variable leaves behind: an empty value, or the next option in place of the value."""

    def __init__(self, name: str, make: Callable[[str], Any]) -> None:
        self.name, self._make = name, make

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and (not value.strip() or value.startswith("--")):
            self.fail(f"it needs a {self.name}, and got {value!r}.", param, ctx)
        return self._make(value)


PATH, COMMAND_LINE = Given("path", Path), Given("command", str)


class Seconds(click.ParamType):  # type: ignore[type-arg]
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        typed = re.fullmatch(r"([0-9]{0,9}\.?[0-9]{1,9}) ?(s|m|min|h)?", str(value).strip().lower())
        if not typed or not float(typed[1]):
            self.fail(f"{value!r} is not a time such as 90, 90s, 10m or 2h.", param, ctx)
        return float(typed[1]) * {"m": 60, "min": 60, "h": 3600}.get(typed[2], 1)


class Shards(click.ParamType):  # type: ignore[type-arg]
    name = "K/N"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, int]:
        typed = re.fullmatch(r" *([0-9]{1,4}) */ *([0-9]{1,4}) *", str(value))
        if not typed or not 1 <= int(typed[1]) <= int(typed[2]):
            self.fail(f"{value!r} is not a part such as 2/4. Parts count from 1.", param, ctx)
        return int(typed[1]), int(typed[2])


def _settings(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if wrong := [text for text in texts if not re.match(r"[A-Za-z_]\w*=", text, re.ASCII)]:
        raise click.BadParameter(f"{wrong[0]!r} does not read NAME=VALUE.")
    return dict(text.split("=", 1) for text in texts)


def all_of(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def selecting() -> Callable[[Command], Command]:
    return all_of(
        click.argument("patterns", nargs=-1, metavar="[ID_PATTERN]..."),
        *(
            click.option(f"--{name}", multiple=True, help=f"Only: {says}. May repeat.")
            for name, says in _FILTERS.items()
        ),
        click.option("--profile", default="quick", metavar="quick|full|site", help="The shipped set of cases. [quick]"),
        click.option("--cases", multiple=True, type=PATH, metavar="FILE", help="Your matrices, programs or recording."),
        click.option("--exact", is_flag=True, help="Run the matrices of --cases as written, and add nothing to them."),
    )


def launching() -> Callable[[Command], Command]:
    return all_of(
        click.option("-n", "ranks", type=click.IntRange(2, MOST_RANKS), metavar="RANKS", help="Number of ranks. [2]"),
        click.option(
            "--mpiexec", type=COMMAND_LINE, metavar="'COMMAND'", help="The launcher, with any options of its own."
        ),
        click.option("--mpicc", type=COMMAND_LINE, metavar="'COMMAND'", help="The compiler of the same MPI."),
        click.option(
            "--mpifort", type=COMMAND_LINE, metavar="'COMMAND'", help="Its Fortran compiler; `none` leaves Fortran out."
        ),
        click.option("--env", multiple=True, callback=_settings, metavar="NAME=VALUE", help="Set in the ranks only."),
        click.option("--timeout", type=Seconds(), default="5", help="Time without progress that is a hang. [5 s]"),
    )


def is_narrowed(options: Options) -> bool:
    return any(options[name] for name in ("patterns", "cases", *_FILTERS))


def selection_from(options: Options) -> "Selection":
    from rmacheck.cases.matrix import profile_name
    from rmacheck.cases.selection import Selection

    filters = {name: list(options[name]) for name in _FILTERS}
    if options["exact"] and not options["cases"]:
        raise click.UsageError("--exact needs --cases FILE.")
    profile = profile_name(options["profile"])
    selection = Selection(list(options["patterns"]), filters, profile, list(options["cases"]), options["exact"])
    if selection.files:
        from rmacheck.record.selecting import add_recordings

        add_recordings(selection)
    return selection


def mpi_from(options: Options) -> "MpiUnderTest":
    from rmacheck.launch.probing import MpiUnderTest

    return MpiUnderTest(*(options[name] for name in ("mpiexec", "mpicc", "ranks", "env", "timeout", "mpifort")))


def mpi_like(header: dict[str, Any], options: Options) -> "MpiUnderTest":
    """The MPI of a stored run, with the settings that the user had made for it. Options overrule what is stored."""
    from rmacheck.results.rerunning import chosen_options, chosen_settings
    from rmacheck.results.settings import WITHHELD

    environment, mpi = header["environment"], mpi_from(options)
    stored = chosen_options(environment)
    mpi.settings = chosen_settings(environment) | mpi.settings
    mpi.mpiexec, mpi.mpicc = mpi.mpiexec or stored.get("--mpiexec"), mpi.mpicc or stored.get("--mpicc")
    mpi.mpifort = mpi.mpifort or stored.get("--mpifort")
    mpi.ranks = mpi.ranks or int(stored.get("-n", 0)) or None
    if lacking := [f"--env {name}=..." for name, value in mpi.settings.items() if value == WITHHELD]:
        raise click.UsageError(f"the run does not hold the values of all its settings. Give {' '.join(lacking)}")
    if WITHHELD in (mpi.mpiexec or ""):
        raise click.UsageError("the run does not hold all of its launcher's options. Give --mpiexec.")
    return mpi
