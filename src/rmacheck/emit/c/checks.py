"""How C records and judges what takes several ranks' views: outcomes, and serial orders."""

from itertools import pairwise
from typing import NamedTuple

from rmacheck.emit.c.data import Definition, initialiser
from rmacheck.emit.c.layouts import times, total
from rmacheck.emit.c.naming import Naming
from rmacheck.emit.c.text import counting, under
from rmacheck.emit.c.values import Spelling
from rmacheck.program.form import ANY_TRUE, OWN, Argument, Load, Note, OneOf, Read, SerialOrder, Store
from rmacheck.program.formula import INDEX, offset
from rmacheck.standard import oracle
from rmacheck.standard.tables import CALLS, OPERATORS

_THREADS_OF_A_RANK = 8
_COMPLEX = {
    "SUM": "({name}){{a.real + b.real, a.imag + b.imag}}",
    "PROD": "({name}){{a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real}}",
}


class History(NamedTuple):
    """What the template needs to know of the calls that are noted on one datatype."""

    spelling: Spelling
    arrays: list[str]
    effects: dict[str, str]  # by name, what each makes of the value `a` and the operand `b`
    as_truth: bool
    some_fetch: bool
    all_fetch: bool
    pairs_may_tear: bool


def _effect(op: str | None, spelling: Spelling) -> str:
    if op is None:
        return "a == call->compare ? b : a"
    if spelling.element.form == "complex" and op in _COMPLEX:
        return _COMPLEX[op].format(name=spelling.name)
    return OPERATORS[op].c


def _position(read: Read) -> str:
    """The cell of its array that the read gives to the outcome number `i`."""
    cells = [read.load.at + position for position in read.positions]
    steps = {b - a for a, b in pairwise(cells)} or {0}
    if len(steps) == 1:
        return total(cells[0], times(steps.pop(), "i"))
    return f"((long[]){initialiser(list(map(str, cells)))})[i]"


class CheckPrinter:
    def __init__(self, naming: Naming) -> None:
        self._naming, checks = naming, naming.program.checks
        self._outcomes = {f"seen{number}": check for number, check in enumerate(checks, 1) if isinstance(check, OneOf)}
        self._orders = [check for check in checks if isinstance(check, SerialOrder)]
        names = dict.fromkeys(naming.program.arrays[check.last.array].datatype for check in self._orders)
        self.histories = {name: self._history(naming.spellings[name]) for name in names}

    def _history(self, spelling: Spelling) -> History:
        arrays = [check.last.array for check in self._orders if self._naming.spelling(check.last.array) is spelling]
        notes = (step for step in self._naming.steps if isinstance(step, Note))
        calls = [(CALLS[each.call.name], each.call.op) for each in notes if each.call.arguments.target.array in arrays]
        ops = dict.fromkeys(about.effect(op) for about, op in calls)
        return History(
            spelling,
            arrays,
            {op or "SWAP": _effect(op, spelling) for op in ops},
            any(map(oracle.is_logical, ops)),
            any(about.fetches for about, _ in calls),
            all(about.fetches for about, _ in calls),
            spelling.element.form == "pair" and any(about.fetches and not about.single for about, _ in calls),
        )

    def _remembering(self, array: str, owner: str, cell: str, rest: str) -> str:
        history = self.histories[self._naming.program.arrays[array].datatype]
        return f"remember{history.spelling.suffix}({history.arrays.index(array)}, {owner}, {cell}, {rest});"

    def note(self, step: Note) -> str:
        call, text = step.call, self._naming.formula
        target, origin, result, compare, _ = call.arguments
        if not any(check.last.array == target.array for check in self._orders):
            return ""

        several = target.shape.elements != 1

        def cell(argument: Argument) -> str:
            within = offset(argument.shape, INDEX) if several else int(argument.shape.offsets[0])
            return total(text(argument.at), self._naming.fill_formula(within))

        buffers = ", ".join(f"&{one.array}[{cell(one)}]" if one else "NULL" for one in (origin, compare, result))
        chain = total(f"{_THREADS_OF_A_RANK} * rank", step.thread) if step.ordered else "UNORDERED"
        rest = f"{CALLS[call.name].effect(call.op) or 'SWAP'}, {chain},\n         {buffers}"
        statement = self._remembering(target.array, "rank" if call.peer == OWN else text(call.peer), cell(target), rest)
        return under(counting("i", target.shape.elements) if several else "", statement)

    def after(self, step: Store | Load) -> list[str]:
        """The statements that record what a store wrote or a load found."""
        name, lines = self._naming.array(step.array, step.owner), []
        for check in self._orders:
            if step is check.first or step is check.last:
                end = "FIRST" if step is check.first else "LAST"
                statement = self._remembering(step.array, "rank", "i", f"{end}, UNORDERED, &{name}[i], NULL, NULL")
                lines.append(under(counting("i", step.at + check.last.expected.length, step.at), statement))
        for seen, check_of_outcomes in self._outcomes.items():
            for number, read in enumerate(check_of_outcomes.reads):
                if read.load is step:
                    copying = under(
                        counting("i", len(read.positions)), f"{seen}[i].read{number} = {name}[{_position(read)}];"
                    )
                    lines.append(under("" if step.ranks == (read.rank,) else self._naming.only((read.rank,)), copying))
        return lines

    @property
    def definitions(self) -> list[Definition]:
        found = []
        for seen, (reads, outcomes) in self._outcomes.items():
            spellings = [self._naming.spelling(read.load.array) for read in reads]
            members = " ".join(f"{spelling.name} read{number};" for number, spelling in enumerate(spellings))
            rows = [
                f"{{{', '.join(c.literal(1 if value == ANY_TRUE else value) for c, value in zip(spellings, outcome))}}}"
                for outcome in outcomes
            ]
            both = f"{seen}[{len(reads[0].positions)}], {seen}_allowed[] = {initialiser(rows)}"
            found.append(Definition(seen, f"static struct {{ {members} }} {both};"))
        return found

    def _judging(self, seen: str, check: OneOf) -> str:
        tests, places, values = [], [], []
        for number, read in enumerate(check.reads):
            a, b, c = (
                f"{seen}[i].read{number}",
                f"{seen}_allowed[n].read{number}",
                self._naming.spelling(read.load.array),
            )
            as_truth = any(outcome[number] == ANY_TRUE for outcome in check.outcomes)
            tests.append(f"!{a} == !{b}" if as_truth else f"same{c.suffix}({a}, {b})")
            places.append(f"rank {read.rank}, {read.load.array}[%ld] = %s")
            values.append(f"(long)({_position(read)}), show{c.suffix}((char[TEXT]){{0}}, {a})")
        arguments = ",\n       ".join([f'"no allowed order gives {"; ".join(places)}\\n"', *values])
        body = [
            "int allowed = 0;",
            under(counting("n", len(check.outcomes)), "allowed |= " + "\n        && ".join(tests) + ";"),
            under("if (!allowed && wrong++ < 5)", f"printf({arguments});"),
        ]
        return "\n".join(
            [
                f"MPI_Allreduce(MPI_IN_PLACE, {seen}, sizeof {seen}, MPI_BYTE, MPI_BOR, comm);",
                under(counting("i", len(check.reads[0].positions), going=" && rank == 0"), "\n".join(body)),
                *([f"memset({seen}, 0, sizeof {seen});"] if self._naming.program.trials else []),
            ]
        )

    def judging(self) -> str:
        """What follows the last step of a trial."""
        outcomes = [self._judging(seen, check) for seen, check in self._outcomes.items()]
        return "\n".join([*outcomes, *(f"judge_history{each.spelling.suffix}();" for each in self.histories.values())])
