"""The one scheme for a finding's key: a few words and a hash, both made from its least test."""

import hashlib
import re

from rmacheck.cases.case import Case
from rmacheck.cases.program_features import INCIDENTAL, Test, uses_of
from rmacheck.findings.words import use_in_words

KNOWN = "-known"  # ends the key of a fault's expected cases, where it has unexpected ones too
_SHORT = {"compare_and_swap": "cas"}


def key_of(least: Test, way: str | None) -> str:
    """It leaves out what differs between two reductions of one fault, such as the exact count or the ranks' numbers."""
    if isinstance(least, Case):
        name, count = f"{least.op or _SHORT.get(least.call, least.call)}-{least.datatype}", least.axes.count
        essence = least.id.replace(f"count={count}", "count=many") if count > 1 else least.id
    else:
        uses = sorted(uses_of(least) - INCIDENTAL)
        telling = use_in_words(uses) or {"program": ""}
        name, essence = re.sub(r"\W+", "-", next(iter(telling))).strip("-"), " ".join([str(way), *uses])
    return f"{name}-{hashlib.sha256(essence.encode()).hexdigest()[:6]}".lower()
