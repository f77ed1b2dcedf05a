"""Checks that a launcher, a library, mpi4py and a compiler belong together."""

import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from rmacheck.cases.case import parse_id
from rmacheck.emit.reproducer import reproducer
from rmacheck.launch.confirming import NOT_TRIED, Confirmer
from rmacheck.launch.probing import MpiUnderTest, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.standard.fortran import BINDINGS

_PLAINEST_CASE = "values/accumulate/SUM/INT/window=allocate,sync=fence,count=8"
_SOURCES = {
    "given": "--env",
    "environment": "the environment",
    "launcher": "the launcher",
    "library": "the library's files or options",
    "added": "rmacheck",
}


def examine(mpi: MpiUnderTest) -> Iterator[str]:
    """Raises RunError, with the way to mend it, if a run could not start."""
    stop = Stop()
    # Here, not in /tmp, since ranks on other hosts must see it.
    with stop.on_signals(), tempfile.TemporaryDirectory(prefix=".rmacheck-", dir=Path.cwd()) as work:
        setup = prepare(mpi, Path(work).absolute(), stop)
        environment, compiler = setup.environment, setup.installation.compiler
        library = environment["library"]
        yield f"ok       library   {library['name']} {library['version']} (MPI-{library['edition']}), {library['file']}"
        yield "ok       mpi4py    {mpi4py} on Python {python}, thread level {thread_level}".format_map(environment)
        yield f"ok       launcher  {shlex.join(environment['launcher'])}"
        yield f"ok       world     {environment['ranks']} ranks on {', '.join(dict.fromkeys(environment['hosts']))}"
        case, source = parse_id(_PLAINEST_CASE), Path(work, "doctor.c")
        source.write_text(reproducer(case))
        ((verdict, detail),) = Confirmer(setup, mpi.timeout, stop)([(case, source, False)])
        if verdict == NOT_TRIED:
            yield f"warning  compiler  name this library's with --mpicc, to confirm findings in C: {detail}"
        else:
            yield f"ok       compiler  {shlex.join(compiler or [])}"
        obstacles = setup.build_fortran(mpi.mpifort)
        if usable := [said for name, said in BINDINGS.items() if name not in obstacles]:
            yield f"ok       fortran   {', '.join(usable)}"
        for verdict, reason in dict.fromkeys((each["verdict"], each["detail"]) for each in obstacles.values()):
            yield f"{'absent ' if verdict == 'unsupported' else 'warning'}  fortran   {reason}"
        yield from (f"warning  ranks     {warning}" for warning in setup.installation.warnings)
        yield from (f"preload  {file}" for file in environment["preloads"])
        for source_name, settings in environment["settings"].items():
            yield from (f"setting  {name}={value}, from {_SOURCES[source_name]}" for name, value in settings.items())
