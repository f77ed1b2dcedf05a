"""The answers for a user's file, on a real library."""

import pytest
from launching import run

pytestmark = pytest.mark.launches


def test_sums_are_safe_on_windows_that_suit_a_double_but_not_every_type(on_mpich, tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text(
        "{suite: sync, op: SUM, datatype: DOUBLE, call: accumulate, window: allocate, sync: lock_all, "
        "count: [1, 2, 3], address: small}"
    )
    finished = run(tmp_path / "run", "--cases", mine, "--exact", "--no-confirm")
    assert "SUM with DOUBLE: safe in all that was tried" in finished.output
    assert ("The library breaks WIN-ALIGN" in finished.output) == ("fail" in finished.verdicts)


def test_a_program_is_not_safe_if_the_library_dies_at_its_end(on_mpich, tmp_path, injector):
    mine = tmp_path / "mine.yaml"
    steps = "steps:\n- all: fence\n- 1: accumulate x@0 SUM 3\n- all: fence\n"
    mine.write_text(f"program: mine\nwindow: allocate\nvariables: {{x: INT = 5}}\n{steps}")
    settings = [f"--env=LD_PRELOAD={injector}", "--env=RMACHECK_FAULT=finalize_ends_in_crash"]
    finished = run(tmp_path / "run", "--cases", mine, *settings)
    assert finished.verdicts == ["pass"]
    assert "mine: UNSAFE: the library crashed during MPI_Finalize" in finished.output
