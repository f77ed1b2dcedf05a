"""The ranks of this launch: their hosts, and the teams that they form for a program."""

from dataclasses import dataclass, field
from functools import cache

from mpi4py import MPI

from rmacheck.execute import placement
from rmacheck.execute.errors import Unavailable
from rmacheck.program.form import Ranks


@cache
def group_of(comm: int, ranks: Ranks) -> MPI.Group:
    return MPI.Comm.fromhandle(comm).Get_group().Incl(ranks)


@dataclass(frozen=True, eq=False)
class Role:
    """This rank's part in a program."""

    comm: MPI.Intracomm  # the one that the program's windows and barriers span
    rank: int | None  # in the program; None for a rank that is in no team
    peers: Ranks  # for each rank of the program, its rank in comm
    members: Ranks  # and its rank in the world
    placement: str
    team: MPI.Intracomm | None = None  # of the program's ranks, if they are to compare what they saw
    _narrower: dict[Ranks, MPI.Intracomm] = field(default_factory=dict)

    def comm_of(self, ranks: Ranks | None) -> MPI.Intracomm:
        """A communicator of these ranks of the program, or COMM_NULL on the others. Collective the first time."""
        if ranks is None:
            return self.comm
        if ranks not in self._narrower:
            place = (0, ranks.index(self.rank)) if self.rank in ranks else (MPI.UNDEFINED, 0)
            self._narrower[ranks] = MPI.Intracomm(self.comm.Split(*place))
        return self._narrower[ranks]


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
        self._roles = cache(self._cast)

    def role(self, teams: str, ranks: int, *, shared: bool, joint: bool = False) -> Role:
        """Collective the first time that it is asked. `ranks` counts only where teams have their own communicator."""
        if teams == "own" and ranks > len(self.hosts):
            raise Unavailable("unsupported", f"this program needs {ranks} ranks")
        role = self._roles(teams, ranks if teams == "own" else 0, shared, joint)
        if role is None:
            lacking = "share memory" if shared else "are on different hosts"
            raise Unavailable("unsupported", f"no {ranks if teams == 'own' else 'two'} ranks {lacking}")
        return role

    def _cast(self, kind: str, size: int, shared: bool, joint: bool) -> Role | None:
        hosts = self._domains if shared else self.hosts
        if kind == "own":
            teams = placement.whole_teams(hosts, size, one_host=shared)
        elif kind == "race":
            teams = placement.contests(hosts, one_host=shared)
        else:
            teams = placement.pairs(hosts, kind, one_host=shared)
        if not teams:
            return None
        members = next((team for team in teams if self.rank in team), ())
        rank, where = members.index(self.rank) if members else None, placement.describe(self.hosts, teams)
        team = None
        if joint or kind == "own":
            team = MPI.Intracomm(self.comm.Split(members[0] if members else MPI.UNDEFINED, rank or 0))
        if team is not None and kind == "own":
            return Role(team, rank, tuple(range(size)), members, where, team)
        reachable = [other for other, host in enumerate(hosts) if not shared or host == hosts[self.rank]]
        peers = tuple(reachable.index(other) for other in members or (self.rank,))
        return Role(self._node if shared else self.comm, rank, peers, members, where, team or None)
