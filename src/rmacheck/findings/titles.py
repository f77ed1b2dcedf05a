"""Puts a fault's claims into a title and a sentence, and what was varied into a table."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rmacheck.check.problem import SYMPTOMS
from rmacheck.findings.claims import Claims, Evidence, Values
from rmacheck.findings.words import EPOCHS, full_listing, use_in_words, word

LONGEST = 190
_EFFECTS = {
    "crash": "crashes",
    "hang": "hangs",
    "refused": "errors",
    "no_window": "no window",
    "misaligned": "misaligned memory",
    "no_model": "no valid memory model",
    "wrong_answer": "wrong answers",
    "callbacks": "mishandled requests",
}
_ROW_NAMES = {"op": "operator", "sync": "synchronisation", "layout": "target layout"}


def effects_of(claims: Claims) -> str:
    """Names wrong data and the ending of the job wherever a case has them. Errors are told unless it has both."""
    symptoms = claims.symptoms
    astray = set(symptoms) - _EFFECTS.keys() == {"stray_write"}
    wrong = [] if set(symptoms) <= _EFFECTS.keys() else ["stray writes" if astray else "wrong values"]
    if wrong and claims.grows_deadly:  # whether corrupted memory ends in the one or the other is chance
        return f"{wrong[0].capitalize()}, or a crash or hang,"
    deaths = [_EFFECTS[symptom] for symptom in ("crash", "hang") if symptom in symptoms][:1]
    errors = [_EFFECTS["refused"]] if "refused" in symptoms and bool(wrong) != bool(deaths) else []
    return " or ".join([*wrong, *deaths, *errors] or [_EFFECTS[symptom] for symptom in symptoms]).capitalize()


def _subject(claims: Claims, *, plural: bool) -> str:
    kind = " ".join(word for word, holds in (("fetching", claims.fetching), ("accumulate", claims.atomic)) if holds)
    article = "an" if kind.startswith("a") else "a"
    any_call = " ".join(filter(None, [kind, "calls"] if plural else [article, kind, "call"]))
    calls = any_call if kind else full_listing([word("call", call) for call in claims.calls], "or")
    subject = " through ".join(filter(None, [full_listing(claims.ops, "or"), calls])) or any_call
    return f"{subject} on {full_listing(claims.types, 'or')}" if claims.types else subject


def through_calls(claims: Claims) -> list[str]:
    calls = "fetching calls" if claims.fetching else full_listing([word("call", call) for call in claims.calls], "or")
    return [f"through {calls}"] if calls else []


def on_windows(kinds: Sequence[str]) -> str:
    return f"on {full_listing([word('window', kind) for kind in kinds], 'or')} windows"


def _elements(count: int) -> str:
    return f"{count:,} elements" if count > 1 else "one element"


def conditions_of(claims: Claims) -> list[str]:
    conditions = list(use_in_words(claims.uses).values())
    if claims.over_elements:
        conditions.append(f"with more than {_elements(claims.over_elements)}")
    if claims.most_elements:
        conditions.append(f"with at most {_elements(claims.most_elements)}")
    if claims.over_bytes:
        conditions.append(f"with more than {claims.over_bytes:,} bytes")
    if claims.windows:
        conditions.append(on_windows(claims.windows))
    if claims.epochs:
        conditions.append(f"under {full_listing([EPOCHS[epoch] for epoch in claims.epochs], 'or')}")
    return conditions


def title_of(claims: Claims) -> str:
    """Conditions that do not fit are left out, which leaves it true."""
    title, conditions = effects_of(claims), conditions_of(claims)
    if claims.of_a_call or not conditions:
        title += f" from {_subject(claims, plural=True) if claims.of_a_call else 'making or using a window'}"
    for number, condition in enumerate(conditions):
        longer = f"{title}{',' if number or claims.types else ''} {condition}"
        title = longer if len(longer) <= LONGEST else title
    return title


def sentence_of(claims: Claims) -> str:
    subject = _subject(claims, plural=False) if claims.of_a_call else "a program"
    effects = full_listing([SYMPTOMS[symptom] for symptom in claims.symptoms], "or")
    claim = ", ".join([f"{subject[0].upper()}{subject[1:]} {effects}", *conditions_of(claims)])
    return f"{claim}; it is right {on_windows(claims.right_windows)}." if claims.right_windows else f"{claim}."


def _in_words(name: str, values: Sequence[Any]) -> list[str]:
    if name != "count":
        return [word(name, value) for value in values]
    words = []
    for _, pairs in groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        run = [f"{count:,}" for _, count in pairs]
        words += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return words


def table_of(
    evidence: Evidence, cleared: Values, failing_counts: Sequence[int]
) -> list[tuple[str, list[str], list[str]]]:
    """Returns for each feature its name, the values of the failures, and the cleared values that no failure has."""
    rows = []
    for name, passes in evidence.without_failing(cleared).items():
        fails = [value for value in evidence.values(name) if value is not None]  # some calls take no operator
        if name == "count":  # the run's cases have too many counts to list
            fails = sorted({*failing_counts, *sorted(fails)[-1:]})
        if len(fails) + len(passes) > 1:
            rows.append((_ROW_NAMES.get(name, name.replace("_", " ")), _in_words(name, fails), _in_words(name, passes)))
    return rows
