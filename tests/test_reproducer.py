"""The text of the C reproducers. tests/launches/test_reproducers.py compiles and runs them."""

import math
import re
from fractions import Fraction

import pytest

from rmacheck.cases.selection import legal_case
from rmacheck.emit.c.layouts import DerivedTypes
from rmacheck.emit.c.values import Spelling
from rmacheck.emit.reproducer import reproducer
from rmacheck.program.contents import noise
from rmacheck.program.formula import picked_row
from rmacheck.standard import layout
from rmacheck.standard.recipe import NAMED, fits
from rmacheck.standard.representation import Representation, Scalar, usual_representation
from rmacheck.standard.tables import DATATYPES, SYNC_MODES, clauses

PLAIN = "values/accumulate/SUM/INT/window=create,sync=fence,count=1"
SPELT_OUT = [
    "indexed:block=2:at=7.0.3",
    "struct:block=3:gap=1:order=backward",
    "hindexed:block=2:order=shuffled:holds=5+resized:gap=1",
    "vector:gap=1:order=backward:holds=2+subarray:block=2:gap=1:start=2:holds=6+darray:block=2",
]


def render(case_id, **options):
    return reproducer(legal_case(case_id), **options)


def top_comment(source):
    return " ".join(source.partition("*/")[0].replace("\n *", " ").split())


def code(source):
    return source.partition("*/")[2]


def evaluate(expression, **names):
    """A C expression that divides no negative number."""
    return eval(expression.replace("/", "//"), names)


@pytest.mark.parametrize(
    "text", ["*/ int x; /*", "??/", "a\\", "*\\\n/", "\x00\x1b\r\n#error", "{{ 7 * 7 }}\u202e", "/"]
)
def test_hostile_text_stays_in_the_comment(text):
    source = render(PLAIN, notes=[text, f"{text} " * 80], launch=text, name=text)
    comment = source.partition("*/")[0]
    assert code(source) == code(render(PLAIN))
    assert re.fullmatch(r"[ -~\n]*", comment)
    assert not re.search(r"/\*|\?\?|\\|49", comment[2:])


def test_the_comment_says_what_is_checked_and_how_to_run_it():
    comment = top_comment(render(PLAIN, edition=(3, 1), notes=["Seen on A."], launch="srun", name="bug"))
    clause = clauses()["ACC-PREDEFINED-OP"]
    for text in (
        PLAIN,
        clause.cite((3, 1)),
        clause.says,
        "Seen on A.",
        "mpicc -Wall -Werror bug.c -o bug",
        "srun ./bug",
    ):
        assert text in comment
    assert "never a failure" not in comment


@pytest.mark.parametrize(
    "case_id",
    [
        "open/accumulate/SUM/UINT8_T/window=create,sync=fence,count=64,point=overflow",
        "erroneous/accumulate/SUM/INT/window=create,sync=lock_all,count=1,misuse=user_op",
        "values/accumulate/SUM/UINT8_T/window=create,sync=fence,count=1,operands=200:100",
    ],
)
def test_what_the_standard_leaves_open_is_never_called_a_failure(case_id):
    source = render(case_id)
    assert "never a failure" in top_comment(source)
    assert "never a failure" in code(source)


def test_an_interpretation_is_declared():
    source = render("atomicity/get_accumulate/SUM/INT/window=create,sync=fence,count=1,race=mixed_calls")
    assert clauses()["OPEN-CALL-MIX"].interpretation in top_comment(source)


def test_only_threads_ask_for_threads():
    threaded = render("atomicity/accumulate/SUM/INT/window=create,sync=fence,count=1024,race=threads")
    assert "-pthread" in top_comment(threaded)
    assert "MPI_THREAD_MULTIPLE" in threaded
    assert "thread" not in render(PLAIN).casefold()


def test_a_plain_case_holds_only_what_it_needs():
    source = code(render(PLAIN))
    assert source.count("\n") <= 130
    assert source.count("MPI_Accumulate(") == 1
    assert not re.search("result|MPI_Type_|MPI_Group|MPI_Info|MPI_Request", source)


