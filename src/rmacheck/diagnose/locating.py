"""Shows where a fault lies: what other calls make of the same data, and which part of the library took it."""

from collections.abc import Iterator

from rmacheck.cases.case import Case
from rmacheck.diagnose.edits import edited
from rmacheck.diagnose.lab import Lab, way_of
from rmacheck.exchange.errands import Experiment

_VERDICTS = {None: "right", "refused": "refused", "crash": "crashes", "hang": "hangs"}


def _controls(least: Case) -> Iterator[tuple[str, str, Case | None]]:
    axes = least.axes
    plain = {"order": "none", "overlap": "same", "arguments": "plain", "completion": "waitall", "entry": "binding"}
    layout = axes.result_layout if axes.layout == "plain" else axes.layout
    writing = edited(least, call="accumulate", layout=layout, result_layout="plain", **plain)
    writing = writing or edited(least, op="REPLACE", call="accumulate", layout=layout, result_layout="plain", **plain)
    writing = writing and edited(writing, op="REPLACE")
    reading = writing and edited(writing, op="NO_OP", layout=axes.layout, result_layout=axes.result_layout)
    yield from (("Send and Recv", "send", writing), ("Put", "put", writing), ("Get", "get", reading))


def controls(lab: Lab, least: Case) -> dict[str, str]:
    found = {"Reduce_local": opinion} if (opinion := lab.outcome(least).get("reduce_local")) else {}
    for name, control, case in _controls(least):
        (outcome,) = lab.run([Experiment(case.id, case.axes.threaded, control)]) if case else [None]
        if outcome and (way_of(outcome) or outcome["verdict"] == "pass"):
            found[name] = _VERDICTS.get(way_of(outcome), "wrong")
    return found


def window_name(lab: Lab, least: Case) -> str:
    """Open MPI's components put their own name in a window's."""
    (outcome,) = lab.run([Experiment(least.id, least.axes.threaded, "name")])
    return outcome.get("detail", "").rstrip("0123456789 ") if outcome["verdict"] == "pass" else ""
