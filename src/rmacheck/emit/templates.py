"""The Jinja environment for source code, with filters that keep text from becoming code."""

import re
from functools import cache

import jinja2

from rmacheck.folders import GENERATORS


def docstring(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split()).replace("\\", "\\\\").replace('"', '\\"')


def c_comment(text: str) -> str:
    """Printable ASCII on one line, with nothing that ends or nests a comment or forms a trigraph."""
    line = " ".join(re.sub(r"[^ -~]|\\", " ", text).split())
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line)


def c_string(text: str) -> str:
    """A C literal. Octal escapes leave nothing that could end it or form a trigraph."""
    return (
        '"'
        + "".join(
            chr(byte) if re.match(r"[\w ,.=:+-]", chr(byte), re.ASCII) else f"\\{byte:03o}" for byte in text.encode()
        )
        + '"'
    )


def _place_in(rank: int, ranks: tuple[int, ...]) -> int:
    return ranks.index(rank) if rank in ranks else 0


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(GENERATORS),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters |= {"docstring": docstring, "comment": c_comment, "c_string": c_string, "place_in": _place_in}
    return made
