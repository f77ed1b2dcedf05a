"""JSON Schemas for cases and expectations. Editors complete from them, and the loaders check shapes by them."""

from collections.abc import Iterable
from typing import Any

from rmacheck.cases import dimensions
from rmacheck.cases.case import AXES, LAYOUT_AXES
from rmacheck.cases.conditions import EXAMPLE
from rmacheck.standard.recipe import CONSTRUCTORS, Recipe

PROFILES = ("quick", "full", "site")
Schema = dict[str, Any]
_SCALAR = ["string", "number", "boolean"]


def _scalar(description: str, examples: Any = ()) -> Schema:
    """Names are offered and not enforced, because letter case, MPI_ and synonyms are free."""
    offered = {"anyOf": [{"enum": list(examples)}, {}]} if examples else {}
    return {"description": description, "type": _SCALAR, "minLength": 1, **offered}


def _one_or_list(one: Schema) -> Schema:
    several = {"description": "a list that is not empty", "items": one, "minItems": 1}
    return {"description": one["description"], "if": {"type": "array"}, "then": several, "else": one}


def _names(examples: Any = ()) -> Schema:
    return _one_or_list(_scalar("a value or a list of values, as in [a, b]", examples))


def _possibly_none(examples: Any) -> Schema:
    return {"description": "a list of names", "type": ["array", "string"], "items": _scalar("a name", examples)}


def _mapping(description: str, properties: Schema, required: tuple[str, ...] = ()) -> Schema:
    return {
        "description": description,
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        **({"required": list(required)} if required else {}),
    }


def _conditions() -> Schema:
    def examples(name: str) -> list[str]:
        return dimensions.known_names(name) if name in dimensions.GROUPS else []

    return _mapping(
        "a mapping of features, as in {op: SUM, count: 1}", {name: _names(examples(name)) for name in EXAMPLE}
    )


def _document(title: str, body: Schema) -> Schema:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title, **body}


def _matrix() -> Schema:
    names = {name: _names(dimensions.known_names(name)) for name in (*dimensions.DIMENSIONS, "suite")}
    level = _mapping(
        "a constructor, as in {make: vector, block: 2, gap: 1}",
        {key: _scalar("a name or a number") for key in Recipe._fields}
        | {"make": _scalar("a constructor's name", CONSTRUCTORS)}
        | dict.fromkeys(("at", "lengths", "sizes", "subsizes", "starts"), _names()),
        ("make",),
    )
    nested = _mapping("constructors from the inside out", {"nest": _one_or_list(level)})
    spelt_out = {"if": {"required": ["nest"]}, "then": nested, "else": level}
    named = _scalar("a layout's name, or a constructor such as {make: vector, block: 2}", AXES["layout"].values)
    layout = {"description": named["description"], "if": {"type": "object"}, "then": spelt_out, "else": named}
    row = _mapping(
        "rows such as {target: 1, origin: 2}",
        dict.fromkeys(("target", "origin", "compare"), _names()),
        ("target", "origin"),
    )
    pair = _mapping("a pair such as {op: MAXLOC, datatype: SHORT_INT}", {key: names[key] for key in ("op", "datatype")})
    short_pair = {"description": "[OP, DATATYPE]", "items": _scalar("a name"), "minItems": 2, "maxItems": 2}
    any_pair = {"description": pair["description"], "if": {"type": "array"}, "then": short_pair, "else": pair}
    preset = _scalar("a name, or a mapping of info keys", AXES["info"].values)
    info = {"description": preset["description"], "if": {"type": "object"}, "then": _info_keys(), "else": preset}
    matrix = _mapping(
        "a mapping, as in {op: MAXLOC, datatype: SHORT_INT}",
        names
        | {axis: _one_or_list(layout) for axis in LAYOUT_AXES}
        | {
            "info": _one_or_list(info),
            "name": _scalar("text"),
            "profiles": _possibly_none(PROFILES),
            "pairs": _one_or_list(any_pair),
            "operands": _one_or_list(row),
            "where": _conditions(),
            "spread": _possibly_none(dimensions.DIMENSIONS),
            "pairwise": _possibly_none(dimensions.DIMENSIONS),
        },
    )
    return matrix


