"""Stands small numbers in for values that repeat."""

from array import array
from collections.abc import Hashable, Iterable
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)


class Numbering(dict[Value, int]):
    """Numbers values in the order in which they are first looked up."""

    def __missing__(self, value: Value) -> int:
        self[value] = number = len(self)
        return number

    def column(self, values: Iterable[Value]) -> "array[int]":
        return array("I", map(self.__getitem__, values))
