"""Writes a recording as YAML, and reads one that a person may have edited. docs/applications.md lists the keys."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml

from rmacheck.cases.case import AXES
from rmacheck.cases.yamlfile import Mapping, as_list, as_typed, located, parse_yaml, read_limited
from rmacheck.errors import InputError, unknown_name
from rmacheck.program.epochs import ASSERTIONS, FLUSHES
from rmacheck.program.form import WAITS
from rmacheck.record.recording import (
    OPENINGS,
    TARGETS,
    CallUse,
    Epoch,
    Example,
    Recording,
    Remark,
    SequenceUse,
    Site,
    Sizes,
    WindowUse,
)
from rmacheck.script.info import checked_info
from rmacheck.script.statements import MOST_RANKS
from rmacheck.standard.recipe import layout_name
from rmacheck.standard.tables import CALLS, Names, datatype_name, operator_name

FORMAT = 1
_SIZE_FACTOR = 32  # a recording may be this many times as large as a file that someone typed
_MOST_OTHERS = 3
_HEADING = (
    "# How an application used MPI's one-sided calls. It holds none of the application's data.\n"
    "# `rmacheck run --cases THIS_FILE` tries these uses on an MPI library. You may edit or remove any of them.\n"
)
_Value = TypeVar("_Value")


def _names(kind: str, names: Sequence[str]) -> Names:
    return Names(kind, dict.fromkeys(names, ()))


_call_name, _target_name = _names("call", list(CALLS)), _names("target", TARGETS)
_opening_name, _truth = _names("epoch", OPENINGS), _names("truth value", ("true", "false"))
_completion_name = _names("completion", (*FLUSHES, "unlock", "unlock_all", "complete", "fence", *WAITS))


class _Dumper(yaml.SafeDumper):
    """Writes a tuple in brackets, and repeats what is the same."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(tuple, lambda dumper, values: dumper.represent_sequence("tag:yaml.org,2002:seq", values, True))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _one_or_list(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _origin_of(use: CallUse | SequenceUse | WindowUse) -> dict[str, Any]:
    return {"times": use.times, "at": use.site.at, "called_from": use.site.called_from}


def _written_example(example: Example) -> dict[str, Any]:
    layouts = {key: name for key, name in zip(Example._fields[1:], example.layouts) if name != "plain"}
    return {"count": example.elements, **layouts, **_given({"result_count": example.result_elements})}


def _written_call(use: CallUse) -> dict[str, Any]:
    return _given(
        {
            "call": use.call,
            "op": use.op,
            "datatype": use.datatype,
            "examples": tuple(map(_written_example, use.examples)),
            "target": _one_or_list(use.targets),
            "epoch": str(use.epoch),
            "completion": _one_or_list(use.completions),
            "pending": use.pending,
            "origins": use.origins,
            "threads": use.threads,
            **_origin_of(use),
        }
    )


def _written_sequence(use: SequenceUse) -> dict[str, Any]:
    epochs = {"first": str(use.first), "then": str(use.then)}
    return _given(epochs | {"peers_change": not use.same_peers, "barrier": use.barrier} | _origin_of(use))


def _written_window(use: WindowUse) -> dict[str, Any]:
    return _given(
        {
            "kind": use.kind,
            "ranks": use.ranks,
            "sizes": tuple(map(str, use.sizes)),
            "info": dict(use.info),
            **_origin_of(use),
            "calls": list(map(_written_call, use.calls)),
            "sequences": list(map(_written_sequence, use.sequences)),
        }
    )


def recording_text(recording: Recording) -> str:
    document = {
        "recording": recording.command,
        "format": FORMAT,
        "library": recording.library,
        "ranks": recording.ranks,
        "thread_level": recording.multiple and "multiple",
        "misuse": [_given(remark._asdict()) for remark in recording.misuse],
        "not_recorded": [_given(remark._asdict()) for remark in recording.not_recorded],
        "windows": list(map(_written_window, recording.windows)),
    }
    return _HEADING + yaml.dump(_given(document), Dumper=_Dumper, sort_keys=False, width=120, allow_unicode=True)


def _number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,20}", text):
        raise InputError(f"{text[:40]!r} is not a whole number.")
    return int(text)


def _positive(text: str) -> int:
    if not _number(text):
        raise InputError("this number must be 1 or more.")
    return int(text)


def _is_true(text: str) -> bool:
    return _truth(text) == "true"


def _sizes(text: str) -> Sizes:
    sizes, _, units = text.partition(" in units of ")
    parts = tuple(map(_number, sizes.split()))
    if not 0 < len(parts) <= MOST_RANKS:
        raise InputError(f"give the bytes of 1 to {MOST_RANKS} ranks, as in `24 40` or `24 40 in units of 8`.")
    return Sizes(parts, tuple(map(_positive, units.split())) or (1,))


def _assertions(opening: str, words: list[str]) -> tuple[str, ...]:
    """Takes any assertion, since an application may give one that does not belong to its call."""
    known = list(dict.fromkeys(name for names in ASSERTIONS.values() for name in names))
    return tuple(map(Names(f"word after {opening}", {name: [f"MODE_{name}"] for name in known}), words))


def _epoch(text: str) -> Epoch:
    first, *words = text.casefold().split() or [""]
    marks = {name: name in words for name in ("exclusive", "exposed", "empty", "tested")}
    assertions = _assertions(first, [word for word in words if word not in (*marks, "self", "other", "shared")])
    others = min(words.count("other"), _MOST_OTHERS)
    return Epoch(_opening_name(first), assertions, own="self" in words, others=others, **marks)


def _completion(text: str) -> str:
    first, *words = text.split() or [""]
    if (name := _completion_name(first)) != "fence" and words:
        raise InputError(f"nothing may follow {name}. Give several completions as a list.")
    return " ".join([name, *_assertions(name, words)])


