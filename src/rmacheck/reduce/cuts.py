"""The passes that cut a window, a rank, an epoch or some steps from a program. Not all that they yield is valid."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, permutations

from rmacheck.cases.program_features import window_of
from rmacheck.script.statements import CALL_VERBS, SYNC_VERBS
from rmacheck.script.syntax import Line, Part, Script, Statement

Change = Callable[[int, Statement], Statement | None]  # takes the position of a line; None drops the step
_LOOSE = (*CALL_VERBS, "load", "store", "sync", "wait_requests", "flush", "flush_all", "flush_local", "flush_local_all")
_CLOSES = {"unlock": "lock", "unlock_all": "lock_all", "complete": "start", "wait": "post", "test": "post"}


def changed(script: Script, change: Change) -> Script:
    lines = []
    for position, (ranks, parts, _) in enumerate(script.lines):
        kept = [
            part._replace(statements=tuple(filter(None, (change(position, step) for step in part.statements))))
            for part in parts
        ]
        if left := tuple(part for part in kept if part.statements):
            lines.append(Line(ranks, left))
    return replace(script, lines=tuple(lines))


def without(script: Script, positions: Iterable[int]) -> Script:
    dropped = set(positions)
    return replace(script, lines=tuple(line for at, line in enumerate(script.lines) if at not in dropped))


def without_steps(script: Script) -> Script:
    """A program needs some step, and a barrier does nothing to its windows."""
    return replace(script, lines=(Line(None, (Part((Statement("barrier"),)),)),))


def first_step(line: Line) -> Statement:
    return line.parts[0].statements[0]


def _rank(line: Line) -> str:
    return str(line.ranks[0]) if line.ranks else ""


def _without_window(script: Script, name: str) -> Script:
    def change(_: int, step: Statement) -> Statement | None:
        return None if (step.place or step.on) and window_of(script, step).name == name else step

    return replace(changed(script, change), windows=tuple(each for each in script.windows if each.name != name))


def without_rank(script: Script, gone: int) -> Script:
    def renumbered(ranks: Iterable[int]) -> tuple[int, ...]:
        return tuple(rank - (rank > gone) for rank in ranks if rank != gone)

    def change(_: int, step: Statement) -> Statement | None:
        place, peers = step.place, tuple(map(str, renumbered(map(int, step.peers))))
        if place and place.rank:
            moved = renumbered([int(place.rank)])
            return step._replace(place=place._replace(rank=str(moved[0]))) if moved else None
        return step._replace(peers=peers) if peers or not step.peers or step.verb in ("post", "start") else None

    lines = [line for line in changed(script, change).lines if line.ranks != (gone,)]
    return replace(
        script,
        ranks=script.ranks - 1,
        lines=tuple(line._replace(ranks=line.ranks and renumbered(line.ranks)) for line in lines),
        windows=tuple(window._replace(ranks=window.ranks and renumbered(window.ranks)) for window in script.windows),
    )


def fewer_ranks(script: Script) -> Iterator[Script]:
    yield from (without_rank(script, rank) for rank in reversed(range(script.ranks)) if script.ranks > 2)


def fewer_targets(script: Script) -> Iterator[Script]:
    """Tries without a rank, with the calls and locks that were aimed at it aimed at another."""

    def aimed(gone: str, other: str, _: int, step: Statement) -> Statement:
        place = step.place._replace(rank=other) if step.place and step.place.rank == gone else step.place
        return step._replace(place=place, peers=tuple(other if peer == gone else peer for peer in step.peers))

    for gone, other in permutations(range(script.ranks), 2) if script.ranks > 2 else ():
        yield without_rank(changed(script, partial(aimed, str(gone), str(other))), gone)


def fewer_windows(script: Script) -> Iterator[Script]:
    yield from (_without_window(script, window.name) for window in script.windows if len(script.windows) > 1)


def _epochs(script: Script) -> dict[int, list[int]]:
    """By the position of each lock, lock_all, post or start: that position, those of its contents, and its end."""
    epochs: dict[int, list[int]] = {}
    opened: dict[tuple[str, str, str, tuple[str, ...]], int] = {}
    for position, line in enumerate(script.lines):
        step = first_step(line)
        owner = _rank(line), window_of(script, step).name
        own = step.peers if step.verb in ("lock", "unlock") else ()
        if step.verb in _CLOSES.values():
            opened[*owner, step.verb, own], epochs[position] = position, [position]
        elif step.verb in _CLOSES:
            epochs[opened.pop((*owner, _CLOSES[step.verb], own))].append(position)
        elif step.verb in CALL_VERBS or step.verb in SYNC_VERBS or step.verb == "poll":
            aim = (step.place.rank,) if step.place else step.peers
            for (rank, window, verb, locked), start in opened.items():
                if (rank, window) == owner and verb != "post" and (not locked or locked == aim):
                    epochs[start].append(position)
    return epochs


def _matched(script: Script) -> list[list[int]]:
    """The positions of steps that come and go together."""
    turns, groups = Counter[Hashable](), defaultdict[Hashable, list[int]](list)
    for position, line in enumerate(script.lines):
        step, rank = first_step(line), _rank(line)
        ends = {"send": (rank, *step.peers), "receive": (*step.peers, rank)}
        if step.verb in ends:
            keys: list[Hashable] = [("message", ends[step.verb])]
        elif step.verb in ("post", "start"):
            keys = [(step.on, *((rank, peer) if step.verb == "start" else (peer, rank))) for peer in step.peers]
        elif step.verb in ("attach", "detach"):
            keys = [(step.place, rank)]
        else:
            keys = [(step.verb, step.on)] if step.verb in ("fence", "barrier", "free") else []
        for key in keys:
            turns[key, step.verb, rank] += 1
            groups[key, turns[key, step.verb, rank]].append(position)
    return list(groups.values())


def _without_pair(script: Script, pair: list[int], epochs: dict[int, list[int]]) -> Script:
    """Takes an origin out of a post's group, and the target out of the matching start's."""
    post, start = sorted(pair, key=lambda position: first_step(script.lines[position]).verb)
    gone = {post: _rank(script.lines[start]), start: _rank(script.lines[post])}

    def change(position: int, step: Statement) -> Statement | None:
        if position in gone:
            return step._replace(peers=tuple(peer for peer in step.peers if peer != gone[position]))
        return None if position in epochs[start] and step.place and step.place.rank == gone[start] else step

    emptied = {at for opener in pair if len(first_step(script.lines[opener]).peers) == 1 for at in epochs[opener]}
    return changed(script, lambda position, step: None if position in emptied else change(position, step))


def _runs(positions: list[int]) -> Iterator[list[int]]:
    """Yields all of them, then halves, quarters and so on."""
    size = len(positions)
    while size:
        yield from (positions[at : at + size] for at in reversed(range(0, len(positions), size)))
        size = (size + 1) // 2 if size > 1 else 0


def _bounds(script: Script) -> list[int]:
    """The points where no epoch is open, and no other rank's matching step is still to come."""
    spans = [*_epochs(script).values(), *_matched(script)]
    inside = {at for span in spans for at in range(min(span) + 1, max(span) + 1)}
    return [at for at in range(len(script.lines) + 1) if at not in inside]


