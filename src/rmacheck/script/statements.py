"""Reads and writes the text of a script's steps and variables."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from rmacheck.errors import InputError, unknown_name
from rmacheck.program.epochs import ASSERTIONS
from rmacheck.program.form import POLLS, WAITS
from rmacheck.program.operands import parse_number
from rmacheck.script.syntax import ANY_CALL, ANY_OP, Part, Place, Statement, Variable
from rmacheck.standard.layout import layout_name
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import RMA_CALLS, Call, Names, datatype_name, operator_name

MOST_RANKS, MOST_THREADS, LONGEST_VARIABLE, MOST_TURNS, LONGEST_PAUSE = 8, 4, 20_000, 2_000, 500
NAME = r"[A-Za-z][A-Za-z0-9_]{0,30}"
RELATIVE_RANKS = ("self", "next", "previous")
GROUPS = ("all", "others")
_PLACE = re.compile(rf"({NAME})(?:\[([0-9]{{1,9}})(?:\.\.([0-9]{{1,9}}))?\])?(?:@(\w+))?", re.ASCII)
_SIZES, _OF_RESULT = ("count", "layout"), ("result_layout", "result_count")


class _Verb(NamedTuple):
    """What follows a verb: a place, an operator, values or peers, in that order."""

    example: str
    place: str = ""  # local or remote
    op: bool = False
    values: bool = False
    peers: str = ""  # one or group
    options: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


def _sync(example: str, peers: str = "", flags: tuple[str, ...] = ()) -> _Verb:
    return _Verb(example, peers=peers, options=("on",), flags=(*flags, *ASSERTIONS.get(example.split()[0], ())))


SYNC_VERBS = {
    **{name: _sync(name) for name in ("fence", "complete", "wait", "test", "lock_all", "unlock_all", "sync")},
    **{name: _sync(name) for name in ("flush_all", "flush_local_all")},
    **{name: _sync(f"{name} 1 2", "group") for name in ("post", "start")},
    **{name: _sync(f"{name} 1", "one") for name in ("unlock", "flush", "flush_local")},
    "lock": _sync("lock 1 exclusive", "one", ("EXCLUSIVE", "SHARED")),
}


def _call(name: str, row: Call) -> _Verb:
    brings, swaps = "origin" in row.buffers, "compare" in row.buffers
    words = [name, "x@1", "SUM" if row.takes_op else "", "5" if brings else "", "compare=0" if swaps else ""]
    options = ["compare"] if swaps else []
    if not row.single:
        options += [*_SIZES, *(["origin_layout"] if brings else []), *(_OF_RESULT if row.fetches else [])]
    return _Verb(" ".join(filter(None, words)), "remote", row.takes_op, brings, options=tuple(options))


CALL_VERBS = {name: _call(name, row) for name, row in RMA_CALLS.items()}
CALL_VERBS[ANY_CALL] = CALL_VERBS["get_accumulate"]
VERBS = {
    **CALL_VERBS,
    **SYNC_VERBS,
    "poll": _Verb("poll flag@self until=1", "remote", options=("until",)),
    "store": _Verb("store x 5", "local", values=True),
    **{name: _Verb(f"{name} x", "local") for name in ("load", "attach", "detach")},
    **{name: _Verb(f"{name} 1", peers="one", options=("by",)) for name in ("send", "receive")},
    "wait_requests": _Verb("wait_requests by=testany", options=("by",)),
    "free": _Verb("free", options=("on",)),
    "pause": _Verb("pause 10", values=True),
    **{name: _Verb(name) for name in ("barrier", "late")},
}
_verb_name = Names("step", {name: [f"win_{name}"] * (name in SYNC_VERBS or name == "free") for name in VERBS})


def whole_number(text: str, what: str, least: int, most: int) -> int:
    if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
        raise InputError(f"{what} is a whole number from {least} to {most:,}, not {text[:40]!r}.")
    return int(text)


def _words(text: str) -> list[str]:
    """Commas and spaces both part words, except in a pair's brackets."""
    tight = re.sub(r" ?(=|@|\.\.) ?|(\[) | (\])", lambda found: found[0].strip(), " ".join(text.split()))
    return re.findall(r"(?:[^\s,()]|\([^()]*\))+|[()]", tight)


