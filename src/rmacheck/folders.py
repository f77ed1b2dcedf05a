"""The four data folders: inside the package when installed, at the top of a checkout otherwise."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

CASES = DATA / "cases"
GENERATORS = DATA / "generators"
SUITES = DATA / "suites"
REPORTS = DATA / "reports"
