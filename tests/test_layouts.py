"""Layouts with listed arguments, and array sections, reach the elements that numpy and Fortran would."""

import numpy as np
import pytest

from rmacheck.cases.case import parse_id
from rmacheck.cases.legality import why_illegal
from rmacheck.errors import InputError
from rmacheck.standard.layout import in_section, shape


@pytest.mark.parametrize("order", ["forward", "fortran"])
def test_a_listed_subarray_is_numpys(order):
    letter = "F" if order == "fortran" else "C"
    taken = np.arange(480).reshape((8, 6, 10), order=letter)[0:2, 1:4, 2:6].ravel(letter)
    assert shape(f"subarray:sizes=8.6.10:subsizes=2.3.4:starts=0.1.2:order={order}", 24).offsets.tolist() == list(taken)


@pytest.mark.parametrize(
    ("layout", "offsets"),
    [
        ("indexed:at=0.9.4:lengths=2.0.3", [0, 1, 4, 5, 6]),
        ("hvector:stride=7:holds=2+resized:extent=1", [0, 7, 1, 8, 2, 9]),
        ("reversed_resized", [0, -1, -2]),
        ("repeated_resized", [0, 0, 0]),
    ],
)
def test_listed_arguments_give_these_offsets(layout, offsets):
    assert shape(layout, len(offsets)).offsets.tolist() == offsets


@pytest.mark.parametrize(
    "layout", ["subarray:sizes=4:subsizes=3:starts=2", "indexed:at=0.1:lengths=2.1", "resized:extent=-1+vector"]
)
def test_an_impossible_layout_is_refused(layout):
    with pytest.raises(InputError):
        shape(layout, 6)


@pytest.mark.parametrize("layout", ["hvector:stride=2:holds=2+resized:extent=1", "repeated_resized"])
def test_a_target_whose_elements_coincide_is_no_case(layout):
    case = parse_id(f"layouts/put/-/INT/window=create,sync=fence,count=6,layout={layout}")
    assert "USE-NO-OVERLAP" in why_illegal(case)


def test_a_datatype_applies_to_the_elements_of_a_section():
    section = np.arange(24).reshape((8, 3), order="F")[::2, ::-1].ravel("F")
    made = in_section(shape("vector", 8), ((4, 2, 0), (0, -1, 0)))
    assert made.offsets.tolist() == section[[0, 1, 3, 4, 6, 7, 9, 10]].tolist()
