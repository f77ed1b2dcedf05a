"""Commas part the values of a list, but people also type them in numbers, as in 5,003."""

import re

from rmacheck.errors import InputError

_NUMBER = r"[0-9]{1,3}(,[0-9]{3})*"
_GROUPED = re.compile(rf"(\.\.)?{_NUMBER}(\.\.({_NUMBER})?)?")


def has_grouped_number(typed: str) -> bool:
    """Whether a comma surely lies within a number. In a list, nobody would write 003."""
    return bool(re.search(r"[0-9],0[0-9]{2}(?![0-9A-Za-z])", typed))


def may_be_one_number(typed: str) -> bool:
    """Whether a list reads just as well as one number or range, as 16,384 does and 1,8 does not."""
    return "," in typed and bool(_GROUPED.fullmatch(typed))


def ambiguous_comma(typed: str) -> InputError:
    typed = typed[:200]
    return InputError(
        f"{typed} is ambiguous: a comma may part two values, or lie within a number. "
        f"Write numbers without commas, as in 5003 or 1.5, and a list with spaces, as in '{typed.replace(',', ', ')}'."
    )


def split_values(typed: str) -> list[str]:
    """The values of a list that was typed as one word."""
    if has_grouped_number(typed) or may_be_one_number(typed.strip()):
        raise ambiguous_comma(typed)
    return [value.strip() for value in typed.split(",")]
