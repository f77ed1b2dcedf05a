"""JUnit XML with one test for each (suite, call, operator, datatype), since CI servers choke on one for each case."""

from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.text import ABOUT_INCONCLUSIVE, describe_death, describe_failure
from rmacheck.report.wording import printable
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.gate import LIBRARY_FAILED, named_but_left_out, objection, too_many_inconclusive, unexcused_gaps
from rmacheck.results.rerunning import rerun_command
from rmacheck.results.run import Result, Run

_SHOWN = 2


def _add_test(suite: Element, run: Run, results: list[Result]) -> None:
    case = results[0].case
    name = "-".join(filter(None, [case.axes.program and case.call, case.op, case.datatype]))
    test = SubElement(suite, "testcase", classname=f"{case.suite}.{case.axes.program or case.call}", name=name or "all")
    verdicts = Counter([result.outcome["verdict"] for result in results])
    if verdicts.keys() == {"pass"}:
        return
    tally = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.items())
    errors = [result for result in results if result.verdict == "error"]
    failures = [result for result in results if result.verdict in FAILING and not result.outcome.get("expected")]
    if shown := (errors or failures)[:_SHOWN]:
        details = [describe_failure(result, run.edition, rerun_command(run, result.case.id)) for result in shown]
        SubElement(test, "error" if errors else "failure", message=tally).text = "\n\n".join(details)
    elif verdicts.keys() & FAILING:
        SubElement(test, "skipped", message=f"expected failure: {tally}")
    elif not verdicts.keys() & JUDGED:
        SubElement(test, "skipped", message=printable(f"{tally}: {results[0].outcome.get('detail', '')}"))
    else:
        SubElement(test, "system-out").text = tally


def _launches(run: Run) -> Element:
    suite = Element("testsuite", name="launches")
    whole = SubElement(suite, "testcase", classname="launches", name="the run reached its end")
    if run.header["stopped"]:
        SubElement(whole, "error", message=printable(run.header["stopped"]))
    test = SubElement(suite, "testcase", classname="launches", name="no uncharged death")
    if deaths := [death for death in run.deaths if not death["expected"]]:
        details = [f"{describe_death(death)}\n{death['log']}" for death in deaths[:_SHOWN]]
        tag = "failure" if any(map(is_the_librarys, deaths)) else "error"
        SubElement(test, tag, message=f"{len(deaths)} deaths").text = printable("\n\n".join(details))
    test = SubElement(suite, "testcase", classname="launches", name="no case was left out unexpectedly")
    if gaps := [*unexcused_gaps(run), *named_but_left_out(run)]:
        tag = "failure" if any(objection(gap.outcome) == LIBRARY_FAILED for gap in gaps) else "error"
        SubElement(test, tag, message=f"{len(gaps)} cases").text = printable(
            "\n".join(dict.fromkeys(gap.outcome["detail"] for gap in gaps))
        )
    if races := too_many_inconclusive(run):
        test = SubElement(suite, "testcase", classname="launches", name="most races were conclusive")
        SubElement(test, "error", message=f"{races} races ended inconclusive{ABOUT_INCONCLUSIVE}")
    return suite


def junit(run: Run) -> Iterator[str]:
    by_test: dict[tuple[str | None, ...], list[Result]] = {}
    for result in run.results:
        by_test.setdefault((*result.case[:4], result.case.axes.program), []).append(result)
    suites: dict[str, Element] = {}
    for results in by_test.values():
        name = results[0].case.suite
        if name not in suites:
            suites[name] = Element("testsuite", name=name)
        _add_test(suites[name], run, results)
    root = Element("testsuites", name=printable(f"rmacheck: {run.title}"))
    root.extend([*suites.values(), _launches(run)])
    for element in (root, *root):
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    del root.attrib["skipped"]  # Jenkins's junit-10.xsd allows it on a suite only
    indent(root, "")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield tostring(root, encoding="unicode")
