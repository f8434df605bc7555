# SPDX-License-Identifier: GPL-2.0
"""Holds the runs of speed.sh against their targets, and tabulates those of wall.sh."""
from collections import Counter
from pathlib import Path
from statistics import median

from results import Job, Table, read_jobs

BATCHED = ("512-read", "512-write", "4k-read", "4k-write")
PAIRS = ("stock-stock", "stock-again", "ours-ours", "ours-stock", "stock-ours")
LEAST_RATIO = {"4k-read": 1.04, "4k-write": 1.02}
RATIOS = "IOPS over stock's, by instructions"


def rounds(directory: Path, pair: str) -> list[dict[str, Job]]:
    return [read_jobs(path) for path in sorted(directory.glob(f"speed.{pair}.*.json"))]


def ratios(directory: Path) -> Table:
    table = Table(RATIOS, ["job", "host-target", "instructions per I/O", "ratio", "lowest", "highest", "target"])
    stock = rounds(directory, "stock-stock")
    for job in stock[0] if stock else ():
        for pair in PAIRS:
            runs = rounds(directory, pair)
            if not runs:
                continue
            each = [run[job].iops / base[job].iops for run, base in zip(runs, stock)]
            least = LEAST_RATIO.get(job, 1.0) if pair == "ours-ours" else 0.97 if "ours" in pair else None
            table.add(job, pair, round(1e9 / median(run[job].iops for run in runs)), median(each), min(each),
                      max(each), least, met=median(each) >= least if least else None)
    return table


def counts_per_io(directory: Path, pair: str, job: str) -> dict[str, float]:
    hits: Counter[str] = Counter()
    for line in (directory / f"counts.{pair}.{job}").read_text().splitlines():
        probe, count, _missed = line.split()
        hits[probe.split("_")[0]] += int(count)
    ios = read_jobs(directory / f"counts.{pair}.{job}.json")[job].ios
    return {kind: count / ios for kind, count in hits.items()}


def counts(directory: Path) -> Table:
    table = Table("Per I/O, both sides together", ["job", "count", "stock", "ours", "ratio", "at most"])
    for job in BATCHED if (directory / "counts.ours-ours.4k-write").exists() else ():
        stock, ours = (counts_per_io(directory, pair, job) for pair in ("stock-stock", "ours-ours"))
        for kind, most in ("doorbells", 0.5), ("completions", 0.75), ("allocations", None), ("packets", None):
            ratio = ours[kind] / stock[kind]
            table.add(job, kind, stock[kind], ours[kind], ratio, most, met=ratio <= most if most else None)
    return table


def costs(directory: Path) -> Table:
    table = Table("Classes and controllers", ["case", "value", "target"])

    def compare(name: str, run: str, base: str, least: float | None) -> None:
        if (directory / f"{run}.json").exists():
            iops = [read_jobs(directory / f"{each}.json")["job"].iops for each in (run, base)]
            table.add(name, iops[0] / iops[1], least and f"at least {least}",
                      met=iops[0] / iops[1] >= least if least else None)

    compare("IOPS with two busy classes, over stock's", "classes.two", "classes.stock", 1.01)
    compare("IOPS with two busy classes, over none", "classes.two", "classes.none", 0.95)
    if (directory / "classes.reads").exists():
        heavy, light = map(int, (directory / "classes.reads").read_text().split())
        share = 100 * heavy / (heavy + light)
        table.add("the share of weight 80 against 20 meanwhile, %", share, "77 to 83", met=77 <= share <= 83)
    compare("IOPS with 100 idle classes and 32 idle controllers more", "classes.idle", "classes.two", 0.97)
    for pair, least in ("stock-stock", None), ("ours-ours", 0.9):
        compare(f"{pair}: IOPS with 64 controllers, over 4", f"controllers.{pair}.64", f"controllers.{pair}.4", least)

    if (directory / "memory.ours-ours").exists():
        stock, ours = (int((directory / f"memory.{pair}").read_text()) for pair in ("stock-stock", "ours-ours"))
        table.add("stock: KiB for an admin and an I/O queue, both sides", stock, None)
        table.add("ours: the same", ours, "at most stock's", met=ours <= stock)

    before, now = rounds(directory, "ours-baseline"), rounds(directory, "ours-ours")
    for job in before[0] if before else ():
        more = 100 * (median(run[job].iops for run in before) / median(run[job].iops for run in now) - 1)
        table.add(f"{job}: instructions over the baseline's, %", more, "at most 2", met=more <= 2)
    return table


def tables(directory: Path) -> list[Table]:
    return [ratios(directory), counts(directory), costs(directory)]


def wall_tables(directory: Path) -> list[Table]:
    table = Table("Between two guests, by the wall clock",
                  ["job", "host-target", "IOPS", "lowest", "highest", "p50, ms", "p99, ms"])
    for job in rounds(directory, "stock-stock")[0]:
        for pair in PAIRS:
            runs = [run[job] for run in rounds(directory, pair)]
            iops = [round(run.iops) for run in runs]
            table.add(job, pair, median(iops), min(iops), max(iops), median(run.p50 for run in runs),
                      median(run.p99 for run in runs))
    return [table]
