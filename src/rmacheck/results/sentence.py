"""Says a finding's conditions in words."""

from collections.abc import Callable, Sequence
from typing import Any

from rmacheck.cases.case import AXES, LARGEST_NUMBER
from rmacheck.check.problem import SYMPTOMS
from rmacheck.results.table import OF_THE_OPERATOR, OF_THE_TYPE
from rmacheck.standard.tables import OPERATORS

Allowed = dict[str, list[Any]]
_MOST_LISTED = 6
# For a feature that is true or false: the words for each.
_FLAGS = {
    "racing": ("under contention", "without contention"),
    "fetches": ("through calls that fetch", "through calls that do not fetch"),
    "single": ("through the one-element calls", "through calls that take counts"),
    "request": ("through request-based calls", "through calls without a request"),
    "derived": ("with derived datatypes", "with no derived datatype"),
    "noncontiguous": ("with derived datatypes", "with no derived datatype"),
    "passive": ("under locks", "under active-target synchronisation"),
}
_FRAMES = {
    "window": "on {} windows",
    "call": "through {}",
    "count": "with count {}",
    "bytes": "with {} bytes",
    "pending": "with {} calls pending",
    "layout": "with the target layout {}",
    "origin_layout": "with the origin layout {}",
    "result_layout": "with the result layout {}",
    "layout_by": "with a target type made by {}",
    "origin_layout_by": "with an origin type made by {}",
    "result_layout_by": "with a result type made by {}",
    "sync": "under {}",
    "epoch": "in {} epochs",
    "target": "aimed at {}",
    "target_rank": "with the {} rank as the target",
    "race": "in the race {}",
    "thread_level": "at the thread level {}",
}


def listing(words: Sequence[str], last: str = "and") -> str:
    if len(words) > _MOST_LISTED:
        words = [*words[: _MOST_LISTED - 1], f"{len(words) - _MOST_LISTED + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def word(feature: str, value: Any) -> str:
    if isinstance(value, range):
        if value.stop > LARGEST_NUMBER:
            return f"{value.start:,} or more"
        return f"{value.start:,} to {value.stop - 1:,}" if value.start else f"at most {value.stop - 1:,}"
    if feature == "window":
        return AXES["window"].values[value].says
    if feature == "target":
        return AXES["target"].values[value].says.partition(",")[0]
    if feature == "late":
        return f"rank {value}"
    if feature == "call" or value is None:
        return (value or "compare_and_swap").capitalize()
    return f"{value:,}" if isinstance(value, int) else str(value)


def phrase(feature: str, values: list[Any]) -> str:
    if feature in _FLAGS:
        return _FLAGS[feature][not values[0]]
    words = listing([word(feature, value) for value in values], "or")
    if (
        feature in ("arguments", "address")
        and len(values) == 1
        and AXES[feature].values[values[0]].says.startswith("a ")
    ):
        return f"with {AXES[feature].values[values[0]].says}"
    if feature in ("count", "bytes") and isinstance(values[0], range):
        return f"with the {feature.removesuffix('s')}s tried from {words}"
    return _FRAMES.get(feature, f"with {feature}={{}}").format(words)


def _operators(allowed: Allowed) -> str:
    if "op" in allowed or "family" in allowed:
        by_family = [name for name, about in OPERATORS.items() if about.family in allowed.get("family", [])]
        return listing([word("op", op) for op in allowed.get("op") or by_family or [None]], "or")
    return {True: "An update", False: "NO_OP", None: "A call"}[allowed.get("updates", [None])[0]]


def types_in_words(allowed: Allowed) -> str:
    if "datatype" in allowed:
        return listing(allowed["datatype"], "or")

    def words(feature: str, spell: Callable[[Any], str]) -> str:
        return listing([spell(value) for value in allowed.get(feature, [])], "or")

    pairs, integers = allowed.get("padded_pair") == [True], allowed.get("integer") == [True]
    parts = [
        words("size", lambda size: f"{8 * size}-bit" if size <= 8 else f"{size}-byte"),
        words("padded", lambda padded: "padded" if padded else "unpadded"),
        words("unnamed", lambda unnamed: "unnamed predefined" if unnamed else "named"),
        words("kind", str),
        words("group", lambda group: group.replace("_", " ").replace("c ", "C ").replace("fortran", "Fortran")),
        "padded pairs" if pairs else "integers" if integers else "types",
        "other than padded pairs" if allowed.get("padded_pair") == [False] else "",
        "other than integers" if allowed.get("integer") == [False] else "",
    ]
    return " ".join(filter(None, parts))


def conditions_in_words(allowed: Allowed) -> str:
    """All but the operator and the type."""
    return ", ".join(
        phrase(name, values) for name, values in allowed.items() if name not in OF_THE_OPERATOR + OF_THE_TYPE
    )


def subject_in_words(allowed: Allowed) -> str:
    return _operators(allowed) + (f" on {types_in_words(allowed)}" if allowed.keys() & OF_THE_TYPE else "")


def sentence(allowed: Allowed, symptoms: list[str], right: Allowed, *, always: bool, stragglers: int) -> str:
    """`right` has, for some conditions, the other values under which every case passed."""
    subject = subject_in_words(allowed)
    effect = " or ".join(SYMPTOMS[symptom] for symptom in symptoms)
    effect = effect if always else f"often {effect}".replace("often is", "is often")
    claim = ", ".join(filter(None, [f"{subject} {effect}", conditions_in_words(allowed)]))
    contrasts = [phrase(name, values) for name, values in right.items() if name not in OF_THE_OPERATOR + OF_THE_TYPE]
    claim += f" (and in {stragglers:,} more case{'s' * (stragglers > 1)} nearby)" if stragglers else ""
    return f"{claim}; it is right {', and '.join(contrasts[:2])}." if contrasts else f"{claim}."
