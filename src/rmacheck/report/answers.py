"""One line for each pair or program: may I rely on it with this library?"""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from rmacheck.cases.case import LAYOUT_AXES, Case, parse_id
from rmacheck.check.problem import FAILING
from rmacheck.report.wording import counted
from rmacheck.results.matrix_findings import Analysis
from rmacheck.results.program_findings import program_findings
from rmacheck.results.run import Result, Run
from rmacheck.results.sentence import conditions_in_words, listing, phrase

_MOST_CONDITIONS = 4


def _tried(cases: list[Case]) -> str:
    counts = sorted({case.axes.count for case in cases})
    layouts = {case.axes.values[axis] for case in cases for axis in LAYOUT_AXES}
    races = sum(bool(case.axes.contest) for case in cases)
    parts = [
        listing(list(dict.fromkeys(case.call.capitalize() for case in cases))),
        f"{listing(list(dict.fromkeys(case.axes.window for case in cases)))} windows",
        counted(len({case.axes.sync for case in cases}), "synchronisation mode"),
        f"counts {counts[0]:,} to {counts[-1]:,}" if len(counts) > 1 else f"count {counts[0]:,}",
        counted(len(layouts), "layout"),
        *[counted(races, "race")] * bool(races),
    ]
    caveat = "" if races else " No race was tried, so this says nothing of atomicity."
    return f"({counted(len(cases), 'case')}: {'; '.join(parts)}).{caveat}"


def _tried_program(cases: list[Case]) -> str:
    varied = {key: list(dict.fromkeys(str(case.axes.named[key]) for case in cases)) for key in cases[0].axes.named}
    parts = "; ".join(f"{key} {listing(values)}" for key, values in varied.items())
    return (
        f"({counted(len(cases), 'case')}{parts and ': '}{parts}). "
        "No race was tried: each case ran once, so a fault that needs calls to meet in time may be missed."
    )


def _alternative(results: list[Result], nearest: Case | None) -> str:
    """Preferably a window kind, or else a call, under which everything passed."""
    for feature, value_of in (("window", attrgetter("axes.window")), ("call", attrgetter("call"))):
        tainted = {value_of(case) for case, outcome in results if outcome["verdict"] in FAILING or "cause" in outcome}
        clean = dict.fromkeys(value_of(result.case) for result in results if result.verdict == "pass")
        if safe := [value for value in clean if value not in tainted]:
            return f"All passed {phrase(feature, safe)}."
    nearest = nearest or next((result.case for result in results if result.verdict == "pass"), None)
    return f"The nearest case that passed is {nearest.id}." if nearest else "No case passed."


def _unsafe(results: list[Result]) -> str:
    if results[0].case.axes.program:
        sentences = " ".join(finding.sentence for finding in program_findings(results))
        return f"UNSAFE. {sentences} {_alternative(results, None)}"
    analysis = Analysis(results)
    groups = analysis.groups({})
    conditions = [conditions_in_words(analysis.conditions(rows)) or "in all that was tried" for rows in groups]
    shown = list(dict.fromkeys(conditions))
    more = [f"under {len(shown) - _MOST_CONDITIONS} more conditions"] * (len(shown) > _MOST_CONDITIONS)
    nearest = analysis.finding(groups[0]).nearest_pass
    alternative = _alternative(results, parse_id(nearest) if nearest else None)
    return f"UNSAFE {'; and '.join(shown[:_MOST_CONDITIONS] + more)}. {alternative}"


def _answer(results: list[Result]) -> str:
    verdicts = Counter(result.verdict for result in results)
    if verdicts.keys() & FAILING:
        return _unsafe(results)
    if held := [result.outcome["cause"] for result in results if "cause" in result.outcome]:
        return (
            f"PROBABLY UNSAFE: {counted(len(held), 'case')} held back after {held[0]} failed; "
            f"--no-hold-back runs them. {_alternative(results, None)}"
        )
    others = [result for result in results if result.verdict != "pass"]
    reasons = dict(reversed([(result.verdict, result.outcome) for result in others]))
    rest = "; ".join(
        f"{verdicts[verdict]} {verdict} ({' '.join(filter(None, [outcome.get('clause'), outcome.get('detail')]))})"
        for verdict, outcome in reasons.items()
    )
    if not verdicts["pass"]:
        return f"no answer: {rest}"
    passed = [result.case for result in results if result.verdict == "pass"]
    safe = f"safe in all that was tried {(_tried_program if passed[0].axes.program else _tried)(passed)}"
    return f"{safe} Besides: {rest}." if rest else safe


def answers(run: Run) -> Iterator[str]:
    by_subject: dict[str, list[Result]] = {}
    for result in run.results:
        case = result.case
        subject = case.axes.program or f"{case.op or 'Compare_and_swap'} with {case.datatype}"
        by_subject.setdefault(subject, []).append(result)
    for subject, results in by_subject.items():
        yield f"{subject}: {_answer(results)}"
