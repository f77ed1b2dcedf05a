"""The reducer and the probes, against made-up libraries that are no more than a predicate."""

from itertools import count
from pathlib import Path

import pytest

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.program_features import calls_of, parts_by_rank, uses_of
from rmacheck.cases.scripts import cases_of, registered, scripts_in, shipped_scripts
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.examples import example_of
from rmacheck.diagnose.probing import Prober
from rmacheck.explore.generator import LaunchKind, generate
from rmacheck.findings.claims import Failure
from rmacheck.findings.keys import key_of
from rmacheck.findings.titles import table_of, title_of
from rmacheck.findings.ways_round import Change, fixes
from rmacheck.reduce.observations import Observations
from rmacheck.reduce.order import sort_key
from rmacheck.reduce.reducer import Reducer
from rmacheck.reduce.scripts import as_stored, named, side_by_side, written_out

EXAMPLES = Path(__file__).parents[1] / "examples"


def is_valid(test):
    try:
        return isinstance(test, Case) or bool(compile_script(named(test)[0], {}, strict=test.is_straight))
    except InvalidProgram:
        return False


def library(*faults):
    """Each fault gives a test's symptom or whole outcome, or None."""

    def outcome(test):
        if not is_valid(test):
            return {"verdict": "not-run"}
        number, symptom = next(((at, fault(test)) for at, fault in enumerate(faults) if fault(test)), (0, None))
        if isinstance(symptom, str):
            verdict = symptom if symptom in ("crash", "hang") else "fail"
            return {"verdict": verdict, "symptom": symptom, "examples": [{"expected": "a", "observed": f"b{number}"}]}
        return symptom or {"verdict": "pass"}

    def run(tests, keep_going):
        outcomes = []
        for test in tests:
            outcomes.append(outcome(test))
            if "symptom" in outcomes[-1] and not keep_going:
                break
        return outcomes

    return Reducer(Observations(run))


def in_a_call(symptom, holds):
    return lambda test: symptom if any(call["count"] and holds(call) for call in calls_of(test)) else None


def using(symptom, *needed):
    return lambda test: symptom if set(needed) <= uses_of(test) else None


def least_of(reducer, test):
    test = written_out(parse_id(test)) if isinstance(test, str) else test
    return reducer.least(test, reducer.seen.outcome(test))


def key(reducer, test):
    return key_of(least := least_of(reducer, test), reducer.seen.way(least))


def probed(reducer, case_id):
    least = least_of(reducer, case_id)
    cause = Cause(key(reducer, case_id), reducer, {"first": least})
    cause.members.append(Failure(test := written_out(parse_id(case_id)), reducer.seen.outcome(test)["symptom"]))
    Prober(cause, {}, thorough=False).probe()
    return cause


def generated(*needed):
    drafts = (generate(1, number, LaunchKind(2 + number % 4, number % 3 == 0)) for number in range(150))
    return max((draft for draft in drafts if set(needed) <= uses_of(draft)), key=lambda draft: len(draft.lines))


LOGICAL = in_a_call("unchanged", lambda call: call["family"] == "logical" and call["integer"] and call["size"] >= 4)
DETOUR = "layouts/rget_accumulate/LXOR/LONG/window=dynamic,sync=lock_all,count=17,layout=vector"
PLAIN = "values/accumulate/{}/{}/window=create,sync=fence,count=1"


def test_a_case_a_race_and_a_program_of_one_fault_come_to_one_least_case():
    race = "atomicity/accumulate/LOR/UINT64_T/window=shared,sync=lock_all,count=256,race=wide"
    program = generated("op=logical", "type=signed64")
    fault = in_a_call("unchanged", lambda call: call["family"] == "logical" and call["integer"])
    assert {least_of(library(fault), test).id for test in (DETOUR, race, program)} == {PLAIN.format("LAND", "INT")}


def test_a_fault_that_needs_no_call_has_none_whether_a_case_or_a_program_met_it():
    fault, case = (
        using("hang", "lock=after_NOCHECK"),
        "sync/get_accumulate/SUM/DOUBLE/window=shared,sync=lock_after_nocheck,count=8",
    )
    assert not list(calls_of(least_of(library(fault), case)))
    assert key(library(fault), case) == key(library(fault), generated("lock=after_NOCHECK"))
    assert title_of(probed(library(fault), case).claims()) == "Hangs with a lock that follows one with MPI_MODE_NOCHECK"


@pytest.mark.parametrize(("needed", "most_steps"), [(["start=changing"], 8), (["poll"], 7)])
def test_a_program_keeps_what_its_failure_needs_and_loses_the_rest(needed, most_steps):
    large, reducer = generated(*needed), library(using("wrong_value", *needed))
    least = least_of(reducer, large)
    assert is_valid(least) and set(needed) <= uses_of(least) and sort_key(least) < sort_key(large)
    assert (least.ranks, len(least.windows)) == (2, 1)
    assert sum(len(part.statements) for _, part in parts_by_rank(least)) <= most_steps < len(large.lines)


