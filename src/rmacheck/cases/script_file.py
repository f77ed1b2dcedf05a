"""Reads scripts from YAML."""

import math
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rmacheck.cases import dimensions
from rmacheck.cases.case import AXES, PROGRAM_NAME
from rmacheck.cases.yamlfile import Mapping, as_list, as_typed, located
from rmacheck.errors import InputError, unknown_name
from rmacheck.program.formula import names_in
from rmacheck.script.formulas import GIVEN, NAME, parse_formula
from rmacheck.script.info import checked_info
from rmacheck.script.statements import (
    MOST_BYTES,
    MOST_RANKS,
    parse_head,
    parse_parts,
    parse_variable,
    takes_fractions,
    whole_number,
)
from rmacheck.script.syntax import ANY_CALL, ANY_OP, ONLY_WINDOW, WINDOW_KINDS, Line, Part, Script, WindowPlan, nested
from rmacheck.standard.tables import CALLS, Names, clauses

MOST_WINDOWS, MOST_VARIABLES, MOST_STATEMENTS, MOST_VARIATIONS = 8, 32, 500, 2_000
MOST_TRIALS, MOST_UNIT = 1_000, 2**31 - 1
MOST_RUNS = 1_000
_OF_ONE_WINDOW = ("variables", "info", "first_info", "inquiry", "model", "size", "unit")
_WITHOUT_OP = [name for name, call in CALLS.items() if not call.takes_op]
_model_name = Names("memory model", {"separate": [], "unified": []})
_inquiry_name = Names("inquiry of a program", {"none": [], "attributes": []})
_size_name = Names("size of a window", {"rounded": [], "exact": []})


def is_script(node: Any) -> bool:
    return isinstance(node, dict) and ("program" in node or "steps" in node)


def _ranks(node: Any) -> tuple[int, ...]:
    words = [word for text in as_list(node) for word in text.replace(",", " ").split()]
    ranks = tuple(whole_number(word, "a rank", 0, MOST_RANKS - 1) for word in words)
    if not ranks or len(set(ranks)) < len(ranks):
        raise InputError("name one rank or more, each once.")
    return ranks


def _bytes_by_rank(node: Any, what: str, least: int, most: int) -> tuple[int, ...]:
    words = [word for text in as_list(node) for word in text.split()]
    if len(words) > MOST_RANKS:
        raise InputError(f"give {what} for each rank, and there are at most {MOST_RANKS}.")
    return tuple(whole_number(word, what, least, most) for word in words)


def _window(path: Path, name: str, node: Mapping, *, own_ranks: bool) -> WindowPlan:
    variables = []
    for key, text in node.get("variables", {}).items():
        with located(path, key):
            variables.append(parse_variable(key.typed, text))
    with located(path, node.get("info")):
        info = checked_info(as_typed(node.get("info", {})))
    with located(path, node.get("first_info")):
        first_info = checked_info(as_typed(node.get("first_info", {})))
        if kept := dict(first_info).keys() - dict(info).keys():
            raise InputError(f"Win_set_info would leave {min(kept)} as it is. Give it a value under `info` too.")
    with located(path, node.get("inquiry")):
        attributes = _inquiry_name(node.get("inquiry", "none")) == "attributes"
    with located(path, node):
        if not variables or not re.fullmatch(NAME, name):
            raise InputError("a window needs a plain name and variables, as in `variables: {flag: INT}`.")
        kind = str(AXES["window"].parse(node["kind"])) if "kind" in node else None
        ranks = _ranks(node["ranks"]) if own_ranks and "ranks" in node else None
        unified = _model_name(node.get("model", "separate")) == "unified"
    size = node.get("size", "rounded")
    with located(path, size):
        is_named = isinstance(size, str) and size.isalpha()
        exact = is_named and _size_name(size) == "exact"
        sizes = () if is_named else _bytes_by_rank(size, "a size in bytes", 0, MOST_BYTES)
    with located(path, node.get("unit")):
        units = _bytes_by_rank(node.get("unit", []), "a displacement unit", 1, MOST_UNIT)
    return WindowPlan(name, tuple(variables), kind, ranks, info, unified, exact, sizes, units, first_info, attributes)


