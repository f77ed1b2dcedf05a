"""The ranks of this launch: their hosts, and the teams that they form for a case."""

from dataclasses import dataclass
from functools import cache

from mpi4py import MPI

from rmacheck.ranks import placement
from rmacheck.ranks.predefined import Unavailable


@dataclass(frozen=True, eq=False)
class Seat:
    """This rank's part in a case."""

    comm: MPI.Intracomm  # the window's
    members: tuple[int, ...]  # world ranks of the team, its target first; empty for a rank that sits out
    target: int  # in comm
    origins: tuple[int, ...]  # in comm
    is_target: bool
    is_origin: bool
    placement: str
    team: MPI.Intracomm | None = None  # in a race
    teams: int = 1


class World:
    def __init__(self) -> None:
        self.comm = MPI.COMM_WORLD
        self.rank = self.comm.Get_rank()
        self.edition = MPI.Get_version()
        self._node = MPI.Intracomm(self.comm.Split_type(MPI.COMM_TYPE_SHARED, key=self.rank))
        everyone = self.comm.allgather((MPI.Get_processor_name(), self._node.bcast(self.rank)))
        self.hosts = [host for host, _ in everyone]
        # Ranks of one host need not share memory, as under MPICH's NOLOCAL.
        self._domains = [domain for _, domain in everyone]
        self._seats = cache(self._take_seat)

    def seat(self, target: str, contest: str | None, window: str) -> Seat:
        """Collective the first time that a kind of seat is asked for."""
        seat = self._seats(target, contest if contest in (None, "threads") else "race", window == "shared")
        if seat is None:
            lacking = "share memory" if window == "shared" else "are on different hosts"
            raise Unavailable("unsupported", f"no two ranks {lacking}")
        return seat

    def _take_seat(self, target: str, contest: str | None, shared: bool) -> Seat | None:
        hosts = self._domains if shared else self.hosts
        if contest == "race":
            teams = placement.contests(hosts, one_host=shared)
        else:
            teams = placement.pairs(hosts, target, one_host=shared)
        if not teams:
            return None
        members = next((team for team in teams if self.rank in team), ())
        reachable = [rank for rank, host in enumerate(hosts) if not shared or host == hosts[self.rank]]
        local = [reachable.index(rank) for rank in members or (self.rank,)]
        origins = members if contest == "race" else members[1:]
        team = self.comm.Split(members[0], members.index(self.rank)) if contest and members else None
        if contest and not members:
            self.comm.Split(MPI.UNDEFINED)
        return Seat(
            self._node if shared else self.comm,
            members,
            local[0],
            tuple(local[-len(origins) :]),
            is_target=members[:1] == (self.rank,),
            is_origin=self.rank in origins,
            placement=placement.describe(self.hosts, teams),
            team=None if team is None else MPI.Intracomm(team),
            teams=len(teams),
        )
