"""Prints a program's steps as the body of a pytest test. It sees the program only, never a case."""

from collections.abc import Iterable
from itertools import groupby
from typing import assert_never

from rmacheck.program import form
from rmacheck.program.form import ANY_TRUE, OWN, Argument, Call, Program, Ranks, Step, Sync
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import RMA_CALLS


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head}:", *(f"    {line}" if line else line for line in lines)] if head and lines else lines


def _call(
    win: str, name: str, origin: str, compare: str, result: str, rank: str, target: str, disp: str, op: str
) -> str:
    about = RMA_CALLS[name]
    buffers = [origin] * (name != "get") + [compare] * (name == "compare_and_swap") + [result] * about.fetches
    operator = [op] * (name not in ("put", "get", "compare_and_swap"))
    return f"{win}.{name.capitalize()}({', '.join([*buffers, rank, disp if about.single else target, *operator])})"


class _Printer:
    def __init__(self, program: Program) -> None:
        self._program = program

    def condition(self, ranks: Ranks) -> str:
        raise NotImplementedError

    def peers(self, step: Sync) -> str:
        raise NotImplementedError

    def data_step(self, step: Step) -> list[str]:
        raise NotImplementedError

    def win(self, window: str) -> str:
        return window

    def lines(self, steps: Iterable[Step]) -> list[str]:
        runs = groupby(steps, key=lambda step: step.ranks and f"if {self.condition(step.ranks)}")
        return [
            line
            for head, run in runs
            for line in _block(head or "", [line for step in run for line in self._step(step)])
        ]

    def _step(self, step: Step) -> list[str]:
        match step:
            case Sync():
                return self._sync(step)
            case form.Free():
                return [f"{self.win(step.window)}.Free()"]
            case form.Barrier():
                return ["trial.comm.Barrier()"]
            case form.Pause():
                return _block("if rank == trial.late" * step.if_late, [f"time.sleep({step.seconds})"])
            case form.FreeTypes():
                return ["trial.free_types()"]
            case form.Bulk():
                return [f"trial.{step.action}()"]
            case form.Message():
                by = f', by="{step.poll}"' if step.poll else ""
                return [f"trial.{'send' if step.sends else 'receive'}({step.peer}{by})"]
            case Call() | form.Repeat() | form.Contend() | form.Wait() | form.Poll() | form.Threads():
                return self.data_step(step)
            case form.Store() | form.Load() | form.Reuse() | form.Attach():
                return self.data_step(step)
            case _:
                assert_never(step)

    def _sync(self, step: Sync) -> list[str]:
        if step.name == "test":
            return _block(f"while not {self.win(step.window)}.Test()", ["pass"])
        arguments = [self.peers(step)] if step.peers or step.name in ("post", "start") else []
        arguments += [f"MPI.LOCK_{'EXCLUSIVE' if step.exclusive else 'SHARED'}"] * (step.name == "lock")
        arguments += [" | ".join(f"MPI.MODE_{name}" for name in step.assertions)] * bool(step.assertions)
        return [f"{self.win(step.window)}.{step.name.capitalize()}({', '.join(arguments)})"]


class MatrixPrinter(_Printer):
    """For a program whose rank 0 is the target. Its lines suit all programs with the same steps."""

    def __init__(self, program: Program, call: str, *, among_accumulates: bool) -> None:
        """Where `among_accumulates`, plain accumulates may come between the calls under test."""
        super().__init__(program)
        self._name, self._mixed = call, among_accumulates and call not in ("accumulate", "compare_and_swap")

    def body(self) -> list[str]:
        steps = self._program.steps
        # The trial lists the calls of all repeats together.
        kept = [
            step
            for before, step in zip((None, *steps), steps)
            if not isinstance(before, form.Repeat) or not isinstance(step, form.Repeat)
        ]
        return ["win = trial.win", *self.lines(kept)]

    def condition(self, ranks: Ranks) -> str:
        return "trial.is_target" if ranks == (0,) else "trial.is_origin"

    def peers(self, step: Sync) -> str:
        own = "trial.own_rank" if step.peers == (OWN,) else "trial.target"
        return {"post": "trial.origin_group", "start": "trial.target_group"}.get(step.name, own)

    def _issue(self, calls: str) -> list[str]:
        def spelt(name: str) -> str:
            fields = (f"c.{field}" for field in ("origin", "compare", "result", "rank", "target", "disp", "op"))
            text = _call("win", name, *fields)
            return f"requests.append({text})" if RMA_CALLS[name].request else text

        own = [spelt(self._name)]
        choice = [*_block('if c.call == "accumulate"', [spelt("accumulate")]), *_block("else", own)]
        return _block(f"for c in {calls}", choice if self._mixed else own)

    def data_step(self, step: Step) -> list[str]:
        race = self._program.bulk
        if isinstance(step, form.Wait):
            return ["trial.wait(requests)"]
        if getattr(race, "algorithm", False):
            return _block("with trial.calls()", [f"{race.kind}(trial, win)"])  # type: ignore[union-attr]
        if getattr(race, "kind", None) == "threads":
            return [
                "",
                *_block("def make_calls(win, calls)", self._issue("calls")),
                "",
                *_block("with trial.calls()", ["trial.issue(make_calls)"]),
            ]
        return ["requests = []"] * RMA_CALLS[self._name].request + _block(
            "with trial.calls() as calls", self._issue("calls")
        )