def _value(text: str) -> Value:
    try:
        if pair := re.fullmatch(r"\(([^,]*),([^,]*)\)", text):
            return tuple(parse_number(part.strip().casefold()) for part in pair.groups())
        return parse_number(text.casefold())
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{text[:40]!r} is not a value. Write a number, or (2, 1) for a pair.") from None


def _peer(text: str, *, group: bool) -> str:
    if text.casefold() in (*RELATIVE_RANKS, *(GROUPS if group else ())):
        return text.casefold()
    return str(whole_number(text, f"a rank ({', '.join(RELATIVE_RANKS)} or a number)", 0, MOST_RANKS - 1))


def _place(text: str, *, remote: bool) -> Place:
    found = _PLACE.fullmatch(text)
    if not found or bool(found[4]) != remote:
        example = "x@1, x[2]@1 or x[2..5]@1, with the target's rank" if remote else "x, x[2] or x[2..5], with no rank"
        raise InputError(f"{text[:40]!r} should read like {example}.")
    first, last = (None if digits is None else int(digits) for digits in found.group(2, 3))
    if first is not None and last is not None and last < first:
        raise InputError(f"the range of {text[:40]!r} runs backwards.")
    return Place(found[1], first, last, _peer(found[4], group=False) if remote else None)


def _option(verb: str, key: str, text: str) -> Any:
    ways = WAITS if verb == "wait_requests" else POLLS if verb == "receive" else ("parrived",)
    readers: dict[str, Callable[[str], Any]] = {
        "count": lambda text: whole_number(text, "count", 0, LONGEST_VARIABLE),
        "result_count": lambda text: whole_number(text, "result_count", 0, LONGEST_VARIABLE),
        "compare": _value,
        "until": _value,
        "by": lambda text: Names("test procedure", dict.fromkeys(ways, ()))(text),
        "on": str,
    }
    return readers.get(key, layout_name)(text)


def parse_statement(text: str) -> Statement:
    name, *words = _words(text) or [text]
    verb = _verb_name(name)
    about, fields = VERBS[verb], dict[str, Any]()
    for key, _, value in (word.partition("=") for word in words if "=" in word):
        if key.casefold() not in about.options or key.casefold() in fields:
            takes = f"each of {', '.join(about.options)} once" if about.options else "no key=value"
            raise InputError(f"{verb} takes {takes}, so {key[:40]!r} does not fit here.")
        fields[key.casefold()] = _option(verb, key.casefold(), value)
    flags = {word: word.upper().removeprefix("MPI_").removeprefix("MODE_").removeprefix("LOCK_") for word in words}
    fields["flags"] = tuple(flag for flag in about.flags if flag in flags.values() and flag != "SHARED")
    words = [word for word in words if "=" not in word and flags[word] not in about.flags]
    if misplaced := [word for word in words if about.flags and flags[word].startswith("NO")]:
        raise unknown_name(f"assertion of {verb}", misplaced[0], about.flags)
    unlike = InputError(f"{text[:80]!r} should read like `{about.example}`.")
    if len(words) < bool(about.place) + about.op + (about.peers == "one") or {"SHARED", "EXCLUSIVE"} <= {
        *flags.values()
    }:
        raise unlike
    if about.place:
        fields["place"] = _place(words.pop(0), remote=about.place == "remote")
    if about.op:
        fields["op"] = ANY_OP if (op := words.pop(0)) == ANY_OP else operator_name(op)
    if about.values:
        fields["values"], words = tuple(map(_value, words)), []
    elif about.peers == "group" or (about.peers and len(words) == 1):
        fields["peers"], words = tuple(_peer(word, group=about.peers == "group") for word in words), []
    statement = Statement(verb, **fields)
    lacks_values = about.values and not statement.values and statement.op != "NO_OP" and verb != "pause"
    if words or lacks_values or any(key in about.options and key not in fields for key in ("compare", "until")):
        raise unlike
    if verb == "pause" and statement.values:
        whole_number(" ".join(map(spell_value, statement.values)), "a pause, in milliseconds,", 1, LONGEST_PAUSE)
    return statement


