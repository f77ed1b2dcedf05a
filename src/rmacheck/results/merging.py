"""Makes one run of its shards."""

from collections import Counter
from typing import Any

from rmacheck.cases.selection import in_run_order
from rmacheck.errors import InputError
from rmacheck.findings.words import listing
from rmacheck.results.diff import differing_conditions
from rmacheck.results.findings import regrouped
from rmacheck.results.run import Result, Run

# An expectation stands in the whole as in the shard that comes first here.
_STATES = ("fails", "not judged", "not seen this time", "now passes", "not in this profile", "matches nothing")


def _whole(run: Run) -> dict[str, Any]:
    if run.damage:
        raise InputError(f"{run.damage[0]}. Run that shard again.")
    if "shard" not in run.header["selection"]:
        raise InputError(f"{run.folder} was not run with --shard, so it is no part of a whole.")
    return {key: value for key, value in run.header["selection"]["shard"].items() if key != "part"}


def _entries(run: Run) -> list[tuple[int, str]]:
    return [(entry["line"], entry["reason"]) for entry in run.entries]


def _check(parts: list[Run]) -> None:
    first = parts[0]
    for part in parts:
        differences = differing_conditions(first, part)
        if _whole(part) != _whole(first):
            differences.append("selection of cases, or number of shards")
        if _entries(part) != _entries(first):
            differences.append("expectations")
        if differences:
            raise InputError(
                f"{first.folder} and {part.folder} do not belong together. They differ in: {'; '.join(differences)}."
            )
        if part.header["stopped"]:
            raise InputError(
                f"{part.folder} is partial: {part.header['stopped'].splitlines()[0]}. Finish it with --resume."
            )
    total, numbers = _whole(first)["of"], Counter(part.header["selection"]["shard"]["part"] for part in parts)
    if twice := [f"{number}/{total}" for number, times in numbers.items() if times > 1]:
        raise InputError(f"the shard {listing(twice)} was given more than once.")
    if missing := [f"{number}/{total}" for number in range(1, total + 1) if number not in numbers]:
        raise InputError(f"these shards are missing: {', '.join(missing)}.")


def _standing(of_each: tuple[dict[str, Any], ...]) -> dict[str, Any]:
    sums = {key: sum(entry[key] for entry in of_each) for key in ("failures", "passes", "tried")}
    return of_each[0] | sums | {"state": min((entry["state"] for entry in of_each), key=_STATES.index)}


def _header(parts: list[Run]) -> dict[str, Any]:
    headers, whole = [part.header for part in parts], _whole(parts[0])
    selection = {key: value for key, value in headers[0]["selection"].items() if key != "shard"}
    standings = zip(*(header["expectations"]["entries"] for header in headers))
    return headers[0] | {
        "started": min(header["started"] for header in headers),
        "selection": selection | {"cases": whole["cases"], "digest": whole["digest"]},
        "programs": list(dict.fromkeys(name for header in headers for name in header["programs"])),
        "expectations": headers[0]["expectations"] | {"entries": list(map(_standing, standings))},
        "allow_inconclusive": all(header.get("allow_inconclusive") for header in headers),
        "uncharged_deaths": [death for part in parts for death in part.deaths],
        "seconds": dict(sum((Counter(header["seconds"]) for header in headers), Counter[str]())),
        **{key: sum(header[key] for header in headers) for key in ("launches", "unexpected")},
    }


def merged(parts: list[Run]) -> Run:
    _check(parts)
    parts = sorted(parts, key=lambda part: part.header["selection"]["shard"]["part"])
    outcomes = dict(result for part in parts for result in part.results)
    run = Run(_header(parts), [Result(case, outcomes[case]) for case in in_run_order(outcomes)])
    run.header["totals"] = run.totals()
    run.findings = regrouped(run, [finding for part in parts for finding in part.findings])
    return run
