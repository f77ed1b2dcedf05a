"""Small helpers for words that people read."""

import re


def printable(text: str) -> str:
    """The text with an escape in place of each control character, and of each character that XML forbids."""
    forbidden = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
    return re.sub(forbidden, lambda found: ascii(found[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def how_often(times: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(times, f"{times:,} times")
