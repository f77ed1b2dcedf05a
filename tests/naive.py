"""Runs a small program in every way that a library might. It shares nothing with rmacheck, and is as plain as can be.

A program is a list of steps for each rank. Each step is a tuple that starts with its verb, and each call is
(verb, variable, target, operator, value, compare). All variables start as 0.
"""

from itertools import combinations
from typing import NamedTuple

CALLS = ("put", "get", "accumulate", "fetch_and_op", "compare_and_swap")
FETCHING = ("get", "fetch_and_op", "compare_and_swap")


class Invalid(Exception):
    pass


class World(NamedTuple):
    next: tuple  # for each rank, the number of its next step
    # The rest are sets. A step is named by (rank, number).
    begun: frozenset = frozenset()  # steps that have been entered and may now block
    pending: frozenset = frozenset()  # calls that are not known to be complete
    done: frozenset = frozenset()  # calls that have taken effect
    wanted: frozenset = frozenset()  # locks, as (rank, target, exclusive)
    held: frozenset = frozenset()
    memory: frozenset = frozenset()  # of ((rank, variable), value)
    seen: frozenset = frozenset()  # of (step, value)


def clash(a, b):
    if "get" in (a[0], b[0]) or "put" in (a[0], b[0]):
        return (a[0], b[0]) != ("get", "get")
    return len({a[3], b[3]} - {"NO_OP"}) > 1 or (None in (a[3], b[3]) and a[3] != b[3])


class Naive:
    def __init__(self, program):
        self.program = program

    def step(self, name):
        return self.program[name[0]][name[1]]

    def entered(self, world, rank, verb, peer=None):
        """How many such steps a rank has at least begun."""
        reach = world.next[rank] + ((rank, world.next[rank]) in world.begun)
        return sum(step[0] == verb and peer in (None, *step[1:]) for step in self.program[rank][:reach])

    def group(self, world, rank, verb):
        return [step for step in self.program[rank][: world.next[rank]] if step[0] == verb][-1][1:]

    def check_meetings(self, world):
        for a, b in combinations(world.pending, 2):
            first, second = self.step(a), self.step(b)
            apart = a[0] != b[0] and any((name[0], first[2], True) in world.wanted for name in (a, b))
            if first[1:3] == second[1:3] and clash(first, second) and not apart:
                raise Invalid("conflict")

    def effects(self, world):
        for name in world.pending - world.done:
            verb, variable, target, op, value, compare = call = self.step(name)
            rank, memory = name[0], dict(world.memory)
            if any(lock[:2] == (rank, target) for lock in world.wanted - world.held):
                continue
            if self.entered(world, target, "post", rank) < self.entered(world, rank, "start", target):
                continue
            earlier = [self.step(other) for other in world.pending - world.done if (rank, -1) < other < name]
            if any(other[1:3] == call[1:3] for other in earlier):
                continue
            old = memory.get((target, variable), 0)
            if op == "SUM":
                memory[target, variable] = old + value
            elif op == "REPLACE" or verb == "put" or compare == old:
                memory[target, variable] = value
            seen = world.seen | {(name, old)} if verb in FETCHING else world.seen
            yield world._replace(done=world.done | {name}, memory=frozenset(memory.items()), seen=seen)

    def grants(self, world):
        for rank, target, exclusive in world.wanted - world.held:
            if not any(other[1] == target and (exclusive or other[2]) for other in world.held):
                yield world._replace(held=world.held | {(rank, target, exclusive)})

    def steps(self, world, rank):
        name = rank, world.next[rank]
        verb, *given = self.step(name)
        after = world._replace(next=tuple(at + (own == rank) for own, at in enumerate(world.next)))
        own = {call for call in world.pending if call[0] == rank and (not given or self.step(call)[2] == given[0])}
        fetches = {call for call in own if self.step(call)[0] in FETCHING}
        gets = {call for call in own if self.step(call)[0] == "get" or self.step(call)[3] == "NO_OP"}
        if verb in CALLS:
            yield after._replace(pending=world.pending | {name})
        elif verb in ("load", "store"):
            calls = [self.step(call) for call in world.pending if self.step(call)[1:3] == (given[0], rank)]
            if self.entered(world, rank, "post") and any(verb == "store" or call[0] != "get" for call in calls):
                raise Invalid("conflict")
            memory = dict(world.memory)
            if verb == "load":
                yield after._replace(seen=world.seen | {(name, memory.get((rank, given[0]), 0))})
            else:
                yield after._replace(memory=frozenset((memory | {(rank, given[0]): given[1]}).items()))
        elif verb in ("flush", "unlock"):
            if own <= world.done:
                freed = {(rank, given[0], False), (rank, given[0], True)} if verb == "unlock" else set()
                yield after._replace(pending=world.pending - own, wanted=world.wanted - freed, held=world.held - freed)
        elif verb == "flush_local":
            if fetches <= world.done:
                yield after._replace(pending=world.pending - gets)
        elif verb == "post":
            yield after
        elif name not in world.begun:
            wanted = {(rank, *given)} if verb == "lock" else set()
            yield world._replace(begun=world.begun | {name}, wanted=world.wanted | wanted)
            if verb in ("lock", "send", "start"):  # these may block, and need not
                yield after._replace(wanted=world.wanted | wanted)
        elif verb == "complete":
            if fetches <= world.done:
                yield after._replace(pending=world.pending - gets)
        elif verb == "wait":
            arriving = {call for call in world.pending if self.step(call)[2] == rank}
            origins = self.group(world, rank, "post")
            if all(self.entered(world, origin, "complete") for origin in origins) and arriving <= world.done:
                yield after._replace(pending=world.pending - arriving)
        elif verb == "lock":
            if (rank, *given) in world.held:
                yield after
        else:
            counterpart = {"send": "receive", "receive": "send", "start": "post"}[verb]
            if all(self.entered(world, p, counterpart, rank) >= self.entered(world, rank, verb, p) for p in given):
                yield after

    def outcomes(self):
        """Each is what every reading step got, and the final memory. Raises Invalid."""
        worlds, found = [World((0,) * len(self.program))], set()
        known = set(worlds)
        for world in worlds:
            self.check_meetings(world)
            going = [rank for rank, steps in enumerate(self.program) if world.next[rank] < len(steps)]
            following = [*self.effects(world), *self.grants(world)]
            following += [after for rank in going for after in self.steps(world, rank)]
            if not going:
                found.add((world.seen, world.memory))
            elif not following:
                raise Invalid("deadlock")
            for after in following:
                after = after._replace(begun=frozenset(name for name in after.begun if after.next[name[0]] == name[1]))
                if after not in known:
                    known.add(after)
                    worlds.append(after)
        return found