def _values(values: list[Value]) -> str:
    """Entries are numbers, tuples of two, or lists of alternatives."""
    assert not any(value == ANY_TRUE or (isinstance(value, list) and ANY_TRUE in value) for value in values)
    if len(values) > 2 and all(value == values[0] for value in values):
        return f"{values[:1]} * {len(values)}"
    if len(values) > 8 and isinstance(values[0], int) and (step := values[1] - values[0]):
        rising = range(values[0], values[0] + step * len(values), step)
        return repr(rising) if values == list(rising) else repr(values)
    return repr(values)


class ScriptPrinter(_Printer):
    """Names are printed as they are, so this is for the shipped scripts only."""

    def body(self) -> list[str]:
        program, steps = self._program, form.flattened(self._program.steps)
        lines = self.lines(program.steps)
        head = ["rank = trial.rank"] * any("rank" in line for line in lines)
        head += [f'{window.name} = trial.window("{window.name}")' for window in program.windows]
        for array in program.arrays.values():
            given = (
                "" if array.window or array.name.startswith("result") else f"  # holds {_values(list(array.initial))}"
            )
            head.append(f'{array.name} = trial.array("{array.name}"){given}')
        return (
            [*head, *["requests = []"] * any(isinstance(step, form.Wait) for step in program.steps), *lines]
            if steps
            else head
        )

    def condition(self, ranks: Ranks) -> str:
        return f"rank == {ranks[0]}" if len(ranks) == 1 else f"rank in {ranks}"

    def _rank(self, window: str, peer: int) -> str:
        return "rank" if peer == OWN else str(self._program.window(window).comm_rank(peer))

    def peers(self, step: Sync) -> str:
        ranks = [self._rank(step.window, peer) for peer in step.peers]
        return (
            f"""trial.group({", ".join([f'"{step.window}"', *ranks])})"""
            if step.name in ("post", "start")
            else ranks[0]
        )

    def _options(self, argument: Argument, *, sized: bool = True) -> list[str]:
        """A buffer that is all of its array needs none."""
        terms = [str(argument.at)] * bool(argument.at) + [f"{argument.stride} * turn"] * bool(argument.stride)
        whole = not argument.shape.levels and argument.shape.elements == self._program.arrays[argument.array].length
        options = [f"count={argument.shape.elements}"] * (sized and not whole)
        options += [f"at={' + '.join(terms).removeprefix('1 * ')}"] * bool(terms)
        return options + [f'layout="{argument.shape.layout}"'] * bool(argument.shape.levels)

    def _rma(self, window: str, name: str, op: str | None, peer: int, arguments: form.Arguments) -> list[str]:
        rank, target = self._rank(window, peer), arguments.target
        origin, compare, result = (
            f"{one.array}.buffer({', '.join(self._options(one))})" if one else ""
            for one in (arguments.origin, arguments.compare, arguments.result)
        )
        on, disp = (
            f"{target.array}.{method}({', '.join([rank, *self._options(target, sized=method == 'on')])})"
            for method in ("on", "disp")
        )
        text = _call(window, name, origin, compare, result, rank, on, disp, f"MPI.{op}")
        return [f"requests.append({text})" if RMA_CALLS[name].request else text]

    def _threads(self, step: form.Threads) -> list[str]:
        lines, names = list[str](), [f"thread{number}" for number in range(1, len(step.bodies) + 1)]
        for name, body in zip(names, step.bodies):
            own = ["requests = []"] * any(isinstance(inner, form.Wait) for inner in form.flattened(body))
            lines += ["", *_block(f"def {name}()", own + self._inside(body))]
        return [*lines, "", f"trial.in_threads({', '.join(names)})"]

    def _inside(self, steps: tuple[Step, ...], ranks: Ranks | None = None) -> list[str]:
        """Without a condition that the enclosing step has made already."""
        alike = len({step.ranks for step in steps}) == 1
        return [line for step in steps for line in self._step(step)] if alike else self.lines(steps)

    def data_step(self, step: Step) -> list[str]:
        match step:
            case Call():
                return self._rma(step.window, step.name, step.op, step.peer, step.arguments)
            case form.Poll():
                assert step.arguments.result
                fetch = self._rma(step.window, "fetch_and_op", "NO_OP", step.peer, step.arguments)
                flush = f"{step.window}.Flush({self._rank(step.window, step.peer)})"
                done = _block(f"if {step.arguments.result.array}.holds({step.until})", ["break"])
                return _block("while True", [*fetch, flush, "trial.serve()", *done])
            case form.Repeat():
                lines = self._inside(step.steps)
                return _block(
                    f"for {'turn' if any('turn' in line for line in lines) else '_'} in range({step.times})", lines
                )
            case form.Threads():
                return self._threads(step)
            case form.Wait():
                return [f'trial.wait(requests, "{step.method}")']
            case form.Store():
                return [f"{step.array}.store({_values(list(step.values))}{f', at={step.at}' if step.at else ''})"]
            case form.Load():
                entries = [allowed[0] if len(allowed) == 1 else sorted(allowed) for allowed in step.expected]
                return [f"{step.array}.expect({_values(entries)}{f', at={step.at}' if step.at else ''})"]
            case form.Attach():
                window = self._program.arrays[step.array].window
                return [f"{window}.{'Detach' if step.detaches else 'Attach'}({step.array}.memory)"]
        assert isinstance(step, form.Reuse)
        return [f"{step.array}.overwrite()"]
