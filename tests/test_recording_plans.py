"""From a recording to its tests, without MPI."""

import random
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from rmacheck.cases.scripts import scripts_in
from rmacheck.errors import InputError
from rmacheck.record.datatypes import CannotRun, buffer_of
from rmacheck.record.planning import Planner, plan_of, stored
from rmacheck.record.recording import CallUse, Epoch, Example, Recording, Remark, SequenceUse, Site, Sizes, WindowUse
from rmacheck.record.recording_file import read_recording, recording_text
from rmacheck.script.writing import script_text
from rmacheck.standard.layout import shape
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, admits

LOCK_ALL = Epoch("lock_all")
SUM = CallUse("accumulate", "SUM", "DOUBLE", (Example(1),), LOCK_ALL)
GET = CallUse("get", None, "BYTE", (Example(8),), LOCK_ALL)
WAYS = {
    "fence": ["fence", "fence NOSTORE NOPUT NOSUCCEED"],
    "start": ["complete"],
    "lock": ["unlock", "flush", "flush_all", "flush_local"],
    "lock_all": ["unlock_all", "flush", "flush_local_all"],
}
ACCESS = [
    *(Epoch("fence", given) for given in [(), ("NOPRECEDE",), ("NOSTORE", "NOPUT")]),
    *(Epoch(opening, given) for opening in ("start", "lock", "lock_all") for given in [(), ("NOCHECK",)]),
    Epoch("lock", exclusive=True),
]


def subjects(*calls, sequences=(), kind="allocate", ranks=2, sizes=("24 24",), **more):
    sizes = tuple(Sizes(tuple(map(int, text.split()))) if isinstance(text, str) else text for text in sizes)
    return Planner("app", multiple=False).subjects(WindowUse(kind, ranks, sizes, (), calls, tuple(sequences), **more))


def assert_runs(planned):
    for subject in planned:
        assert (subject.gaps, subject.misuse) == ([], None), subject.use
        assert subject.tests


def random_call(rng):
    call = rng.choice(list(CALLS))
    row = CALLS[call]
    op = rng.choice([op for op in OPERATORS if row.fetches or op != "NO_OP"]) if row.takes_op else None
    datatype = rng.choice([name for name in DATATYPES if not row.atomic or admits(call, op, name)])
    epoch = rng.choice([epoch for epoch in ACCESS if epoch.is_passive or not row.request])
    example = Example(rng.choice([0, 1, 6, 100, 50_000]), rng.choice(["plain", "vector", "negative_vector"]))
    ways = WAYS[epoch.opening] + (["testany"] if row.request else [])
    return CallUse(
        call,
        op,
        datatype,
        (Example(1) if row.single else example,),
        epoch,
        (rng.choice(["self", "other"]),),
        (rng.choice(ways),),
        rng.choice([1, 1, 5, 700]),
        rng.choice([1, 2]),
        threads=rng.random() < 0.2,
    )


def test_each_valid_call_gets_valid_tests_that_can_be_stored():
    rng = random.Random(1)
    for _ in range(60):
        kind, unit = rng.choice(["create", "allocate", "shared", "dynamic"]), rng.choice([1, 8, 12])
        sizes = [] if kind == "dynamic" else [Sizes((*rng.choices([96, 0, 200, 9000], k=2), 48), (unit,))]
        planned = subjects(random_call(rng), kind=kind, ranks=3, sizes=sizes)
        assert_runs(planned)
        for script in {test.script for subject in planned for test in subject.tests[:1] if test.script}:
            assert script_text(scripts_in(script_text(script), Path("stored"))[0]) == script_text(script)


def with_peers(epoch):
    if epoch.opening in ("start", "post"):
        exposed = [replace(epoch, others=2, exposed=True)] if epoch.opening == "start" else []
        return [replace(epoch, others=1), replace(epoch, own=True, others=2), epoch, *exposed]
    return [replace(epoch, others=1), replace(epoch, own=True)] if epoch.opening == "lock" else [epoch]