def parse_parts(text: str) -> tuple[Part, ...]:
    """`;` parts steps, `|` parts threads, and `repeat N` repeats the rest of its thread."""
    parts = []
    for thread in text.split("|"):
        steps, times = [step.strip() for step in thread.split(";") if step.strip()], 1
        if steps and steps[0].casefold().startswith("repeat"):
            times = whole_number(steps.pop(0)[len("repeat") :].strip(), "what follows repeat", 1, MOST_TURNS)
        if not steps or any(step.casefold().startswith("repeat") for step in steps):
            raise InputError("a line reads `STEP; STEP` or `repeat N; STEP; STEP`, with `|` between threads.")
        parts.append(Part(tuple(map(parse_statement, steps)), times))
    if len(parts) > MOST_THREADS:
        raise InputError(f"a rank may run at most {MOST_THREADS} threads.")
    return tuple(parts)


def parse_variable(name: str, text: str) -> Variable:
    """As in `INT`, `4 DOUBLE`, `4 DOUBLE = 1 2 3 4`, or `4` of the varied datatype."""
    if not re.fullmatch(NAME, name):
        raise InputError(f"{name[:40]!r} is no name for a variable. Use up to 31 letters, digits and underscores.")
    declared, _, initial = text.partition("=")
    words = declared.split()
    length = whole_number(words.pop(0), "a length", 1, LONGEST_VARIABLE) if words and words[0].isdigit() else 1
    values = tuple(map(_value, _words(initial))) or (0,)
    if len(words) > 1 or len(values) not in (1, length):
        raise InputError(f"{name} should read like `4 DOUBLE`, `4 DOUBLE = 1` or `4 DOUBLE = 1 2 3 4`.")
    return Variable(name, datatype_name(words[0]) if words and words[0] != "$datatype" else None, length, values)


def spell_value(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({','.join(map(spell_value, value))})"
    if isinstance(value, Fraction) and abs(value) < 1 << 50 and Fraction(decimal := repr(float(value))) == value:
        return decimal
    return hex(value) if isinstance(value, int) and value > 0xFFFF else str(value)


def spell_statement(statement: Statement) -> str:
    words = [statement.verb]
    if place := statement.place:
        bounds = "..".join(str(bound) for bound in (place.first, place.last) if bound is not None)
        words.append(place.variable + (bounds and f"[{bounds}]") + (f"@{place.rank}" if place.rank else ""))
    words += [*filter(None, [statement.op]), *map(spell_value, statement.values), *statement.peers]
    words += [flag.lower() if flag == "EXCLUSIVE" else flag for flag in statement.flags]
    for key in VERBS[statement.verb].options if statement.verb in VERBS else ():
        if (value := getattr(statement, key)) != Statement._field_defaults[key]:
            words.append(f"{key}={spell_value(value)}")
    return " ".join(words)


def spell_parts(parts: tuple[Part, ...]) -> str:
    return " | ".join(
        "; ".join([f"repeat {times}"] * (times > 1) + list(map(spell_statement, statements)))
        for statements, times in parts
    )


def spell_variable(variable: Variable) -> str:
    words = [str(variable.length)] * (variable.length > 1) + [variable.datatype or "$datatype"]
    return " ".join(words + (["=", *map(spell_value, variable.initial)] if variable.initial != (0,) else []))
