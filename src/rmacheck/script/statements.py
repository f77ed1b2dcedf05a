"""Reads and writes the text of a script's steps and variables."""

import re
from collections.abc import Callable, Collection
from fractions import Fraction
from typing import Any, NamedTuple

from rmacheck.errors import InputError, unknown_name
from rmacheck.program.epochs import ASSERTIONS
from rmacheck.program.form import POLLS, WAITS
from rmacheck.program.operands import parse_number
from rmacheck.script.formulas import NAME, parse_formula, register_name
from rmacheck.script.syntax import ANY_CALL, ANY_OP, GROUPS, RELATIVE_RANKS, Part, Place, Statement, Variable
from rmacheck.standard.recipe import layout_name
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import CALLS, DATATYPES, Call, Names, datatype_name, operator_name

MOST_RANKS, MOST_THREADS, LONGEST_VARIABLE, MOST_TURNS, LONGEST_PAUSE = 8, 4, 20_000, 2_000, 500
MOST_BYTES = 1 << 40
_PLACE = re.compile(rf"({NAME})(?:\[(?:([0-9]{{1,9}})(?:\.\.([0-9]{{1,9}}))?|([^\]]*[A-Za-z][^\]]*))\])?(?:@(.+))?")
_SETTING = re.compile(r"(\w+) ?=(?!=) ?(.*)")
_OPTION = re.compile(r"(\w*)=(?!=)(.*)")
_HEAD = re.compile(r"(?i:(if|while|repeat until|repeat))\b ?(.*?)(?:,? (?i:at most) (\S+)(?i: times| turns)?)?")
_REPEAT = re.compile(r"(?i)repeat(?!\w* ?=)")
_WITH_COMMAS = re.compile(r"(?<![^ =])[-+]?[0-9.]+(,[0-9.]+)+(?![^ ])")
_SIZES, _OF_RESULT = ("count", "layout"), ("result_layout", "result_count")


class _Verb(NamedTuple):
    """What follows a verb: a place, an operator, values or peers, in that order."""

    example: str
    place: str = ""  # local, remote or either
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


CALL_VERBS = {name: _call(name, row) for name, row in CALLS.items()}
CALL_VERBS[ANY_CALL] = CALL_VERBS["get_accumulate"]
VERBS = {
    **CALL_VERBS,
    **SYNC_VERBS,
    "poll": _Verb("poll flag@self until=1", "remote", options=("until",)),
    "store": _Verb("store x 5", "either", values=True),
    "load": _Verb("load x", "either"),
    **{name: _Verb(f"{name} x", "local") for name in ("attach", "detach")},
    **{name: _Verb(f"{name} 1", peers="one", options=("by",)) for name in ("send", "receive")},
    "wait_requests": _Verb("wait_requests by=testany", options=("by",)),
    "free": _Verb("free", options=("on",)),
    "pause": _Verb("pause 10", values=True),
    **{name: _Verb(name) for name in ("barrier", "progress", "late")},
}
_verb_name = Names("step", {name: [f"win_{name}"] if name in (*SYNC_VERBS, "free") else [] for name in VERBS})


def whole_number(text: str, what: str, least: int, most: int) -> int:
    if not (re.fullmatch("[0-9]{1,13}", text) and least <= int(text) <= most):
        raise InputError(f"{what} is a whole number from {least} to {most:,}, not {text[:40]!r}.")
    return int(text)


def _words(text: str) -> list[str]:
    """Commas and spaces both part words, except in brackets and around a formula's signs."""
    tight = re.sub(r" ?(=|@|\.\.) ?|(\[) | (\])| (//|[-+*%]) ", lambda found: found[0].strip(), " ".join(text.split()))
    words, depth = [""], 0
    for letter in tight:
        depth += (letter == "(") - (letter == ")")
        if letter in " ," and depth <= 0:
            words.append("")
        else:
            words[-1] += letter
    return list(filter(None, words))


