"""Each case runs at its own thread level, in Python and in C."""

import pytest
from launching import case, run

pytestmark = pytest.mark.launches
FUNNELED, MULTIPLE = case("MIN"), case("MIN", ",thread_level=multiple")


def verdicts(finished):
    return {result["id"]: result["verdict"] for result in finished.results}


def test_a_fault_of_one_thread_level_fails_only_the_cases_at_that_level(tmp_path, sabotage):
    finished = run(tmp_path, FUNNELED, MULTIPLE, *(f"--env={setting}" for setting in sabotage("threaded")))
    assert verdicts(finished) == {FUNNELED: "pass", MULTIPLE: "fail"}
    (finding,) = finished.findings
    assert "MPI_THREAD_MULTIPLE" in finding["sentence"]
    assert finding["confirmation"] == "confirmed in C"


def test_a_level_that_the_user_rules_out_is_never_passed(tmp_path):
    finished = run(tmp_path, FUNNELED, MULTIPLE, "--env=MPI4PY_RC_THREAD_LEVEL=single")
    assert verdicts(finished) == {FUNNELED: "pass", MULTIPLE: "unsupported"}


def test_the_user_can_raise_the_level_of_every_case(tmp_path, sabotage):
    settings = [*sabotage("threaded"), "MPI4PY_RC_THREAD_LEVEL=multiple"]
    finished = run(tmp_path, FUNNELED, *(f"--env={setting}" for setting in settings))
    assert finished.verdicts == ["fail"]
