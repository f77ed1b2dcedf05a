"""Builds the derived datatypes of a plan."""

from mpi4py import MPI

from rmacheck.standard.layout import DARRAY_PROCESSES, Level, Shape


def _construct(level: Level, child: MPI.Datatype, extent: int) -> MPI.Datatype:
    stride = level.unit * extent
    match level.make:
        case "contiguous":
            return child.Create_contiguous(level.length)
        case "dup":
            return child.Dup()
        case "resized":
            return child.Create_resized(child.Get_extent()[0], level.extent * extent)
        case "vector":
            return child.Create_vector(level.blocks, level.length, level.pitch)
        case "hvector":
            return child.Create_hvector(level.blocks, level.length, level.pitch * stride)
        case "subarray":
            return child.Create_subarray([level.blocks, level.pitch], [level.blocks, level.length], [0, level.start])
        case "darray":
            whole, cyclic = [level.blocks * level.pitch], [MPI.DISTRIBUTE_CYCLIC]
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
            return MPI.Datatype.Create_struct(
                level.lengths, (level.displacements * stride).tolist(), [child] * level.blocks
            )


class DerivedTypes:
    """The datatypes of one case, over one predefined type."""

    def __init__(self, base: MPI.Datatype, extent: int) -> None:
        self._base, self._extent = base, extent
        self._by_shape: dict[int, MPI.Datatype] = {}
        self.made: list[MPI.Datatype] = []

    def of(self, shape: Shape) -> MPI.Datatype:
        if not shape.levels:
            return self._base
        if id(shape) not in self._by_shape:
            datatype = self._base
            for level in shape.levels:
                datatype = _construct(level, datatype, self._extent)
                self.made.append(datatype)
            self._by_shape[id(shape)] = datatype.Commit()
        return self._by_shape[id(shape)]

    def absolute(self, shape: Shape, address: int) -> MPI.Datatype:
        """The whole buffer at this address, for use with MPI_BOTTOM."""
        self.made.append(self.of(shape).Create_hindexed([shape.count], [address]).Commit())
        return self.made[-1]

    def free(self) -> None:
        while self.made:
            self.made.pop().Free()
        self._by_shape.clear()
