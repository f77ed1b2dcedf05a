"""Says in one short line what a fault does, and what it needs."""

from collections.abc import Iterator
from itertools import combinations, groupby
from typing import Any, NamedTuple

from rmacheck.cases.features import datatype_features
from rmacheck.results.run import VariationRow
from rmacheck.results.sentence import listing, phrase, types_in_words, word
from rmacheck.standard.tables import CALLS

LONGEST = 100
# For one subject. With several, the verb loses its s.
_IN_BRIEF = {
    "no_window": "gets no window",
    "refused": "is refused",
    "unchanged": "does nothing",
    "wrong_tie": "breaks ties wrongly",
    "wrong_value": "gives wrong values",
    "torn": "tears elements",
    "lost_update": "loses updates",
    "no_serial_order": "fetches out of turn",
    "reordered": "acts out of order",
    "no_fetch": "leaves results unwritten",
    "wrong_fetch": "fetches wrong values",
    "torn_fetch": "fetches torn elements",
    "stray_write": "writes out of bounds",
    "origin_changed": "changes the origin",
    "callbacks": "upsets Waitall",
    "misaligned": "gets misaligned memory",
    "no_model": "gets no memory model",
    "crash": "crashes",
    "hang": "hangs",
}
_PLURALS = {"is": "are", "does": "do", "fetches": "fetch", "crashes": "crash"}
_NAMES = {"op": "operator", "sync": "synchronisation", "layout": "target layout", "late": "late rank"}
_OF_A_TYPE = ("unnamed", "padded_pair", "integer", "kind", "size")
_MOST_NAMED = 3


class Split(NamedTuple):
    """The values of one feature with which the fault showed, and those with which the case passed."""

    fails: list[Any]
    passes: list[Any]


class Bounds(NamedTuple):
    """`low` and `high` are counts that fail right next to one that passes."""

    low: int | None = None
    high: int | None = None
    tried: int = 1
    of_all_types: bool = True  # or else of the least case's alone

    def in_words(self) -> str:
        if self.high:
            span = f"{self.low:,} to " if self.low else "up to "
            return f"for {span * (self.high > (self.low or 1))}{self.high:,} element{'s' * (self.high > 1)}"
        return f"for {self.low:,} elements or more" if self.low else f"for {self.tried:,} elements" * (self.tried != 1)


def symptom_in_brief(symptom: str, *, plural: bool = False) -> str:
    verb, space, rest = _IN_BRIEF[symptom].partition(" ")
    return (_PLURALS.get(verb, verb.removesuffix("s")) if plural else verb) + space + rest


def fitted(start: str, conditions: list[str]) -> str:
    """With as many of the conditions as fit."""
    title = start
    for condition in filter(None, conditions):
        title += f" {condition}" if len(title) + 1 + len(condition) <= LONGEST else ""
    return title if len(title) <= LONGEST else f"{title[: LONGEST - 3]}..."


def _kind_of_types(types: Split) -> str | None:
    """Words that fit all the failing types and none that passed."""
    fails, passes = ([datatype_features(name) for name in names] for names in types)
    for chosen in (chosen for size in (1, 2) for chosen in combinations(_OF_A_TYPE, size)):
        allowed = {name: sorted({known[name] for known in fails}) for name in chosen}
        telling = all(
            values != [False] and len(values) <= (1 if name != "size" else 2) for name, values in allowed.items()
        )
        if telling and not any(all(known[name] in allowed[name] for name in chosen) for known in passes):
            return types_in_words(allowed)
    return None


def _some(names: list[str], most: int, noun: str) -> str:
    return (
        listing(names)
        if len(names) <= most
        else f"{names[0]} and {len(names) - 1} more {noun if len(names) > 2 else noun[:-1]}"
    )


def _minds_the_operator(ops: Split) -> bool:
    return bool(ops.passes) and not (ops.fails[0] == "REPLACE" and len(ops.fails) > _MOST_NAMED)


def _subject(rows: dict[str, Split], most: int) -> tuple[str, bool]:
    """And whether it is plural."""
    ops, calls, types = rows["op"], rows["call"], rows["datatype"]
    names, noun = ["a call"], ""
    if _minds_the_operator(ops):
        names, noun = [word("op", op) for op in ops.fails], "operators"
    elif calls.passes or ops.fails == [None]:
        alike = all(CALLS[call].fetches for call in calls.fails) and not any(CALLS[c].fetches for c in calls.passes)
        names, noun = (
            ["a fetch"] if alike and len(calls.fails) > 1 else [word("call", call) for call in calls.fails],
            "calls",
        )
    subject = _some(names, max(most, _MOST_NAMED), noun)
    if len(types.fails) <= max(2 * len(types.passes), 1):
        kind = _kind_of_types(types) if len(types.fails) > _MOST_NAMED else None
        subject += f" on {kind or _some(types.fails, most, 'types') if most > 1 else types.fails[0]}"
    return subject[0].upper() + subject[1:], len(names) > 1


def _conditions(rows: dict[str, Split], bounds: Bounds, most: int) -> Iterator[str]:
    for name, (fails, passes) in rows.items():
        if name.endswith("layout") and len(fails) > most:
            yield "with derived datatypes" if len(fails) > len(passes) else f"with layouts such as {fails[0]}"
        elif passes and name not in ("op", "datatype", "call", "window", "target", "count"):
            yield phrase(name, fails[:most])
    yield bounds.in_words()
    if rows["window"].passes:
        yield phrase("window", rows["window"].fails[: max(most - 2, 1)])
    if rows["call"].passes and _minds_the_operator(rows["op"]):
        yield phrase("call", rows["call"].fails[:most])
    if rows["target"].passes and (most > _MOST_NAMED or rows["target"].fails == ["self"]):
        yield phrase("target", rows["target"].fails)


def title_and_sentence(rows: dict[str, Split], bounds: Bounds, symptom: str) -> tuple[str, str]:
    if not bounds.of_all_types:
        rows = rows | {"datatype": rows["datatype"]._replace(fails=rows["datatype"].fails[:1])}

    def parts(most: int) -> tuple[str, list[str]]:
        subject, plural = _subject(rows, most)
        return f"{subject} {symptom_in_brief(symptom, plural=plural)}", list(
            filter(None, _conditions(rows, bounds, most))
        )

    start, conditions = parts(5)
    lines = [" ".join([short, *its_conditions]) for short, its_conditions in map(parts, (3, 2, 1))]
    title = next((line for line in lines if len(line) <= LONGEST), fitted(*parts(1)))
    return title, f"{start} {', '.join(conditions)}".strip() + "."


def _stretches(counts: list[int]) -> list[str]:
    runs = [[count for _, count in run] for _, run in groupby(enumerate(counts), lambda pair: pair[1] - pair[0])]
    return [
        text for run in runs for text in ([f"{run[0]:,} to {run[-1]:,}"] if len(run) > 2 else [f"{n:,}" for n in run])
    ]


def variations(rows: dict[str, Split]) -> list[VariationRow]:
    """The rows in which more than the least case itself was tried."""

    def words(name: str, values: list[Any]) -> list[str]:
        return _stretches(values) if name == "count" else [word(name, value) for value in values]

    return [
        VariationRow(
            what=_NAMES.get(name, name.replace("_", " ")), fails=words(name, fails), passes=words(name, passes)
        )
        for name, (fails, passes) in rows.items()
        if len(fails) + len(passes) > 1
    ]
