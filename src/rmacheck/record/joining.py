"""Joins the tables of all processes into one recording."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

from rmacheck.errors import InputError
from rmacheck.record.call_entries import use_of
from rmacheck.record.datatypes import CannotRun, Misuse
from rmacheck.record.recording import (
    TARGETS,
    CallUse,
    Recording,
    Remark,
    SequenceUse,
    Sizes,
    WindowUse,
    call_in_words,
)
from rmacheck.record.sites import Sites
from rmacheck.record.tables import Entry, Table, epoch_of
from rmacheck.report.wording import counted
from rmacheck.results.library_name import name_and_version
from rmacheck.script.info import checked_info
from rmacheck.script.statements import MOST_RANKS
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, clauses

MOST_SIZES = 200  # of the windows from one place
_MOST_NAMED_RANKS = 10


class _Reach(NamedTuple):
    """Where one rank's accumulates of one use went, in displacement units."""

    origin: int
    targets: int  # a bit for each, modulo 64
    lowest: int
    end: int


@dataclass
class _Window:
    use: WindowUse
    sizes: dict[Sizes, None] = field(default_factory=dict)
    calls: dict[Hashable, CallUse] = field(default_factory=dict)
    reaches: defaultdict[Hashable, list[_Reach]] = field(default_factory=lambda: defaultdict(list))
    sequences: dict[Hashable, SequenceUse] = field(default_factory=dict)


def library_of(table: Table) -> str:
    text = table.process["library"]
    return " ".join(name_and_version(text) or text.split()[:4])


def _jobs(tables: list[Table]) -> list[list[Table]]:
    """A script may launch several jobs. Each rank's first process belongs to the first job of its size, and so on."""
    jobs, seen = defaultdict[tuple[int, int], list[Table]](list), Counter[tuple[int, int]]()
    for table in sorted(tables, key=lambda table: table.process["started"]):
        ranks, rank = table.process["ranks"], table.process["rank"]
        seen[ranks, rank] += 1 if ranks else 0
        jobs[ranks, seen[ranks, rank]].append(table)
    return [sorted(job, key=lambda table: table.process["rank"]) for job in jobs.values()]


def _merged(a: CallUse, b: CallUse) -> CallUse:
    examples = sorted({*a.examples, *b.examples}, key=lambda example: (example.elements, str(example)))
    return replace(
        a,
        examples=tuple(dict.fromkeys([examples[0], examples[-1]])),
        targets=tuple(target for target in TARGETS if target in (*a.targets, *b.targets)),
        completions=tuple(sorted({*a.completions, *b.completions})),
        pending=max(a.pending, b.pending),
        threads=a.threads or b.threads,
        times=a.times + b.times,
    )


def _origins(own: list[_Reach], everyones: set[_Reach]) -> int:
    """How many ranks aimed at the same part of one target as the first or the last rank that made a use."""

    def meeting(reach: _Reach) -> set[int]:
        near = (other for other in everyones if other.lowest < reach.end and reach.lowest < other.end)
        return {other.origin for other in near if other.targets & reach.targets}

    return max([1, *(len(meeting(reach)) for reach in (*own[:64], *own[-64:]))])


