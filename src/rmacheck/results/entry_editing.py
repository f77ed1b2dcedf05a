"""Adds and removes entries in the text of an expectations file, so that all else stays as people wrote it."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import yaml

from rmacheck.errors import InputError

_DASH = re.compile(r"(?m)^( *)-(?=\s)")
_COMMA = re.compile(r"(?:\s|#.*\n)*(,)")
_INDENTED_COMMENTS = re.compile(r"(?:\n*[ \t]+#.*\n)*")
_UNFOLDED = 1 << 30


class NewEntry(NamedTuple):
    fields: dict[str, Any]
    comment: str = ""  # goes above the last field


class _Node(NamedTuple):
    event: Any
    end: int  # without the blanks and comments that follow
    children: list["_Node"]
    original: "_Node | None" = None  # of an alias

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)

    @property
    def in_brackets(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def on_one_line(self) -> str:
        """With no anchor or alias."""
        if self.original:
            return self.original.on_one_line()
        if isinstance(self.event, yaml.ScalarEvent):
            value: str = self.event.value
            return value if re.fullmatch(r"\w[\w.]*|<<", value) else json.dumps(value, ensure_ascii=False)
        parts = [child.on_one_line() for child in self.children]
        if isinstance(self.event, yaml.SequenceStartEvent):
            return f"[{', '.join(parts)}]"
        return "{" + ", ".join(f"{key}: {value}" for key, value in zip(parts[::2], parts[1::2])) + "}"


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def _parse(text: str) -> _Node:
    events, anchors = yaml.parse(text, yaml.CSafeLoader), dict[str, _Node]()

    def node(event: Any) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return _Node(event, event.end_mark.index, [], anchors[event.anchor])  # type: ignore[index, union-attr]
        children, last = [], event
        if isinstance(event, yaml.CollectionStartEvent):
            while not isinstance(last := next(events), yaml.CollectionEndEvent):
                children.append(node(last))
        end = children[-1].end if children and not event.flow_style else last.end_mark.index
        while text[end - 1].isspace():
            end -= 1
        made = _Node(event, end, children)
        if event.anchor:
            anchors[event.anchor] = made
        return made

    roots = (node(event) for event in events if isinstance(event, yaml.NodeEvent))
    return next(root for root in roots if root.children)


def _refusal() -> InputError:
    return InputError("its layout cannot be edited safely, so it is left alone. Start each entry with a dash.")


class _File:
    def __init__(self, text: str) -> None:
        self._text, self._root = text, _parse(text)
        pairs = zip(self._root.children[::2], self._root.children[1::2])
        found = [(key, value) for key, value in pairs if key.on_one_line().casefold() == "expected"]
        if not found:
            raise _refusal()
        self._key, self._list = found[0]
        self.entries = self._list.children

    def _line_end(self, position: int) -> int:
        return self._text.index("\n", position) + 1

    def _dash(self, number: int) -> re.Match[str]:
        """That of an entry in a list without brackets."""
        if dash := _DASH.search(self._text, self.entries[number - 1].end if number else self._key.end):
            return dash
        raise _refusal()

    def _edited(self, edits: list[_Edit]) -> str:
        text = self._text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        return text

    def _removals(self, numbers: Collection[int]) -> Iterator[_Edit]:
        last_kept = max((number for number in range(len(self.entries)) if number not in numbers), default=-1)
        for number, entry in enumerate(self.entries):
            if self._list.in_brackets:
                if number in numbers:
                    yield _Edit(entry.start, entry.end)
                if (number in numbers or number == last_kept) and (comma := _COMMA.match(self._text, entry.end)):
                    yield _Edit(*comma.span(1))
            elif number in numbers:
                yield _Edit(self._dash(number).start(), self._line_end(entry.end))

    def without(self, numbers: Collection[int]) -> str:
        """An alias whose anchor goes is written out."""
        gone = {node.start for number in numbers for node in self.entries[number].walk()}
        aliases = [
            _Edit(node.start, node.end, node.on_one_line())
            for node in self._root.walk()
            if node.original and node.original.start in gone and node.start not in gone
        ]
        return self._edited([*self._removals(numbers), *aliases])

    def followed_by(self, added: list[NewEntry]) -> str:
        listed = self._list
        if self._root.in_brackets or (listed.in_brackets and self._text[listed.start : listed.end] != "[]"):
            return self._edited([self._addition_in_brackets(added)])
        indent = self._dash(0)[1] if self.entries else " " * (self._key.event.start_mark.column + 2)
        comments = _INDENTED_COMMENTS.match(self._text, self._line_end(listed.end))
        assert comments  # it also matches nothing
        edits = [_Edit(comments.end(), comments.end(), "".join(_block(entry, indent) for entry in added))]
        if not self.entries:
            edits.append(_Edit(len(self._text[: listed.start].rstrip(" ")), listed.end))
        return self._edited(edits)

    def _addition_in_brackets(self, added: list[NewEntry]) -> _Edit:
        """As JSON, since the file may be that."""
        listed, new = self._list, ", ".join(json.dumps(entry.fields, ensure_ascii=False) for entry in added)
        if self.entries:
            return _Edit(self.entries[-1].end, self.entries[-1].end, f", {new}")
        if listed.in_brackets:
            return _Edit(listed.end - 1, listed.end - 1, new)
        return _Edit(listed.start, max(listed.start, listed.end), f" [{new}]")


def _block(entry: NewEntry, indent: str) -> str:
    lines: list[str] = []
    for number, (key, value) in enumerate(entry.fields.items(), 1):
        if number == len(entry.fields):
            lines += [f"# {line}" for line in entry.comment.splitlines()]
        style = None if key == "symptoms" else False  # None puts a list on one line
        dumped = yaml.safe_dump({key: value}, default_flow_style=style, allow_unicode=True, width=_UNFOLDED)
        first, *rest = dumped.removesuffix("\n").split("\n")
        lines += [first, *(f"  {line}" for line in rest)]
    return "".join(f"{indent}{' ' if number else '-'} {line}\n" for number, line in enumerate(lines))


def edited(text: str, removed: Collection[int], added: list[NewEntry]) -> str:
    """`removed` counts entries from 0. Only the comments within those entries go with them."""
    text = text.removesuffix("\n") + "\n"
    file = _File(text)
    kept = [entry.on_one_line() for number, entry in enumerate(file.entries) if number not in removed]
    try:
        text = file.without(removed) if removed else text
        text = _File(text).followed_by(added) if added else text
        after = [entry.on_one_line() for entry in _File(text).entries]
    except yaml.YAMLError:
        raise _refusal() from None
    if after[: len(kept)] != kept or len(after) != len(kept) + len(added):
        raise _refusal()
    return text
