"""One line for each pair or program: may I rely on it with this library?"""

import re
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from rmacheck.cases.case import LAYOUT_AXES, Case, parse_id
from rmacheck.cases.scripts import known_script
from rmacheck.check.problem import FAILING, SYMPTOMS
from rmacheck.compile.script import open_points
from rmacheck.findings.titles import on_windows
from rmacheck.findings.words import listing, word
from rmacheck.report.wording import counted
from rmacheck.results.applications import recorded_ids
from rmacheck.results.deaths import Death, is_the_librarys
from rmacheck.results.findings import conditions_in_words, findings_of
from rmacheck.results.harm import Effect, effect_of, types_of
from rmacheck.results.run import Result, Run
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import SUITES, clauses

_MOST_CONDITIONS = 4
_SKEW = re.compile(r"starts (\d+) bytes past")


def _subject_of(case: Case) -> str:
    """The program or the pair that a case helps to answer for."""
    return case.axes.program or f"{case.op or case.call.capitalize()} with {case.datatype}"


def _tried_pair(cases: list[Case]) -> str:
    counts = sorted({case.axes.count for case in cases})
    layouts = {case.axes.value(axis) for case in cases for axis in LAYOUT_AXES}
    parts = [
        listing(list(dict.fromkeys(case.call.capitalize() for case in cases))),
        f"{listing(list(dict.fromkeys(case.axes.window for case in cases)))} windows",
        counted(len({case.axes.sync for case in cases}), "synchronisation mode"),
        f"counts {counts[0]:,} to {counts[-1]:,}" if len(counts) > 1 else f"count {counts[0]:,}",
        counted(len(layouts), "layout"),
    ]
    tried = f"{counted(len(cases), 'case')}: {'; '.join(parts)}"
    if races := sum(bool(case.axes.contest) for case in cases):
        return f"({tried}; {counted(races, 'race')})."
    return f"({tried}). No race was tried, so this says nothing of atomicity."


def _tried_program(cases: list[Case]) -> str:
    tried = counted(len(cases), "case")
    varied = {key: list(dict.fromkeys(str(case.axes.named[key]) for case in cases)) for key in cases[0].axes.named}
    if varied:
        tried += ": " + "; ".join(f"{key} {listing(values)}" for key, values in varied.items())
    if (script := known_script(cases[0].axes.program or "")) and script.trials:
        return f"({tried}). Each case was raced at least {counted(script.trials, 'time')}."
    return (
        f"({tried}). No race was tried: each case ran once, so a fault that needs calls to meet in time may be missed."
    )


def _tried(cases: list[Case]) -> str:
    return _tried_program(cases) if cases[0].axes.program else _tried_pair(cases)


def _alternative(results: list[Result], nearest: Case | None = None) -> str:
    """Names a window kind under which every case passed, or else such a call, or else one case that passed."""
    for feature, value_of in (("window", attrgetter("axes.window")), ("call", attrgetter("call"))):
        doubtful = {value_of(result.case) for result in results if result.verdict not in ("pass", "unsupported")}
        passed = dict.fromkeys(value_of(result.case) for result in results if result.verdict == "pass")
        if safe := [value for value in passed if value not in doubtful]:
            calls = listing([word("call", value) for value in safe], "or")
            return f"All passed {on_windows(safe)}." if feature == "window" else f"All passed through {calls}."
    nearest = nearest or next((result.case for result in results if result.verdict == "pass"), None)
    return f"The nearest case that passed is {nearest.id}." if nearest else "No case passed."


def _unsafe(results: list[Result]) -> str:
    findings = findings_of(results)
    if results[0].case.axes.program:
        return f"UNSAFE. {' '.join(finding.sentence for finding in findings)} {_alternative(results)}"
    conditions = list(dict.fromkeys(words or "in all that was tried" for words in conditions_in_words(results)))
    if len(conditions) > _MOST_CONDITIONS:
        conditions[_MOST_CONDITIONS:] = [f"under {counted(len(conditions) - _MOST_CONDITIONS, 'more condition')}"]
    nearest = findings[0].nearest_pass
    return f"UNSAFE {'; and '.join(conditions)}. {_alternative(results, parse_id(nearest) if nearest else None)}"


def _is_harmless_breach(result: Result) -> bool:
    """Whether the case failed though its calls ran and their values were right.

    An example is a window that is aligned for the case's doubles, but not for every type as the standard promises.
    """
    case, outcome = result
    if result.verdict != "fail" or effect_of(outcome) != Effect.OTHER:
        return False
    if outcome["symptom"] != "misaligned":
        return True
    skews = _SKEW.findall(outcome["detail"])
    needed = max((usual_representation(name).alignment for name in types_of(case)), default=0)
    return bool(skews and needed) and all(int(skew) % needed == 0 for skew in skews)


