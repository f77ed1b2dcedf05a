"""Makes a draft ready to run: named, validated and compiled."""

from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.scripts import scripts_in
from rmacheck.compile.script import compile_script
from rmacheck.exchange.errands import Compiled
from rmacheck.explore.naming import named
from rmacheck.script.syntax import Script


class Candidate(NamedTuple):
    draft: Script  # with one step in a line, as the shrinker wants it
    script: Script
    text: str
    compiled: Compiled


def validated(draft: Script, script: Script, text: str) -> Candidate:
    """`script` and `text` are the draft once it is named. Raises InvalidProgram."""
    return Candidate(draft, script, text, Compiled(script, compile_script(script, {}).program))


def candidate(draft: Script, *, as_stored: bool = False) -> Candidate:
    """Raises InvalidProgram. `as_stored` reads it back from its text, so that failures name the file's lines."""
    script, text = named(draft)
    if as_stored:
        (script,) = scripts_in(text, Path(f"{script.name}.yaml"))
    return validated(draft, script, text)
