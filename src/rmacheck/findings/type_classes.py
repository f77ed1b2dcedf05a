"""Describes a set of datatypes in few words."""

from collections.abc import Collection, Iterator
from functools import cache

from rmacheck.cases.features import datatype_features
from rmacheck.reduce.edits import TYPES
from rmacheck.standard.tables import DATATYPES

_KINDS = {
    "integers": ("signed", "unsigned"),
    "signed integers": ("signed",),
    "unsigned integers": ("unsigned",),
    "floating-point types": ("real",),
    "logical types": ("logical",),
    "complex types": ("complex",),
    "pair types": ("pair",),
}
_OF_ANY_KIND = {"8-bit types": 1, "16-bit types": 2, "32-bit types": 4, "64-bit types": 8, "16-byte types": 16}
_MOST_CLASSES, _MOST_NAMES = 2, 6


def _size_in_words(size: int) -> str:
    return f"{8 * size}-bit" if size <= 8 else f"{size}-byte"


def _having(feature: str, values: Collection[object], among: Collection[str] = DATATYPES) -> frozenset[str]:
    return frozenset(name for name in among if datatype_features(name)[feature] in values)


def _all_classes() -> Iterator[tuple[str, frozenset[str]]]:
    yield "pair types with padding", _having("padded_pair", [True])
    yield "unnamed predefined types", _having("unnamed", [True])
    yield "Fortran logical types", frozenset(name for name in _having("kind", ["logical"]) if DATATYPES[name].ask)
    yield "struct datatypes of mixed types", _having("group", ["struct"])
    yield from ((words, _having("size", [size])) for words, size in _OF_ANY_KIND.items())
    for words, kinds in _KINDS.items():
        yield words, (members := _having("kind", kinds))
        for sizes in ([1], [2], [4], [8], [16], [32], [1, 2], [4, 8]):
            yield f"{' or '.join(map(_size_in_words, sizes))} {words}", _having("size", sizes, members)


@cache
def type_classes() -> dict[str, frozenset[str]]:
    return {words: members for words, members in _all_classes() if len(members) > 1}


def described(failing: Collection[str], cleared: Collection[str]) -> list[str]:
    """Returns classes and names that cover the failing types and no cleared one, or nothing if that takes many.

    Of two classes that cover as many, the wider of one kind is taken, since its other types were not shown to be right.
    """
    fitting = {words: members for words, members in type_classes().items() if members.isdisjoint(cleared)}
    left, chosen = set(failing), list[str]()
    while left and fitting and len(chosen) < _MOST_CLASSES:
        best = max(
            fitting, key=lambda words: (len(fitting[words] & left), words not in _OF_ANY_KIND, len(fitting[words]))
        )
        if not fitting[best] & left:
            break
        chosen.append(best)
        left -= fitting[best]
    names = [name for name in dict.fromkeys([*TYPES, *DATATYPES]) if name in left]
    return [*chosen, *names] if len(chosen) + len(names) <= _MOST_NAMES else []
