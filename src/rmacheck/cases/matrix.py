"""Reads matrices: (operator, datatype) pairs crossed with named axes."""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from rmacheck.cases import dimensions
from rmacheck.cases.case import AXES, spell_info
from rmacheck.cases.conditions import Conditions, parse_conditions
from rmacheck.cases.dimensions import DIMENSIONS, HEAD
from rmacheck.cases.legality import pair_problem
from rmacheck.cases.schema import PROFILES
from rmacheck.cases.yamlfile import Mapping, as_list, as_typed, located, read_yaml
from rmacheck.errors import InputError
from rmacheck.folders import CASES
from rmacheck.standard.recipe import spell_levels
from rmacheck.standard.tables import CALLS, SUITES, Names, suite_name

Pair = tuple[str | None, str]
MOST_VALUES, MOST_CONDITIONS = 10_000, 1_000  # in one list of a matrix, and in one list of its `where`
profile_name = Names("profile", dict.fromkeys(PROFILES, ()))
_dimension_name = Names("dimension", dict.fromkeys(DIMENSIONS, ()))


@dataclass
class Matrix:
    path: Path
    node: Any  # for its line
    suites: list[str]
    profiles: list[str]
    values: dict[str, list[Any]]  # by dimension; one that is left out is absent
    pairs: list[Pair] | None = None
    where: Conditions | None = None
    spread: list[str] = field(default_factory=list)  # drawn anew for each case instead of crossed
    pairwise: list[str] = field(default_factory=list)  # every two values meet, but not every combination


def _spell(dimension: str, node: Any) -> str:
    """A structured value in the form that an id gives it."""
    if dimension == "operands":
        rows = ([row[key] for key in ("target", "origin", "compare") if key in row] for row in node)
        return "_".join(":".join("@".join(as_list(value)).replace("_", "") for value in row) for row in rows)
    if isinstance(node, Mapping) and dimension == "info":
        return spell_info(as_typed(node)) or "default"
    if isinstance(node, Mapping):
        spelt = spell_levels(as_list(node.get("nest", node)))
        return spelt if ":" in spelt or "+" in spelt else f"{spelt}+"
    return str(node)


def _values(path: Path, dimension: str, node: Any) -> list[Any]:
    values = []
    for entry in [as_list(node)] if dimension == "operands" else as_list(node):
        with located(path, node if dimension == "operands" else entry):
            values += dimensions.resolve(dimension, _spell(dimension, entry))
    return list(dict.fromkeys(values))


def _refuse_illegal_pairs(path: Path, node: dict[str, Any]) -> None:
    """A group stands for its legal members, but a pair that is spelt out must be legal."""
    for op_text, datatype_text in product(*(dict.fromkeys(as_list(node.get(key, []))) for key in ("op", "datatype"))):
        op, datatype = (dimensions.single_name("op", op_text), dimensions.single_name("datatype", datatype_text))
        if op and datatype and (problem := pair_problem("get_accumulate", op, datatype)):
            with located(path, max(op_text, datatype_text, key=lambda text: text.line)):
                raise InputError(f"{problem}. Remove one of them, or list the legal ones under pairs.")


def _pairs(path: Path, node: Any) -> list[Pair]:
    pairs: dict[Pair, None] = {}
    for entry in as_list(node):
        named = dict(zip(("op", "datatype"), entry)) if isinstance(entry, list) else entry
        ops, datatypes = (_values(path, key, named.get(key, "all")) for key in ("op", "datatype"))
        _refuse_illegal_pairs(path, named)
        pairs |= dict.fromkeys(product(ops, datatypes))
    return list(pairs)


def _refuse_long_lists(path: Path, node: dict[str, Any], most: int, cure: str) -> None:
    for key, values in node.items():
        if len(as_list(values)) > most:
            with located(path, key):
                raise InputError(f"{key} lists {len(values):,} values, and may list {most:,}. {cure}")


