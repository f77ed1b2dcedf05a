"""Reads one process's entry for a call: what it was, or why no test can stand for it."""

from rmacheck.record.datatypes import CannotRun, Misuse, buffer_of, predefined_types
from rmacheck.record.recording import CallUse, Example, Site
from rmacheck.record.tables import Entry, completions_of, epoch_of
from rmacheck.standard.tables import CALLS


def _example(call: str, op: str | None, entry: Entry) -> tuple[str, Example]:
    row = CALLS[call]
    roles = [role for role in ("origin", "result") if role in row.buffers and (role, op) != ("origin", "NO_OP")]
    given = {role: entry[role] for role in ("target", *roles)}
    if any(node is None for _, node in given.values()):
        raise CannotRun("one of its datatypes is MPI_DATATYPE_NULL")
    types = {name for count, node in given.values() if count * node["size"] for name, _ in predefined_types(node)}
    if len(types) > 1:
        names = " and ".join(sorted(types))
        if types == {"2INT", "INT"} or not row.atomic:
            raise CannotRun(f"its datatypes mix predefined types: {names}")
        raise Misuse("USE-ONE-TYPE", f"its datatypes rest on {names}")
    buffers = {role: buffer_of(count, node) for role, (count, node) in given.items()}
    target = buffers["target"]
    origin, result = (buffers.get(role, target._replace(layout="plain")) for role in ("origin", "result"))
    if origin.elements > target.elements or result.elements < target.elements:
        raise Misuse("USE-FIT", "its data does not fit the buffer that is to receive it")
    if origin.elements < target.elements:
        raise CannotRun("its origin has fewer elements than its target buffer")
    room = result.elements if result.elements > target.elements else None
    return target.datatype, Example(target.elements, target.layout, origin.layout, result.layout, room)


def use_of(entry: Entry, examples: list[Entry], site: Site) -> CallUse:
    """Raises Misuse or CannotRun."""
    epoch, op = epoch_of(entry["epoch"]), entry["op"] or None
    if not epoch or "NOSUCCEED" in epoch.assertions:
        raise Misuse("USE-EPOCH", "no access epoch to its target was open")
    if entry["target"] == "outside":
        raise Misuse("USE-FIT", "its target is no rank of the window")
    if op == "USER":
        raise Misuse("USE-OP", "its operator is not a predefined one")
    if not examples:
        raise CannotRun("the process ended, or the recorder ran out of space, as this call was being noted")
    datatypes, shown = zip(*(_example(entry["call"], op, example) for example in examples))
    target = "proc_null" if entry["target"] == "null" else entry["target"]
    completions, pending = completions_of(entry["ways"]), max(entry["pending"], 1)
    return CallUse(
        entry["call"],
        op,
        datatypes[0],
        shown,
        epoch,
        (target,),
        completions,
        pending,
        threads=bool(entry["threads"]),
        times=entry["times"],
        site=site,
    )
