# SPDX-License-Identifier: GPL-2.0
"""Sorts the call stacks of profile.sh by who spent the instructions."""
import subprocess
from bisect import bisect
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from results import Table, read_jobs

# The most that ours may spend outside rxe and fio, over stock.
TARGETS = {"4k-read": 0.85, "4k-write": 0.85, "two-classes": 0.95, "4k-read-depth-1": 0.95, "4k-write-depth-1": 0.95,
           "128k-read": 0.95, "128k-write": 0.95}
MOST_FOR_COUNTING = 1.0  # per cent of an I/O

RXE, FIO, HOST, TARGET, EITHER = "rxe", "fio", "host", "target", "either"

# The innermost frame that is named here owns a sample, so each pays for the helpers that it calls. An interrupt or a
# task switch is not the work of whoever was running.
BY_FUNCTION = {
    "do_syscall_64": HOST,
    **dict.fromkeys(("sysvec_apic_timer_interrupt", "handle_softirqs", "schedule", "__schedule"), EITHER),
}
BY_MODULE = {
    "user": FIO,
    "rdma_rxe": RXE,
    **dict.fromkeys(("nvme_core", "nvme_rdma", "nvmeqos_host"), HOST),
    **dict.fromkeys(("nvmet", "nvmet_rdma", "nvmeqos_target", "null_blk"), TARGET),
}


class Symbol(NamedTuple):
    address: int
    function: str
    module: str


def read_symbols(path: Path) -> list[Symbol]:
    symbols = [Symbol(0, "", "user")]
    for line in path.read_text().splitlines():
        address, kind, name, *module = line.split()
        if kind in "tT":
            symbols.append(Symbol(int(address, 16), name.split(".")[0], "".join(module).strip("[]")))
    return sorted(symbols)


def read_stacks(path: Path, symbols: list[Symbol]) -> list[list[Symbol]]:
    """The samples from while I/O was under way, each with its innermost frame first."""
    text = subprocess.run(["perf", "script", "--force", "--fields=time,ip", "--input", path],
                          capture_output=True, text=True, check=True).stdout
    addresses = [symbol.address for symbol in symbols]
    stacks = [[symbols[bisect(addresses, int(frame, 16)) - 1] for frame in sample.split()[1:]]
              for sample in text.strip().split("\n\n")]
    in_rxe = [index for index, stack in enumerate(stacks) if any(frame.module == "rdma_rxe" for frame in stack)]
    return stacks[in_rxe[len(in_rxe) // 10]:in_rxe[-1]]


def owner(stack: list[Symbol]) -> str:
    owners = (BY_FUNCTION.get(frame.function) or BY_MODULE.get(frame.module) for frame in stack)
    return next(filter(None, owners), EITHER)


def in_scheduler(stack: list[Symbol]) -> bool:
    ours = (frame.function for frame in stack if frame.module == "nvmeqos_target")
    return owner(stack) == TARGET and next(ours, "").startswith(("nqos_", "nqt_fill_qos_cmd"))


class Spending(NamedTuple):
    """Instructions for an I/O."""

    total: float
    by_owner: dict[str, float]
    scheduler: float

    def outside(self) -> float:
        return self.total - self.by_owner[RXE] - self.by_owner[FIO]


def spending(directory: Path, name: str) -> Spending:
    total = 1e9 / next(iter(read_jobs(directory / f"total.{name}.json").values())).iops
    stacks = read_stacks(directory / f"samples.{name}", read_symbols(directory / f"symbols.{name}"))
    samples, each = Counter(map(owner, stacks)), total / len(stacks)
    return Spending(total, {who: each * samples[who] for who in (RXE, FIO, HOST, TARGET, EITHER)},
                    each * sum(map(in_scheduler, stacks)))


def tables(directory: Path) -> list[Table]:
    table = Table("Thousands of instructions for an I/O, ours with stock's in brackets",
                  ["job", RXE, FIO, HOST, TARGET, EITHER, "the last three, over stock's", "at most"])
    scheduler = Table("The scheduler's part; without classes it only counts", ["job", "instructions", "%", "at most"])
    for job, most in TARGETS.items():
        if not all((directory / f"samples.{pair}.{job}").exists() for pair in ("stock-stock", "ours-ours")):
            table.add(job, *[None] * 6, most, met=False)
            continue
        stock, ours = (spending(directory, f"{pair}.{job}") for pair in ("stock-stock", "ours-ours"))
        ratio, part = ours.outside() / stock.outside(), 100 * ours.scheduler / ours.total
        table.add(job, *(f"{count / 1000:.1f} ({stock.by_owner[who] / 1000:.1f})" for who, count in ours.by_owner.items()),
                  ratio, most, met=ratio <= most)
        limit = None if job == "two-classes" else MOST_FOR_COUNTING
        scheduler.add(job, round(ours.scheduler), part, limit, met=part <= limit if limit else None)
    return [table, scheduler]
