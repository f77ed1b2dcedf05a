"""Reruns parts of a launch whose death no case could be charged with, and records what the reruns showed."""

from collections.abc import Callable

from rmacheck.cases.case import Case
from rmacheck.launch.endings import Ending
from rmacheck.launch.tracing import OutOfReruns, Tracer
from rmacheck.results.deaths import IN_A_CASE, Death
from rmacheck.results.expectations import Expectations

_RERUNS_OF_A_RED_RUN = 12  # they can no longer change its status
_COST_OF_A_HANG = 4  # in reruns
_MOST_SUSPECTS = 20
_MOST_LISTED = 50


def new_death(batch: list[Case], ending: Ending, launch: int) -> Death:
    during = ending.phase or (IN_A_CASE if ending.finished < len(batch) else "MPI_Finalize")
    death: Death = {
        "verdict": ending.kind,
        "launch": launch,
        "during": during,
        "case": batch[ending.finished if during == IN_A_CASE else max(ending.finished - 1, 0)].id,
        "cases_before": ending.finished,
        "first_case": batch[0].id,
        "suspects": [case.id for case in reversed(ending.suspects[-_MOST_SUSPECTS:])],
        "detail": ending.detail,
        "log": ending.log[:1000],
    }
    return {**death, **ending.stacks}


class DeathTracer:
    def __init__(self, expectations: Expectations, rerun: Callable[[list[Case], Case, dict[str, str]], Ending]) -> None:
        """`rerun` takes some cases, one whose kind of launch they are to have, and settings."""
        self._expectations, self._rerun = expectations, rerun
        self._reruns_left = _RERUNS_OF_A_RED_RUN

    def trace(
        self, death: Death, batch: list[Case], ending: Ending, heap_now: dict[str, str], *, run_is_red: bool
    ) -> list[Case] | None:
        """Completes the death's record. Returns the cases that it needs, if they were found."""
        earlier = batch[: ending.finished]
        victim = batch[ending.finished : ending.finished + 1] if death["during"] == IN_A_CASE else []

        def expected(case: Case) -> bool:
            return self._expectations.excusing(case, ending.kind) is not None

        def dies(part: list[Case]) -> int | None:
            if run_is_red and self._reruns_left <= 0:
                raise OutOfReruns
            heaps = [heap_now]
            if part == earlier and ending.settings != heap_now:
                heaps.append(ending.settings)  # the whole launch also gets a try under the settings that it died with
            for heap in heaps:
                again = self._rerun(part + victim, batch[0], heap)
                self._reruns_left -= _COST_OF_A_HANG if again.kind == "hang" else 1
                if again.kind == "stopped":
                    raise OutOfReruns
                if again.kind == ending.kind:
                    return len(part) if again.phase else again.finished
            return None

        harmless_alone = death["during"] != "MPI_Finalize"
        recurred, needs = Tracer(earlier, dies).trace(ending.suspects, expected, harmless_alone=harmless_alone)
        if recurred is not None:
            death["recurred"] = recurred
        if needs is not None and (len(needs) <= _MOST_LISTED or all(map(expected, needs))):
            death["needs"] = [case.id for case in needs]
        # A stall or a kill that does not come back looks just like a busy machine, or one that is short of memory.
        death["due_to"] = "library" if recurred or ending.self_inflicted else "machine"
        return needs
