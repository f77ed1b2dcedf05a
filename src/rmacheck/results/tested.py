"""Compares the records of what two runs tested: the library's files, preloads, settings and ranks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from rmacheck.results.settings import effective_settings, recordable, was_always_recorded

Environment = dict[str, Any]  # as run.json holds it
_ABSENT, _UNSET = "not loaded", "not set"


class Change(NamedTuple):
    kind: Literal["library", "file", "preload", "setting", "ranks", "platform"]
    what: str
    before: object
    after: object

    def __str__(self) -> str:
        return f"{self.what}: from {self.before} to {self.after}"


def _by_name(files: dict[str, str]) -> dict[str, str]:
    """One build may be installed in two places, so the folders do not count."""
    return {Path(path).name: checksum for path, checksum in files.items()}


def _modules(library: dict[str, Any]) -> dict[Path, set[str]]:
    """The names in each folder below the library's own. Such a folder is recorded whole, or not at all."""
    home, found = Path(library["file"] or "/").parent, dict[Path, set[str]]()
    for file in map(Path, library["files"]):
        if home in file.parent.parents:
            found.setdefault(file.parent.relative_to(home), set()).add(file.name)
    return found


def _comparable_files(old: dict[str, Any], new: dict[str, Any]) -> set[str]:
    """What else gets loaded depends on the host and the moment, so only a module counts by its mere absence."""
    before, after = _modules(old), _modules(new)
    modules = {name for folder in before.keys() & after.keys() for name in before[folder] | after[folder]}
    return modules | (_by_name(old["files"]).keys() & _by_name(new["files"]).keys())


def _library_changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    titles = [f"{library['name']} {library['version']}" for library in (old, new)]
    if titles[0] != titles[1]:
        yield Change("library", "library", *titles)
    elif "files" in old and "files" in new:
        before, after = _by_name(old["files"]), _by_name(new["files"])
        for name in sorted(_comparable_files(old, new)):
            if before.get(name) != after.get(name):
                yield Change("file", f"checksum of {name}", before.get(name, _ABSENT), after.get(name, _ABSENT))
    elif old.get("checksum") and new.get("checksum"):
        if old["checksum"] != new["checksum"]:
            yield Change("file", f"checksum of {Path(new['file']).name}", old["checksum"], new["checksum"])
    elif old["version_string"] != new["version_string"]:
        yield Change("library", "version string", old["version_string"], new["version_string"])


def _users_settings(environment: Environment, *, with_launchers: bool) -> dict[str, str]:
    sources = environment["settings"]
    # A launcher also sets variables that differ from job to job, so only those of its command line count.
    typed = " ".join(environment.get("launcher", [])) if with_launchers else ""
    by_launcher = {name: value for name, value in sources.get("launcher", {}).items() if name in typed}
    return recordable(effective_settings({"settings": sources | {"added": {}, "launcher": by_launcher}}))


def _setting_changes(old: Environment, new: Environment) -> Iterator[Change]:
    with_launchers = all("launcher" in each["settings"] for each in (old, new))
    before, after = (_users_settings(each, with_launchers=with_launchers) for each in (old, new))
    given = {name for each in (old, new) for name in each["settings"].get("given", {})}
    both_complete = "preloads" in old and "preloads" in new
    for name in before | after:
        if before.get(name) != after.get(name) and (both_complete or name in given or was_always_recorded(name)):
            yield Change("setting", name, before.get(name, _UNSET), after.get(name, _UNSET))


def changes(old: Environment, new: Environment) -> list[Change]:
    """What an older release did not record is no change."""
    found = list(_library_changes(old["library"], new["library"]))
    if "preloads" in old and "preloads" in new:
        before, after = _by_name(old["preloads"]), _by_name(new["preloads"])
        found += [
            Change("preload", f"checksum of the preloaded {name}", before.get(name, _ABSENT), after.get(name, _ABSENT))
            for name in before | after
            if before.get(name) != after.get(name)
        ]
    found += _setting_changes(old, new)
    if old["ranks"] != new["ranks"]:
        found.append(Change("ranks", "number of ranks", old["ranks"], new["ranks"]))
    if old["platform"] != new["platform"]:
        found.append(Change("platform", "platform", old["platform"], new["platform"]))
    return found
