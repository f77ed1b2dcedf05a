"""Runs tests through a given function, and remembers what each showed."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice

from rmacheck.cases.case import Case
from rmacheck.cases.program_features import Test
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, OF_THE_WINDOW
from rmacheck.reduce.edits import is_derived
from rmacheck.reduce.scripts import content_of
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS

# Gives the outcomes of some first tests, at least one. Unless told to keep going, it stops at the first failure.
Run = Callable[[Sequence[Test], bool], list[Outcome]]
DEADLY = ("crash", "hang")
WRONG = "wrong"
_OWN_WAYS = (*DEADLY, *OF_THE_WINDOW, "refused", "callbacks")
_ASSERTION = re.compile(r"\w+\.c\w*\b.{0,12}\d+")
_OF_THE_ALLOCATOR = re.compile(r"(_int_|__libc_)?((m|c|re)alloc|c?free|memalign)|malloc_\w+")  # glibc's functions
_CASES_AT_ONCE, _PROGRAMS_AT_ONCE = 48, 6
_MOST_TRIES, _TRIES_AT_ONCE, _SECONDS_TO_RECUR = 200, 10, 2.0
_STEADY = 4  # failures in a row
_SHORTER = 16  # a call that is this many times shorter than one that died may still die


def way_of(outcome: Outcome) -> str | None:
    """Returns how a test failed, or None. All wrong data is one way, since one fault shows as each such symptom."""
    if outcome["verdict"] not in FAILING:
        return None
    return outcome["symptom"] if outcome["symptom"] in _OWN_WAYS else WRONG


def crash_site(outcome: Outcome) -> tuple[str, ...]:
    """Returns the line of the library's failed assertion, or else the stack. It is empty if neither is known."""
    if outcome["verdict"] != "crash":
        return ()
    assertion = _ASSERTION.search(outcome.get("log", "").partition("\n")[0])
    return (assertion[0],) if assertion else tuple(outcome.get("stack", ()))


def crashed_in_the_allocator(outcome: Outcome) -> bool:
    """That is where a corrupt heap shows, often long after the call that overran a block."""
    return outcome["verdict"] == "crash" and any(map(_OF_THE_ALLOCATOR.fullmatch, outcome.get("stack", ())))


def identity(test: Test) -> Hashable:
    """Tests that differ only in their name or suite do the same."""
    return test[1:] if isinstance(test, Case) else content_of(test)


def _place(test: Test) -> tuple[Hashable, Hashable]:
    """Its identity in two parts that many cases share, since a key for each case of `full` would take 40 MB."""
    return (test[1:4], test.axes) if isinstance(test, Case) else (None, content_of(test))


def _data_path(case: Case) -> Hashable:
    return usual_representation(case.datatype), case.axes.window, case.axes.target, CALLS[case.call].atomic


