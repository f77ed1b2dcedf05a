"""Prints a program's steps as the body of a pytest test. It sees the program only, never a case.

The test makes the MPI calls itself, and takes their arguments and all data from its trial. Names are printed as they
are, so this is for shipped programs only.
"""

from itertools import groupby
from typing import assert_never

from rmacheck.emit.formulas import Notation, printed
from rmacheck.program import form
from rmacheck.program.blocks import Block, blocks_of, inputs_of, numbered_blocks
from rmacheck.program.form import OWN, Call, Program, Ranks, Step, Sync
from rmacheck.program.formula import Formula, names_in
from rmacheck.standard.tables import CALLS

_NOTATION = Notation(lambda name: "trial.rank" if name == "rank" else name, {}, {})


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head}:", *(f"    {line}" if line else line for line in lines or ["pass"])]


def _win(window: str) -> str:
    return window if window == "win" else f"win_{window}"


def _formula(formula: Formula) -> str:
    return printed(formula, _NOTATION)


def _formulas(step: Step) -> list[Formula]:
    if isinstance(step, form.Assign):
        return [step.place, step.value]
    return [step.condition] if isinstance(step, form.If | form.While) else []


class PythonPrinter:
    def __init__(self, program: Program, *, among_accumulates: bool = False) -> None:
        """With `among_accumulates`, the lines also suit programs that have plain accumulates between these calls."""
        self._program, self._among_accumulates = program, among_accumulates
        self._roles = {ranks: name for name, ranks in program.roles}
        self._numbers = {
            steps[0]: number
            for listed in numbered_blocks(program.steps).values()
            for number, steps in enumerate(listed, 1)
        }

    def body(self) -> list[str]:
        program = self._program
        read = {name for step in form.flattened(program.steps) for each in _formulas(step) for name in names_in(each)}
        head = [f"{_win(window.name)} = trial.window({self._naming(window.name)})" for window in program.windows]
        head += [f'{name} = trial.integers("{name}")' for name in program.arrays if name in read]
        return head + self._of_thread(program.steps, None)

    def _of_thread(self, steps: tuple[Step, ...], takers: Ranks | None) -> list[str]:
        own = (step for top in steps if not isinstance(top, form.Threads) for step in form.flattened((top,)))
        lines = self._lines(steps, takers)
        return ["requests = []", *lines] if any(isinstance(step, form.Wait) for step in own) else lines

    def _naming(self, window: str, *before: str) -> str:
        """Arguments that end in a window's name, unless it is the usual one."""
        return ", ".join(before if window == "win" else [*before, f'"{window}"'])

    def _condition(self, ranks: Ranks) -> str:
        if ranks in self._roles:
            return f'trial.plays("{self._roles[ranks]}")'
        return f"trial.rank == {ranks[0]}" if len(ranks) == 1 else f"trial.rank in {ranks}"

    def _lines(self, steps: tuple[Step, ...], takers: Ranks | None) -> list[str]:
        """`takers` are the ranks that get this far."""

        def who(block: Block) -> Ranks | None:
            # Each rank's trial knows which stores and checks are its own.
            ranks = None if block.kind in ("store", "check") else block.steps[0].ranks
            return None if ranks == takers else ranks

        lines: list[str] = []
        for ranks, run in groupby(blocks_of(steps), who):
            own = [line for block in run for line in self._of_block(block, ranks or takers)]
            lines += _block(f"if {self._condition(ranks)}", own) if ranks else own
        return lines

    def _taking(self, block: Block, *before: str) -> str:
        number = self._numbers[block.steps[0]]
        inputs = sorted({name for step in block.steps for name in inputs_of(step)})
        arguments = [*before, *([str(number)] if number > 1 else []), *(f"{name}={name}" for name in inputs)]
        return f"trial.{block.kind}({', '.join(arguments)})"

    def _of_block(self, block: Block, takers: Ranks | None) -> list[str]:
        match block.kind:
            case None:
                return self._step(block.steps[0], takers)
            case "calls":
                return _block(f"for c in {self._taking(block)}", self._calls(block.steps[0]))
            case "wait":
                return [self._taking(block, "requests")]
        return [self._taking(block)]

    def _calls(self, step: Step) -> list[str]:
        calls = [inner for inner in form.flattened((step,)) if isinstance(inner, Call)]
        names = list(dict.fromkeys(call.name for call in calls))
        if self._among_accumulates and CALLS[names[-1]].takes_op:
            names = ["accumulate", *(name for name in names if name != "accumulate")]

        def issuing(name: str) -> list[str]:
            arguments = ", ".join(f"c.{each}" for each in CALLS[name].parameters)
            text = f"{_win(calls[0].window)}.{name.capitalize()}({arguments})"
            return [f"requests.append({text})" if CALLS[name].request else text]

        if len(names) == 1:
            return issuing(names[0])
        heads = [f'{"elif" if position else "if"} c.call == "{name}"' for position, name in enumerate(names[:-1])]
        return [line for head, name in zip([*heads, "else"], names) for line in _block(head, issuing(name))]

    def _step(self, step: Step, takers: Ranks | None) -> list[str]:
        match step:
            case Sync():
                return self._sync(step)
            case form.Free():
                return [f"{_win(step.window)}.Free()"]
            case form.Barrier():
                return ["trial.sleeping_barrier()" if step.sleeps else "trial.comm.Barrier()"]
            case form.Release():
                return ["trial.release()"]
            case form.Progress():
                return ["trial.progress()"]
            case form.Pause():
                pause = [f"time.sleep({step.seconds})"]
                return _block("if trial.rank == trial.late", pause) if step.if_late else pause
            case form.FreeTypes():
                return ["trial.free_types()"]
            case form.Message():
                by = f', by="{step.poll}"' if step.poll else ""
                return [f"trial.{'send' if step.sends else 'receive'}({step.peer}{by})"]
            case form.Attach():
                window = _win(self._program.arrays[step.array].window or "")
                return [f'{window}.{"Detach" if step.detaches else "Attach"}(trial.memory("{step.array}"))']
            case form.Assign():
                return [f"{_formula(step.place)} = {_formula(step.value)}"]
            case form.Repeat():
                lines = self._lines(step.steps, takers)
                name = step.variable if any(step.variable in line for line in lines) else "_"
                return _block(f"for {name} in range({step.times})", lines)
            case form.While():
                return self._while(step, takers)
            case form.If():
                otherwise = _block("else", self._lines(step.otherwise, takers)) if step.otherwise else []
                return _block(f"if {_formula(step.condition)}", self._lines(step.steps, takers)) + otherwise
            case form.Threads():
                names = [f"thread{number}" for number in range(1, len(step.bodies) + 1)]
                bodies = (
                    ["", *_block(f"def {name}()", self._of_thread(body, takers))]
                    for name, body in zip(names, step.bodies)
                )
                return [*(line for body in bodies for line in body), "", f"trial.in_threads({', '.join(names)})"]
            case Call() | form.Wait() | form.Poll() | form.Store() | form.Load() | form.Reuse() | form.Note():
                raise AssertionError("such a step is printed as a block")
            case _:
                assert_never(step)

    def _while(self, step: form.While, takers: Ranks | None) -> list[str]:
        condition = (
            "trial.going" if step.condition == 1 else f"trial.going and {printed(step.condition, _NOTATION, 'and')}"
        )
        lines = self._lines(step.steps, takers)
        if step.most is None:
            return _block(f"while {condition}", lines)
        return _block(f"for _ in range({step.most})", [*_block(f"if not ({condition})", ["break"]), *lines])

    def _peer(self, peer: Formula, window: str) -> str:
        if not isinstance(peer, int):
            return f"trial.computed_peer({self._naming(window, _formula(peer))})"
        if peer == OWN:
            return "trial.peer()" if window == "win" else f'trial.peer(window="{window}")'
        role = self._roles.get((peer,))
        return f"""trial.peer({self._naming(window, f'"{role}"' if role else str(peer))})"""

    def _sync(self, step: Sync) -> list[str]:
        if step.name == "test":
            return _block(f"while not {_win(step.window)}.Test()", [])
        if step.name in ("post", "start"):
            role = next((name for ranks, name in self._roles.items() if ranks == step.peers), None)
            arguments = [f"""trial.group({self._naming(step.window, f'"{role}"' if role else str(step.peers))})"""]
        else:
            arguments = [self._peer(peer, step.window) for peer in step.peers]
        if step.name == "lock":
            arguments.append("MPI.LOCK_EXCLUSIVE" if step.exclusive else "MPI.LOCK_SHARED")
        if step.assertions:
            arguments.append(" | ".join(f"MPI.MODE_{name}" for name in step.assertions))
        return [f"{_win(step.window)}.{step.name.capitalize()}({', '.join(arguments)})"]