def _reasons(results: list[Result]) -> str:
    """How many of these cases have each verdict, with the reason of the first."""
    parts = []
    for verdict, times in Counter(result.verdict for result in results).items():
        first = next(result.outcome for result in results if result.verdict == verdict)
        cause = first.get("detail", "").strip().rpartition("\n")[2]  # a traceback ends with its cause
        parts.append(f"{times:,} {verdict} ({' '.join(filter(None, [first.get('clause'), cause]))})")
    return "; ".join(parts)


def _breach_sentences(breaches: list[Result]) -> Iterator[str]:
    for clause, times in Counter(result.outcome["clause"] for result in breaches).items():
        first = next(result for result in breaches if result.outcome["clause"] == clause)
        detail = first.outcome["detail"].partition("; ")[0]
        types = listing(list(dict.fromkeys(types_of(first.case))))
        suits = f", which still suits {types}" if first.outcome["symptom"] == "misaligned" else ""
        yield f"The library breaks {clause} in {counted(times, 'case')} whose values were right: {detail}{suits}."


def _death_in_words(death: Death) -> str:
    return f"{'hung' if death['verdict'] == 'hang' else 'crashed'} during {death['during']}"


def _after_a_death(results: list[Result], deaths: list[Death]) -> str | None:
    """The answer if reruns did not clear these cases of a crash or hang that the library is to blame for."""
    ids = {result.case.id for result in results}
    deaths = list(filter(is_the_librarys, deaths))
    for death in deaths:
        if death.get("needs") == []:
            return f"UNSAFE: the library {_death_in_words(death)}, which it does even when no case has run."
        if needed := [case_id for case_id in death.get("needs", []) if case_id in ids]:
            return f"UNSAFE: the library {_death_in_words(death)}, which it does again after {needed[0]}."
    if untraced := [death for death in deaths if "needs" not in death]:
        return f"PROBABLY UNSAFE: the library {_death_in_words(untraced[0])}, and reruns did not show after which case."
    return None


def _went_wrong(results: list[Result], deaths: list[Death]) -> str | None:
    """The answer if anything speaks against these cases."""
    if any(result.verdict in FAILING for result in results):
        return _unsafe(results)
    if answer := _after_a_death(results, deaths):
        return answer
    if excused := [outcome for _, outcome in results if outcome["verdict"] == "advisory" and "symptom" in outcome]:
        return (
            f"UNSAFE, though the standard allows it ({excused[0]['clause']}): in {counted(len(excused), 'case')} "
            f"it {SYMPTOMS[excused[0]['symptom']]}. {_alternative(results)}"
        )
    if held := [result.outcome["cause"] for result in results if "cause" in result.outcome]:
        return (
            f"PROBABLY UNSAFE: {counted(len(held), 'case')} held back after {held[0]} failed; "
            f"--no-hold-back runs them. {_alternative(results)}"
        )
    return None


def _nothing_went_wrong(results: list[Result], run: Run) -> str:
    passed = [result.case for result in results if result.verdict == "pass"]
    others = [result for result in results if result.verdict != "pass"]
    if not passed:
        return f"no answer: {_reasons(others)}"
    # The profile gives each pair some cases that cannot be set up everywhere, such as those on a second host.
    # A program has only the cases that its author asked for.
    unjudged = [result for result in others if result.verdict != "unsupported" or result.case.axes.program]
    gaps = [_reasons(unjudged)] if unjudged else []
    if run.deaths:
        gaps.append(f"a launch {_death_in_words(run.deaths[0])}, which was not traced to these cases")
    if run.header["stopped"]:
        gaps.append(f"the run is partial ({run.header['stopped'].splitlines()[0].rstrip('.')})")
    if gaps:
        return f"no full answer: {'; '.join(gaps)}. The rest passed {_tried(passed)}"
    safe = f"safe in all that was tried {_tried(passed)}"
    return f"{safe} Not tried: {_reasons(others)}." if others else safe


def _answer(results: list[Result], run: Run) -> str:
    # An invalid program, or one that probes an open point, says nothing of the valid uses of a pair.
    asked = [result for result in results if SUITES[result.case.suite].binding]
    if not asked:
        return f"no answer, since the standard promises nothing here: {_reasons(results)}"
    breaches = list(filter(_is_harmless_breach, asked))
    asked = [Result(result.case, {"verdict": "pass"}) if _is_harmless_breach(result) else result for result in asked]
    answer = _went_wrong(asked, run.deaths) or _nothing_went_wrong(asked, run)
    points = dict.fromkeys(point for result in results for point in open_points(result.case))
    open_sentences = [
        f"It rests on {point}, which no library has to honour. {clauses()[point].says}" for point in points
    ]
    return " ".join([answer, *_breach_sentences(breaches), *open_sentences])


def answers(run: Run) -> Iterator[str]:
    by_subject: dict[str, list[Result]] = {}
    recorded = recorded_ids(run)  # these answer for their application
    for result in (result for result in run.results if not recorded or result.case.id not in recorded):
        by_subject.setdefault(_subject_of(result.case), []).append(result)
    for subject, results in by_subject.items():
        yield f"{subject}: {_answer(results, run)}"
