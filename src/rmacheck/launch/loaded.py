"""Checks that the ranks have loaded the library that was chosen, and that it stays the same during a run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rmacheck.errors import RunError


def _cure(chosen: str, preloads: list[str]) -> str:
    if preloads:
        return f"If {' or '.join(preloads)} in LD_PRELOAD is or links that library, rebuild it with the chosen mpicc."
    return (
        f"Every host needs {chosen}, and the launcher must not set another. An mpi4py that was built from source "
        "may be tied to its MPI: install its wheel, or rebuild it with the chosen mpicc."
    )


def require_library(chosen: str, processes: list[dict[str, Any]], preloads: list[str]) -> None:
    for rank, process in enumerate(processes):
        if process["not_preloaded"]:  # the loader only warns of it
            raise RunError(
                f"rank {rank} on {process['host']} could not preload {process['not_preloaded'][0]}, so nothing is "
                "judged. Correct LD_PRELOAD, or put the file where every host sees it."
            )
        if process["library"] != chosen:
            raise RunError(
                f"rank {rank} on {process['host']} loaded {process['library']}, but the chosen library is {chosen}, "
                f"so nothing is judged. {_cure(chosen, preloads)}"
            )


def _stamp(file: str) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(file).stat()
        return status.st_size, status.st_mtime_ns
    return None


@dataclass
class Build:
    """The files that the probe found in the ranks. Results from two builds must not end up in one run."""

    library: str
    preloads: list[str]
    stamps: dict[str, tuple[int, int] | None]

    @classmethod
    def recorded_in(cls, environment: dict[str, Any]) -> "Build":
        library, preloads = environment["library"], list(environment["preloads"])
        return cls(library["file"], preloads, {file: _stamp(file) for file in (*library["files"], *preloads)})

    def check(self, processes: list[dict[str, Any]]) -> None:
        """`processes` are the ranks of a launch that has just started."""
        if changed := [file for file, stamp in self.stamps.items() if _stamp(file) != stamp]:
            raise RunError(f"{changed[0]} changed during the run. Start it again once the build is done.")
        require_library(self.library, processes, self.preloads)
