"""Gives each use of a recording its tests, and has them validated."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.legality import why_illegal
from rmacheck.cases.scripts import add_script
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.errors import InputError
from rmacheck.program.epochs import FLUSHES
from rmacheck.program.form import Program
from rmacheck.record.call_tests import call_cases, call_scripts
from rmacheck.record.datatypes import CannotRun, Misuse
from rmacheck.record.recording import CallUse, Recording, Remark, SequenceUse, Sizes, WindowUse
from rmacheck.record.window_tests import Probe, probed_places, probes_of, sequence_script, size_script
from rmacheck.record.words import call_use_in_words, sequence_in_words, window_in_words
from rmacheck.results.applications import Application, StoredUse
from rmacheck.script.syntax import Script
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, admits, clauses

# The rules that a test breaks only if the application does. Any other breach is the test's own.
_OF_THE_APPLICATION = ("USE-OP", "USE-OP-TYPE", "USE-PASSIVE-ONLY", "USE-NO-OVERLAP")
_ANY_SIZE = 256  # bytes, for a window that has no size of its own
Use = WindowUse | CallUse | SequenceUse


class Test(NamedTuple):
    case: Case
    script: Script | None = None
    program: Program | None = None
    probe: Probe | None = None  # the call that a test of a window or of a sequence makes
    sizes: Sizes | None = None  # of a window that is tested, with the rank at which the probe is aimed
    target: int = 0


@dataclass
class Subject:
    """One use, and the tests that answer for it."""

    window: WindowUse
    use: Use
    tests: list[Test] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why some or all of it is not run
    misuse: str | None = None

    @property
    def kind(self) -> Literal["window", "call", "sequence"]:
        return "window" if isinstance(self.use, WindowUse) else "call" if isinstance(self.use, CallUse) else "sequence"

    @property
    def what(self) -> str:
        if isinstance(self.use, WindowUse):
            return window_in_words(self.use)
        return call_use_in_words(self.use) if isinstance(self.use, CallUse) else sequence_in_words(self.use)


def _check_call(use: CallUse) -> None:
    """Raises Misuse for what would leave the call with no operands, or with no epoch to run in."""
    row = CALLS[use.call]
    moves_characters = DATATYPES[use.datatype].group == "character" and use.op in ("REPLACE", "NO_OP")
    if row.atomic and not moves_characters and not admits(use.call, use.op, use.datatype):
        raise Misuse("USE-OP-TYPE", f"MPI_{use.op or 'Compare_and_swap'} is not defined for MPI_{use.datatype}")
    if use.op == "NO_OP" and not row.fetches:
        raise Misuse("USE-OP", "MPI_NO_OP goes only to calls that fetch")
    if not use.epoch.is_passive and (row.request or set(use.completions) & set(FLUSHES)):
        raise Misuse("USE-PASSIVE-ONLY", "requests and flushes are only for epochs under a lock")
    if row.single and any(example.elements != 1 or example.layout != "plain" for example in use.examples):
        raise Misuse("USE-FIT", "this call takes one element of a predefined type")


class Planner:
    """Uses that need the same script share it."""

    def __init__(self, stem: str, *, multiple: bool) -> None:
        self._stem, self._multiple = stem, multiple
        self._tests: dict[object, list[Test]] = {}

    def _validated(self, draft: Script, subject: Subject) -> list[Test]:
        if (key := (draft.windows, draft.lines)) not in self._tests:
            name = f"{self._stem}-{subject.kind}-{len(self._tests) + 1}"
            says = f"{subject.what}, as at {subject.use.site.at}."
            script = replace(draft, name=name, says=says, file=name, multiple=self._multiple)
            self._tests[key] = [
                Test(program_case(name, variation), script, compile_script(script, variation, strict=False).program)
                for variation in script.variations()
            ]
        return self._tests[key]

    def _of_call(self, subject: Subject, use: CallUse) -> Iterator[Test]:
        _check_call(use)
        for draft in call_scripts(subject.window, use):
            yield from self._validated(draft, subject)
        for case in call_cases(subject.window, use, self._multiple):
            if reason := case if isinstance(case, str) else why_illegal(case):
                subject.gaps.append(reason if isinstance(case, str) else f"{case.id} is no case: {reason}")
            elif isinstance(case, Case):
                yield Test(case)

    def _of_window(self, subject: Subject, window: WindowUse, probes: list[Probe]) -> Iterator[Test]:
        def targets_of(probe: Probe, sizes: Sizes) -> list[int]:
            return [rank for rank in reversed(range(len(sizes.parts))) if probed_places(sizes, probe, rank)]

        def misfit(probe: Probe, sizes: Sizes) -> tuple[bool, int]:
            """Windows from one place may hold different types, so a probe's should divide the sizes."""
            extent = usual_representation(probe.use.datatype).extent
            return any(part % extent for part in sizes.parts), -len(targets_of(probe, sizes))

        for sizes in window.sizes or [Sizes((_ANY_SIZE,) * min(window.ranks, 2))]:
            if not any(sizes.parts):
                subject.gaps.append("a window that is empty on all its ranks has nothing to check")
                continue
            fitting = [probe for probe in probes if targets_of(probe, sizes)]
            probe = min(fitting, key=partial(misfit, sizes=sizes), default=None)
            for target in targets_of(probe, sizes) if probe else [0]:
                for test in self._validated(size_script(window, sizes, probe, target), subject):
                    yield test._replace(sizes=sizes if window.sizes else None, target=target, probe=probe)

    def _of_sequence(self, subject: Subject, use: SequenceUse, probes: list[Probe]) -> Iterator[Test]:
        if use.first.opening == "fence" and not use.first.empty and "NOPRECEDE" in use.then.assertions:
            raise Misuse("USE-ASSERT", "this fence says MPI_MODE_NOPRECEDE, though it completes calls")
        is_passive = use.first.is_passive and use.then.is_passive
        probe = next((probe for probe in probes if is_passive or not CALLS[probe.use.call].request), None)
        for test in self._validated(sequence_script(subject.window, use, probe), subject):
            yield test._replace(probe=probe)

    def _subject(self, window: WindowUse, use: Use, probes: list[Probe]) -> Subject:
        subject = Subject(window, use)
        if isinstance(use, CallUse):
            tests = self._of_call(subject, use)
        elif isinstance(use, SequenceUse):
            tests = self._of_sequence(subject, use, probes)
        else:
            tests = self._of_window(subject, use, probes)
        try:
            subject.tests = list({test.case: test for test in tests}.values())
        except Misuse as breach:
            subject.misuse = f"{breach}, which breaks {clauses()[breach.rule].cite()}"
        except (InputError, CannotRun) as error:
            reason = re.sub(r"^\S+: \S+ (is not valid: )?", "", str(error).splitlines()[0]).rstrip(".")
            if isinstance(error, InvalidProgram) and error.rule in _OF_THE_APPLICATION:
                subject.misuse = f"{reason}, which breaks {clauses()[error.rule or ''].cite()}"
            else:
                subject.gaps.append(f"rmacheck could make no valid test of it: {reason}")
        return subject

    def subjects(self, window: WindowUse) -> list[Subject]:
        """The window's own comes first, then those of its calls and of its sequences, each in their order."""
        calls = [self._subject(window, use, []) for use in window.calls]
        sound = [use for use, subject in zip(window.calls, calls) if subject.tests and use.targets != ("proc_null",)]
        probes = probes_of(window, sound)
        sequences = [self._subject(window, use, probes) for use in window.sequences]
        return [self._subject(window, window, probes), *calls, *sequences]


