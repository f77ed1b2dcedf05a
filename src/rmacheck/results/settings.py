"""Which variables count as settings of an MPI library, and what of them may be published with a report."""

import re
from collections.abc import Mapping
from typing import Any

_SETTING = re.compile(r"(OMPI_MCA|PRTE_MCA|MPIR_CVAR|MPICH|I_MPI|MV2|MVP|UCX|FI|PSM[23]|MPI4PY|HYDRA)_\w+")
# What else decides the code that the ranks load, or how it runs.
_FOR_A_RERUN = re.compile(
    r"(PYTHON)?PATH|LD_(PRELOAD|LIBRARY_PATH)|GLIBC_TUNABLES|OPAL_PREFIX|(MALLOC|OMP|PMIX_MCA|HWLOC|UCC|HCOLL)_\w+"
)
# Secrets, and what a launcher tells its own ranks.
_PRIVATE = re.compile(
    r"(?i)secret|passw|token|credential|auth|api_?key|(^|_)(key|pass)($|_)|uuid|_uri|jobid|precondition|session_dir"
    r"|_MCA_(ess|orte|pmix|prefixes|cpu_type)|initial_wdir|num_procs|INTERFACE_HOSTNAME|HYDRA_CONTROL"
)
_SECRET_NAME = re.compile(r"(?i)secret|pass|pwd|token|credential|auth|key")
_LOGIN = re.compile(r"://[^/\s]*@")
_SHORTEST_SECRET = 4
_ASSIGNMENT = re.compile(r"(^--?[\w-]+=|^|[,;\s])([A-Za-z_]\w*)=(.*?)(?=[,;][A-Za-z_]\w*=|\Z)", re.DOTALL)
_TAKES_NAME_AND_VALUE = re.compile(r"--?(g?env|\w*mca)")
SEARCH_PATH = "LD_LIBRARY_PATH"
WITHHELD = "(withheld)"
SOURCES = ("added", "environment", "library", "launcher", "given")  # each overrules those before it


def _is_public(name: str, value: str) -> bool:
    known = _SETTING.fullmatch(name) or _FOR_A_RERUN.fullmatch(name)
    return bool(known) and not _PRIVATE.search(name) and not _LOGIN.search(value)


def recordable(settings: Mapping[str, str]) -> dict[str, str]:
    """All are named, but only MPI's settings and what a rerun needs keep their values."""
    return {name: value if _is_public(name, value) else WITHHELD for name, value in sorted(settings.items())}


def recordable_command(words: list[str]) -> tuple[list[str], dict[str, str]]:
    """A launcher's command line as it may be published, and the variables whose values were taken out of it."""
    shown, withheld = list(words), dict[str, str]()

    def value_of(name: str, value: str) -> str:
        if _is_public(name, value):
            return value
        withheld[name] = value
        return WITHHELD

    for at, word in enumerate(words):
        if at >= 2 and _TAKES_NAME_AND_VALUE.fullmatch(words[at - 2]) and "=" not in words[at - 1]:
            word = value_of("OMPI_MCA_" * words[at - 2].endswith("mca") + words[at - 1], word)
        word = _ASSIGNMENT.sub(lambda found: f"{found[1]}{found[2]}={value_of(found[2], found[3])}", word)
        shown[at] = _LOGIN.sub(f"://{WITHHELD}@", word)
    return shown, withheld


def secrets_among(settings: Mapping[str, str]) -> list[str]:
    """Values to strike from logs too."""
    return [
        value
        for name, value in settings.items()
        if not _is_public(name, value)
        and (_SECRET_NAME.search(name) or _LOGIN.search(value))
        and len(value) >= _SHORTEST_SECRET
    ]


def settings_in_environment(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: environ[name] for name in sorted(environ) if _SETTING.fullmatch(name) and not _PRIVATE.search(name)}


def effective_settings(environment: dict[str, Any]) -> dict[str, str]:
    """Those of a recorded environment, whatever their source."""
    sources = environment.get("settings", {})
    return {name: value for source in SOURCES for name, value in sources.get(source, {}).items()}