def _free_mapping(description: str, value: Schema) -> Schema:
    return {"description": description, "type": "object", "additionalProperties": value}


def _info_keys() -> Schema:
    return _free_mapping("a mapping of info keys", _names())


def _steps() -> Schema:
    text = _scalar("steps with `;` between them, as in `lock 1; flush 1`")
    block = _free_mapping("a block, such as `repeat 24:` with its steps below it", {"$ref": "#/$defs/steps"})
    return _one_or_list({"description": text["description"], "if": {"type": "object"}, "then": block, "else": text})


def _program() -> Schema:
    variable = {"description": "a length, a type and a value, as in 4 DOUBLE = 1", "type": ["string", "number"]}
    window = {
        "variables": _free_mapping("a mapping such as {data: 4 DOUBLE, flag: INT}", variable),
        "info": _info_keys(),
        "first_info": _info_keys(),
        "inquiry": _scalar("none or attributes", ("none", "attributes")),
        "model": _scalar("separate or unified", ("separate", "unified")),
        "size": _names(("rounded", "exact")),
        "unit": _names(),
    }
    one_of_several = window | {"kind": _scalar("a window kind", AXES["window"].values), "ranks": _names()}
    line = _free_mapping("lines such as `- 0: fence` or `- all: barrier`", {"$ref": "#/$defs/steps"})
    return _mapping(
        "a program",
        {
            "program": _scalar("a name"),
            "says": _scalar("text"),
            "rule": _names(),
            "ranks": _scalar("a number"),
            "trials": _scalar("a number"),
            "runs": _scalar("a number"),
            "thread_level": _scalar("funneled or multiple", AXES["thread_level"].values),
            **{name: _names(dimensions.known_names(name)) for name in ("window", "call", "op", "datatype")},
            "late": _names(),
            **window,
            "windows": _free_mapping(
                "a mapping of named windows", _mapping("a window", one_of_several, ("variables",))
            ),
            "steps": {"description": "a list of lines such as `- 0: fence`", "type": "array", "items": line},
        },
        ("program", "steps"),
    )


def cases_schema() -> Schema:
    matrix = _matrix()
    entry = {
        "description": matrix["description"],
        "if": {"type": "object", "anyOf": [{"required": ["program"]}, {"required": ["steps"]}]},
        "then": {"$ref": "#/$defs/program"},
        "else": {"$ref": "#/$defs/matrix"},
    }
    return _document(
        "rmacheck cases", {"$defs": {"matrix": matrix, "program": _program(), "steps": _steps()}, **_one_or_list(entry)}
    )


def expectations_schema(symptoms: Iterable[str] = ()) -> Schema:
    entry = _mapping(
        "an entry with a reason and a match",
        {
            "reason": _scalar("text"),
            "upstream": _scalar("a link"),
            "match": _one_or_list(_conditions()),
            "ids": _names(),
            "symptoms": _names(symptoms),
            "outcome": _scalar("fail, crash or hang", ("fail", "crash", "hang")),
            "example": _scalar("the id of a case that shows the fault"),
            "intermittent": _scalar("true or false", (True, False)),
            "profiles": _names(PROFILES),
            "versions": _names(),
            "settings": _names(),
            "traits": _names(),
        },
        ("reason",),
    )
    properties = {
        "format": _scalar("a whole number", (1,)),
        "library": _scalar("a library's name", ("MPICH", "Open MPI", "Intel MPI")),
        "versions": _names(),
        "expected": {"description": "a list of entries, or []", "type": "array", "items": entry},
    }
    return _document("rmacheck expectations", _mapping("a mapping with the key expected", properties, ("expected",)))


def code_paths_schema() -> Schema:
    variables = {"description": "a mapping of variables", "type": "object", "additionalProperties": _scalar("a value")}
    name = {"description": "letters, digits and dashes", "type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9_.-]*$"}
    fields = {"name": name, "library": _scalar("a library's name"), "says": _scalar("text"), "proof": _names()}
    path = _mapping(
        "a code path with a name, a library and a proof",
        fields | {"settings": variables, "verbose": variables},
        ("name", "library", "proof"),
    )
    return _document("rmacheck code paths", _one_or_list(path))