@pytest.mark.parametrize(
    "case_id",
    [
        "values/get_accumulate/MAX/UINT8_T/window=create,sync=fence,count=3000017",
        "values/accumulate/SUM/UINT8_T/window=create,sync=fence,count=2147483650",
        "layouts/get_accumulate/SUM/INT/window=create,sync=fence,count=100000,layout=hindexed,result_layout=nested",
        "requests/raccumulate/SUM/INT/window=create,sync=lock_all,count=1,completion=waitany,pending=10000",
        "atomicity/accumulate/SUM/INT/window=create,sync=fence,count=50000,race=assembly",
    ],
)
def test_programs_stay_short_at_large_counts(case_id):
    source = render(case_id)
    assert source.count("\n") < (290 if "race=" in case_id else 220)  # a race brings the judge of serial orders
    assert len(source) < 16_000


@pytest.mark.parametrize(
    ("axis", "call", "defines"),
    [
        ("", " MPI_Accumulate(", True),
        (",entry=int", " MPI_Accumulate(", False),
        (",entry=large", " MPI_Accumulate_c(", False),
        (",entry=pmpi", " PMPI_Accumulate(", False),
        (",target=proc_null", " MPI_Accumulate(", False),
    ],
)
def test_the_entry_point_is_the_one_that_the_ranks_take(axis, call, defines):
    source = render(PLAIN + axis)
    assert call in source
    assert ("#define MPI_Accumulate MPI_Accumulate_c" in source) == defines


@pytest.mark.parametrize("sync", SYNC_MODES)
def test_synchronisation_follows_the_steps(sync):
    source = render(f"sync/accumulate/SUM/INT/window=create,sync={sync},count=1")
    made = [name.casefold() for name in re.findall(r"MPI_(?:Win_(\w+)|(?=Barrier))", source)]
    steps = [step.action.removesuffix("_own") for step in SYNC_MODES[sync].steps]
    local = ("store", "calls", "collect", "load", "pause")
    assert [name or "barrier" for name in made[1:-1]] == [action for action in steps if action not in local]


@pytest.mark.parametrize("name", [*filter(NAMED.get, NAMED), *SPELT_OUT])
def test_offset_formulas_match_the_model(name):
    for count in (count for count in (1, 12, 60, 301) if fits(name, count)):
        shape = layout.shape(name, count)
        (made,) = DerivedTypes([("target", Spelling("INT", usual_representation("INT")), shape)]).all
        listed = {f"{construction.name}_blocks": construction.level.at for construction in made.constructions}
        listed |= {f"{construction.name}_round": construction.cycle_places for construction in made.constructions}
        formula = " + ".join(made.offset_terms)
        assert [evaluate(formula, i=i, **listed) for i in range(count)] == shape.offsets.tolist()


def test_rows_and_noise_match_the_model():
    source = render("values/accumulate/SUM/INT/window=create,sync=fence,count=5003")
    row = re.search(r"long pick\(.*return (.*);", source)[1]
    byte = re.search(r"cells\)\[i\] = (.*);", source)[1]
    seed = int(re.search(r"fill_with_noise\(&origin.*, (\d+)\);", source)[1])
    positions, filler = range(0, 70_000, 97), noise(seed, 70_000)
    assert [evaluate(row, position=n, rows=11) for n in positions] == [picked_row(n, 11) for n in positions]
    assert [evaluate(byte, i=n, seed=seed) % 256 for n in positions] == [filler[n] for n in positions]


@pytest.mark.parametrize(
    ("datatype", "value", "literal"),
    [
        ("INT64_T", -(1 << 63), "INT64_MIN"),
        ("INTEGER16", -(1 << 64), "WIDE(0xffffffffffffffff, 0x0)"),
        ("DOUBLE", -0.0, "-0.0"),
        ("DOUBLE", -math.inf, "-INFINITY"),
        ("FLOAT", 1 + Fraction(1, 1 << 23), "0x1.000002p0"),
        ("DOUBLE_INT", (Fraction(1, 4), -3), "{0.25, -3}"),
    ],
)
def test_literals_are_exact(datatype, value, literal):
    assert Spelling(datatype, usual_representation(datatype)).literal(value) == literal


def test_every_datatype_has_a_c_type():
    for name in DATATYPES:
        assert Spelling(name, usual_representation(name)).definition


def test_the_library_decides_how_a_fortran_type_is_held():
    element = Representation("scalar", (Scalar("logical", 8, true=-1),))
    source = render("values/accumulate/LOR/LOGICAL/window=create,sync=fence,count=1", element_of=lambda _: element)
    assert "typedef int64_t element;" in source
    assert "after[] = {0, -1, -1, -1}" in source
