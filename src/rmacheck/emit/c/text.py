"""Puts C statements and definitions together."""

import re
import textwrap

_INDENT = "    "
_COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\])*"', re.DOTALL)


def under(head: str, body: str) -> str:
    """A C statement that controls `body`, with braces unless the body is a single statement that needs none."""
    body = body.strip("\n")
    if not head or not body:
        return body
    is_single = sum(not line.startswith(" ") for line in body.splitlines()) == 1
    if is_single and not re.match(r"if |static |/\*|for \((?s:.*)\bif ", body):
        return f"{head}\n{textwrap.indent(body, _INDENT)}"
    return f"{head} {{\n{textwrap.indent(body, _INDENT)}\n}}"


def counting(name: str, stop: int, first: int = 0, going: str = "") -> str:
    return f"for (long {name} = {first}; {name} < {stop}{going}; {name}++)"


def without_unused(text: str) -> str:
    """A line `//@ NAME...` starts a part that is kept only if later code uses one of these names, or if it has none."""
    head, *marked = re.split(r"(?m)^//@(.*)\n", text)
    used, kept = set[str](), list[str]()
    for names, part in reversed(list(zip(marked[::2], marked[1::2]))):
        if not names.split() or used.intersection(names.split()):
            kept.append(part)
            used.update(re.findall(r"\w+", _COMMENT_OR_STRING.sub("", part)))
    whole = re.sub(r"(?m) +$", "", head + "".join(reversed(kept)))
    return re.sub(r"\n{3,}", "\n\n", whole)
