"""Which variables count as settings of an MPI library. Reports get published, so no others are recorded."""

import re
from collections.abc import Mapping
from typing import Any

_SETTING = re.compile(r"(OMPI_MCA|PRTE_MCA|MPIR_CVAR|MPICH|I_MPI|MV2|MVP|UCX|FI|PSM[23]|MPI4PY|HYDRA)_\w+")
# Secrets, and what a launcher tells its own ranks.
_PRIVATE = re.compile(
    r"(?i)secret|passw|token|credential|auth|(^|_)key($|_)|uuid|_uri|jobid|precondition|session_dir|_MCA_(ess|orte|pmix)"
    r"|initial_wdir|num_procs|INTERFACE_HOSTNAME|HYDRA_CONTROL"
)
WITHHELD = "(withheld)"


def recordable(settings: Mapping[str, str]) -> dict[str, str]:
    """Settings that the user gave for this run: all are named, but a secret's value is left out."""
    return {name: WITHHELD if _PRIVATE.search(name) else value for name, value in sorted(settings.items())}


def settings_in_environment(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: environ[name] for name in sorted(environ) if _SETTING.fullmatch(name) and not _PRIVATE.search(name)}


def effective_settings(environment: dict[str, Any]) -> dict[str, str]:
    """Those of a recorded environment, whatever their source."""
    sources = environment.get("settings", {})
    return {
        name: value
        for source in ("added", "library", "environment", "given")
        for name, value in sources.get(source, {}).items()
    }
