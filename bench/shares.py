# SPDX-License-Identifier: GPL-2.0
"""Holds the runs of shares.sh against their targets."""
from collections.abc import Callable
from pathlib import Path

from results import ANY, Job, Table, describe, read_logs

Run = Callable[[str], dict[str, Job]]  # a row's jobs, by its name
Figure = Callable[[Run], float]
Row = tuple[str, Figure, float, float]  # what it is, how to get it, and the least and most it may be


def total(jobs: dict[str, Job]) -> float:
    return sum(job.bytes_per_s for job in jobs.values())


def share(row: str, job: str = "a") -> Figure:
    return lambda run: 100 * run(row)[job].bytes_per_s / total(run(row))


def sharing_rows(stock: Run) -> list[Row]:
    def of_stock(row: str) -> Figure:
        return lambda run: 100 * total(run(row)) / total(stock(row))

    return [
        ("80/20 reads: share, %", share("read"), 77, 83),
        ("80/20 reads: total, % of stock", of_stock("read"), 90, ANY),
        ("80/20 writes: share, %", share("write"), 77, 83),
        ("80/20 writes: total, % of stock", of_stock("write"), 90, ANY),
        ("light class at 4x the depth: share, %", share("depth"), 77, 83),
        ("light class with 4x the connections: share, %", share("connections"), 77, 83),
        *((f"60/30/10: share of the {want}, %", share("three", job), want - 3, want + 3)
          for job, want in zip("abc", (60, 30, 10))),
        ("from 1 s after the other class stops, % of stock",
         lambda run: 100 * run("idle")["b"].iops / stock("idle")["b"].iops, 95, ANY),
    ]


def contention_rows(stock: Run) -> list[Row]:
    def left_for_bulk(run: Run) -> float:
        capacity = sum(job.iops for job in stock("latency").values())
        return 100 * run("latency")["b"].iops / (capacity - run("latency")["a"].iops)

    def beside(row: str) -> Figure:
        return lambda run: 100 * run(row)["a"].iops / stock("idle")["b"].iops

    return [
        ("16 KiB against 128 KiB: share of bytes, %", share("sizes"), 40, 60),
        ("80/20 on two disks: share, %", share("two-disks"), 77, 83),
        ("depth 1 alone: p99, ms", lambda run: run("lone")["a"].p99, -ANY, ANY),
        ("depth 1 beside depth 64: p99, times alone",
         lambda run: run("latency")["a"].p99 / run("lone")["a"].p99, -ANY, 3),
        ("the depth-64 reader, % of what is left", left_for_bulk, 85, ANY),
        ("beside a slow disk, % of stock alone", beside("slow-neighbour"), 90, ANY),
        ("beside a hung disk, % of stock alone", beside("hung-neighbour"), 90, ANY),
    ]


def limit_rows(directory: Path) -> list[Row]:
    def complaints(run: Run) -> float:
        run("extreme")
        lines = (directory / "slots.extreme.log").read_text().splitlines()
        return sum(any(word in line for word in ("timed out", "keep-alive", "reconnect")) for line in lines)

    return [
        ("max_iops 137 over two ports, %", lambda run: 100 * total(run("max_iops")) / 4096 / 137, 97, 103),
        ("max_bps 333333 over two ports, %", lambda run: 100 * total(run("max_bps")) / 333333, 97, 103),
        ("weight 1 against 10000, max_hold_ms 4500: longest I/O, s", lambda run: run("extreme")["b"].longest / 1000, -ANY, 5),
        ("weight 1 against 10000: timeouts, lost keep-alives", complaints, -ANY, 0),
    ]


class NotDue(Exception):
    """Not every row runs on every bottleneck, nor on stock."""


def runs_of(directory: Path, bottleneck: str, which: str) -> Run:
    def run(row: str) -> dict[str, Job]:
        name = f"{bottleneck}.{row}.{which}"
        if not (directory / f"{name}.due").exists():
            raise NotDue
        return read_logs(directory, name, after_a=row == "idle")

    return run


def attempt(figure: Figure, run: Run) -> float | None:
    try:
        return figure(run)
    except NotDue:
        return None
    except FileNotFoundError as error:
        raise SystemExit(f"bench: a run that was due left no result: {error.filename}") from error


def tables(directory: Path) -> list[Table]:
    table = Table("Classes", ["bottleneck", "case", "stock", "ours", "target"])
    for bottleneck in ("slots", "mbps", "link"):
        stock, ours = (runs_of(directory, bottleneck, which) for which in ("stock", "ours"))
        for name, figure, least, most in sharing_rows(stock) + contention_rows(stock) + limit_rows(directory):
            value = attempt(figure, ours)
            if value is not None:
                table.add(bottleneck, name, attempt(figure, stock), value, describe(least, most),
                          met=least <= value <= most)
    return [table]
