"""Variables, and operands for them that keep every outcome exact in any order of the calls."""

from rmacheck.explore.choices import Choices
from rmacheck.script.syntax import Variable
from rmacheck.standard.representation import ENCODINGS, Value, usual_representation
from rmacheck.standard.tables import DATATYPES, admits


def _is_certain(name: str) -> bool:
    """Whether every library has this type, in a representation that is known without asking."""
    about = DATATYPES[name]
    doubtful = about.ask or about.optional or about.make or about.group == "character"
    return not doubtful and all(map(_is_certain, about.parts or ()))


TYPES = [name for name in DATATYPES if _is_certain(name)]
_BY_GROUP = {
    group: [name for name in TYPES if DATATYPES[name].group == group]
    for group in dict.fromkeys(DATATYPES[name].group for name in TYPES)
}
# Operators that can follow each other on one location. None stands for Compare_and_swap.
_REPERTOIRES: dict[str, tuple[str | None, ...]] = {
    "small": ("SUM", "SUM", "SUM", "SUM", "PROD", "MAX", "MIN", None),
    "wide": ("MAX", "MIN", "BAND", "BOR", "BXOR", None),
    "truths": ("LAND", "LOR", "LXOR"),
    "pairs": ("MAXLOC", "MINLOC"),
}


def _repertoire(rng: Choices, datatype: str) -> str:
    group = DATATYPES[datatype].group
    if group == "c_integer" and rng.uses("bits and truths", 0.3, 0.7):
        return rng.choice(["wide", "wide", "truths"])
    return {"byte": "wide", "logical": "truths", "pair": "pairs"}.get(group, "small")


class Operands:
    """Of one variable, on all ranks."""

    def __init__(self, rng: Choices, name: str) -> None:
        self._rng = rng
        if rng.uses("any type", 0.5, 0.8):
            datatype = rng.choice(_BY_GROUP[rng.choice([*_BY_GROUP, "c_integer", "c_integer", "pair"])])
        else:
            datatype = rng.choice(["INT", "INT", "INT64_T", "DOUBLE"])
        self.element, self._repertoire = usual_representation(datatype), _repertoire(rng, datatype)
        self.ops = [op for op in _REPERTOIRES[self._repertoire] if admits("compare_and_swap", op, datatype)]
        self.ops += ["REPLACE", "NO_OP", None] if self.element.kind == "logical" else ["REPLACE", "NO_OP"]
        part = self.element.parts[0]
        self._limit = 1 << ENCODINGS[part.encoding].precision if part.encoding else part.limits[1]
        self._largest, self._added, self._factor = 20, 0, 1  # no element gets beyond (largest + added) * factor
        if rng.uses("long variables", 0.04):
            length = rng.choice([100, 300, 600, 1100, 2500])
        else:
            length = rng.choice([12, 24, 40] if rng.allows("layouts", 0.3) else [1, 1, 2, 4, 8])
        self.variable = Variable(name, datatype, length, (self.value(),))
        self.written = [*self.variable.initial]  # what a swap has a chance to find

    def _number(self, most: int) -> int:
        negative = self.element.kind != "unsigned" and self._rng.chance(0.15)
        return self._rng.randint(1, most) * (-1 if negative else 1)

    def value(self, op: str | None = "REPLACE") -> Value:
        rng, element = self._rng, self.element
        if self._repertoire == "pairs":
            return rng.randint(1, 5), rng.randint(0, 9)
        if self._repertoire == "truths":
            return rng.choice([0, 1] if element.kind == "logical" else [0, 0, 1, 2])
        if self._repertoire == "wide":
            return rng.randint(*element.parts[0].limits)
        if element.form == "complex":
            return (1, 1) if op == "PROD" else (self._number(4), self._number(4))
        return 2 if op == "PROD" else self._number(8 if op == "SUM" else 20)

    def reserve(self, op: str | None, times: int) -> bool:
        """Whether so many more calls surely stay in range. If so, they are counted."""
        added = self._added + 8 * times if op == "SUM" else self._added
        factor = self._factor << times if op == "PROD" else self._factor
        if op in ("SUM", "PROD") and (self._largest + added) * factor > self._limit:
            return False
        self._added, self._factor = added, factor
        return True
