"""Reads a user's YAML as text, lists and mappings that remember their line.

Every scalar stays text, so that NO_OP, 2INT, none and 010 mean what was typed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from rmacheck.errors import InputError, unknown_name

LARGEST_FILE = 1 << 20
DEEPEST_NESTING = 20
MOST_NODES = 100_000  # after aliases are expanded


class Text(str):
    line = 0
    typed = ""  # of a key: as it was before folding


class Sequence(list[Any]):
    line = 0


class Mapping(dict[str, Any]):
    line = 0


Node = Text | Sequence | Mapping


class LocatedError(InputError):
    """Already names its file and line."""


@contextmanager
def located(path: Path, node: Any) -> Iterator[None]:
    try:
        yield
    except LocatedError:
        raise
    except InputError as error:
        raise LocatedError(f"{path}, line {getattr(node, 'line', 1)}: {error}") from None


def as_list(node: Any) -> list[Any]:
    return node if isinstance(node, list) else [node]


class _Composer:
    def __init__(self, path: Path, data: bytes, key_synonyms: dict[str, str]) -> None:
        self._path, self._key_synonyms = path, key_synonyms
        self._events = yaml.parse(data, yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._nodes = 0

    def _refuse(self, line: int, reason: str) -> LocatedError:
        return LocatedError(f"{self._path}, line {line}: {reason}")

    def documents(self) -> list[Node]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [self._node(next(self._events), 1) for _ in starts]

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
        if self._nodes > MOST_NODES:
            raise self._refuse(line, f"more than {MOST_NODES} values, aliases expanded. Split the file.")
        if alias:
            return self._anchors[event.anchor][0]
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Text(event.value.strip())
        else:
            node = (
                Sequence(self._children(depth)) if isinstance(event, yaml.SequenceStartEvent) else self._mapping(depth)
            )
        node.line = line
        if event.anchor:
            self._anchors[event.anchor] = node, self._nodes - nodes_before
        return node

    def _mapping(self, depth: int) -> Mapping:
        own, merged, children = Mapping(), Mapping(), self._children(depth)
        for typed, value in zip(children, children):
            if not isinstance(typed, Text):
                raise self._refuse(typed.line, "a key must be a plain name.")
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


def read_yaml(path: Path, key_synonyms: dict[str, str]) -> Node:
    """Keys are folded to lower case, and then through `key_synonyms`."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise LocatedError(f"cannot read {path}: {error.strerror}.") from None
    if len(data) > LARGEST_FILE:
        raise LocatedError(f"{path} is larger than {LARGEST_FILE >> 20} MiB. Split it.")
    try:
        documents = [node for node in _Composer(path, data, key_synonyms).documents() if node != ""]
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