def stretches(script: Script) -> Iterator[Script]:
    bounds = _bounds(script)
    yield from (replace(script, lines=script.lines[a:b]) for a, b in pairwise(bounds) if b - a > 1)


def fewer_stretches(script: Script) -> Iterator[Script]:
    bounds = _bounds(script)
    for run in _runs(list(range(len(bounds) - 1))):
        if len(run) > 1 or bounds[run[0] + 1] - bounds[run[0]] > 1:
            yield without(script, range(bounds[run[0]], bounds[run[-1] + 1]))


def fewer_loose_steps(script: Script) -> Iterator[Script]:
    loose = [at for at, line in enumerate(script.lines) if first_step(line).verb in (*_LOOSE, "poll", "detach")]
    yield from (without(script, run) for run in _runs(loose))


def fewer_epochs(script: Script) -> Iterator[Script]:
    epochs = _epochs(script)
    for opener, positions in epochs.items():
        step = first_step(script.lines[opener])
        if step.verb.startswith("lock") or not step.peers:
            yield without(script, positions)
            yield without(script, range(positions[0], positions[-1] + 1))
    for group in _matched(script):
        paired = first_step(script.lines[group[0]]).verb in ("post", "start")
        yield _without_pair(script, group, epochs) if paired else without(script, group)
    for window in script.windows:
        steps = enumerate(map(first_step, script.lines))
        yield without(script, (at for at, step in steps if step.verb == "fence" and step.on == window.name))


def fewer_pauses(script: Script) -> Iterator[Script]:
    pauses = [at for at, line in enumerate(script.lines) if first_step(line).verb == "pause"]
    yield from (without(script, run) for run in _runs(pauses))


def fewer_variables(script: Script) -> Iterator[Script]:
    used = {step.place.variable for step in script.statements if step.place}
    windows = (
        window._replace(variables=tuple(each for each in window.variables if each.name in used) or window.variables[:1])
        for window in script.windows
    )
    yield replace(script, windows=tuple(windows))


def tidied(script: Script) -> Script:
    """Drops the ranks, windows and variables that no call, lock or group names."""
    for rank in reversed(range(script.ranks)):
        busy = any(
            str(rank) in (*step.peers, step.place and step.place.rank)
            or (line.ranks == (rank,) and (step.peers or step.verb in CALL_VERBS))
            for line in script.lines
            for part in line.parts
            for step in part.statements
        )
        script = script if busy or script.ranks == 2 else without_rank(script, rank)
    used = [window for window in script.windows if any(step.on == window.name for step in script.statements)]
    return next(fewer_variables(replace(script, windows=tuple(used) or script.windows)))


def small_parts(script: Script) -> Iterator[Script]:
    """Tries single stretches, the steps of single ranks, and what each cut leaves, from the shortest up."""
    parts = [without_steps(script), *stretches(script), *fewer_stretches(script), *fewer_windows(script)]
    parts += [
        replace(script, lines=tuple(line for line in script.lines if line.ranks in ((rank,), None)))
        for rank in range(script.ranks)
    ]
    parts += fewer_ranks(script)
    parts += [next(fewer_loose_steps(part), part) for part in (script, *parts)]
    yield from map(tidied, sorted(parts, key=lambda part: len(part.lines)))
