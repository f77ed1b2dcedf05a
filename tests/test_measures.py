"""A datatype's size and extents are checked against the library, and a misfit is put down to the right party."""

import ctypes

import pytest

from rmacheck.check import measures
from rmacheck.check.measures import Measures, assumed, in_c, misfit
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import DATATYPES

AS_ON_I386 = Measures(12, (0, 12), (0, 12))


@pytest.mark.skipif(ctypes.sizeof(ctypes.c_void_p) < 8, reason="32-bit platforms align less")
def test_the_cases_lay_every_c_type_out_as_the_compiler_does():
    of_c = [datatype for datatype in DATATYPES.values() if not datatype.ask]
    assert [in_c(datatype) for datatype in of_c] == [assumed(usual_representation(datatype.name)) for datatype in of_c]


def test_a_layout_that_is_not_cs_is_the_librarys_fault_and_one_that_is_cs_is_our_limit(monkeypatch):
    arguments = DATATYPES["DOUBLE_INT"], usual_representation("DOUBLE_INT"), AS_ON_I386
    monkeypatch.setattr(measures, "in_c", lambda _: Measures(12, (0, 16), (0, 12)))
    assert misfit(*arguments)[1] == "library"
    monkeypatch.setattr(measures, "in_c", lambda _: AS_ON_I386)
    assert misfit(*arguments)[1] == "rmacheck"