def takes_fractions(datatype: str | None) -> bool:
    """None is a varied type, which may."""
    return datatype is None or DATATYPES[datatype].group in ("floating_point", "complex")


def _refuse_doubtful_commas(text: str, *, fractions: bool) -> None:
    for found in _WITH_COMMAS.finditer(re.sub(r"\([^()]*\)", "", " ".join(text.split()))):
        number = found[0][:40]
        if re.fullmatch(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?", number):
            one = number.replace(",", "")
        elif fractions and re.fullmatch(r"[-+]?[0-9]+,[0-9]+", number):
            one = number.replace(",", ".")
        else:
            continue
        several = number.replace(",", " ")
        raise InputError(f"{number} may be one number or several. Write {one} for one, or {several} for several.")


def _value(text: str) -> Value:
    try:
        if pair := re.fullmatch(r"\(([^,]*),([^,]*)\)", text):
            return tuple(parse_number(part.strip().casefold()) for part in pair.groups())
        return parse_number(text.casefold())
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{text[:40]!r} is not a value. Write a number, or (2, 1) for a pair.") from None


def _value_or_formula(text: str) -> Value:
    try:
        return _value(text)
    except InputError:
        if "," in text or not re.search(r"(?<![\w.])[A-Za-z]|\d[-+*%]", text):
            raise
    parse_formula(text)
    return text


def _peer(text: str, *, group: bool) -> str:
    if text.casefold() in (*RELATIVE_RANKS, *(GROUPS if group else ())):
        return text.casefold()
    if not group and re.search("[A-Za-z]", text) and text.casefold() not in GROUPS:
        parse_formula(text)
        return text
    return str(whole_number(text, f"a rank ({', '.join(RELATIVE_RANKS)} or a number)", 0, MOST_RANKS - 1))


def _place(text: str, *, remote: bool) -> Place:
    found = _PLACE.fullmatch(text)
    if not found or bool(found[5]) != remote:
        example = "x@1, x[2]@1 or x[2..5]@1, with the target's rank" if remote else "x, x[2] or x[2..5], with no rank"
        raise InputError(f"{text[:40]!r} should read like {example}.")
    first, last = (None if digits is None else int(digits) for digits in found.group(2, 3))
    if first is not None and last is not None and last < first:
        raise InputError(f"the range of {text[:40]!r} runs backwards.")
    if found[4]:
        parse_formula(found[4])
    return Place(found[1], first, last, _peer(found[5], group=False) if remote else None, found[4])


def _option(verb: str, key: str, text: str) -> Any:
    ways = WAITS if verb == "wait_requests" else POLLS if verb == "receive" else ("parrived",)
    readers: dict[str, Callable[[str], Any]] = {
        "count": lambda text: whole_number(text, "count", 0, LONGEST_VARIABLE),
        "result_count": lambda text: whole_number(text, "result_count", 0, LONGEST_VARIABLE),
        "compare": _value_or_formula,
        "until": _value_or_formula,
        "by": lambda text: Names("test procedure", dict.fromkeys(ways, ()))(text),
        "on": str,
    }
    return readers.get(key, layout_name)(text)


def parse_head(text: str) -> Statement:
    """The first line of a block, which has yet to get its body."""
    if not (found := _HEAD.fullmatch(" ".join(text.split()))):
        raise InputError(
            f"{text[:40]!r} begins no block. Write `repeat 24:`, `repeat until ...:`, `while ...:` or `if ...:`."
        )
    verb, rest = found[1].casefold().removeprefix("repeat "), found[2]
    if found[3] and verb in ("if", "repeat"):
        raise InputError("`at most` goes with `while` and `repeat until`.")
    if verb == "repeat":
        times, _, name = rest.partition(" as ")
        turns = whole_number(times, "what follows repeat", 1, MOST_TURNS)
        return Statement(verb, count=turns, register=register_name(name) if name else None)
    parse_formula(rest)
    return Statement(
        verb, values=(rest,), count=whole_number(found[3], "`at most`", 1, MOST_TURNS) if found[3] else None
    )


def _setting(register: str, text: str, whole: Collection[str]) -> Statement:
    """As in `seen = get x@1` or `mine = rank + 1`."""
    if "@" not in text:
        parse_formula(text)
        return Statement("set", values=(text,), register=register)
    statement = parse_statement(text, whole)
    if statement.verb not in CALL_VERBS or statement.register:
        raise InputError(f"only a call that fetches or a formula can set {register}.")
    return statement._replace(register=register)


def parse_statement(text: str, whole: Collection[str] = ()) -> Statement:
    """`whole` names the variables that take no fractions, for which `1,5` can only be two values."""
    if setting := _SETTING.fullmatch(" ".join(text.split())):
        return _setting(register_name(setting[1]), setting[2], whole)
    if re.match(r"(?i)(if|while|else)\b", text):
        raise InputError(f"{text[:40]!r} begins a block, so end it with a colon and list its steps below it.")
    name, *words = _words(text) or [text]
    verb = _verb_name(name)
    about, fields = VERBS[verb], dict[str, Any]()
    for key, value in (option.groups() for option in map(_OPTION.fullmatch, words) if option):
        if key.casefold() not in about.options or key.casefold() in fields:
            takes = f"each of {', '.join(about.options)} once" if about.options else "no key=value"
            raise InputError(f"{verb} takes {takes}, so {key[:40]!r} does not fit here.")
        fields[key.casefold()] = _option(verb, key.casefold(), value)
    flags = {word: word.upper().removeprefix("MPI_").removeprefix("MODE_").removeprefix("LOCK_") for word in words}
    fields["flags"] = tuple(flag for flag in about.flags if flag in flags.values() and flag != "SHARED")
    words = [word for word in words if not _OPTION.fullmatch(word) and flags[word] not in about.flags]
    after_peer = words[1:] if about.peers == "one" else words
    if misplaced := [word for word in after_peer if about.flags and flags[word].startswith("NO")]:
        raise unknown_name(f"assertion of {verb}", misplaced[0], about.flags)
    unlike = InputError(f"{text[:80]!r} should read like `{about.example}`.")
    if len(words) < bool(about.place) + about.op + (about.peers == "one") or {"SHARED", "EXCLUSIVE"} <= {
        *flags.values()
    }:
        raise unlike
    if about.place:
        remote = "@" in words[0] if about.place == "either" else about.place == "remote"
        fields["place"] = _place(words.pop(0), remote=remote)
        _refuse_doubtful_commas(text, fractions=fields["place"].variable not in whole)
    if about.op:
        fields["op"] = ANY_OP if (op := words.pop(0)) == ANY_OP else operator_name(op)
    if about.values:
        fields["values"], words = tuple(map(_value_or_formula, words)), []
    elif about.peers == "group" or (about.peers and len(words) == 1):
        fields["peers"], words = tuple(_peer(word, group=about.peers == "group") for word in words), []
    statement = Statement(verb, **fields)
    lacks_values = about.values and not statement.values and statement.op != "NO_OP" and verb != "pause"
    if words or lacks_values or any(key in about.options and key not in fields for key in ("compare", "until")):
        raise unlike
    if verb == "pause" and statement.values:
        whole_number(" ".join(map(spell_value, statement.values)), "a pause, in milliseconds,", 1, LONGEST_PAUSE)
    return statement


def parse_parts(text: str, whole: Collection[str] = ()) -> tuple[Part, ...]:
    """`;` parts steps, `|` parts threads, and `repeat N` repeats the rest of its thread."""
    parts = []
    for thread in text.split("|"):
        steps, times = [step.strip() for step in thread.split(";") if step.strip()], 1
        if steps and _REPEAT.match(steps[0]):
            times = whole_number(steps.pop(0)[len("repeat") :].strip(), "what follows repeat", 1, MOST_TURNS)
        if not steps or any(map(_REPEAT.match, steps)):
            raise InputError("a line reads `STEP; STEP` or `repeat N; STEP; STEP`, with `|` between threads.")
        parts.append(Part(tuple(parse_statement(step, whole) for step in steps), times))
    if len(parts) > MOST_THREADS:
        raise InputError(f"a rank may run at most {MOST_THREADS} threads.")
    return tuple(parts)


def parse_variable(name: str, text: str) -> Variable:
    """As in `INT`, `4 DOUBLE`, `4 DOUBLE at 16 = 1 2 3 4`, or `4` of the varied datatype."""
    if not re.fullmatch(NAME, name):
        raise InputError(f"{name[:40]!r} is no name for a variable. Use up to 31 letters, digits and underscores.")
    declared, _, initial = text.partition("=")
    words, at = declared.split(), None
    if len(words) > 1 and words[-2].casefold() == "at":
        words, at = words[:-2], whole_number(words[-1], "what follows `at`", 0, MOST_BYTES)
    length = whole_number(words.pop(0), "a length", 1, LONGEST_VARIABLE) if words and words[0].isdigit() else 1
    values = tuple(map(_value, _words(initial))) or (0,)
    datatype = datatype_name(words[0]) if len(words) == 1 and words[0] != "$datatype" else None
    _refuse_doubtful_commas(initial, fractions=takes_fractions(datatype))
    if len(words) > 1 or len(values) not in (1, length):
        raise InputError(f"{name} should read like `4 DOUBLE`, `4 DOUBLE = 1` or `4 DOUBLE = 1 2 3 4`.")
    return Variable(name, datatype, length, values, at)


def spell_value(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({','.join(map(spell_value, value))})"
    if isinstance(value, Fraction) and abs(value) < 1 << 50 and Fraction(decimal := repr(float(value))) == value:
        return decimal
    return hex(value) if isinstance(value, int) and value > 0xFFFF else str(value)


def _spell_head(block: Statement) -> str:
    if block.verb == "repeat":
        return f"repeat {block.count} as {block.register}" if block.register else f"repeat {block.count}"
    head = f"{'repeat until' if block.verb == 'until' else block.verb} {block.values[0]}"
    return f"{head}, at most {block.count} times" if block.count else head


def spell_statement(statement: Statement) -> str:
    """Of a block, only the first line."""
    if statement.body:
        return _spell_head(statement)
    if statement.verb == "set":
        return f"{statement.register} = {statement.values[0]}"
    words = [statement.register, "=", statement.verb] if statement.register else [statement.verb]
    if place := statement.place:
        bounds = place.formula or "..".join(str(bound) for bound in (place.first, place.last) if bound is not None)
        words.append(place.variable + (bounds and f"[{bounds}]") + (f"@{place.rank}" if place.rank else ""))
    words += [*filter(None, [statement.op]), *map(spell_value, statement.values), *statement.peers]
    words += [flag.lower() if flag == "EXCLUSIVE" else flag for flag in statement.flags]
    for key in VERBS[statement.verb].options if statement.verb in VERBS else ():
        if (value := getattr(statement, key)) != Statement._field_defaults[key]:
            words.append(f"{key}={spell_value(value)}")
    return " ".join(words)


def spell_parts(parts: tuple[Part, ...]) -> str:
    return " | ".join(
        "; ".join([*([f"repeat {times}"] if times > 1 else []), *map(spell_statement, statements)])
        for statements, times in parts
    )


def spell_variable(variable: Variable) -> str:
    words = [*([str(variable.length)] if variable.length > 1 else []), variable.datatype or "$datatype"]
    words += [] if variable.at is None else ["at", str(variable.at)]
    return " ".join(words + (["=", *map(spell_value, variable.initial)] if variable.initial != (0,) else []))
