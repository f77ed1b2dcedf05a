"""Reads a user's YAML as text, lists and mappings that remember their line.

Every scalar stays text, so that NO_OP, 2INT, none and 010 mean what was typed.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import yaml

from rmacheck.cases.commas import ambiguous_comma, has_grouped_number, may_be_one_number
from rmacheck.errors import InputError, InputWarning, unknown_name

LARGEST_FILE = 1 << 20
DEEPEST_NESTING = 20
MOST_NODES = 100_000  # after aliases are expanded


class Text(str):
    line = 0
    span = (-2, -2)  # its place in the file, unless it is quoted
    typed = ""  # of a key: as it was before folding


class Sequence(list[Any]):
    line = 0


class Mapping(dict[str, Any]):
    line = 0


Node = Text | Sequence | Mapping


class LocatedError(InputError):
    """An error whose message already names the file and the line."""


@contextmanager
def located(path: Path, node: Any) -> Iterator[None]:
    try:
        yield
    except LocatedError:
        raise
    except InputError as error:
        raise LocatedError(f"{path}, line {getattr(node, 'line', 1)}: {error}") from None


def warn_of(path: Path, node: Any, message: str) -> None:
    warnings.warn(f"{path}, line {node.line}: {message}", InputWarning, stacklevel=1)


def _touch(left: Node, right: Node) -> bool:
    """Whether nothing but a comma lies between two unquoted values."""
    return isinstance(left, Text) and isinstance(right, Text) and left.span[1] + 1 == right.span[0]


def as_typed(node: Any) -> dict[str, str]:
    """Reads a mapping whose keys the user chose, such as info keys, with their spelling. A list is joined by commas."""
    return {key.typed: ",".join(as_list(value)) for key, value in node.items()}


def as_list(node: Any) -> list[Any]:
    return node if isinstance(node, list) else [node]


class _Composer:
    def __init__(self, path: Path, data: bytes, key_synonyms: dict[str, str], most_nodes: int) -> None:
        self._path, self._key_synonyms, self._most_nodes = path, key_synonyms, most_nodes
        self._events = yaml.parse(data, yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._nodes = 0
        self._doubtful: list[tuple[int, str]] = []  # lists such as [16,384], each with its line
        self._omits_spaces = False  # some other list has no space after a comma

    def _refuse(self, line: int, reason: str) -> LocatedError:
        return LocatedError(f"{self._path}, line {line}: {reason}")

    def documents(self) -> list[Node]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        documents = [self._node(next(self._events), 1) for _ in starts]
        # Someone who writes [SUM,MIN] means two numbers by [8,512].
        if self._doubtful and not self._omits_spaces:
            line, typed = self._doubtful[0]
            raise self._refuse(line, str(ambiguous_comma(typed)))
        return documents

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _node(self, event: Any, depth: int) -> Node:
        line, nodes_before = event.start_mark.line + 1, self._nodes
        if depth > DEEPEST_NESTING:
            raise self._refuse(line, f"nested more than {DEEPEST_NESTING} levels deep. Flatten it.")
        alias = isinstance(event, yaml.AliasEvent)
        if alias and event.anchor not in self._anchors:
            raise self._refuse(line, f"*{event.anchor} names no earlier anchor. Quote it if it is a pattern.")
        self._nodes += self._anchors[event.anchor][1] if alias else 1
        if self._nodes > self._most_nodes:
            raise self._refuse(line, f"more than {self._most_nodes} values, aliases expanded. Split the file.")
        if alias:
            return self._anchors[event.anchor][0]
        node: Node
        marks = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            node = Text(event.value.strip())
            if not event.style:
                node.span = marks
        elif isinstance(event, yaml.SequenceStartEvent):
            node = self._sequence(depth)
        else:
            node = self._mapping(depth)
        node.line = line
        if event.anchor:
            self._anchors[event.anchor] = node, self._nodes - nodes_before
        return node

    def _sequence(self, depth: int) -> Sequence:
        """In brackets, YAML ends a value at any comma, even within a number or an id."""
        groups: list[list[Any]] = []  # of the values that have no space between them
        for item in self._children(depth):
            if not groups or not _touch(groups[-1][-1], item):
                groups.append([item])
            elif "/" in groups[-1][-1] and re.fullmatch(r"\w+=[^/]*", str(item)):
                start, whole = groups[-1][-1], Text(f"{groups[-1][-1]},{item}")
                whole.line, whole.span = start.line, (start.span[0], cast(Text, item).span[1])
                groups[-1][-1] = whole
            else:
                groups[-1].append(item)
        for line, typed in ((group[0].line, ",".join(group)) for group in groups if len(group) > 1):
            if has_grouped_number(typed):
                raise self._refuse(line, str(ambiguous_comma(typed)))
            if may_be_one_number(typed):
                self._doubtful.append((line, typed))
            else:
                self._omits_spaces = True
        return Sequence(item for group in groups for item in group)

    def _mapping(self, depth: int) -> Mapping:
        own, merged, children = Mapping(), Mapping(), self._children(depth)
        previous: Node = Text()
        for typed, value in zip(children, children):
            if not isinstance(typed, Text):
                raise self._refuse(typed.line, "a key must be a plain name.")
            # YAML reads {count: 5,003} as {count: 5, 003: }.
            if value == "" and _touch(previous, typed) and re.search(r"[0-9],[0-9]", f"{previous},{typed}"):
                raise self._refuse(typed.line, str(ambiguous_comma(f"{previous},{typed}")))
            previous = value
            folded = typed.casefold().replace("-", "_")
            key = Text(self._key_synonyms.get(folded, folded))
            key.line, key.typed = typed.line, str(typed)
            if key in own:
                raise self._refuse(
                    key.line, f"the key {key[:80]!r} is repeated. Give it once, with a list of its values."
                )
            if key == "<<" and all(isinstance(base, Mapping) for base in as_list(value)):
                for base in reversed(as_list(value)):
                    merged.update(base)
            else:
                own[key] = value
        merged.update(own)
        return merged


def read_limited(path: Path, size_factor: int = 1) -> bytes:
    largest = LARGEST_FILE * size_factor
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except OSError as error:
        raise LocatedError(f"cannot read {path}: {error.strerror}.") from None
    if len(data) > largest:
        raise LocatedError(f"{path} is larger than {largest >> 20} MiB. Split it.")
    return data


def read_yaml(path: Path, key_synonyms: dict[str, str]) -> Node:
    return parse_yaml(read_limited(path), path, key_synonyms)


def parse_yaml(data: bytes, path: Path, key_synonyms: dict[str, str], size_factor: int = 1) -> Node:
    """Keys are folded to lower case, and then through `key_synonyms`. `size_factor` multiplies the limit on values."""
    try:
        documents = [
            node for node in _Composer(path, data, key_synonyms, MOST_NODES * size_factor).documents() if node != ""
        ]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        began = (
            f" ({error.context}, from line {error.context_mark.line + 1})"
            if error.context and error.context_mark
            else ""
        )
        raise LocatedError(
            f"{path}, line {mark.line + 1 if mark else 1}: malformed YAML: {error.problem}{began}. "
            "Check the brackets, colons and quotes, and indent with spaces, not tabs."
        ) from None
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise LocatedError(f"{path}, line {line}: {error.reason}. Save the file as UTF-8 text.") from None
    if not documents:
        raise LocatedError(f"{path}, line 1: the file holds nothing.")
    if len(documents) > 1:
        raise LocatedError(f"{path}, line {documents[1].line}: a second YAML document. Put everything in one.")
    return documents[0]


def check_shape(path: Path, node: Node, schema: dict[str, Any]) -> None:
    """Refuses the earliest departure from a JSON Schema whose parts carry a `description`."""
    import jsonschema  # slow to import, and the shipped files need none of it

    errors = list(jsonschema.Draft202012Validator(schema).iter_errors(node))
    if not errors:
        return
    error: Any = min(errors, key=lambda error: getattr(error.instance, "line", 0))
    if error.validator == "additionalProperties":
        key = next(key for key in error.instance if key not in error.schema["properties"])
        with located(path, key):
            raise unknown_name("key", key, error.schema["properties"])
    subject = next((part for part in reversed(error.absolute_path) if isinstance(part, str)), "the file")
    with located(path, error.instance):
        if error.validator == "required":
            raise InputError(f"{error.message}. Add it.")
        raise InputError(f"{subject} should be {error.schema.get('description', 'something else')}.")
