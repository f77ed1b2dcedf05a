"""Which ranks play origin and target, given the host of each rank."""

from collections.abc import Hashable, Sequence
from itertools import zip_longest

from rmacheck.program.form import MOST_CONTENDERS

Team = tuple[int, ...]  # the target, then the others


def _by_host(hosts: Sequence[Hashable]) -> list[list[int]]:
    members: dict[Hashable, list[int]] = {}
    for rank, host in enumerate(hosts):
        members.setdefault(host, []).append(rank)
    return list(members.values())


def pairs(hosts: Sequence[Hashable], target: str, *, one_host: bool) -> list[Team]:
    """Disjoint (target, origin) pairs, which all run a case at once."""
    if target == "self":
        return [(rank, rank) for rank in range(len(hosts))]
    members = _by_host(hosts)
    if target == "remote":
        ranks = [rank for ranks in members for rank in ranks]
        # Hosts take turns as the target, so that each sends and receives.
        across = [
            (a, b)[:: -1 if turn % 2 else 1] for turn, (a, b) in enumerate(zip(ranks, ranks[(len(ranks) + 1) // 2 :]))
        ]
        return [(a, b) for a, b in across if hosts[a] != hosts[b]]
    left_over = [] if one_host else [ranks[-1] for ranks in members if len(ranks) % 2]
    order = -1 if target == "higher" else 1
    return [pair[::order] for ranks in (*members, left_over) for pair in zip(ranks[::2], ranks[1::2])]


def _mixed(hosts: Sequence[Hashable], one_host: bool) -> list[list[int]]:
    """Rows of ranks to cut teams from. Where it can, each team gets two ranks of one host and then others."""
    members = _by_host(hosts)
    if one_host:
        return members
    twos = [[ranks[start : start + 2] for start in range(0, len(ranks), 2)] for ranks in members]
    return [[rank for turn in zip_longest(*twos, fillvalue=()) for two in turn for rank in two]]


def whole_teams(hosts: Sequence[Hashable], size: int, *, one_host: bool) -> list[Team]:
    """Disjoint teams of exactly this size."""
    rows = _mixed(hosts, one_host)
    return [tuple(ranks[start : start + size]) for ranks in rows for start in range(0, len(ranks) - size + 1, size)]


def contests(hosts: Sequence[Hashable], *, one_host: bool) -> list[Team]:
    """Disjoint groups of contenders."""
    teams = []
    for ranks in (ranks for ranks in _mixed(hosts, one_host) if len(ranks) > 1):
        number = -(-len(ranks) // MOST_CONTENDERS)
        teams += [tuple(ranks[len(ranks) * i // number : len(ranks) * (i + 1) // number]) for i in range(number)]
    return teams


def describe(hosts: Sequence[Hashable], teams: list[Team]) -> str:
    """Where the origins are, seen from their targets."""
    found = {
        "same-rank" if rank == team[0] else "same-host" if hosts[rank] == hosts[team[0]] else "other-host"
        for team in teams
        for rank in team[1:]
    }
    return "+".join(sorted(found, reverse=True))