class _Fields:
    """One mapping of the file. Each error names its line."""

    def __init__(self, path: Path, node: Any, what: str, keys: str) -> None:
        self._path, self._node, self._what = path, node, what
        with located(path, node):
            if not isinstance(node, Mapping):
                raise InputError(f"{what} should be a mapping, with keys such as {', '.join(keys.split()[:3])}.")
        for key in (key for key in node if key not in keys.split()):
            with located(path, key):
                raise unknown_name(f"key of {what}", key, keys.split())

    def nodes(self, key: str) -> list[Any]:
        return as_list(self._node.get(key) or [])

    def each(self, key: str, read: Callable[[str], _Value]) -> tuple[_Value, ...]:
        values = []
        for node in self.nodes(key):
            with located(self._path, node):
                if not isinstance(node, str):
                    raise InputError(f"{key} should be text or a number.")
                values.append(read(str(node)))
        return tuple(values)

    def one(self, key: str, read: Callable[[str], _Value], default: _Value | None = None) -> _Value:
        """Without a default, the key is required."""
        values = self.each(key, read) or (() if default is None else (default,))
        with located(self._path, self._node.get(key, self._node)):
            if len(values) != 1:
                raise InputError(f"{self._what} needs one value for {key}.")
        return values[0]

    def origin(self) -> dict[str, Any]:
        site = Site(self.one("at", str, Site().at), self.each("called_from", str))
        return {"times": self.one("times", _number, 1), "site": site}


def _read_example(path: Path, node: Any) -> Example:
    fields = _Fields(path, node, "an example", "count layout origin_layout result_layout result_count")
    target, origin, result = (fields.one(key, layout_name, "plain") for key in Example._fields[1:4])
    return Example(fields.one("count", _number), target, origin, result, fields.one("result_count", _number, 0) or None)


def _read_call(path: Path, node: Any) -> CallUse:
    keys = "call op datatype examples target epoch completion pending origins threads times at called_from"
    fields = _Fields(path, node, "a call", keys)
    call = fields.one("call", _call_name)
    with located(path, node):
        if "op" in node and not CALLS[call].takes_op:
            raise InputError(f"{call} takes no operator.")
        if (epoch := fields.one("epoch", _epoch)).opening == "post":
            raise InputError("a call lies in an access epoch. Write start for post.")
    return CallUse(
        call,
        fields.one("op", operator_name) if CALLS[call].takes_op else None,
        fields.one("datatype", datatype_name),
        tuple(_read_example(path, example) for example in fields.nodes("examples")) or (Example(1),),
        epoch,
        fields.each("target", _target_name) or ("other",),
        fields.each("completion", _completion),
        fields.one("pending", _positive, 1),
        fields.one("origins", _positive, 1),
        fields.one("threads", _is_true, False),
        **fields.origin(),
    )


def _read_sequence(path: Path, node: Any) -> SequenceUse:
    fields = _Fields(path, node, "a sequence", "first then peers_change barrier times at called_from")
    same_peers, barrier = not fields.one("peers_change", _is_true, False), fields.one("barrier", _is_true, False)
    return SequenceUse(fields.one("first", _epoch), fields.one("then", _epoch), same_peers, barrier, **fields.origin())


def _read_window(path: Path, node: Any) -> WindowUse:
    fields = _Fields(path, node, "a window", "kind ranks sizes info times at called_from calls sequences")
    info = node.get("info") or Mapping()
    with located(path, node.get("info", node)):
        if not isinstance(info, Mapping) or not all(
            isinstance(text, str) for own in info.values() for text in as_list(own)
        ):
            raise InputError("info should be a mapping, as in {no_locks: true}.")
        keys = checked_info(as_typed(info))
    return WindowUse(
        str(fields.one("kind", AXES["window"].parse)),
        fields.one("ranks", _positive, 2),
        fields.each("sizes", _sizes),
        keys,
        tuple(_read_call(path, call) for call in fields.nodes("calls")),
        tuple(_read_sequence(path, sequence) for sequence in fields.nodes("sequences")),
        **fields.origin(),
    )


def _read_remark(path: Path, node: Any) -> Remark:
    fields = _Fields(path, node, "a remark", "what why times at")
    return Remark(
        fields.one("what", str), fields.one("why", str), fields.one("times", _number, 0), fields.one("at", str, "")
    )


def _check_format(text: str) -> int:
    if _number(text) > FORMAT:
        raise InputError(f"this recording has format {text}, and this release reads up to {FORMAT}. Upgrade rmacheck.")
    return int(text)


def read_recording(path: Path) -> Recording | None:
    """Returns None for any other file of cases. A pipe is taken for one, since it can be read only once."""
    data = read_limited(path, _SIZE_FACTOR) if path.is_file() else b""
    if b"recording" not in data.replace(b"\0", b"").lower():
        return None
    node = parse_yaml(data, path, {}, _SIZE_FACTOR)
    if not isinstance(node, Mapping) or "recording" not in node:
        return None
    _Fields(path, node, "a recording", " ".join(node)).one("format", _check_format, FORMAT)
    fields = _Fields(
        path, node, "a recording", "recording format library ranks thread_level misuse not_recorded windows"
    )
    return Recording(
        fields.one("recording", str, ""),
        fields.one("library", str, ""),
        fields.one("ranks", _number, 0),
        "multiple" in fields.each("thread_level", AXES["thread_level"].parse),
        [_read_window(path, window) for window in fields.nodes("windows")],
        [_read_remark(path, remark) for remark in fields.nodes("not_recorded")],
        [_read_remark(path, remark) for remark in fields.nodes("misuse")],
    )
