"""Lets many C programs share one file: each keeps its text, and its names get a number."""

import re

_COMMENT_OR_STRING = r'/\*.*?\*/|"(?:\\.|[^"\\])*"'
_NOT_ITS_OWN = re.compile(
    r"static|const|typedef|struct|enum|unsigned|signed|void|char|short|int|long|float|double|atomic_int|_\w+|u?int\w+_t|size_t|pthread\w*_t|MPI_\w+"
)


def _without(pattern: str, text: str) -> str:
    """Removes every match, and again until none is left, so that nested brackets go too."""
    while (shorter := re.sub(pattern, "", text)) != text:
        text = shorter
    return text


def _file_scope_names(source: str) -> set[str]:
    code = re.sub(r"(?m)^#(.*\\\n)*.*", "", re.sub(_COMMENT_OR_STRING, "", source, flags=re.DOTALL))
    code = re.sub(r"(?m)^enum \{([^}]*)\}", r"\1", code)
    code = _without(r"\{[^{}]*\}|\([^(){}]*\)|\[[^][]*\]", code)
    return {
        name for name in re.findall(r"\b[A-Za-z_]\w*", re.sub(r"=[^,;]*", "", code)) if not _NOT_ITS_OWN.fullmatch(name)
    }


def numbered(source: str, number: int) -> str:
    """Its `main` becomes `main_NUMBER`. The file has to include the headers."""
    source = re.sub(r"(?m)^#include.*\n|^#if MPI_VERSION < 4\n#error.*\n#endif\n", "", source)
    names = _file_scope_names(source)

    def renamed(found: re.Match[str]) -> str:
        return f"{found[0]}_{number}" if found[0] in names else found[0]

    macros = dict.fromkeys(re.findall(r"(?m)^#define (\w+)", source))
    return re.sub(rf"{_COMMENT_OR_STRING}|\b[A-Za-z_]\w*", renamed, source, flags=re.DOTALL) + "".join(
        f"#undef {name}\n" for name in macros
    )
