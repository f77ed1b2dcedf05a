"""One pure function turns a case into a plan, which both the ranks and the C reproducers follow."""

from rmacheck.cases.case import Case
from rmacheck.compile.addressing import place_window
from rmacheck.compile.parts import Plan, Traffic
from rmacheck.compile.race import Race, race_for
from rmacheck.compile.traffic import traffic_for
from rmacheck.standard.representation import Representation, usual_representation


def make_plan(case: Case, element: Representation | None = None, ranks: int = 2) -> Plan[Traffic] | Plan[Race]:
    """`element` is the type's representation in the library at hand; `ranks` may contend in a race."""
    element = element or usual_representation(case.datatype)
    if case.axes.contest:
        race = race_for(case, element, ranks)
        return Plan(case, race, *place_window(case.axes, race.target_bytes, element.extent))
    traffic = traffic_for(case, element)
    regions = traffic.regions if case.axes.address == "regions" else ()
    return Plan(case, traffic, *place_window(case.axes, traffic.target_bytes, element.extent, regions))
