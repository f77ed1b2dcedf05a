"""Takes up a stored run: checks that it is the same run, and keeps the results that stand."""

import hashlib
import json
from pathlib import Path
from typing import Any

from rmacheck.errors import InputError
from rmacheck.results.load import load_run
from rmacheck.results.run import Run
from rmacheck.results.settings import WITHHELD
from rmacheck.results.tested import changes

_KINDS = {
    "library": "library",
    "file": "build of the library",
    "preload": "preloaded file",
    "setting": "set of settings",
    "ranks": "number of ranks",
    "platform": "platform",
}


def checksum(withheld: dict[str, str], salt: str) -> str:
    """Tells whether withheld values have changed. It is slow to compute, and too short to single one value out."""
    if not withheld:
        return ""
    text = json.dumps(withheld, sort_keys=True).encode()
    return hashlib.scrypt(text, salt=salt.encode(), n=1 << 13, r=8, p=1, dklen=2).hex()


def _difference(stored: dict[str, Any], header: dict[str, Any], withheld: dict[str, str]) -> str | None:
    if changed := changes(stored["environment"], header["environment"]):
        return f"{_KINDS[changed[0].kind]} ({changed[0]})"
    if stored["selection"]["digest"] != header["selection"]["digest"]:
        return "selection of cases"
    sources = stored["environment"]["settings"]
    if "withheld_checksum" in stored:
        same = stored["withheld_checksum"] == checksum(withheld, stored["started"])
    else:  # it may hold values that are now withheld
        in_clear = {name: value for name, value in sources.get("given", {}).items() if value != WITHHELD}
        same = all(withheld.get(name, value) == value for name, value in in_clear.items())
    return None if same else "set of settings"


def resumed(folder: Path, header: dict[str, Any], withheld: dict[str, str]) -> Run:
    """`header` is what a new run would have."""
    stored = load_run(folder, with_findings=False)
    if what := _difference(stored.header, header, withheld):
        raise InputError(
            f"{folder} was made with another {what}, so it cannot be resumed. Repeat the options of that run "
            f"({stored.title}, {stored.header['selection']['cases']} cases), or name a new folder."
        )
    results = stored.results
    # A launch whose death was still being traced is done again.
    if untraced := next((death for death in stored.deaths if death.get("tracing")), None):
        ids = [result.case.id for result in results]
        results = results[: ids.index(untraced["first_case"]) if untraced["first_case"] in ids else None]
        del stored.deaths[stored.deaths.index(untraced) :]
    # What was held back is decided anew, since the expectations or the machine may have changed.
    undecided = ("not-run", "error", "inconclusive")
    kept = list({result.case: result for result in results if result.verdict not in undecided}.values())
    if stored.header["stopped"] and kept and kept[-1].verdict == "pass":
        kept.pop()  # so that some launch is seen to its end, even if only that was missing
    renewed = {key: header[key] for key in ("stopped", "environment", "allow_inconclusive") if key in header}
    return Run(stored.header | renewed, kept)