def _windows(path: Path, node: Mapping) -> tuple[WindowPlan, ...]:
    if "windows" not in node:
        return (_window(path, ONLY_WINDOW, node, own_ranks=False),)
    windows = tuple(_window(path, key.typed, entry, own_ranks=True) for key, entry in node["windows"].items())
    names = [name.casefold() for window in windows for name in (window.name, *(each.name for each in window.variables))]
    with located(path, node["windows"]):
        if misplaced := [key for key in _OF_ONE_WINDOW if key in node]:
            raise InputError(f"with `windows`, each window has its own {misplaced[0]}. Move it there.")
        if not 0 < len(windows) <= MOST_WINDOWS:
            raise InputError(f"a program has 1 to {MOST_WINDOWS} windows.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"the name {twice[0]} is used twice. Each window and variable needs its own.")
    return windows


class _LineReader:
    def __init__(self, path: Path, windows: tuple[WindowPlan, ...]) -> None:
        self._path, self._statements = path, 0
        variables = [variable for window in windows for variable in window.variables]
        self._whole = {variable.name for variable in variables if not takes_fractions(variable.datatype)}

    def of_steps(self, node: Any) -> tuple[Line, ...]:
        lines: list[Line] = []
        for who, steps in (pair for entry in node for pair in entry.items()):
            with located(self._path, who):
                if re.match(r"(repeat|while|if|else)\b", who):
                    raise InputError(
                        "a block goes under the ranks that take it, as in `- all:` and then `- repeat 24:`."
                    )
                ranks = None if who == "all" else tuple(sorted(_ranks(who)))
            lines += self._lines(steps, ranks)
        return tuple(lines)

    def _lines(self, node: Any, ranks: tuple[int, ...] | None = None) -> tuple[Line, ...]:
        """Each entry is the text of some steps, or a mapping from the first line of a block to its body."""
        lines: list[Line] = []
        for entry in as_list(node):
            for text, body in entry.items() if isinstance(entry, dict) else [(entry, None)]:
                with located(self._path, text):
                    self._statements += 1 + text.count(";") + text.count("|")
                    if self._statements > MOST_STATEMENTS:
                        raise InputError(
                            f"a program may have at most {MOST_STATEMENTS} steps. Use repeat, or split it."
                        )
                    if body is None:
                        lines.append(Line(ranks, parse_parts(text, self._whole), text.line))
                    elif text == "else":
                        last = lines[-1].parts[0].statements[0] if lines else None
                        if not last or last.verb != "if" or last.otherwise:
                            raise InputError("`else` comes right after the steps of an `if`, and is indented like it.")
                        lines[-1] = lines[-1]._replace(parts=(Part((last._replace(otherwise=self._body(body)),)),))
                    else:
                        block = parse_head(text.typed)._replace(body=self._body(body))
                        lines.append(Line(ranks, (Part((block,)),), text.line))
        return tuple(lines)

    def _body(self, node: Any) -> tuple[Line, ...]:
        if not node:
            raise InputError("this block has no steps. List them below it, indented further.")
        return self._lines(node)


def _check_registers(path: Path, script: Script) -> None:
    variables = {variable.name for window in script.windows for variable in window.variables}
    registers = {each.register for each in script.statements if each.register and not each.body}
    for statement, line, _, blocks in nested(script.lines):
        turns = {block.register for block, _ in blocks if block.register}
        known = [*GIVEN, *sorted(registers | turns)]
        with located(path, SimpleNamespace(line=line.number)):
            if statement.register in variables | turns or (statement.body and statement.register in registers):
                raise InputError(f"the name {statement.register} is in use already. Give this register its own.")
            for name in (name for text in statement.formulas for name in sorted(names_in(parse_formula(text)))):
                if name in variables:
                    raise InputError(
                        f"{name} is in a window. Fetch it into a register first, as in `seen = get {name}@0`."
                    )
                if name not in known:
                    raise unknown_name("register", name, known)


def _varied(path: Path, node: Mapping, script: Script) -> dict[str, list[Any]]:
    """A key is varied exactly when the steps leave it open."""
    verbs = {statement.verb for statement in script.statements}
    variables = [variable for window in script.windows for variable in window.variables]
    of_any_kind = [window for window in script.windows if window.kind is None]
    open_with_default: dict[str, tuple[bool, list[Any]]] = {
        "window": (bool(of_any_kind), ["shared"] if any(map(script.queried_ranks, of_any_kind)) else [*WINDOW_KINDS]),
        "call": (ANY_CALL in verbs, []),
        "op": (any(statement.op == ANY_OP for statement in script.statements), []),
        "datatype": (any(variable.datatype is None for variable in variables), ["INT"]),
        "late": ("late" in verbs, list(range(script.ranks))),
    }
    varied = {}
    for name, (is_open, default) in open_with_default.items():
        with located(path, node.get(name, node)):
            if name in node and not is_open:
                raise InputError(f"{name} is listed, but no window, variable or step leaves it open. Remove it.")
            if is_open and name not in node and not default:
                raise InputError(f"a step says ${name}, so list its values, as in `{name}: [...]`.")
            if name == "late" and node.get(name, "all") != "all":
                varied[name] = [whole_number(str(rank), "late", 0, script.ranks - 1) for rank in _ranks(node[name])]
            elif name in node and name != "late":
                values = (value for text in as_list(node[name]) for value in dimensions.resolve(name, text))
                varied[name] = [value for value in dict.fromkeys(values) if value not in (None, *_WITHOUT_OP)]
                if not varied[name]:
                    raise InputError(f"$call cannot be {', '.join(_WITHOUT_OP)}, which take no operator. Write it out.")
            elif is_open:
                varied[name] = default
    with located(path, node):
        if math.prod(map(len, varied.values())) > MOST_VARIATIONS:
            raise InputError(f"this program has more than {MOST_VARIATIONS:,} variations. List fewer values.")
    return varied


def _rule(text: str) -> str:
    binding = [key for key, clause in clauses().items() if clause.binds == "library"]
    if (key := text.upper().replace("_", "-")) not in binding:
        raise unknown_name("rule for the library", text, binding)
    return key


def read_script(path: Path, node: Mapping) -> Script:
    """`node` has the shape that the schema asks for."""
    windows = _windows(path, node)
    steps = Script("", 0, windows, _LineReader(path, windows).of_steps(node["steps"]), file=str(path))
    with located(path, node.get("ranks", node)):
        least = steps.least_ranks
        ranks = whole_number(node.get("ranks", str(least)), "ranks, for the ranks named here,", least, MOST_RANKS)
        if sum(len(window.variables) for window in windows) > MOST_VARIABLES:
            raise InputError(f"a program may have at most {MOST_VARIABLES} variables.")
    with located(path, node["program"]):
        if not re.fullmatch(PROGRAM_NAME, name := node["program"].casefold()):
            raise InputError("a program's name has up to 60 letters, digits, dashes and underscores.")
    with located(path, node.get("rule")):
        rules = tuple(map(_rule, as_list(node.get("rule", []))))
    with located(path, node.get("thread_level")):
        multiple = AXES["thread_level"].parse(node.get("thread_level", "funneled")) == "multiple"
    with located(path, node.get("trials")):
        trials = whole_number(node["trials"], "trials", 1, MOST_TRIALS) if "trials" in node else 0
    with located(path, node.get("runs")):
        runs = whole_number(node.get("runs", "1"), "runs", 1, MOST_RUNS)
    script = replace(steps, name=str(name), says=str(node.get("says", "")), rules=rules)
    script = replace(script, ranks=ranks, multiple=multiple, trials=trials, runs=runs)
    if not script.is_straight:
        _check_registers(path, script)
    script.varied.update(_varied(path, node, script))
    return script
