"""The answer about a recorded application: may it rely on this library, and if not, which uses are at risk?"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import SYMPTOMS
from rmacheck.report.text import describe_example, plain_detail
from rmacheck.report.wording import counted, how_often
from rmacheck.results.applications import Application, Experiments, StoredUse, WayRound, applications_of, goes_wrong
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.run import Run

_MOST_SIZES = 4
_MOST_LISTED = 20  # in a terminal, of each list


class Risk(NamedTuple):
    what: str
    where: str
    wrong: str
    ways_round: list[str]
    findings: list[str]  # their keys


@dataclass
class Answer:
    file: str
    command: str
    verdict: str  # UNSAFE, safe in all that was tried, or no full answer
    summary: str
    risks: list[Risk]
    not_run: list[str]
    misuse: list[str]
    tried: str

    @property
    def is_safe(self) -> bool:
        return self.verdict.startswith("safe")


def remark_in_words(remark: Mapping[str, Any]) -> str:
    at = f" at {remark['at']}" if remark["at"] else ""
    times = f", {how_often(remark['times'])}" if remark["times"] else ""
    return f"{remark['what']}{at}{times}: {remark['why']}."


def _where(use: StoredUse) -> str:
    callers = f" First called from {', from '.join(use['called_from'])}." if use["called_from"] else ""
    window = "" if use["kind"] == "window" else f" Its window is from {use['window']}."
    return f"{use['at']}, {how_often(use['times'])}.{callers}{window}"


def _sizes_in_words(use: StoredUse, failing: dict[str, Outcome]) -> str:
    sizes = list(dict.fromkeys(use["cases"][case_id].partition(" in ")[0] for case_id in failing))
    shown = "; ".join(text.replace(" ", " + ") for text in sizes[:_MOST_SIZES])
    more = f"; and {len(sizes) - _MOST_SIZES} more" if sizes[_MOST_SIZES:] else ""
    every = len({text.partition(" in ")[0] for text in use["cases"].values()})
    share = f"{len(sizes)} of its {every} sizes" if every > 1 else "its size"
    return f"{share} (bytes on each rank: {shown}{more})"


def _what_goes_wrong(use: StoredUse, failing: dict[str, Outcome], found: Experiments | None) -> str:
    symptoms = " or ".join(dict.fromkeys(SYMPTOMS[outcome["symptom"]] for outcome in failing.values()))
    first_id, first = next(iter(failing.items()))
    if use["cases"][first_id]:
        overlap = "the ranks' parts of the window overlap, so that " if found and found["overlap"] else ""
        text = f"In {_sizes_in_words(use, failing)}, {overlap}a call on it {symptoms}."
    else:
        is_race = all("race=" in case_id for case_id in failing)
        share = f"{len(failing):,} of {counted(len(use['cases']), 'test')}"
        text = f"{'When calls meet, it' if is_race else 'It'} {symptoms}, in {share}."
    evidence = (
        describe_example(first["examples"][0]) if first.get("examples") else plain_detail(first).partition("\n")[0]
    )
    allowed = all(outcome["verdict"] == "advisory" for outcome in failing.values())
    excuse = f" The standard allows this ({first['clause']})." if allowed else ""
    return f"{text} In {first_id}: {evidence.rstrip('.')}.{excuse}"


def _way_in_words(way: WayRound) -> str:
    uses = "this use" if way["uses"] == 1 else f"this and {counted(way['uses'] - 1, 'other use')} of the window"
    return f"{way['says']} Tried on {uses}: {counted(way['tests'], 'test')}, and no failure."


def _ways_round(run: Run, found: Experiments | None) -> list[str]:
    if found and found["ways_round"]:
        return list(map(_way_in_words, found["ways_round"]))
    if found and found["finished"]:
        changes = counted(found["changes"], "change")
        return [f"None was found among {changes}. `rmacheck diagnose` searches the library's settings."]
    if "ways_round" in run.header:
        return ["None was found in the time for experiments, which grows with --timeout."]
    return ["None was looked for in this run."]


def _why_unjudged(outcome: Outcome | None) -> str:
    if not outcome:
        return "left out of this run"
    cause = plain_detail(outcome).strip().rpartition("\n")[2]  # a traceback ends with its cause
    return f"{outcome['verdict']} ({cause.rstrip('.')})"


class _Judge:
    def __init__(self, run: Run, application: Application) -> None:
        self._run, self._application = run, application
        self._outcomes = {result.case.id: result.outcome for result in run.results}
        self._uses = {use["key"]: use for use in application["uses"]}

    def _failing(self, use: StoredUse) -> dict[str, Outcome]:
        return {case_id: self._outcomes[case_id] for case_id in use["cases"] if goes_wrong(self._outcomes.get(case_id))}

    def _experiments(self, use: StoredUse) -> Experiments | None:
        return self._run.header.get("ways_round", {}).get(use["key"])  # type: ignore[no-any-return]

    def _spoilt_by(self, use: StoredUse) -> StoredUse | None:
        """If all failing tests of this use make a call that is itself at risk, returns that call."""
        calls, found = (
            [self._uses.get(use["relies_on"].get(case_id, "")) for case_id in self._failing(use)],
            self._experiments(use),
        )
        is_own_fault = (found and found["of_size"]) or not all(call and self._failing(call) for call in calls)
        return calls[0] if calls and not is_own_fault else None

    def risks(self) -> Iterator[Risk]:
        for use in self._uses.values():
            if (failing := self._failing(use)) and not self._spoilt_by(use):
                found = self._experiments(use)
                keys = [finding.key for finding in self._run.findings if not failing.keys().isdisjoint(finding.cases)]
                yield Risk(
                    use["what"], _where(use), _what_goes_wrong(use, failing, found), _ways_round(self._run, found), keys
                )

    def unjudged(self) -> Iterator[str]:
        spoilt = Counter[str]()
        for use in self._uses.values():
            outcomes = [self._outcomes.get(case_id) for case_id in use["cases"]]
            lacking = [outcome for outcome in outcomes if not outcome or outcome["verdict"] not in ("pass", "advisory")]
            if call := self._spoilt_by(use):
                spoilt[call["at"]] += 1
            elif lacking and not self._failing(use):
                why = _why_unjudged(lacking[0])
                yield remark_in_words(
                    {**use, "why": f"{len(lacking):,} of its {counted(len(outcomes), 'test')}: {why}"}
                )
        for at, uses in spoilt.items():
            yield f"{counted(uses, 'other use')} of a window, since the tests make the call at {at}, which is at risk."

    def tried(self) -> str:
        kinds = Counter(use["kind"] for use in self._uses.values())
        ids = {case_id for use in self._uses.values() for case_id in use["cases"]} & self._outcomes.keys()
        races = sum("trials" in self._outcomes[case_id] for case_id in ids)
        return (
            f"{counted(kinds['window'], 'window')}, {counted(kinds['call'], 'call')} and "
            f"{counted(kinds['sequence'], 'sequence')} of epochs, in {counted(len(ids), 'test')} with "
            f"{counted(races, 'race')}. Only what the recorded run did was tried, on "
            f"{counted(len(set(self._run.environment['hosts'])), 'host')} and with rmacheck's own operands."
        )

    def _verdict(self, risks: int, not_run: list[str], misuse: list[str]) -> tuple[str, str]:
        if risks:
            return (
                "UNSAFE",
                f"{risks:,} of its {counted(len(self._uses), 'use')} {'are' if risks > 1 else 'is'} at risk.",
            )
        for death in filter(is_the_librarys, self._run.deaths):
            ended = "hung" if death["verdict"] == "hang" else "crashed"
            return "PROBABLY UNSAFE", f"The library {ended} during {death['during']}, and no one use was to blame."
        gaps = {
            "not all of it was tried": not_run,
            "it misuses MPI": misuse,
            "a launch ended early": self._run.deaths,
            "the run is partial": self._run.header["stopped"],
        }
        if named := " and ".join(gap for gap, holds in gaps.items() if holds):
            return "no full answer", f"Nothing that was tried went wrong, but {named}."
        return "safe in all that was tried", ""

    def answer(self) -> Answer:
        application, risks = self._application, list(self.risks())
        not_run = [*map(remark_in_words, application["not_run"]), *self.unjudged()]
        misuse = list(map(remark_in_words, application["misuse"]))
        verdict, summary = self._verdict(len(risks), not_run, misuse)
        return Answer(
            application["file"], application["command"], verdict, summary, risks, not_run, misuse, self.tried()
        )


def application_answers(run: Run) -> list[Answer]:
    return [_Judge(run, application).answer() for application in applications_of(run)]


def _listed(label: str, lines: list[str]) -> Iterator[str]:
    yield from (f"  {label}: {line}" for line in lines[:_MOST_LISTED])
    if lines[_MOST_LISTED:]:
        yield f"  {label}: {len(lines) - _MOST_LISTED:,} more, which the report lists."


def application_lines(run: Run) -> Iterator[str]:
    for answer in application_answers(run):
        yield ""
        command = f" ({answer.command})" if answer.command else ""
        yield f"{answer.file}{command} on {run.title}: {answer.verdict}. {answer.summary}".rstrip()
        for risk in answer.risks[:_MOST_LISTED]:
            yield f"  At risk: {risk.what}"
            yield f"    Where: {risk.where}"
            yield f"    What goes wrong: {risk.wrong}"
            yield from (f"    Way round: {way}" for way in risk.ways_round)
        if answer.risks[_MOST_LISTED:]:
            yield f"  At risk: {len(answer.risks) - _MOST_LISTED:,} more, which the report lists."
        yield from _listed("The application's misuse of MPI", answer.misuse)
        yield from _listed("Not tried", answer.not_run)
        yield f"  Tried: {answer.tried}"
