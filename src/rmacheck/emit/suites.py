"""Writes the pytest modules of suites/, and the JSON Schemas, from cases/."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.case import Case, make_axes
from rmacheck.cases.citing import checked_clauses
from rmacheck.cases.expansion import Expansion
from rmacheck.cases.items import INDEX, module_of, steps_name
from rmacheck.cases.matrix import Matrix
from rmacheck.cases.own_file import read_cases
from rmacheck.cases.schema import cases_schema, expectations_schema
from rmacheck.cases.scripts import cases_of, shipped_scripts
from rmacheck.check.problem import NOT_RUN, SYMPTOMS
from rmacheck.compile import compile_case
from rmacheck.emit.python import PythonPrinter
from rmacheck.emit.templates import environment
from rmacheck.errors import InputError
from rmacheck.folders import CASES, SUITES
from rmacheck.script.writing import script_text
from rmacheck.standard import tables
from rmacheck.standard.tables import CALLS, SYNC_MODES, Clause, clauses

_WIDTH = 112  # of a line in a test's loop


class GeneratedTest(NamedTuple):
    name: str
    test: str
    call: str
    title: str
    clauses: list[Clause]
    body: list[str]
    written: list[str]  # a program's steps, as its file has them


def _fitted(line: str) -> list[str]:
    """Breaks the one kind of line that grows too long, as ruff would."""
    indent, found, call = line.partition("requests.append(")
    return [indent + found, f"{indent}    {call[:-1]}", f"{indent})"] if found and len(line) > _WIDTH else [line]


def body_of(case: Case) -> list[str]:
    if case.axes.target == "self":  # a test serves the own rank as target too, but only two ranks show who does what
        case = case._replace(axes=make_axes(case.axes.named | {"target": "peer"}))
    mixed = tables.SUITES[case.suite].needs in ("order", "race", "point") and not case.axes.algorithm
    lines = PythonPrinter(compile_case(case), among_accumulates=mixed).body()
    return [part for line in lines for part in _fitted(line)]


def _matrix_tests(suite: str, matrices: list[Matrix]) -> Iterator[GeneratedTest]:
    """A test for each call and list of steps that the shipped matrices hold. `full` has no lists of its own."""
    about, examples = tables.SUITES[suite], dict[tuple[str, str], Case]()
    expanded = (case for matrix in matrices if matrix.profiles != ["full"] for case in Expansion(matrix))
    for case in expanded:
        examples.setdefault((case.call, steps_name(case.call, case.axes)), case)
    for call, test in sorted(examples, key=lambda key: (list(CALLS).index(key[0]), key[1])):
        case = examples[call, test]
        keys = [*(key for key in about.clauses[:1] if not (CALLS[call].groups and key.startswith("ACC-")))]
        keys += [*CALLS[call].clauses, *SYNC_MODES[case.axes.sync].clauses] if about.binding else []
        title = f"MPI_{call.capitalize()} under {case.axes.sync}."
        cited = [clauses()[key] for key in dict.fromkeys(keys)]
        yield GeneratedTest(f"{call}_{test}", test, call, title, cited, body_of(case), [])


def _program_tests() -> Iterator[GeneratedTest]:
    for script in shipped_scripts().values():
        cases = cases_of(script)
        written = script_text(script).partition("\nsteps:\n")[2].splitlines()
        for call in dict.fromkeys(case.call for case in cases):
            bodies = {tuple(body_of(case)) for case in cases if case.call == call}
            if len(bodies) > 1:
                raise InputError(
                    f"{script.name}: only its window kind, call, datatype and late rank may vary its steps."
                )
            name = "_".join(filter(None, [script.name.replace("-", "_"), call]))
            cited = [clauses()[checked_clauses(cases[0])[0]]]
            yield GeneratedTest(name, script.name, call, script.says, cited, list(bodies.pop()), written)


def generated_files() -> dict[Path, str]:
    matrices = [
        matrix
        for path in sorted((CASES / "matrices").glob("*.yaml"))
        for matrix in read_cases(path)
        if isinstance(matrix, Matrix)
    ]
    for path in (CASES / "programs").glob("*.yaml"):
        read_cases(path)  # checks its shape
    files, index = {}, dict[str, dict[str, list[str]]]()
    for name, suite in tables.SUITES.items():
        own = [matrix for matrix in matrices if name in matrix.suites]
        tests = list(_program_tests() if name == "programs" else _matrix_tests(name, own))
        for test in tests if name != "programs" else ():
            index.setdefault(name, {}).setdefault(test.call, []).append(test.test)
        files[module_of(name)] = (
            environment()
            .get_template("pytest/suite.py.j2")
            .render(
                suite=name,
                says=suite.says,
                tests=tests,
                code="\n".join(line for test in tests for line in test.body),
                sources=sorted({f"cases/matrices/{matrix.path.name}" for matrix in own}) or ["cases/programs"],
            )
        )
    files[INDEX] = json.dumps(index, indent=1) + "\n"
    for name, schema in (("matrix", cases_schema()), ("expectations", expectations_schema([*SYMPTOMS, NOT_RUN]))):
        files[CASES / "schema" / f"{name}.schema.json"] = json.dumps(schema, separators=(",", ":")) + "\n"
    return files


def stale_files(files: dict[Path, str]) -> list[Path]:
    """Those that are missing or differ, and modules that nothing generates any more."""
    differing = [path for path, text in files.items() if not path.is_file() or path.read_bytes() != text.encode()]
    return differing + sorted(set(SUITES.glob("test_*.py")) - set(files))
