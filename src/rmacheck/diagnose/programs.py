"""Diagnoses a finding of the programs suite: tries each key that its program varies, and shrinks its steps."""

from dataclasses import replace

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import cases_of, script_of
from rmacheck.cases.selection import simplicity
from rmacheck.compile.script import InvalidProgram
from rmacheck.diagnose.lab import DEADLY, Lab, way_of
from rmacheck.exchange.errands import Compiled
from rmacheck.explore.candidates import Candidate, candidate
from rmacheck.explore.pursuit import Pursuit
from rmacheck.explore.steering import Steering
from rmacheck.explore.traits import window_of
from rmacheck.results.run import Result
from rmacheck.results.titles import Split
from rmacheck.script.statements import SYNC_VERBS
from rmacheck.script.syntax import ANY_CALL, ANY_OP, Line, Part, Script, Statement, Variation

_LATE = 3  # milliseconds, as a compiled program has it


def _for_rank(script: Script, variation: Variation, rank: int, step: Statement) -> Statement | None:
    window = window_of(script, step)
    concerns_a_window = bool(step.place) or step.verb in (*SYNC_VERBS, "free")
    members = (concerns_a_window and window.ranks) or tuple(range(script.ranks))
    if rank not in members or (step.verb == "late" and rank != variation["late"]):
        return None
    own = members.index(rank)
    relative = {"self": [rank], "next": [members[(own + 1) % len(members)]], "previous": [members[own - 1]]}
    relative |= {"all": list(members), "others": [other for other in members if other != rank]}

    def numbers(*names: str) -> tuple[str, ...]:
        return tuple(str(peer) for name in names for peer in relative.get(name, [name]))

    return step._replace(
        verb={ANY_CALL: variation.get("call", ""), "late": "pause"}.get(step.verb, step.verb),
        op=variation["op"] if step.op == ANY_OP else step.op,
        values=step.values or ((_LATE,) if step.verb == "late" else ()),
        peers=numbers(*step.peers),
        place=step.place._replace(rank=numbers(step.place.rank)[0]) if step.place and step.place.rank else step.place,
        on=window.name if concerns_a_window and not step.place else None,
    )


def as_draft(case: Case) -> Script:
    """With nothing left open, and one step of one rank in each line, as the shrinker wants it."""
    script, variation, lines = script_of(case), case.axes.named, list[Line]()
    for ranks, parts, _ in script.lines:
        single = len(parts) == 1 and parts[0].times == 1
        for piece in [(Part((step,)),) for step in parts[0].statements] if single else [parts]:
            if single and piece[0].statements[0].verb == "barrier" and not ranks:
                lines.append(Line(None, piece))
                continue
            for rank in ranks or range(script.ranks):
                steps = [[_for_rank(script, variation, rank, step) for step in part.statements] for part in piece]
                own = tuple(
                    Part(tuple(filter(None, each)), part.times) for each, part in zip(steps, piece) if any(each)
                )
                lines += [Line((rank,), own)] * bool(own)
    windows = tuple(
        window._replace(
            kind=window.kind or variation["window"],
            variables=tuple(
                each._replace(datatype=each.datatype or variation["datatype"]) for each in window.variables
            ),
        )
        for window in script.windows
    )
    return replace(script, windows=windows, lines=tuple(lines), varied={}, says="")


def compiled(case: Case) -> Compiled:
    return candidate(as_draft(case)).compiled


def try_variations(lab: Lab, smallest: Result, *, thorough: bool) -> tuple[Case, dict[str, Split]]:
    """The plainest variation that fails, and what comes of changing each of its keys."""
    own, way = smallest.case, way_of(smallest.outcome)
    known = {own: smallest.outcome}

    def verdict(case: Case) -> str | None:
        if case not in known:
            known[case] = lab.seen(case) or lab.run([compiled(case)])[0]
        return "pass" if known[case]["verdict"] == "pass" else way_of(known[case])

    cases = sorted(cases_of(script_of(own)), key=simplicity)
    least, rows = next(case for case in cases if verdict(case) == way), {}
    for key in least.axes.named:
        others = [
            case for case in cases if {name for name, _ in case.axes.named.items() - least.axes.named.items()} <= {key}
        ]
        others = [case for case in others if thorough or way not in DEADLY or lab.seen(case) or case == least]
        rows[key] = Split(
            *([case.axes.named[key] for case in others if verdict(case) == seen] for seen in (way, "pass"))
        )
    return least, rows


def shrunk(lab: Lab, least: Result) -> Candidate | None:
    """A shorter program that fails in the same way, if there is one."""
    try:
        start = candidate(as_draft(least.case))
    except InvalidProgram:
        return None
    fault = Pursuit(lab.bench, Steering([]), least.outcome, lab.deadline, lambda: None).fault(start)
    lab.close()
    return fault.smallest if fault and len(fault.smallest.draft.statements) < len(start.draft.statements) else None