@dataclass
class Plan:
    path: Path
    stem: str  # starts the names of its programs and of its uses
    recording: Recording
    windows: list[list[Subject]]

    @property
    def subjects(self) -> list[Subject]:
        return [subject for window in self.windows for subject in window]

    @property
    def cases(self) -> list[Case]:
        return list(dict.fromkeys(test.case for subject in self.subjects for test in subject.tests))

    def key(self, window: int, position: int) -> str:
        return f"{self.stem}-{window + 1}.{position}"


def plan_of(path: Path, recording: Recording, taken: Iterable[str] = ()) -> Plan:
    """Makes its programs known by their names. `taken` are the stems of other recordings of the same run."""
    stem = re.sub("[^a-z0-9]+", "-", path.stem.casefold())[:24].strip("-") or "recording"
    if others := sum(other.startswith(stem) for other in taken):
        stem += f"_{others + 1}"
    planner = Planner(stem, multiple=recording.multiple)
    plan = Plan(path, stem, recording, list(map(planner.subjects, recording.windows)))
    for test in (test for subject in plan.subjects for test in subject.tests):
        if test.script:
            add_script(test.script)
    return plan


def _stored_use(plan: Plan, number: int, position: int) -> StoredUse:
    subjects = plan.windows[number]
    subject, site = subjects[position], subjects[position].use.site
    keys = {id(other.use): plan.key(number, at) for at, other in enumerate(subjects)}
    return StoredUse(
        key=plan.key(number, position),
        kind=subject.kind,
        what=subject.what,
        window=f"{subjects[0].what} at {subject.window.site.at}",
        at=site.at,
        called_from=list(site.called_from),
        times=subject.use.times,
        cases={test.case.id: str(test.sizes or "") for test in subject.tests},
        relies_on={test.case.id: keys[id(test.probe.use)] for test in subject.tests if test.probe},
    )


def stored(plan: Plan) -> Application:
    """What a run keeps, so that its answer can be given again without the recording."""

    def remark(subject: Subject, why: str) -> Remark:
        return Remark(subject.what, why, subject.use.times, subject.use.site.at)

    gaps = [remark(subject, why) for subject in plan.subjects for why in dict.fromkeys(subject.gaps)]
    misuse = [remark(subject, subject.misuse) for subject in plan.subjects if subject.misuse]
    places = (
        (number, position) for number, own in enumerate(plan.windows) for position, each in enumerate(own) if each.tests
    )
    return Application(
        file=plan.path.name,
        command=plan.recording.command,
        library=plan.recording.library,
        ranks=plan.recording.ranks,
        uses=[_stored_use(plan, *place) for place in places],
        not_run=[each._asdict() for each in (*plan.recording.not_recorded, *gaps)],
        misuse=[each._asdict() for each in (*plan.recording.misuse, *misuse)],
    )
