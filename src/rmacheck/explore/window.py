"""A window of the program that is being generated, and the accesses to it that are valid at each point."""

from functools import cache

from rmacheck.cases.case import AXES
from rmacheck.explore.accesses import TRANSFERS, Access, Accesses
from rmacheck.explore.choices import Choices
from rmacheck.explore.layouts import random_layout
from rmacheck.explore.operands import Operands
from rmacheck.script.info import Info, checked_info
from rmacheck.script.syntax import WINDOW_KINDS, Place, Statement, Variable, WindowPlan
from rmacheck.standard import layout
from rmacheck.standard.recipe import repeats
from rmacheck.standard.tables import CALLS

_ORDERINGS = ("rar", "raw", "war", "waw")
_BESIDE_ACCUMULATE = [name for name, call in CALLS.items() if name != "accumulate" and "compare" not in call.buffers]
_CHANGES_OF_INFO = [about for about in AXES["info"].values.values() if about.after]  # each takes a promise back
_ATTEMPTS = 4
_MOST_SPELT = 6  # values in a statement; a longer call has one for all its elements
_MOST_SPANNED = 6_000  # elements of a local buffer
_MOST_TOUCHED = 3_000  # elements of all turns of a repeated call


def _info(rng: Choices, kind: str, *, locked: bool) -> Info:
    if not rng.allows("info", 0.3):
        return ()
    keys = {
        "accumulate_ops": rng.choice(["same_op", "same_op_no_op"]),
        "accumulate_ordering": ",".join(name for name in _ORDERINGS if rng.chance(0.4)) or "none",
        "mpi_accumulate_granularity": rng.choice(["8", "64"]),
        **({} if locked else {"no_locks": "true"}),
        **({} if kind == "dynamic" else {"same_size": "true", "same_disp_unit": "true"}),
        **({"alloc_shared_noncontig": "true"} if kind == "shared" else {}),
        **({"mpi_minimum_memory_alignment": "256"} if kind in ("allocate", "shared") else {}),
    }
    return checked_info({key: value for key, value in keys.items() if rng.chance(0.35)})


@cache
def _able(calls: tuple[str, ...], op: str, *, single: bool, passive: bool) -> list[str]:
    """Those of the calls that can apply this operator. `single`: to one plain element."""
    return [
        call
        for call in calls
        if (passive or not CALLS[call].request)
        and (CALLS[call].fetches or op != "NO_OP")
        and (single or not CALLS[call].single)
        and CALLS[call].effect(op) == op
    ]


