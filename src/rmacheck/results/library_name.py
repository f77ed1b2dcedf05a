"""Reads a library's name and version from MPI_Get_library_version."""

import re

_CRAY = re.compile(r"MPI VERSION\s*:\s*CRAY MPICH version (\d[\w.]*)")
_INTEL = re.compile(r"Intel\(R\) MPI Library (\d{4})(?: Update (\d+))?(?![.\d])")  # until 2019
_USUAL = re.compile(r"([A-Za-z][\w() -]*?)(?: Library| Version)?\s*:?\s+v?(\d+\.\d[\w.]*)")


def name_and_version(version_string: str) -> tuple[str, str] | None:
    """Unlike mpi4py's answer, this keeps a pre-release's suffix, and names an MPICH derivative."""
    if cray := _CRAY.match(version_string):
        return "Cray MPICH", cray[1]
    if intel := _INTEL.match(version_string):
        return "Intel MPI", f"{intel[1]}.{intel[2] or 0}"
    usual = _USUAL.match(version_string)
    return (usual[1].replace("(R)", ""), usual[2]) if usual else None