def test_a_fault_that_needs_no_step_still_leaves_a_program_that_can_be_stored():
    assert as_stored(least_of(library(lambda test: "crash"), generated("poll")), "least").lines


def test_unlike_faults_stay_apart_though_each_fails_where_the_other_would_be_tried():
    sums = in_a_call("wrong_value", lambda call: (call["op"], call["datatype"]) == ("SUM", "LONG_DOUBLE"))
    halves = in_a_call("wrong_value", lambda call: call["datatype"] == "REAL2" and call["op"] in ("SUM", "MAX"))
    bits = in_a_call("unchanged", lambda call: call["family"] == "bitwise" and call["size"] == 8)
    reducer = library(sums, halves, bits, LOGICAL)
    pairs = [("SUM", "LONG_DOUBLE"), ("SUM", "REAL2"), ("BOR", "LONG"), ("LOR", "LONG")]
    assert len({key(reducer, PLAIN.format(*pair)) for pair in pairs}) == 4


def test_crashes_at_two_places_stay_apart_and_those_at_one_cost_no_second_reduction():
    def crash(place):
        return {"verdict": "crash", "symptom": "crash", "stack": [place, "MPI_Accumulate"]}

    def vectors(datatype, place):
        return in_a_call(crash(place), lambda call: call["derived"] and call["datatype"] == datatype)

    case = "layouts/accumulate/SUM/{}/window={},sync=fence,count=12,layout=vector"
    reducer = library(vectors("INT", "pack_int"), vectors("DOUBLE", "pack_double"))
    assert key(reducer, case.format("INT", "create")) != key(reducer, case.format("DOUBLE", "create"))
    unseen = parse_id(case.format("DOUBLE", "shared"))
    assert reducer.least(unseen, crash("pack_double")).datatype == "DOUBLE"
    assert not reducer.seen.seen(parse_id(case.format("DOUBLE", "shared").replace("12", "1")))


def test_one_fault_that_crashes_in_a_function_for_each_operator_and_type_stays_whole():
    def fault(test):
        if isinstance(test, Case) and test.axes.arguments == "bottom_origin" and test.op not in ("REPLACE", "NO_OP"):
            return {"verdict": "crash", "symptom": "crash", "stack": [f"{test.op}_{test.datatype}", "MPI_Accumulate"]}

    case = "layouts/accumulate/{}/window=create,sync=fence,count=12,arguments=bottom_origin"
    reducer = library(fault)
    assert (
        len({key(reducer, case.format(pair)) for pair in ("SUM/DOUBLE", "PROD/INT", "BOR/UINT8_T", "MAX/FLOAT")}) == 1
    )


def test_a_fault_of_some_types_does_not_slide_into_a_layout_that_fails_on_all():
    def having(name, holds):
        return lambda test: "unchanged" if isinstance(test, Case) and name in test.id and holds(test) else None

    of_pairs = having("origin_layout=", lambda case: case.datatype == "DOUBLE_INT")
    reducer = library(of_pairs, having("empty_contiguous_member", bool))
    case = "layouts/accumulate/MAXLOC/DOUBLE_INT/window=create,sync=fence,count=12,origin_layout=vector"
    assert least_of(reducer, case).datatype == "DOUBLE_INT"


def test_a_least_case_that_is_too_long_for_a_program_is_its_own_example():
    reducer = library(in_a_call("unchanged", lambda call: call["count"] > 60_000))
    example, _ = example_of(probed(reducer, "values/accumulate/SUM/INT/window=create,sync=fence,count=65537"))
    assert example.axes.count > 60_000


def test_a_title_names_no_window_on_which_the_case_would_be_invalid():
    def fault(test):
        asks = isinstance(test, Case) and test.axes.inquiry == "shared_query"
        return "refused" if asks and test.axes.window != "shared" else None

    case = "sync/accumulate/SUM/INT/window=create,sync=fence,count=8,inquiry=shared_query"
    assert probed(library(fault), case).claims().windows == ["create", "allocate"]


def test_wrong_data_does_not_slide_into_a_fault_of_the_window():
    def misaligned(test):
        return "misaligned" if {"address=small", "window=allocate"} <= uses_of(test) else None

    def astray(test):
        return "unchanged" if {"address=odd_size", "window=allocate"} <= uses_of(test) else None

    case = "sync/accumulate/SUM/INT/window=allocate,sync=fence,count=8,address=odd_size"
    assert least_of(library(misaligned, astray), case).axes.address == "odd_size"


def test_a_fault_of_the_window_does_not_split_that_of_a_call():
    def astray(test):
        return "unchanged" if {"address=small", "target_rank=higher"} <= uses_of(test) else None

    reducer = library(astray, lambda test: "misaligned" if "address=small" in uses_of(test) else None)
    case = "sync/accumulate/{}/INT/window={},sync=fence,count=1,target_rank=higher,address=small"
    assert least_of(reducer, case.format("SUM", "shared")) == least_of(reducer, case.format("REPLACE", "create"))


def test_a_failure_that_does_not_come_again_has_no_least_test():
    failure = {"verdict": "fail", "symptom": "wrong_value"}
    for case in (parse_id(DETOUR), cases_of(shipped_scripts()["fence-assertions"])[0]):
        assert library().least(written_out(case), failure) is None