def test_each_sequence_of_epochs_gets_a_valid_test():
    rng = random.Random(1)
    access = [each for epoch in [*ACCESS, Epoch("fence", ("NOSUCCEED",), empty=True)] for each in with_peers(epoch)]
    posts = [Epoch("post", given, tested=not given) for given in [(), ("NOCHECK",), ("NOSTORE", "NOPUT")]]
    exposure = [each for epoch in posts for each in with_peers(epoch)]
    pairs = [*product(access, access), *product(exposure, exposure)]
    for first, then in rng.sample(pairs, 150):
        if first.opening == "fence" and (then.opening != "fence" or "NOPRECEDE" in then.assertions):
            first = replace(first, empty=True)
        sequence = SequenceUse(first, replace(then, empty=False), rng.random() < 0.5, rng.random() < 0.5)
        assert_runs(subjects(rng.choice([SUM, GET]), sequences=[sequence], ranks=rng.choice([3, 4, 100]))[2:])


def test_a_window_is_tried_in_its_exact_sizes_with_the_applications_own_call():
    window, _ = subjects(SUM, sizes=[Sizes((24, 0, 1 << 24), (8,))], ranks=3)
    assert [test.target for test in window.tests] == [2, 0]
    for test in window.tests:
        assert [segment[:2] for segment in test.program.windows[0].segments] == [(24, 8), (0, 8), (1 << 24, 8)]
        assert {(each.verb, each.op) for each in test.script.statements if each.verb in CALLS} == {
            ("accumulate", "SUM")
        }


def test_no_test_makes_a_shorter_call_than_the_application_did():
    use = replace(SUM, examples=(Example(100, "vector"), Example(300, "vector")))
    planned = subjects(use, sequences=[SequenceUse(LOCK_ALL, LOCK_ALL)], sizes=["4000 8"])
    calls = [each for subject in planned for test in subject.tests for each in test.script.statements if each.op]
    assert {(call.count, call.layout) for call in calls} == {(100, "vector"), (300, "vector")}
    assert_runs(planned)


def test_only_a_shared_target_is_raced_and_a_long_call_keeps_its_count():
    def matrix_cases(use):
        return [test.case.id for test in subjects(use)[1].tests if not test.script]

    assert matrix_cases(SUM) == []
    assert matrix_cases(replace(SUM, origins=2)) == [
        "atomicity/accumulate/SUM/DOUBLE/window=allocate,sync=lock_all,count=1,race=wide"
    ]
    assert matrix_cases(replace(GET, examples=(Example(1_000_003),))) == [
        "values/get/-/BYTE/window=allocate,sync=lock_all,count=1000003"
    ]


@pytest.mark.parametrize(
    ("use", "rule"),
    [
        (replace(SUM, op="BAND"), "USE-OP-TYPE"),
        (replace(SUM, op="NO_OP"), "USE-OP "),
        (replace(SUM, call="raccumulate", epoch=Epoch("fence")), "USE-PASSIVE-ONLY"),
        (replace(SUM, examples=(Example(6, "repeated_block"),)), "USE-NO-OVERLAP"),
    ],
)
def test_a_misuse_is_named_and_not_run(use, rule):
    application = stored(plan_of(Path("app.yaml"), Recording("app", windows=[WindowUse("create", 2, calls=(use,))])))
    assert [each["kind"] for each in application["uses"]] == ["window"]
    assert rule in application["misuse"][0]["why"]


def named(name, size):
    return {"name": f"MPI_{name}", "size": size, "extent": size}


def made(make, child, elements, extent, **more):
    return {"make": make, "of": [child], "size": elements * 4, "extent": extent * 4, **more}


INT = named("INT", 4)
COLUMN = made("vector", INT, 3, 9, numbers=[3, 1, 4])


