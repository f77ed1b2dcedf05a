"""`rmacheck run` may call a suite's tests itself only where pytest would do no more than that."""

import shutil

import pytest

from rmacheck import folders
from rmacheck.cases import items
from rmacheck.standard.tables import SUITES

FIRST = "def test_accumulate_fence(rma, op, datatype):"
needs_pytest = items.needs_pytest.__wrapped__


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "suites").mkdir()
    monkeypatch.setattr(items, "DATA", tmp_path)
    monkeypatch.setattr(items, "SUITES", tmp_path / "suites")
    shutil.copy(folders.SUITES / "test_values.py", items.SUITES)
    return items.module_of("values")


def test_no_shipped_suite_needs_pytest():
    assert not list(filter(needs_pytest, SUITES))


@pytest.mark.parametrize(
    ("old", "new", "needed"),
    [
        ("win.Fence()", "win.Fence(0)", False),
        (FIRST, f"@pytest.mark.skip\n{FIRST}", True),
        (FIRST, FIRST.replace("rma,", "rma, tmp_path,"), True),
        (FIRST, f"def setup_function():\n    pass\n\n\n{FIRST}", True),
        ("trial.store()", "pytest.skip('no')", True),
        ("import pytest", "import pytest\nfrom pytest import skip", True),
        ("min_size=2", "min_size=3", True),
    ],
)
def test_an_edit_needs_pytest_if_pytest_could_act_on_it(module, old, new, needed):
    assert old in module.read_text()
    module.write_text(module.read_text().replace(old, new))
    assert needs_pytest("values") == needed


@pytest.mark.parametrize("folder", [".", "suites"])
def test_a_conftest_of_the_users_own_needs_pytest(module, tmp_path, folder):
    (tmp_path / folder / "conftest.py").write_text("def pytest_runtest_setup(item):\n    pass\n")
    assert needs_pytest("values")
