"""Drafts expectations from a run, keeping what people wrote in the file.

A draft lists ids, since any pattern would also claim cases that passed or that nobody ran.
"""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml.error import YAMLError

from rmacheck.cases.selection import in_run_order, simplicity
from rmacheck.check.problem import FAILING
from rmacheck.errors import InputError
from rmacheck.files import write_whole
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.editing import NewEntry, edited
from rmacheck.results.expectations import (
    FORMAT,
    Entry,
    Expectations,
    covers_version,
    parse_document,
    read_entries,
    symptom_of,
)
from rmacheck.results.findings import findings_of
from rmacheck.results.gate import settle, unexcused_gaps
from rmacheck.results.run import Result, Run
from rmacheck.results.settings import WITHHELD, recordable


def _entry(reason: str, members: list[Result], run: Run, wider: dict[str, Any] | None = None) -> NewEntry:
    ids = {member.case.id for member in members}
    symptoms = {symptom_of(member.outcome) for member in members}
    symptoms |= {death["verdict"] for death in run.deaths if ids.intersection(death.get("needs", []))}
    entry: dict[str, Any] = {"reason": reason.strip(), "symptoms": sorted(symptoms)}
    failed = [member for member in members if member.verdict in FAILING]
    if failed and symptoms & {"crash", "hang"}:
        # The example is run every time, so one that fails at once is better than one that hangs.
        example = min(failed, key=lambda member: (member.verdict == "hang", simplicity(member.case)))
        entry.update(outcome="crash" if "crash" in symptoms else "hang", example=example.case.id)
    if failed and all(member.case.axes.contest for member in failed):
        entry["intermittent"] = "true"
    chosen = recordable(run.environment["settings"].get("given", {}))
    if settings := [f"{name}={value}" for name, value in chosen.items() if value != WITHHELD]:
        entry["settings"] = [setting.strip() for setting in settings]
    if traits := [" ".join(member.outcome["traits"]) for member in failed if member.outcome.get("traits")]:
        entry["traits"] = traits
    entry["ids"] = [case.id for case in in_run_order(member.case for member in members)]
    hint = "To cover cases that did not run, and perhaps some that pass, put this in place of the ids:"
    return NewEntry(entry, f"{hint}\nmatch: {json.dumps(wider)}" if wider else "")


def _new_entries(run: Run) -> Iterator[NewEntry]:
    gaps: dict[str | None, list[Result]] = {}
    for result in unexcused_gaps(run):
        gaps.setdefault(result.outcome.get("cause"), []).append(result)
    failed = {result.case.id: result for result in run.results if result.verdict in FAILING}
    drafted = set[str]()
    if any(not result.outcome["expected"] for result in failed.values()):
        causes = {
            failed[case_id].case: finding.key
            for finding in run.findings
            for case_id in finding.cases
            if case_id in failed
        }
        titles = {finding.smallest: finding.title for finding in run.findings}
        for finding in (finding for finding in findings_of(run.results, causes) if not finding.expected):
            members = [member for case_id in finding.cases for member in (failed[case_id], *gaps.pop(case_id, []))]
            drafted.update(finding.cases)
            yield _entry(titles.get(finding.smallest) or finding.sentence, members, run, finding.conditions)
    by_reason: dict[str, list[Result]] = {}
    for result in (result for results in gaps.values() for result in results):
        by_reason.setdefault(f"Not run: {result.outcome['detail']}.", []).append(result)
    for death in (death for death in run.deaths if not death["expected"] and _can_be_drafted(death.get("needs"), run)):
        needed = [failed[case_id] for case_id in death["needs"] if case_id not in drafted]
        by_reason.setdefault(f"These cases fail, and a {death['verdict']} follows.", []).extend(needed)
    yield from (_entry(reason, members, run) for reason, members in by_reason.items() if members)


def _can_be_drafted(needs: list[str] | None, run: Run) -> bool:
    """Whether an entry can excuse a death that needs these cases. It can only if they all failed."""
    return bool(needs) and {result.case.id for result in run.results if result.verdict in FAILING} >= set(needs or ())


def _saw_all_of(entry: Entry, run: Run) -> bool:
    """Whether the run held every case that this entry covers."""
    selection = run.header["selection"]
    if entry.lists_ids_only:
        return entry.whole_ids <= {result.case.id.casefold() for result in run.results}
    narrowed = (
        selection["patterns"] or selection["filters"] or selection["files"] or selection.keys() & {"from", "shard"}
    )
    return not narrowed and selection["profile"] in (entry.profiles or ("quick", "full"))


def _rewrite(path: Path, data: bytes, removed: set[int], added: list[NewEntry]) -> None:
    """Leaves the file alone unless the edited text has the same meaning, apart from the entries that come and go."""
    text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    wanted = parse_document(data, path)
    wanted["expected"] = [entry for number, entry in enumerate(wanted["expected"]) if number not in removed]
    wanted["expected"] += [new.fields for new in added]
    with suppress(YAMLError, InputError):
        new_text = edited(re.sub(r"\r\n?", "\n", text), removed, added)
        if parse_document(new_text.encode(), path) == wanted:
            return write_whole(path, new_text, newline="\r\n" if "\r\n" in text else "\n")
    raise InputError(f"{path}: its layout cannot be edited safely, so it is left alone. Start each entry with a dash.")


def update_expectations(run: Run, path: Path, *, prune: bool) -> Iterator[str]:
    """Adds an entry for each failure that the file does not excuse. Yields the lines to show to the user."""
    if not run.environment["ranks"]:
        raise InputError("without its run.json, the run's library and settings are unknown. Run it again.")
    library = run.environment["library"]["name"]
    is_new = not path.exists() or not path.stat().st_size
    entries, removed = [] if is_new else read_entries(path, library), set[int]()
    if not is_new and not covers_version(path, run.environment):
        raise InputError(f"{path} is not for {run.title}. Add this version to its `versions`, or name a new file.")
    known = Expectations(path.name, [entry for entry in entries if entry.applies_to(run.environment)])
    settle(run, known)
    standings = zip(known.entries, run.entries)
    news = []
    for entry in (entry for entry, standing in standings if standing["state"] == "now passes"):
        if run.header["stopped"] or not _saw_all_of(entry, run):
            fate = "kept, since this run holds only some of its cases, which pass"
        elif prune:
            fate = "removed"
            removed.add(entries.index(entry))
        else:
            fate = "now passes (--prune removes it)"
        news.append(f"{fate}: line {entry.line}: {entry.reason}")
    added = list(_new_entries(run))
    news += [f"added: {new.fields['reason']}" for new in added]
    if added or removed or is_new:
        start = yaml.safe_dump({"format": FORMAT, "library": library, "expected": []}, sort_keys=False)
        _rewrite(path, start.encode() if is_new else path.read_bytes(), removed, added)
    yield from news
    for death in run.deaths:
        if not death["expected"] and is_the_librarys(death) and not _can_be_drafted(death.get("needs"), run):
            yield (
                f"not drafted: a {death['verdict']} in {death['during']}, at {death['case']}, "
                "which was not shown to come from failing cases alone"
            )
    yield f"{path}: {len(entries) - len(removed) + len(added)} entries, {len(added)} of them new"