@pytest.mark.parametrize(
    ("count", "node", "offsets"),
    [
        (2, COLUMN, [0, 4, 8, 9, 13, 17]),
        (2, made("resized", COLUMN, 3, 1), [0, 4, 8, 1, 5, 9]),
        (1, made("hvector", COLUMN, 6, 29, numbers=[2, 1, 80]), [0, 4, 8, 20, 24, 28]),
        (1, made("vector", INT, 3, 3, numbers=[3, 1, -1]), [0, -1, -2]),
        (1, made("indexed", INT, 3, 9, lengths=[1, 0, 2], places=[9, 5, 1]), [9, 1, 2]),
        (1, made("hindexed_block", INT, 4, 9, lengths=[2], places=[28, 0]), [7, 8, 0, 1]),
        (1, made("hindexed", INT, 2, 4, lengths=[1, 1], places=[(1 << 46) + 12, 1 << 46]), [3, 0]),
        (1, made("indexed_block", INT, 600, 1199, regular=[600, 1, 3, 2]), list(range(3, 1203, 2))),
        (1, made("subarray", INT, 4, 20, numbers=[4, 5, 2, 2, 1, 3], fortran=0), [8, 9, 13, 14]),
        (1, made("subarray", INT, 4, 20, numbers=[4, 5, 2, 2, 1, 3], fortran=1), [13, 14, 17, 18]),
    ],
)
def test_a_datatype_keeps_its_constructor_and_its_locations(count, node, offsets):
    buffer = buffer_of(count, node)
    found = shape(buffer.layout, buffer.elements)
    assert (found.offsets.tolist(), found.count, found.levels[-1].make) == (offsets, count, node["make"])


@pytest.mark.parametrize(
    "node",
    [
        made("hvector", INT, 2, 2, numbers=[2, 1, 6]),
        made("indexed", INT, 600, 5000),
        made("struct", INT, 3, 4, lengths=[1, 1], places=[0, 8]) | {"of": [INT, named("DOUBLE", 8)]},
    ],
)
def test_a_datatype_that_no_layout_matches_is_not_run(node):
    with pytest.raises(CannotRun):
        buffer_of(1, node)


def test_a_recording_reads_back_as_it_was(tmp_path):
    site = Site("src/a, b: [c].c:12 (f(int, int))", ("yes", "007"))
    call = replace(
        SUM, examples=(Example(2), Example(1000, "vector")), completions=("fence NOSTORE", "flush"), site=site
    )
    sequence = SequenceUse(Epoch("start", ("NOCHECK",), own=True, others=2, empty=True), LOCK_ALL, False, True, 5, site)
    sizes = (Sizes((8, 512), (8, 4)), Sizes((16,)), Sizes((384,)))
    window = WindowUse("create", 2, sizes, (("no_locks", "true"),), (call, GET), (sequence,), 3, site)
    recording = Recording("app 'a: b'", "MPICH 4.0", 2, True, [window], [Remark("a", "b")], [Remark("c", "d", 2, "e")])
    (tmp_path / "app.yaml").write_text(recording_text(recording))
    assert read_recording(tmp_path / "app.yaml") == recording


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("datatype: DOUBLE", "datatype: DUBLE"), "line 13: unknown datatype 'DUBLE'"),
        (("pending:", "pendng:"), "Did you mean pending"),
        (("epoch: lock_all", "epoch: lock_all NOCHEK"), "Did you mean NOCHECK"),
        (("count: 1", "count: [1, 2]"), "needs one value for count"),
        (("format: 1", "format: 2\nnew: key"), "Upgrade rmacheck"),
    ],
)
def test_a_mistake_in_an_edited_recording_is_named(tmp_path, edit, message):
    text = recording_text(Recording("app", windows=[WindowUse("create", 2, calls=(SUM,))]))
    (tmp_path / "app.yaml").write_text(text.replace(*edit))
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / "app.yaml")
