"""Writes the pytest modules of suites/, and the JSON Schemas, from cases/."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.case import AXES
from rmacheck.cases.matrix import read_matrices
from rmacheck.cases.schema import expectations_schema, matrix_schema
from rmacheck.check.problem import NOT_RUN, SYMPTOMS
from rmacheck.emit.templates import environment
from rmacheck.folders import CASES, SUITES
from rmacheck.standard import tables
from rmacheck.standard.tables import CALLS, Clause, clauses


class GeneratedTest(NamedTuple):
    call: str
    program: str | None
    title: str
    clauses: list[Clause]
    request: bool = False


def _tests(suite: tables.Suite) -> Iterator[GeneratedTest]:
    """A test for every call that the suite admits, so that any whole id and any user's matrix has one."""
    for name, call in CALLS.items():
        if name in suite.only.get("call", CALLS) and call.request in suite.only.get("request", [True, False]):
            keys = [*suite.clauses, *call.clauses] if suite.binding else suite.clauses
            cited = [clauses()[key] for key in dict.fromkeys(keys) if not (call.groups and key.startswith("ACC-"))]
            yield GeneratedTest(name, None, f"MPI_{name.capitalize()}.", cited, call.request)
    for name, value in AXES[suite.needs].values.items() if suite.needs else ():
        if value.program:
            cited = [clauses()[key] for key in value.clauses or suite.clauses]
            yield GeneratedTest(value.only["call"][0], name, f"A whole program: {value.says}.", cited)


def generated_files() -> dict[Path, str]:
    matrices = [matrix for path in sorted((CASES / "matrices").glob("*.yaml")) for matrix in read_matrices(path)]
    files = {
        SUITES / f"test_{name}.py": environment()
        .get_template("pytest/suite.py.j2")
        .render(
            suite=name,
            says=suite.says,
            tests=list(_tests(suite)),
            mixed=suite.needs in ("order", "race", "point"),
            threaded=suite.needs == "race",
            matrices=dict.fromkeys(
                ": ".join(filter(None, [matrix.path.name, matrix.node.get("name")]))
                for matrix in matrices
                if name in matrix.suites
            ),
        )
        for name, suite in tables.SUITES.items()
    }
    for name, schema in (("matrix", matrix_schema()), ("expectations", expectations_schema([*SYMPTOMS, NOT_RUN]))):
        files[CASES / "schema" / f"{name}.schema.json"] = json.dumps(schema, separators=(",", ":")) + "\n"
    return files


def stale_files(files: dict[Path, str]) -> list[Path]:
    """Those that are missing or differ, and modules that nothing generates any more."""
    differing = [path for path, text in files.items() if not path.is_file() or path.read_bytes() != text.encode()]
    return differing + sorted(set(SUITES.glob("test_*.py")) - set(files))
