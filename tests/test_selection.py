"""Every word of a selection selects something, and means one thing."""

import re

import pytest
from test_cli import CASE

from rmacheck.cases.selection import Selection, select
from rmacheck.errors import InputError


def site(*patterns, **filters):
    return select(Selection(list(patterns), {name: [text] for name, text in filters.items()}, "site"))


@pytest.mark.parametrize(
    ("patterns", "filters", "blamed"),
    [
        ([], {"count": "1,77777"}, "--count 77777"),
        ([], {"op": "SUM,BAND", "datatype": "DOUBLE"}, "--op BAND"),
        ([], {"layout": "plain,vector", "suite": "ordering"}, "--layout vector"),
        (["values/*/SUM/INT", "values/*/SUM/DOUBEL"], {}, "values/*/SUM/DOUBEL"),
        ([CASE, "values/*/SUM/DOUBEL"], {}, "values/*/SUM/DOUBEL"),
        (["values", "layouts"], {"suite": "values"}, "layouts"),
        ([CASE], {"op": "SUM"}, "--op SUM"),
    ],
)
def test_a_word_that_selects_nothing_is_named(patterns, filters, blamed):
    with pytest.raises(InputError, match=f"^{re.escape(blamed)} selects no case"):
        site(*patterns, **filters)


def test_a_group_needs_only_one_member_with_a_case():
    assert {case.op for case in site(op="all", datatype="DOUBLE", suite="values")} >= {"SUM", "MAX"}


def test_a_file_is_read_even_if_only_whole_ids_run(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        select(Selection([CASE], files=[tmp_path / "missing.yaml"]))


@pytest.mark.parametrize("counts", ["5,003", "16,384", "1,8,5,003", "1,000,000"])
def test_a_comma_that_may_lie_within_a_number_is_refused(counts):
    with pytest.raises(InputError, match=f"{counts} is ambiguous"):
        site(count=counts)
    with pytest.raises(InputError, match=f"{counts} is ambiguous"):
        site(CASE.replace("count=8", f"count={counts}"))


@pytest.mark.parametrize("counts", ["1,8", "1, 8", "8,1,8"])
def test_a_plain_list_needs_no_spaces(counts):
    assert {case.axes.count for case in site(count=counts)} == {1, 8}
