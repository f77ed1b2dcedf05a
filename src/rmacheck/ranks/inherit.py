"""Runs before the probe in each rank: notes the settings that the launcher gave it, and only then adds ours."""

import json
import os
import sys

from rmacheck.results.settings import SEARCH_PATH, settings_in_environment

FOUND = "RMACHECK_FOUND"


def main(defaults: dict[str, str], library_folders: list[str], program: list[str]) -> None:
    found = settings_in_environment(os.environ)
    environ = defaults | dict(os.environ)
    if SEARCH_PATH in os.environ:
        found[SEARCH_PATH] = os.environ[SEARCH_PATH]
    if library_folders:
        environ[SEARCH_PATH] = os.pathsep.join(filter(None, [*library_folders, environ.get(SEARCH_PATH)]))
    os.execve(program[0], program, environ | {FOUND: json.dumps(found)})  # the loader reads its path only at the start


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3:])
