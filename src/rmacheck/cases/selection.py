"""Which cases a run holds, and the fixed order in which they run."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from rmacheck.cases import dimensions
from rmacheck.cases.case import AXES, LAYOUT_AXES, Axes, Case, parse_id
from rmacheck.cases.commas import ambiguous_comma, split_values
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.expansion import Expansion
from rmacheck.cases.items import item_of
from rmacheck.cases.legality import pair_problem, why_illegal
from rmacheck.cases.matrix import Matrix, as_written, fill_from_profile, shipped_matrices
from rmacheck.cases.own_file import read_cases
from rmacheck.cases.scripts import add_script, cases_of, known_script, shipped_scripts
from rmacheck.cases.yamlfile import located
from rmacheck.errors import InputError
from rmacheck.script.syntax import Script
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, suite_name

MOST_CASES = 2_000_000


@dataclass
class Selection:
    patterns: list[str] = field(default_factory=list)
    filters: dict[str, list[str]] = field(default_factory=dict)
    profile: str = "quick"
    files: list[Path] = field(default_factory=list)
    exact: bool = False  # their matrices take nothing from the profile
    origin: dict[str, Any] = field(default_factory=dict)  # for run.json: the `shard`, or the run that it is `from`
    recorded: dict[Path, Any] = field(default_factory=dict)  # for each file that is a recording: its plan, with `cases`
    allow_inconclusive: bool = False  # the run may pass even if most of its races did not overlap

    def __post_init__(self) -> None:
        self.filters = {
            name: [value for text in texts for value in split_values(text)] for name, texts in self.filters.items()
        }


def _position(names: Iterable[Any]) -> dict[Any, int]:
    return {name: position for position, name in enumerate(names)}


def _alike_together() -> list[str]:
    """Types with one representation share their plans, which are kept only for a while."""
    alike: dict[Any, list[str]] = {}
    for name in DATATYPES:
        alike.setdefault(usual_representation(name), []).append(name)
    return [name for names in alike.values() for name in names]


_SUITE_ORDER, _OP_ORDER, _CALL_ORDER = map(_position, (SUITES, [*OPERATORS, None], CALLS))
_TYPE_ORDER = _position(_alike_together())
_AXIS_ORDER = {name: _position(AXES[name].values) for name in ("window", "sync")}


def _head_order(case: Case) -> tuple[Any, ...]:
    """Calls vary fastest, since they share their buffers' contents."""
    return (
        _SUITE_ORDER[case.suite],
        case.axes.algorithm or "",
        _OP_ORDER[case.op],
        _TYPE_ORDER.get(case.datatype, 0),
        _CALL_ORDER.get(case.call, 0),
    )


@lru_cache(maxsize=1 << 16)
def axes_order(axes: Axes) -> tuple[Any, ...]:
    """Simplest first."""
    if axes.program:
        script = known_script(axes.program)
        size = (script.ranks, len(script.statements)) if script else (0, 0)
        return *size, axes.program, _AXIS_ORDER["window"].get(axes.window, 0), axes.named.get("late", 0)
    particulars = axes.text.split(",")[3:]
    return (
        len(particulars),
        axes.count,
        particulars,
        _AXIS_ORDER["window"][axes.window],
        _AXIS_ORDER["sync"][axes.sync],
    )


def simplicity(case: Case) -> tuple[Any, ...]:
    """Orders cases by how small a program shows them."""
    return (
        bool(case.axes.program),
        bool(case.axes.contest),
        *axes_order(case.axes)[:2],
        _CALL_ORDER.get(case.call, 0),
        _head_order(case),
        axes_order(case.axes),
    )


def in_run_order(cases: Iterable[Case]) -> list[Case]:
    """Each case once, and those of a pytest item together. Sorting all at once would take a key for each in memory."""
    groups = defaultdict[tuple[Any, ...], list[Case]](list)
    for case in cases:
        groups[item_of(case).test if case.axes.program else "", case.axes.algorithm, case[:4]].append(case)

    def group_order(key: tuple[Any, ...]) -> tuple[Any, ...]:
        suite, *rest = _head_order(groups[key][0])
        return suite, key[0], rest

    return [
        case
        for key in sorted(groups, key=group_order)
        for case in sorted(dict.fromkeys(groups[key]), key=lambda case: (item_of(case).test, axes_order(case.axes)))
    ]


def legal_case(text: str) -> Case:
    if number := re.search(r"(?<==)[0-9]+(,[0-9]+)+(?=,|$)", text):
        raise ambiguous_comma(number[0])
    case = parse_id(text)
    if problem := why_illegal(case):
        raise InputError(f"{case.id} is not a case: {problem}.")
    return case


def _is_whole_id(pattern: str) -> bool:
    """A program's id is taken as a pattern, since the program itself says which variations it has."""
    return pattern.strip("/").count("/") == 4 and not re.search(r"[*?\[]", pattern)


def names_one_test(pattern: str) -> bool:
    """Whether a pattern is a case's whole id, or spells out the name of a program."""
    return _is_whole_id(pattern) or bool(re.fullmatch(r"(?i)programs/[^/*?[]+(/.*)?", pattern.strip()))


def id_matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    """Shell-style patterns, in any letter case. One that stops at a slash selects all that is below it."""
    plain = [re.sub(r"(?i)(^|/)mpi_", r"\1", pattern.strip().rstrip("/")) for pattern in patterns]
    return re.compile("|".join(fnmatch.translate(text + tail) for text in plain for tail in ("", "/*")), re.IGNORECASE)


