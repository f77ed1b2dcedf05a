"""Builds the derived datatypes of a program."""

from itertools import repeat

from mpi4py import MPI

from rmacheck.standard.layout import DARRAY_PROCESSES, Level, Shape


def _empty(make: str, child: MPI.Datatype) -> MPI.Datatype:
    """A datatype with no blocks."""
    arguments = {"contiguous": (0,), "indexed": ([], [])}.get(make, (0, 1, 1))
    made: MPI.Datatype = getattr(child, f"Create_{make}")(*arguments)
    return made


def _construct(level: Level, child: MPI.Datatype, extent: int, empty: MPI.Datatype | None) -> MPI.Datatype:
    stride = level.unit * extent
    match level.make:
        case "contiguous":
            return child.Create_contiguous(level.length)
        case "dup":
            return child.Dup()
        case "resized":
            return child.Create_resized(child.Get_extent()[0], level.extent * extent)
        case "vector":
            return child.Create_vector(level.blocks, level.length, level.stride)
        case "hvector":
            return child.Create_hvector(level.blocks, level.length, level.stride * stride)
        case "subarray":
            sizes, subsizes, starts = zip(*level.subarray[:: -1 if level.fortran else 1])
            return child.Create_subarray(sizes, subsizes, starts, MPI.ORDER_FORTRAN if level.fortran else MPI.ORDER_C)
        case "darray":
            whole, cyclic = [level.blocks * level.stride], [MPI.DISTRIBUTE_CYCLIC]
            return child.Create_darray(DARRAY_PROCESSES, 1, whole, cyclic, [level.length], [DARRAY_PROCESSES])
        case "indexed":
            return child.Create_indexed(level.lengths, level.displacements.tolist())
        case "indexed_block":
            return child.Create_indexed_block(level.length, level.displacements.tolist())
        case "hindexed":
            return child.Create_hindexed(level.lengths, (level.displacements * stride).tolist())
        case "hindexed_block":
            return child.Create_hindexed_block(level.length, (level.displacements * stride).tolist())
        case _:
            blocks = list(zip(level.lengths, (level.displacements * stride).tolist(), repeat(child)))
            return MPI.Datatype.Create_struct(*zip(*(blocks if empty is None else [(1, 0, empty), *blocks])))


class DerivedTypes:
    """The datatypes of one run of a program."""

    def __init__(self) -> None:
        self._by_shape: dict[tuple[int, Shape], MPI.Datatype] = {}
        self._made: list[MPI.Datatype] = []

    def of(self, base: MPI.Datatype, extent: int, shape: Shape) -> MPI.Datatype:
        if not shape.levels:
            return base
        if (found := self._by_shape.get((base.handle, shape))) is None:
            found = base
            for level in shape.levels:
                empty = _empty(level.empty, found) if level.empty else None
                found = _construct(level, found, extent, empty)
                self._made += [found] if empty is None else [empty, found]
            self._by_shape[base.handle, shape] = found.Commit()
        return found

    def absolute(self, datatype: MPI.Datatype, count: int, address: int) -> MPI.Datatype:
        """A whole buffer at this address, for use with MPI_BOTTOM."""
        self._made.append(datatype.Create_hindexed([count], [address]).Commit())
        return self._made[-1]

    def free(self) -> None:
        while self._made:
            self._made.pop().Free()
        self._by_shape.clear()
