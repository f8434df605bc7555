# SPDX-License-Identifier: GPL-2.0
"""Sorts the call stacks of profile.sh by who spent the instructions."""
import subprocess
from bisect import bisect
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from results import Table, read_jobs
from speed import BATCHED

CRC, RXE, BLOCK, FIO = "rxe: CRC", "rxe: the rest", "block layer, NVMe core, nvmet", "fio"
TIMERS, TASKS, TRANSPORTS = "timers, RCU", "task switches", "transports"
OWNERS = (CRC, RXE, BLOCK, FIO, TIMERS, TASKS, TRANSPORTS)

# The innermost frame that is named here owns a sample, so each pays for the helpers that it calls.
BY_FUNCTION = {
    **dict.fromkeys(("rxe_icrc_generate", "rxe_icrc_check", "rxe_icrc_hdr", "rxe_crc32", "crypto_shash_update"), CRC),
    **dict.fromkeys(("submit_bio_noacct_nocheck", "__blk_flush_plug", "blk_mq_end_request", "blk_mq_free_request",
                     "blk_done_softirq", "do_syscall_64"), BLOCK),
    **dict.fromkeys(("sysvec_apic_timer_interrupt", "rcu_core"), TIMERS),
    **dict.fromkeys(("schedule", "__schedule", "try_to_wake_up", "queue_work_on", "process_one_work",
                     "worker_thread", "smpboot_thread_fn"), TASKS),
    "irq_poll_softirq": TRANSPORTS,
}
BY_MODULE = {
    "user": FIO,
    "rdma_rxe": RXE,
    **dict.fromkeys(("nvme_core", "nvmet", "null_blk"), BLOCK),
    **dict.fromkeys(("nvmeqos_host", "nvmeqos_target", "nvme_rdma", "nvmet_rdma"), TRANSPORTS),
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
    return next(filter(None, owners), TIMERS)


def spending(directory: Path, pair: str, job: str) -> dict[str, float]:
    total = 1e9 / read_jobs(directory / f"total.{pair}.{job}.json")[job].iops
    stacks = read_stacks(directory / f"samples.{pair}.{job}", read_symbols(directory / f"symbols.{pair}"))
    samples = Counter(map(owner, stacks))
    return {name: total * samples[name] / len(stacks) for name in OWNERS}


def tables(directory: Path) -> list[Table]:
    table = Table("Instructions per I/O, in thousands", ["job", "host-target", *OWNERS, "best possible ratio"])
    for job in BATCHED:
        stock, ours = (spending(directory, pair, job) for pair in ("stock-stock", "ours-ours"))
        floor = sum(ours.values()) - ours[TASKS] - ours[TRANSPORTS]
        table.add(job, "stock-stock", *(round(count / 1000, 1) for count in stock.values()), None)
        table.add(job, "ours-ours", *(round(count / 1000, 1) for count in ours.values()), sum(stock.values()) / floor)
    return [table]
