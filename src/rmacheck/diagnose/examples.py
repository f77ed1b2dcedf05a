"""Chooses the one test that a finding shows, and sees what other calls make of its data."""

from collections.abc import Iterator
from dataclasses import replace

from rmacheck.cases.case import Case
from rmacheck.cases.citing import broken_clause
from rmacheck.cases.program_features import Test, uses_of
from rmacheck.check.outcome import Outcome
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.experiments import Experiments
from rmacheck.exchange.tasks import CaseTask
from rmacheck.reduce import timing
from rmacheck.reduce.edits import edited
from rmacheck.reduce.observations import DEADLY, WRONG, Observations, way_of
from rmacheck.reduce.one_call import as_program, failing_programs, rows_for, with_one_row
from rmacheck.reduce.scripts import as_stored
from rmacheck.script.syntax import Script

_VERDICTS = {None: "right", "refused": "refused", "crash": "crashes", "hang": "hangs"}
# A reduced program cites the first of these rules that concerns one of its uses.
_RULES = {
    "inquiry=shared_query": "WIN-QUERY",
    "made_by=": "ACC-DERIVED",
    **dict.fromkeys(("op=logical", "op=bitwise", "op=extremum", "op=location", "op=PROD"), "ACC-PREDEFINED-OP"),
    ">": "SYNC-SEQUENCE",
    "flush": "SYNC-FLUSH",
    "sync=pscw": "SYNC-PSCW",
    "sync=lock": "SYNC-UNLOCK",
    "sync=fence": "SYNC-FENCE",
}


def exact_least(cause: Cause) -> Test:
    """Returns the least test, with the lowest count that the probes saw fail."""
    least = cause.least
    if isinstance(least, Case) and least.axes.count > 1:
        return edited(least, count=min(cause.failing_counts, default=least.axes.count)) or least
    return least


def _of_case(seen: Observations, least: Case, key: str) -> Script | None:
    outcome = seen.outcome(least)
    if "element" in outcome:  # a program takes each type to have its usual size
        return None
    if outcome["verdict"] in DEADLY:  # any operands will do
        script = as_program(least, rows_for(least)[0])
    else:
        script = next((script for _, script in failing_programs(seen, least)), None)
    stored = script and as_stored(replace(script, rules=(broken_clause(least, outcome["symptom"]),)), key)
    return stored if stored and seen.way(stored) == way_of(outcome) else None


def example_of(cause: Cause) -> tuple[Test, Outcome] | None:
    """Returns a program that is named by the key, or the least case where no program can say it.

    Returns None for a least program that no file can hold.
    """
    seen, least, way = cause.reducer.seen, exact_least(cause), cause.way
    if isinstance(least, Case):
        shorter = (case for case in with_one_row(least) if way not in DEADLY and seen.way(case) == way)
        example = _of_case(seen, least, cause.key) or next(shorter, least)
        return example, seen.outcome(example)
    script = (
        timing.made_certain(least, lambda each: cause.reducer.always_fails(each, way))
        if way == WRONG and least.is_straight and not least.trials
        else least
    )
    rules = [rule for sign, rule in _RULES.items() if any(sign in use for use in uses_of(script))]
    stored = as_stored(
        replace(script, rules=tuple(rules[:1]) if script.is_straight and not script.trials else script.rules), cause.key
    )
    if not stored:
        return None
    # A death names no line of the program, so the outcome in hand will do, and that saves a launch.
    return stored, seen.outcome(stored if way not in DEADLY and seen.tries_to_fail(stored, way) else script)


def _controls(least: Case) -> Iterator[tuple[str, str | None, Case | None]]:
    axes = least.axes
    plain = {"order": "none", "overlap": "same", "arguments": "plain", "completion": "waitall", "entry": "binding"}
    layout = axes.result_layout if axes.layout == "plain" else axes.layout
    writing = edited(least, call="accumulate", layout=layout, result_layout="plain", **plain)
    writing = writing or edited(least, op="REPLACE", call="accumulate", layout=layout, result_layout="plain", **plain)
    writing = writing and edited(writing, op="REPLACE")
    of_a_get = {"layout": axes.layout, "origin_layout": "plain", "result_layout": axes.result_layout}
    yield "Send and Recv", "send", writing
    yield "Put", None, writing and edited(writing, call="put")
    yield "Get", None, writing and edited(writing, call="get", **of_a_get)


def through_other_calls(experiments: Experiments, least: Case, outcome: Outcome) -> dict[str, str]:
    found = {"Reduce_local": outcome["reduce_local"]} if "reduce_local" in outcome else {}
    for name, control, case in _controls(least):
        (seen,) = experiments.run_tasks([CaseTask(case.id, case.axes.threaded, control)]) if case else [None]
        if seen and (way_of(seen) or seen["verdict"] == "pass"):
            found[name] = _VERDICTS.get(way_of(seen), "wrong")
    return found


def window_name(experiments: Experiments, least: Case) -> str:
    """Open MPI's components put their own name in a window's."""
    (outcome,) = experiments.run_tasks([CaseTask(least.id, least.axes.threaded, "name")])
    return outcome.get("detail", "").rstrip("0123456789 ") if outcome["verdict"] == "pass" else ""
