"""Which variables count as settings of an MPI library, and what of them may be published with a report."""

import re
from collections.abc import Mapping
from typing import Any

_OF_MPI = re.compile(r"(OMPI_MCA|PRTE_MCA|MPIR_CVAR|MPICH|I_MPI|MV2|MVP|UCX|FI|PSM[23]|MPI4PY|HYDRA)_\w+")
# A run that has no `preloads` recorded these only if --env gave them.
_RECORDED_WITH_PRELOADS = re.compile(r"LD_PRELOAD|GLIBC_TUNABLES|(MPIR_PARAM|MALLOC|PMIX_MCA|HWLOC|UCC|HCOLL)_\w+")
_SETTING = re.compile(f"{_OF_MPI.pattern}|{_RECORDED_WITH_PRELOADS.pattern}")
# These belong to a shell or an installation, so they are recorded only if --env gives them.
_FOR_A_RERUN = re.compile(r"(PYTHON)?PATH|LD_LIBRARY_PATH|OPAL_PREFIX|OMP_\w+")
_LIKE_A_SECRET = re.compile(r"(?i)secret|passw|token|credential|auth|api_?key|(^|_)(key|pass)($|_)")
_SWITCH = re.compile(r"(?i)-?\d{1,2}|true|false|yes|no|on|off|y|n|auto|enable|disable")  # too short to be a secret
# What a launcher tells its own ranks.
_OF_ONE_JOB = re.compile(
    r"(?i)uuid|_uri|jobid|precondition|session_dir|_MCA_(ess|orte|pmix|prefixes|cpu_type)|initial_wdir|num_procs"
    r"|INTERFACE_HOSTNAME|HYDRA_CONTROL"
)
_SECRET_NAME = re.compile(r"(?i)secret|pass|pwd|token|credential|auth|key")
_LOGIN = re.compile(r"://[^/\s]*@")
_SHORTEST_SECRET = 4
_ASSIGNMENT = re.compile(r"(^--?[\w-]+=|^|[,;\s])([A-Za-z_]\w*)=(.*?)(?=[,;][A-Za-z_]\w*=|\Z)", re.DOTALL)
_TAKES_NAME_AND_VALUE = re.compile(r"--?(g?env|\w*mca)")
SEARCH_PATH = "LD_LIBRARY_PATH"
WITHHELD = "(withheld)"
SOURCES = ("added", "environment", "library", "launcher", "given")  # each overrules those before it


def _is_private(name: str, value: str) -> bool:
    return bool(_OF_ONE_JOB.search(name) or (_LIKE_A_SECRET.search(name) and not _SWITCH.fullmatch(value)))


def was_always_recorded(name: str) -> bool:
    """Whether every release has recorded this variable when the ranks inherited it."""
    return bool(_OF_MPI.fullmatch(name)) and not _LIKE_A_SECRET.search(name)


def _is_public(name: str, value: str) -> bool:
    known = _SETTING.fullmatch(name) or _FOR_A_RERUN.fullmatch(name)
    return bool(known) and not _is_private(name, value) and not _LOGIN.search(value)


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
            prefix = "OMPI_MCA_" if words[at - 2].endswith("mca") else ""
            word = value_of(prefix + words[at - 1], word)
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
    return {
        name: value
        for name, value in sorted(environ.items())
        if _SETTING.fullmatch(name) and not _is_private(name, value)
    }


def effective_settings(environment: dict[str, Any]) -> dict[str, str]:
    """Those of a recorded environment, whatever their source."""
    sources = environment.get("settings", {})
    return {name: value for source in SOURCES for name, value in sources.get(source, {}).items()}
