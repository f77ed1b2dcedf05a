"""The features of tests in the standard's words."""

from collections.abc import Iterable, Sequence
from typing import Any

from rmacheck.cases.case import AXES

_MOST_LISTED = 6
_OF_SECTIONS = "section", "section_of"
EPOCHS = {"fence": "Win_fence", "pscw": "Win_post and Win_start", "lock": "Win_lock", "lock_all": "Win_lock_all"}
# The most telling come first. A key that ends in = takes any value.
_USES = {
    **{f"fortran={name}": f"through {about.says}" for name, about in AXES["fortran"].values.items()},
    **{f"{axis}={name}": f"with {about.says}" for axis in _OF_SECTIONS for name, about in AXES[axis].values.items()},
    "lock=after_NOCHECK": "with a lock that follows one with MPI_MODE_NOCHECK",
    "start=changing": "with Win_start on different groups in turn",
    "post=changing": "with Win_post to different groups in turn",
    "made_by=empty_member": "with a struct datatype that has an empty member",
    "order=backward": "with a datatype that has a negative stride",
    "order=shuffled": "with a datatype whose blocks are out of order",
    "order=repeated": "with a datatype that names a location twice",
    "made_by=nesting": "with a nested datatype",
    "communicator=own": "with windows on communicators of their own",
    "threads": "from several threads",
    "contention": "under contention",
    "calls=pending": "with many calls pending",
    "calls=chain": "with fetching updates in a row",
    "calls=rar": "with a read after a read",
    "calls=raw": "with a read after a write",
    "calls=war": "with a write after a read",
    "calls=waw": "with a write after a write",
    "calls=in_turn": "with several calls on one location",
    **{verb: f"with Win_{verb}" for verb in ("flush_local_all", "flush_all", "flush_local", "flush", "test", "attach")},
    "flush=all_targets": "with Win_flush_all or Win_flush_local_all",
    "free": "with an early Win_free",
    "poll": "while a rank polls with Fetch_and_op",
    "message=polled": "while a rank polls for a message",
    "lock=EXCLUSIVE": "under an exclusive lock",
    "lock=several": "with several locks held",
    **{f"{verb}=nobody": f"with Win_{verb} on an empty group" for verb in ("start", "post")},
    **{f"{verb}=several": f"with Win_{verb} on several ranks" for verb in ("start", "post")},
    **{f"{verb}=again": f"with a second Win_{verb}" for verb in ("start", "post", "lock", "lock_all")},
    **{f"{verb}=": f"with MPI_MODE_{{}} in Win_{verb}" for verb in ("fence", "start", "post", "lock", "lock_all")},
    **{f"{a}>{b}": f"with {EPOCHS[b]} after {EPOCHS[a]}" for a in EPOCHS for b in EPOCHS if a != b},
    "made_by=": "with a datatype made by the {} constructor",
    "layout=derived": "with a derived target datatype",
    "origin_layout=derived": "with a derived origin datatype",
    "result_layout=derived": "with a derived result datatype",
    "datatype=derived": "with a derived datatype",
    **{
        f"{axis}={name}": f"with {about.says or f'MPI_{name.capitalize()}'}"
        for axis in ("arguments", "address", "memory", "inquiry", "completion", "overlap", "thread_level")
        for name, about in AXES[axis].values.items()
    },
    "entry=int": "through the entry point with int counts",
    "entry=large": "through the _c entry point",
    "entry=pmpi": "through the PMPI_ name",
    **{f"info={name}": f"with {about.says}" for name, about in AXES["info"].values.items() if about.after},
    "set_info": "with a hint that Win_set_info changes",
    "info=": "with the info key {}",
    "target=self": "aimed at the origin's own rank",
    "target=remote": "aimed at another host",
    "target=proc_null": "aimed at MPI_PROC_NULL",
    "target_rank=higher": "aimed at a higher rank",
    "call=fetching": "with a call that fetches",
    "call=": "with {}",
    **{f"op={family}": f"with {family} operators" for family in ("logical", "bitwise")},
    "op=extremum": "with MAX or MIN",
    "op=location": "with MAXLOC or MINLOC",
    "op=": "with {}",
    "count=hundreds": "with 200 elements or more",
    "count=many": "with more than 32 elements",
    "count=several": "with more than one element",
    "count=0": "with a count of zero",
    "repeat": "with a call that is repeated",
    "windows=several": "with several windows",
    "model=unified": "in the unified memory model",
    "ranks=4+": "on 4 ranks or more",
    "ranks=3+": "on 3 ranks or more",
    **{f"sync={epoch}": f"under {words}" for epoch, words in EPOCHS.items()},
}
# A use goes without saying beside one that starts with any of these.
_IMPLIED_BY = {
    "lock=NOCHECK": ("lock=after",),
    "lock=again": ("lock=after",),
    "start=again": ("start=changing", "post=again"),
    "start=NOCHECK": ("post=NOCHECK",),
    "flush=all_targets": ("flush_all", "flush_local_all"),
    "info=no_locks": ("info=locks_again",),
    "post=again": ("post=changing",),
    "calls=in_turn": ("calls=chain", "calls=ra", "calls=wa"),
    "made_by=struct": ("made_by=empty",),
    "datatype=derived": ("made_by=", "order=", "layout=", "origin_layout=", "result_layout="),
    "thread_level=multiple": ("threads",),
    "contention": ("threads",),
    "windows=several": ("communicator=",),
    "count=many": ("count=hundreds",),
    "count=several": ("count=many",),
    "ranks=3+": ("ranks=4+",),
    "sync=lock": ("lock=",),
    "sync=lock_all": ("lock_all=",),
    "sync=pscw": ("start=", "post="),
}


def listing(words: Sequence[str], last: str = "and") -> str:
    if len(words) > _MOST_LISTED:
        words = [*words[: _MOST_LISTED - 1], f"{len(words) - _MOST_LISTED + 1} more"]
    return full_listing(words, last)


def full_listing(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def word(feature: str, value: Any) -> str:
    if feature in ("window", "target"):
        return AXES[feature].values[value].says.partition(",")[0]
    if feature == "call":
        return str(value).capitalize()
    return f"{value:,}" if isinstance(value, int) else str(value)


def use_in_words(uses: Iterable[str]) -> dict[str, str]:
    """Returns a phrase for each use that has one and does not go without saying, the most telling first."""
    uses = sorted(uses)
    phrases = []
    for use in uses:
        name, _, value = use.partition("=")
        key = use if use in _USES else f"{name}="
        if key in _USES and not any(other.startswith(_IMPLIED_BY.get(use, ())) for other in uses):
            phrases.append(
                (list(_USES).index(key), use, _USES[key].format(word("call", value) if name == "call" else value))
            )
    return {use: phrase for _, use, phrase in sorted(phrases)}