class DraftWindow:
    def __init__(self, rng: Choices, name: str, ranks: int, *, locked: bool) -> None:
        self._rng, self.name, self.kind = rng, name, rng.choice(WINDOW_KINDS)
        everyone = list(range(ranks))
        self.members = rng.some(everyone, 2) if rng.uses("communicators", 0.25, 0.7) else everyone
        self._group = None if self.members == everyone else tuple(self.members)
        self.info, self.unified = _info(rng, self.kind, locked=locked), rng.uses("unified", 0.15, 0.8)
        self._first_info: Info = ()
        if not self.info and rng.uses("set_info", 0.05):
            change = rng.choice(_CHANGES_OF_INFO)
            self._first_info, self.info = checked_info(change.after), checked_info(change.keys)
        self._attributes = rng.uses("attributes", 0.1)
        # Whether ranks may load and store each other's memory.
        self.queried = self.kind == "shared" and locked and rng.allows("shared_query", 0.4)
        self.unified |= self.queried
        self._operands = {
            variable: Operands(rng, variable)
            for variable in (name + letter for letter in "xyz"[: rng.choice([1, 1, 2, 3])])
        }
        self.same_op = ("accumulate_ops", "same_op") in self.info
        self.accesses = Accesses(same_op=self.same_op)
        self.stored = set(self.members)  # since their last synchronisation
        self.stale: set[int] = set()  # those that may not yet see the updates of a passive epoch
        self._detached: set[tuple[int, str]] = set()
        self._flags = 0
        self._calls: tuple[str, ...] = ()

    def plan(self) -> WindowPlan:
        variables = [operands.variable for operands in self._operands.values()]
        variables += [Variable(f"{self.name}flag", "INT", self._flags)] if self._flags else []
        plan = WindowPlan(self.name, tuple(variables), self.kind, self._group, self.info, self.unified)
        return plan._replace(first_info=self._first_info, attributes=self._attributes)

    def new_flag(self, rank: int) -> Place:
        self._flags += 1
        return Place(f"{self.name}flag", self._flags - 1, None, str(rank))

    def _verb(self, op: str | None, count: int, *, plain: bool, passive: bool) -> str | None:
        if op is None:
            return "compare_and_swap" if plain and count == 1 and self._rng.allows("compare_and_swap", 0.6) else None
        self._calls = self._calls or ("accumulate", *self._rng.allowed(_BESIDE_ACCUMULATE, 0.55))
        verbs = _able(self._calls, op, single=plain and count == 1, passive=passive)
        return self._rng.choice(verbs) if verbs else None

    def _extent(self, length: int) -> tuple[int, int, str]:
        """The first element, the count and the layout of a target buffer."""
        rng = self._rng
        count = rng.choice([1, 1, length, rng.randint(1, length)]) if rng.chance(0.98) else 0
        for _ in range(_ATTEMPTS * rng.uses("layouts", 0.3)):
            name, held = random_layout(rng), rng.randint(1, max(length // 3, 1))
            if layout.span_at_most(name, held) <= _MOST_SPANNED:
                low, high = layout.shape(name, held).bounds
                if high - low <= length:
                    return rng.randint(-low, length - high), held, name
        return rng.choice([0, length - max(count, 1), rng.randint(0, length - max(count, 1))]), count, "plain"

    def _local_layout(self, count: int, *, origin: bool) -> str:
        if not (count and self._rng.uses("layouts", 0.3, 0.3)):
            return "plain"
        name = random_layout(self._rng, may_repeat=origin)
        return name if layout.span_at_most(name, count) <= _MOST_SPANNED else "plain"

    def _draw(self, target: int, *, passive: bool) -> Statement | None:
        rng = self._rng
        earlier = [access.statement for access in self.accesses.open if access.target == target]
        if earlier and rng.chance(0.6):  # calls that meet, or follow each other, on one location
            model = rng.choice(earlier)
            assert model.place
            operands = self._operands[model.place.variable]
            first, count, shape = model.place.first, 1 if model.count is None else model.count, model.layout
            op = model.op if model.op and rng.chance(0.5) else rng.choice([*operands.ops, "NO_OP"])
        else:
            operands = rng.choice(list(self._operands.values()))
            (first, count, shape), op = self._extent(operands.variable.length), rng.choice(operands.ops)
        verb = self._verb(op, count, plain=shape == "plain", passive=passive)
        if not verb or (target, operands.variable.name) in self._detached:
            return None
        derived = not CALLS[verb].single
        origin = self._local_layout(count, origin=True) if derived and op != "NO_OP" else "plain"
        result = self._local_layout(count, origin=False) if derived and CALLS[verb].fetches else "plain"
        spelt = count if 0 < count <= _MOST_SPELT and not repeats(origin) else 1
        roomy = derived and CALLS[verb].fetches and result == "plain" and count and rng.uses("room", 0.05)
        return Statement(
            verb,
            Place(operands.variable.name, first, None, str(target)),
            None if verb in TRANSFERS else op,
            () if op == "NO_OP" else tuple(operands.value(op) for _ in range(spelt)),
            count=None if count == 1 else count,
            layout=shape,
            origin_layout=origin,
            result_layout=result,
            result_count=2 * count if roomy else None,
            compare=rng.choice(operands.written[-2:]) if op is None else None,
        )

    def _claim(self, rank: int, target: int, statement: Statement, *, solitary: bool = False) -> Access | None:
        assert statement.place
        first, count = statement.place.first or 0, 1 if statement.count is None else statement.count
        if statement.layout == "plain":
            elements = (1 << count) - 1 << first
        else:
            elements = sum(1 << first + offset for offset in layout.shape(statement.layout, count).offsets.tolist())
        access = Access(rank, target, statement, elements, solitary)
        return access if self.accesses.admits(access) else None

    def call(
        self, rank: int, target: int, *, passive: bool, times: int = 1, solitary: bool = False
    ) -> Statement | None:
        """A call that may be made now, if a few attempts find one."""
        for _ in range(_ATTEMPTS):
            if not (statement := self._draw(target, passive=passive)):
                continue
            assert statement.place
            operands = self._operands[statement.place.variable]
            if times > 1 and (statement.verb in TRANSFERS or times * (statement.count or 1) > _MOST_TOUCHED):
                continue
            # A pair may be fetched in two parts, so nothing may change it meanwhile.
            torn = operands.element.form == "pair" and statement.verb.endswith("get_accumulate")
            if torn and times > 1 and "accumulate_ordering" in dict(self.info):
                continue
            # The validator takes any doubt about a pair's value for such a change.
            doubtful = operands.element.form == "pair" and statement.op == "REPLACE"
            access = self._claim(rank, target, statement, solitary=solitary or torn or doubtful or times > 1)
            if access and operands.reserve(statement.op, times):
                self.accesses.open.append(access)
                operands.written += statement.values[:1] if statement.op in (None, "REPLACE") else ()
                return statement
        return None

    def local_access(self, rank: int, verb: str, owner: int | None = None) -> Statement | None:
        """A load or store that meets no call, mostly of what a call has reached. By default it is in the own memory."""
        target = rank if owner is None else owner
        rng, reached = self._rng, [access.variable for access in self.accesses.open if access.target == target]
        operands = self._operands[rng.choice(reached or list(self._operands))]
        name, length = operands.variable.name, operands.variable.length
        values = (operands.value(),) if verb == "store" else ()
        whole = Statement(verb, Place(name, 0), values=values, count=length)
        if not (access := self._claim(rank, target, whole)):
            return None
        access.over_for.add(rank)
        self.accesses.open.append(access)
        operands.written += values
        self.stored |= {rank} if values else set()
        return Statement(verb, Place(name, rank=None if owner is None else str(owner)), values=values)

    def may_assert_nostore(self, rank: int) -> bool:
        return rank not in self.stored and not self.queried

    def attachments(self, rank: int) -> list[Statement]:
        """For a point at which no call can reach this rank."""
        if self.kind != "dynamic" or not self._rng.uses("attach", 0.6):
            return []
        name, steps = self._rng.choice(list(self._operands)), []
        for _ in range(self._rng.randint(1, 2)):
            steps.append(Statement("attach" if (rank, name) in self._detached else "detach", Place(name)))
            self._detached ^= {(rank, name)}
        self.stored.add(rank)
        return steps