class Observations:
    def __init__(self, run: Run, earlier: Iterable[tuple[Case, Outcome]] = ()) -> None:
        """The `earlier` outcomes were seen under the same conditions, so their cases are not tried again."""
        self._run = run
        self._seen = defaultdict[Hashable, dict[Hashable, Outcome]](dict)  # by the two parts of `_place`
        self._tried: set[Hashable] = set()
        self._deaths: dict[Hashable, list[Case]] = {}
        self.refused_windows: set[str | None] = set()  # kinds that could not be made
        self.tries = 1  # that a test gets before it counts as passing
        for case, outcome in earlier:
            self.note(case, outcome)

    def note(self, test: Test, outcome: Outcome) -> None:
        head, rest = _place(test)
        self._seen[head][rest] = outcome
        if outcome.get("symptom") == "no_window":
            kinds = {test.axes.window} if isinstance(test, Case) else {window.kind for window in test.windows}
            self.refused_windows |= kinds if len(kinds) == 1 else set()
        if outcome["verdict"] in DEADLY and isinstance(test, Case) and test.suite == "values" and not is_derived(test):
            self._deaths.setdefault(_data_path(test), []).append(test)

    def may_die(self, test: Test) -> bool:
        """Whether a plain call on such data has died, so that this one is likely to cost a launch."""
        return isinstance(test, Case) and any(
            CALLS[test.call].fetches >= CALLS[dead.call].fetches
            and test.axes.count >= min(dead.axes.count, max(dead.axes.count // _SHORTER, 2))
            for dead in self._deaths.get(_data_path(test), ())
        )

    def _try(self, tests: Sequence[Test], *, keep_going: bool) -> list[Outcome]:
        outcomes = self._run(tests, keep_going)
        for test, outcome in zip(tests, outcomes):
            self.note(test, outcome)
            self._tried.add(identity(test))
        return outcomes

    def seen(self, test: Test) -> Outcome | None:
        head, rest = _place(test)
        return self._seen[head].get(rest)

    def was_tried(self, test: Test) -> bool:
        """Whether its outcome comes from an experiment, and not from the run."""
        return identity(test) in self._tried

    def try_some(self, tests: Sequence[Test]) -> None:
        """Runs them up to the first death, or as far as one launch suits them."""
        self._try(list({identity(test): test for test in tests}.values()), keep_going=True)

    def outcomes(self, tests: Sequence[Test]) -> list[Outcome]:
        while untried := [test for test in tests if not self.seen(test)]:
            self.try_some(untried)
        return [self._seen[head][rest] for head, rest in map(_place, tests)]

    def outcome(self, test: Test) -> Outcome:
        return self.seen(test) or self.outcomes([test])[0]

    def way(self, test: Test) -> str | None:
        return way_of(self.outcome(test))

    def passes(self, test: Test) -> bool:
        return self.outcome(test)["verdict"] == "pass"

    def failing(self, tests: Iterable[Test]) -> Iterator[Test]:
        """Yields those that fail. Nothing is run beyond the one that is taken."""
        rest, ahead = iter(tests), list[Test]()
        while ahead := ahead or list(islice(rest, 1)):
            if not self.seen(ahead[0]) and self.tries > 1:
                self._try([ahead[0]] * self.tries, keep_going=False)
            elif not self.seen(ahead[0]):
                at_once = _CASES_AT_ONCE if isinstance(ahead[0], Case) else _PROGRAMS_AT_ONCE
                ahead += islice(rest, max(at_once - len(ahead), 0))
                known = (at for at, test in enumerate(ahead) if (seen := self.seen(test)) and way_of(seen))
                self._try([test for test in ahead[: next(known, None)] if not self.seen(test)], keep_going=False)
            if self.way(test := ahead.pop(0)):
                yield test

    def fails_steadily(self, test: Test, way: str | None) -> bool:
        """Runs it several times more, so that a failure that is certain does not give way to a rare one."""
        rounds = _STEADY - 1 if self.tries == 1 else 1
        return all(way_of(self._run([test] * self.tries, False)[-1]) == way for _ in range(rounds))

    def passes_steadily(self, test: Test) -> bool:
        return self._run([test] * _TRIES_AT_ONCE, False)[-1]["verdict"] == "pass"

    def tries_to_fail(self, test: Test, way: str | None) -> int | None:
        """Runs it until it has failed a few times. Returns how many tries make it fail surely, or None if none did."""
        failures, tried, began, last = 0, 0, None, None
        while failures < (1 if way in DEADLY else _STEADY) and tried < _MOST_TRIES:
            outcomes = self._try([test] * _TRIES_AT_ONCE, keep_going=False)
            tried, began = tried + len(outcomes), began or time.monotonic()
            if way_of(outcomes[-1]):
                failures, last = failures + 1, outcomes[-1]
            if time.monotonic() - began > _SECONDS_TO_RECUR:
                break
        if not last:
            return None
        self.note(test, last)
        return 1 if tried == failures else min(3 * tried // failures, _MOST_TRIES // 2)
