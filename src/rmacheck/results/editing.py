"""Adds and removes the entries of an expectations file. ruamel.yaml keeps its comments, quotes and anchors."""

import io
import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver

_MARKER = "rmacheck-marker"


class NewEntry(NamedTuple):
    fields: dict[str, str | list[str]]
    comment: str = ""  # goes above the last field


class _TextResolver(VersionedResolver):
    """Takes every value for text, as rmacheck's reader does, so that none is respelt as a number or a date."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        return super().resolve(kind, value, implicit if value in ("<<", "", None) else (False, False))


def _as_node(entry: NewEntry, column: int) -> CommentedMap:
    node = CommentedMap(entry.fields)
    node["symptoms"] = CommentedSeq(node["symptoms"])
    node["symptoms"].fa.set_flow_style()
    node.yaml_set_comment_before_after_key(list(node)[-1], before=entry.comment or None, indent=column)
    return node


def _with_markers(text: str, entries: CommentedSeq, removed: Collection[int]) -> str:
    """Puts a marker, which is an entry of one word, on both sides of each entry that is to go, and after the last.

    ruamel.yaml hangs a comment on the value before it. The comments between entries then hang on markers, so they stay.
    """
    indent, lines = " " * entries.lc.col, text.split("\n")
    marker, start = f"{indent}- {_MARKER}\n", sum(len(line) + 1 for line in lines[: entries.lc.line])
    entry = re.compile(rf"(?m)^{indent}-(?=\s).*\n(?:(?: *(?:#.*)?\n)*{indent} +[^#\s].*\n)*((?:\n* +#.*\n)*)")
    numbers = iter(range(len(entries)))

    def marked(found: re.Match[str]) -> str:
        number, own, comments_below = next(numbers), found[0].removesuffix(found[1]), found[1]
        own = f"{marker}{own}{marker}" if number in removed else own
        return own + comments_below + (marker if number == len(entries) - 1 else "")

    return text[:start] + entry.sub(marked, text[start:], count=len(entries))


def edited(text: str, removed: Collection[int], added: list[NewEntry]) -> str:
    """`removed` counts entries from 0. Only the comments within those entries go with them."""
    yaml, text = YAML(), text.removesuffix("\n") + "\n"
    yaml.Resolver, yaml.preserve_quotes, yaml.width = _TextResolver, True, 1 << 30
    document = yaml.load(text)
    key = next(key for key in document if key.casefold() == "expected")
    has_dashes = bool(document[key]) and not document[key].fa.flow_style()
    offset = document[key].lc.col - document.lc.col if has_dashes else 2
    if has_dashes:
        text = _with_markers(text, document[key], removed)
        document = yaml.load(text)
    elif not document[key]:
        document[key] = CommentedSeq()

    entries = document[key]
    positions = [position for position, entry in enumerate(entries) if entry != _MARKER]
    for number in sorted(removed, reverse=True):
        del entries[positions[number]]
    end = len(entries) - 1 if has_dashes else len(entries)
    for new in reversed(added):
        if document.fa.flow_style():  # the file may be JSON, and so it stays
            entries.insert(end, yaml.load(json.dumps(new.fields, ensure_ascii=False)))
        else:
            entries.insert(end, _as_node(new if has_dashes or not positions else NewEntry(new.fields), offset + 2))

    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    yaml.explicit_start = text.startswith("---")
    yaml.dump(document, written := io.StringIO())
    new_text = re.sub(rf"(?m)^ *- {_MARKER}\n", "", written.getvalue())
    # ruamel.yaml drops some comments within brackets. They move to the end of the file.
    comments = [] if has_dashes else re.findall(r"(?<!\S)#.*", text)
    return new_text + "".join(f"{comment}\n" for comment in comments if comment.rstrip() not in new_text)