def _planned(
    matrices: list[Matrix], selection: Selection, suites: list[str]
) -> Iterator[tuple[Matrix, list[Expansion]]]:
    """Counts the combinations of a user's matrices as it goes, so that too many are refused before any is made."""
    total = 0
    for own in matrices:
        with located(own.path, own.node):
            filled = as_written(own, suites) if selection.exact else fill_from_profile(own, selection.profile, suites)
            expansions = []
            for expansion in map(Expansion, filled):
                expansions.append(expansion)
                total += expansion.size()
                if total > MOST_CASES:
                    subject = "this matrix expands" if own is matrices[0] else "the matrices up to here expand"
                    raise InputError(
                        f"{subject} to more than {MOST_CASES} cases. List fewer values, or spread some axes."
                    )
        yield own, expansions


def _expanded(expansions: list[Expansion]) -> list[Case]:
    cases = [case for expansion in expansions for case in expansion]
    if not cases:
        reasons = [expansion.last_refusal for expansion in expansions if expansion.last_refusal]
        otherwise = "`where` rules out every one" if expansions else "no suite has all of its axes"
        reason = max(reasons, key=reasons.count, default=otherwise)
        raise InputError(f"this matrix gives no case: {reason}. Loosen or remove an axis.")
    return cases


def _own_cases(entries: list[Matrix | Script], selection: Selection, suites: list[str]) -> list[Case]:
    cases: list[Case] = [case for plan in selection.recorded.values() for case in plan.cases]
    for script in (entry for entry in entries if isinstance(entry, Script)):
        add_script(script)
        cases += cases_of(script)
    for own, expansions in list(_planned([entry for entry in entries if isinstance(entry, Matrix)], selection, suites)):
        with located(own.path, own.node):
            cases += _expanded(expansions)
    return cases


def _shipped_cases(selection: Selection, suites: list[str], patterns: list[str]) -> list[Case]:
    by_pattern = [suite_name.get(pattern.split("/")[0]) for pattern in patterns]
    wanted = suites or (by_pattern if patterns and all(by_pattern) else SUITES)
    cases: list[Case] = []
    for matrix in shipped_matrices():
        suite = matrix.suites[0]
        named = suite in suites or suite in by_pattern
        if suite in wanted and (selection.profile in matrix.profiles or (named and not matrix.profiles)):
            cases += Expansion(matrix)
    if "programs" in wanted:
        cases += [case for script in shipped_scripts().values() for case in cases_of(script)]
    return cases


def _has_any_of(dimension: str, values: list[Any]) -> Callable[[Case], bool]:
    if dimension != "layout":
        return Conditions({dimension: values}).match
    axes = ["layout"] if values == ["plain"] else LAYOUT_AXES
    return lambda case: any(case.axes.value(axis) in values for axis in axes)


def _nothing_selected(selection: Selection, allowed: dict[str, list[Any]], words: list[str]) -> InputError:
    """`words` are the patterns and filters to blame."""
    pairs = list(product(allowed.get("op", []), allowed.get("datatype", [])))
    problems = [pair_problem("get_accumulate", op, datatype) for op, datatype in pairs if op]
    if problems and all(problems):
        return InputError(f"{problems[0]}.")
    source = ", ".join(map(str, selection.files)) or f"the {selection.profile} profile"
    together = "" if words == _words(selection) else " that the other filters and patterns allow"
    return InputError(
        f"{' '.join(words)} selects no case of {source}{together}. Drop a filter, try --profile full, "
        "or give a whole id, which runs even if no profile holds it. `rmacheck list` shows the cases."
    )


def _words(selection: Selection) -> list[str]:
    return [*selection.patterns, *(f"--{name} {text}" for name, texts in selection.filters.items() for text in texts)]


def _unused_words(selection: Selection, patterns: list[str], cases: list[Case]) -> Iterator[str]:
    """The patterns and the values of filters that none of the selected cases matches."""
    ids = [case.id for case in cases] if patterns else []
    yield from (pattern for pattern in patterns if not any(map(id_matcher([pattern]).match, ids)))
    for name, texts in selection.filters.items():
        for text in texts:
            if not any(map(_has_any_of(name, dimensions.resolve(name, text)), cases)):
                yield f"--{name} {text}"


def select(selection: Selection) -> list[Case]:
    """Filters and patterns narrow the profile, and each must select something. A whole id runs regardless."""
    allowed = {
        name: [value for text in texts for value in dimensions.resolve(name, text)]
        for name, texts in selection.filters.items()
        if texts
    }
    patterns = [pattern for pattern in selection.patterns if not _is_whole_id(pattern)]
    named = [legal_case(pattern) for pattern in selection.patterns if _is_whole_id(pattern)]
    entries = [entry for path in selection.files if path not in selection.recorded for entry in read_cases(path)]
    cases: list[Case] = []
    if patterns or not named:
        suites = allowed.get("suite", [])
        cases = (
            _own_cases(entries, selection, suites) if selection.files else _shipped_cases(selection, suites, patterns)
        )
        for name, values in allowed.items():
            cases = list(filter(_has_any_of(name, values), cases))
        if patterns:
            matcher = id_matcher(patterns)
            cases = [case for case in cases if matcher.match(case.id)]
    if not (cases := [*named, *cases]):
        raise _nothing_selected(selection, allowed, _words(selection))
    if unused := next(_unused_words(selection, patterns, cases), None):
        raise _nothing_selected(selection, allowed, [unused])
    return in_run_order(cases)