def test_a_title_is_the_same_from_any_case_and_names_what_only_a_detour_reaches():
    def fault(call):
        direct = call["window"] in ("allocate", "shared") or call["target"] == "self"
        return call["family"] == "extremum" and call["datatype"] == "OFFSET" and direct

    cause = probed(
        library(in_a_call("wrong_value", fault)), "values/accumulate/MIN/OFFSET/window=shared,sync=pscw,count=8"
    )
    assert title_of(cause.claims()) == "Wrong values from MAX or MIN on OFFSET"
    titles = {title_of(probed(library(LOGICAL), each).claims()) for each in (DETOUR, PLAIN.format("LOR", "UNSIGNED"))}
    assert titles == {"Wrong values from LAND, LOR or LXOR on 32-bit or 64-bit integers"}


def test_a_bound_in_bytes_and_a_crash_on_another_type_are_found_from_one_case():
    def long_fetch(datatype):
        return lambda call: call["fetches"] and call["datatype"] == datatype and call["bytes"] > 4096

    reducer = library(in_a_call("wrong_fetch", long_fetch("FLOAT")), in_a_call("crash", long_fetch("LONG_DOUBLE")))
    cause = probed(reducer, "values/rget_accumulate/SUM/FLOAT/window=shared,sync=lock_all,count=5003")
    assert title_of(cause.claims()) == (
        "Wrong values, or a crash or hang, from fetching calls on FLOAT or LONG_DOUBLE, with more than 4,000 bytes"
    )
    table = {
        name: (fails, passes) for name, fails, passes in table_of(cause.evidence(), cause.cleared, cause.failing_counts)
    }
    assert "1,025" in table["count"][0] and "1,024" in table["count"][1]
    assert not any(set(fails) & set(passes) for fails, passes in table.values())


def test_a_way_round_that_leaves_one_case_failing_fixes_none():
    def fault(call):
        return call["op"] == "MAX" and (call["window"] == "create" or call["count"] > 100)

    seen = library(in_a_call("wrong_value", fault)).seen
    short, long = parse_id(PLAIN.format("MAX", "INT")), parse_id(PLAIN.format("MAX", "INT") + "000")
    assert fixes(Change("window", "allocate"), short, [short], seen) == 1
    assert fixes(Change("window", "allocate"), short, [short, long], seen) == 0


def test_a_way_round_is_not_offered_where_a_like_call_has_crashed_and_this_one_was_lucky():
    reducer = library(in_a_call("crash", lambda call: call["window"] == "create" and call["sync"] == "lock_all"))
    case = parse_id("values/accumulate/MAXLOC/DOUBLE_INT/window=create,sync=lock_all,count=8")
    assert reducer.seen.way(case) == "crash"
    assert fixes(Change("sync", "fence"), case, [case], reducer.seen) == 0
    assert fixes(Change("window", "allocate"), case, [case], reducer.seen) == 1


def test_a_crash_in_the_allocator_gets_no_way_round():
    overrun = {"verdict": "crash", "symptom": "crash", "stack": ["abort", "_int_free", "MPI_Accumulate"]}
    reducer = library(in_a_call(overrun, lambda call: call["window"] == "create"))
    case = parse_id(PLAIN.format("SUM", "INT"))
    assert fixes(Change("window", "allocate"), case, [case], reducer.seen) == 0


def test_a_way_round_must_fix_a_program_every_time():
    turns, program = count(1), written_out(parse_id("programs/post-ahead-of-an-empty-epoch/window=create"))
    reducer = library(lambda test: "hang" if "window=create" in uses_of(test) or next(turns) > 6 else None)
    assert fixes(Change("window", "allocate"), program, [program], reducer.seen) == 0


def test_every_shipped_program_can_be_written_out_and_run_side_by_side():
    for script in shipped_scripts().values():
        test = written_out(cases_of(script)[-1])
        assert is_valid(test) and test.ranks == script.ranks
    pair = written_out(cases_of(shipped_scripts()["post-assertions"])[0])
    copies = side_by_side(pair, 4)
    assert is_valid(copies) and [window.ranks for window in copies.windows] == [(0, 1), (2, 3)]


def test_a_program_that_branches_keeps_its_steps():
    (script,) = scripts_in((EXAMPLES / "ticket_lock.yaml").read_bytes(), Path("ticket_lock.yaml"))
    with registered(script):
        test = written_out(cases_of(script)[-1])
    least = least_of(library(using("lost_update", "contention", "call=put")), test)
    assert (least.lines, least.windows[0].kind) == (script.lines, "create")


def test_a_title_names_no_window_that_cannot_be_made():
    def refused(test):
        return "no_window" if "window=shared" in uses_of(test) else None

    wrong = in_a_call("unchanged", lambda call: call["op"] == "BOR" and call["window"] in ("create", "dynamic"))
    assert probed(library(refused, wrong), PLAIN.format("BOR", "INT")).claims().windows == ["create", "dynamic"]