class _Joiner:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._windows: dict[Hashable, _Window] = {}
        self._window_of: dict[tuple[int, int], _Window] = {}  # by the identity of a table, and the id of its entry
        self.not_recorded, self.misuse = Counter[tuple[str, str, str]](), Counter[tuple[str, str, str]]()

    def _window(self, table: Table, entry: Entry) -> _Window:
        if (id(table), entry["id"]) not in self._window_of:
            site = self._sites.of(table.by_id.get(entry["site"]))
            try:
                info = checked_info(entry["info"])
            except InputError as error:
                info = ()
                self.not_recorded["The info of a window", str(error).rstrip("."), site.at] = entry["times"]
            new = _Window(WindowUse(entry["kind"], entry["ranks"], info=info, times=0, site=site))
            window = self._windows.setdefault((entry["kind"], entry["ranks"], info, site.at), new)
            window.use = replace(window.use, times=window.use.times + entry["times"])
            self._window_of[id(table), entry["id"]] = window
        return self._window_of[id(table), entry["id"]]

    def _add_one_window(self, parts: list[tuple[Table, Entry]]) -> None:
        """Takes each rank's size. The lowest rank's place in the source stands for all."""
        by_rank = {table.by_id[size["window"]]["rank"]: (table, size) for table, size in parts}
        table, known = by_rank[min(by_rank)]
        window = self._window(table, table.by_id[known["window"]])
        for table, size in parts:
            self._window_of.setdefault((id(table), size["window"]), window)
        sizes = [by_rank[rank][1] if rank in by_rank else known for rank in range(min(window.use.ranks, MOST_RANKS))]
        units = tuple(size["unit"] for size in sizes)
        if min(units) < 1 or min(size["size"] for size in sizes) < 0:
            self.misuse["A window", "it has a negative size, or a unit below 1", window.use.site.at] += 1
        elif window.use.kind != "dynamic":
            window.sizes[Sizes(tuple(size["size"] for size in sizes), units if len(set(units)) > 1 else units[:1])] = (
                None
            )

    def _add_group(self, orders: list[tuple[Table, Entry]]) -> None:
        """Each order lists a rank's sizes, with how many windows in a row had each."""
        ends = [list(accumulate(run for _, run in order["sizes"])) for _, order in orders]
        for number in sorted({end for own in ends for end in own})[:-1]:
            places = [(table, order, bisect_right(own, number)) for (table, order), own in zip(orders, ends)]
            ids = [(table, order["sizes"][at][0]) for table, order, at in places if at < len(order["sizes"])]
            if parts := [(table, table.by_id[size]) for table, size in ids if size in table.by_id]:
                self._add_one_window(parts)
        for table, order in (pair for pair in orders if pair[1]["times"]):
            logged = {size for size, _ in order["sizes"]}
            sizes = (size for size in table.by_kind["size"] if table.by_id[size["window"]]["group"] == order["group"])
            if any(size["id"] not in logged for size in sizes):
                why = "the application made too many windows for the ranks' sizes to be matched"
                self.not_recorded["The sizes of some late windows", why, ""] = order["times"]

    def _add_call(self, table: Table, entry: Entry, examples: list[Entry], largest: dict[int, int]) -> None:
        own_window, site = table.by_id[entry["window"]], self._sites.of(table.by_id.get(entry["site"]))
        window = self._window(table, own_window)
        what = call_in_words(entry["call"], None if entry["op"] == "USER" else entry["op"], None)
        try:
            use = use_of(entry, examples, site)
            extent = usual_representation(use.datatype).extent
            unit = min((unit for sizes in window.sizes for unit in sizes.units), default=1)
            shortest, longest = min(use.examples), max(use.examples)
            is_bounded = window.use.kind != "dynamic" and use.targets != ("proc_null",) and shortest.elements
            if is_bounded and shortest.layout == "plain" and own_window["group"] in largest:
                end = entry["highest"] * unit + shortest.elements * usual_representation(use.datatype).parts[0].size
                if entry["lowest"] < 0 or end > largest[own_window["group"]]:
                    raise Misuse("USE-FIT", "some of these calls reach outside the window")
        except CannotRun as reason:
            self.not_recorded[what, str(reason), site.at] += entry["times"]
            return
        except Misuse as breach:
            self.misuse[what, f"{breach}, which breaks {clauses()[breach.rule].cite()}", site.at] += entry["times"]
            return
        key = site.at, use.call, use.op, use.datatype, use.epoch, entry["family"]
        window.calls[key] = _merged(window.calls.get(key, replace(use, times=0)), use)
        if CALLS[use.call].atomic and not use.epoch.exclusive and use.targets != ("proc_null",):
            end = entry["highest"] + -(-longest.elements * extent // unit)
            window.reaches[key].append(_Reach(own_window["rank"], entry["targets"], entry["lowest"], end))

    def _add_sequence(self, table: Table, entry: Entry) -> None:
        first, then = epoch_of(entry["first"]), epoch_of(entry["then"])
        assert first and then
        site = self._sites.of(table.by_id.get(entry["site"]))
        same_peers = bool(entry["same"]) or first.opening != then.opening
        use = SequenceUse(first, then, same_peers, bool(entry["barrier"]), 0, site)
        known = self._window(table, table.by_id[entry["window"]]).sequences
        use = known.get(key := replace(use, site=site._replace(called_from=())), use)
        known[key] = replace(use, times=use.times + entry["times"])

    def _note_losses(self, job: list[Table]) -> bool:
        """Returns whether the job's tables are whole."""
        ranks = job[0].process["ranks"]
        missing = sorted(set(range(ranks)) - {table.process["rank"] for table in job})
        if missing:
            named = ", ".join(map(str, missing[:_MOST_NAMED_RANKS])) + (", ..." if missing[_MOST_NAMED_RANKS:] else "")
            why = (
                "nothing came from there. Each host must see the folder of the recording, and each rank must get "
                "LD_PRELOAD and be linked dynamically"
            )
            self.not_recorded[f"{len(missing):,} of {counted(ranks, 'rank')} ({named})", why, ""] = 0
        lost = sum(table.torn + sum(entry["times"] for entry in table.by_kind["overflow"]) for table in job)
        if lost:
            why = "the recorder's table or the disk was full, or a process ended as it was writing"
            self.not_recorded["Some uses", why, ""] += lost
        return not (missing or lost)

    def add_job(self, job: list[Table]) -> None:
        orders, largest = defaultdict[int, list[tuple[Table, Entry]]](list), dict[int, int]()
        is_whole = self._note_losses(job) and job[0].process["ranks"]
        for table in job:
            for order in table.by_kind["order"]:
                orders[order["group"]].append((table, order))
            for size in table.by_kind["size"] if is_whole else ():
                group = table.by_id[size["window"]]["group"]
                largest[group] = max(largest.get(group, 0), size["size"])
        for members in orders.values():
            self._add_group(members)
        for table in job:
            examples = defaultdict[int, list[Entry]](list)
            for example in table.by_kind["example"]:
                examples[example["use"]].append(example)
            for entry in table.by_kind["call"]:
                self._add_call(table, entry, examples[entry["id"]], largest)
            for entry in table.by_kind["sequence"]:
                self._add_sequence(table, entry)
            for entry in table.by_kind["other"]:
                at = self._sites.of(table.by_id.get(entry["site"])).at
                self.not_recorded[f"MPI_{entry['function']}", "rmacheck cannot run this call", at] += entry["times"]

    def _kept_sizes(self, window: _Window) -> tuple[Sizes, ...]:
        """Where there are too many, the extremes come first, and then one of each alignment."""
        ordered = sorted(window.sizes)
        if len(ordered) > MOST_SIZES:
            why = f"a recording keeps {MOST_SIZES} different sizes of the windows from one place"
            self.not_recorded["Further sizes of a window", why, window.use.site.at] = 0
            by_alignment = {tuple(part % 16 if part else None for part in sizes.parts): sizes for sizes in ordered}
            ordered = list(dict.fromkeys([ordered[0], ordered[-1], *by_alignment.values(), *ordered]))[:MOST_SIZES]
        return tuple(sorted(ordered))

    def windows(self) -> Iterable[WindowUse]:
        for window in self._windows.values():
            by_type = defaultdict[str, set[_Reach]](set)
            for key, reaches in window.reaches.items():
                by_type[window.calls[key].datatype].update(reaches)
            calls = tuple(
                replace(use, origins=_origins(window.reaches.get(key, []), by_type[use.datatype]))
                for key, use in window.calls.items()
            )
            sequences = tuple(window.sequences.values())
            yield replace(window.use, sizes=self._kept_sizes(window), calls=calls, sequences=sequences)


def _remarks(counts: Counter[tuple[str, str, str]]) -> list[Remark]:
    return [Remark(what, why, times, at) for (what, why, at), times in counts.items()]


def join(command: str, tables: list[Table], sites: Sites) -> Recording:
    joiner, ours = _Joiner(sites), [table for table in tables if table.process["ours"]]
    sites.learn(entry for table in ours for entry in table.by_kind["site"])
    for job in _jobs(ours):
        joiner.add_job(job)
    for library in dict.fromkeys(library_of(table) for table in tables if not table.process["ours"]):
        why = "the recorder was compiled for an MPI with another ABI. Name the application's own with --mpicc"
        joiner.not_recorded[f"The processes that run on {library or 'an unknown MPI'}", why, ""] = 0
    windows = list(joiner.windows())
    return Recording(
        command,
        library_of(ours[0]) if ours else "",
        max((table.process["ranks"] for table in ours), default=0),
        any(table.process["threaded"] for table in ours),
        windows,
        _remarks(joiner.not_recorded),
        _remarks(joiner.misuse),
    )
