"""Runs the commands of each page in order, as a reader would, but on a few cases."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.launches
ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]  # tox itself is the README's commands
FAILING = "values/accumulate/LAND/INT/window=create,sync=fence,count=1"
FEW = f"{FAILING} atomicity/accumulate/SUM/INT/window=allocate,sync=fence,count=1024,race=wide"
KEY = "land-int-54550d"
EDITS = {
    r"\bKEY\b": KEY,
    r"\bCASE_ID\b": FAILING,
    r"BAD GOOD": "HEAD HEAD~2",
    r"\.mpich\b": "",
    r"lock_flushed": "lock_shared",
    r"^rmacheck (run|sweep) (?!.*--(from|cases|op) )": rf"\g<0>{FEW} --allow-inconclusive ",
    r"^rmacheck sweep .*": r"\g<0> --path rdma-and-sm --no-diagnose --no-confirm",
    r"^rmacheck run .*--cases .*": r"\g<0> --window allocate --profile site",
    r"^rmacheck run --op (?!.*--sync).*": r"\g<0> --suite values --window create",
    r"^rmacheck diagnose .*": r"\g<0> --time-limit 2 --no-confirm",
    r"^rmacheck explore.*": r"\g<0> --programs 4 --seed 1 --expect known",
    r'-k "MAXLOC and 2INT"': r"\g<0> --rma-case values --rma-window allocate",
}
A_LIBRARYS_CHECKOUT = """git init -q . && echo install: > Makefile && for n in 1 2 3; do
git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m $n; done"""


def commands(page):
    blocks = re.findall(r"(?ms)^ *```sh\n(.*?)^ *```", page.read_text())
    lines = (line.strip().partition("  # ") for block in blocks for line in block.splitlines())
    return [(command.strip(), note) for command, _, note in lines if command and not note.startswith("needs a ")]


@pytest.fixture(scope="module")
def desk(on_open_mpi, tmp_path_factory, recorded):
    """What the pages take for granted: a clone, and runs to look at."""
    folder = tmp_path_factory.mktemp("desk")
    for name in ("examples", "suites", "benchmarks"):
        (folder / name).symlink_to(ROOT / name)
    for name in ("mpich", "openmpi"):
        shutil.copytree(recorded / name, folder / name)
    assert shell(f"rmacheck run {FEW} --allow-inconclusive --out run", folder).returncode == 1
    return folder


def shell(line, folder):
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    options = {"capture_output": True, "text": True, "timeout": 240, "env": os.environ | as_root}
    return subprocess.run(["sh", "-c", line], cwd=folder, **options)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_of_a_page_work(page, desk, tmp_path):
    folder = shutil.copytree(desk, tmp_path / "desk", symlinks=True)
    (folder / "library").mkdir()
    assert shell(A_LIBRARYS_CHECKOUT, folder / "library").returncode == 0
    for line, note in commands(page):
        for pattern, replacement in EDITS.items():
            line = re.sub(pattern, replacement, line)
        place = folder / "library" if line.startswith("git ") else folder
        if note.startswith("takes minutes"):
            line, place = f"{line} --help", ROOT
        # A busy machine makes --require object.
        allowed = {0, *map(int, re.findall(r"^status (\d)", note)), *([1] if "--require" in line else [])}
        done = shell(line, place)
        assert done.returncode in allowed, f"{line}\n{done.stdout}{done.stderr}"
