"""A recorded use in words."""

from rmacheck.record.recording import CallUse, Epoch, SequenceUse, WindowUse, call_in_words
from rmacheck.standard.recipe import recipes

MADE_BY = {
    "create": "MPI_Win_create",
    "allocate": "MPI_Win_allocate",
    "shared": "MPI_Win_allocate_shared",
    "dynamic": "MPI_Win_create_dynamic",
}


def window_in_words(use: WindowUse) -> str:
    return MADE_BY[use.kind]


def _epoch_in_words(epoch: Epoch) -> str:
    assertions = " and ".join(f"MPI_MODE_{name}" for name in epoch.assertions)
    is_alone = epoch.opening in ("post", "start") and not (epoch.own or epoch.others)
    given = " and ".join(filter(None, ["an empty group" if is_alone else "", assertions]))
    name = f"{'an exclusive ' if epoch.exclusive else ''}MPI_Win_{epoch.opening}"
    return f"{name} with {given}" if given else name


def completion_in_words(completion: str) -> str:
    name = completion.split()[0]
    return f"MPI_{name.capitalize()}" if name.startswith(("wait", "test")) else f"MPI_Win_{name}"


def call_use_in_words(use: CallUse) -> str:
    counts = " to ".join(dict.fromkeys(f"{example.elements:,}" for example in use.examples))
    parts = [call_in_words(use.call, use.op, use.datatype), f"{counts} element{'' if counts == '1' else 's'}"]
    names = (name for example in use.examples for name in example.layouts)
    if constructors := list(dict.fromkeys(recipe.make for name in names for recipe in recipes(name))):
        parts[1] += f" in a {' and '.join(constructors)} datatype"
    epoch = use.epoch if use.epoch.opening != "start" else Epoch("start", use.epoch.assertions, others=1)
    parts.append(f"under {_epoch_in_words(epoch)}")
    if ways := [completion_in_words(way) for way in use.completions if way.split()[0] != use.epoch.closing]:
        parts.append(f"completed by {' or '.join(ways)}")
    return ", ".join(parts)


def sequence_in_words(use: SequenceUse) -> str:
    has_peers = use.first.opening == use.then.opening and use.then.opening in ("lock", "post", "start")
    peers = "" if not has_peers else " on the same ranks" if use.same_peers else " on other ranks"
    then = _epoch_in_words(use.then)
    first = f"{_epoch_in_words(use.first)}{' and no call' if use.first.empty else ''}"
    return f"{then[0].upper()}{then[1:]}, after {first}{peers}"