def read_matrix(path: Path, node: Mapping) -> Matrix:
    def names(key: str, resolve: Names) -> list[str]:
        with located(path, node.get(key)):
            return list(dict.fromkeys(resolve(text) for text in as_list(node.get(key, []))))

    _refuse_long_lists(path, node, MOST_VALUES, "Take fewer, or split the matrix.")
    _refuse_long_lists(path, node.get("where", {}), MOST_CONDITIONS, "Write a range, such as 2..64.")
    values = {name: _values(path, name, node[name]) for name in DIMENSIONS if name in node}
    matrix = Matrix(path, node, names("suite", suite_name), names("profiles", profile_name), values)
    matrix.spread, matrix.pairwise = names("spread", _dimension_name), names("pairwise", _dimension_name)
    if "pairs" in node:
        matrix.pairs = _pairs(path, node["pairs"])
    if "where" in node:
        matrix.where = parse_conditions(path, node["where"])
    if not matrix.suites or any(SUITES[suite].binding for suite in matrix.suites):
        _refuse_illegal_pairs(path, node)
    return matrix


@cache
def shipped_matrices() -> list[Matrix]:
    paths = sorted((CASES / "matrices").glob("*.yaml"))
    return [read_matrix(path, node) for path in paths for node in as_list(read_yaml(path, {}))]


def _narrow(shipped: Matrix, own: Matrix) -> Matrix:
    """The shipped matrix, with the user's values in place of its own on each axis that the user names."""
    values = shipped.values | own.values
    # A shipped matrix keeps to the calls and operators that it was written for.
    for name in ("call", "op"):
        if name in own.values and name in shipped.values:
            values[name] = [value for value in own.values[name] if value in shipped.values[name]]
    given = {*own.values, *(("op", "datatype") if own.pairs else ())}
    if own.pairs and "datatype" not in own.values:
        values.pop("datatype", None)
    where = [matrix.where.allowed for matrix in (shipped, own) if matrix.where]
    return Matrix(
        own.path,
        own.node,
        shipped.suites,
        [],
        values,
        own.pairs,
        Conditions({name: allowed for part in where for name, allowed in part.items()}) if where else None,
        [name for name in shipped.spread if name not in given] + own.spread,
        [name for name in shipped.pairwise if name not in given] + own.pairwise,
    )


def _suited(own: Matrix, suites: list[str]) -> list[str]:
    """The suites that the user named, or else those that have all of the matrix's optional axes."""
    special = {name for name in own.values if name in AXES and AXES[name].default is not None}

    def suits(suite: str) -> bool:
        about = SUITES[suite]
        if own.suites or suites:
            return suite in (own.suites or suites)
        return special <= {*about.about, *about.also} and (
            bool(special & set(about.about)) if special else about.binding
        )

    return list(filter(suits, SUITES))


def as_written(own: Matrix, suites: list[str]) -> list[Matrix]:
    """An axis that is left out keeps its default, so those that have none must be there."""
    given = {*own.values, *(("op", "datatype") if own.pairs else ())}
    if "call" in given and not any(CALLS[call].takes_op for call in own.values["call"]):
        given.add("op")
    if missing := [name for name in DIMENSIONS if name not in given and (name in HEAD or AXES[name].default is None)]:
        raise InputError(f"--exact adds nothing, so this matrix must name its {', '.join(missing)}.")
    suited = _suited(own, suites)
    return [replace(own, suites=[suite]) for suite in (suited if own.suites or suites else suited[:1])]


def fill_from_profile(own: Matrix, profile: str, suites: list[str]) -> list[Matrix]:
    """A user's matrix takes what it leaves out from each of the profile's matrices that suits it."""
    suited = _suited(own, suites)
    fitting = [
        matrix
        for matrix in shipped_matrices()
        if matrix.suites[0] in suited and (profile in matrix.profiles or not matrix.profiles)
    ]
    return [_narrow(matrix, own) for matrix in fitting]
