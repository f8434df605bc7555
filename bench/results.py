# SPDX-License-Identifier: GPL-2.0
"""fio's results, and the tables that are made of them."""
import json
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """One fio job, which either read or wrote. Latencies are in milliseconds."""

    ios: int
    iops: float
    bytes_per_s: float
    p50: float
    p99: float
    longest: float


def read_jobs(path: Path) -> dict[str, Job]:
    jobs = {}
    for job in json.loads(path.read_text())["jobs"]:
        if job["error"]:
            raise SystemExit(f"bench: {path}: job {job['jobname']} failed with error {job['error']}")
        side = max(job["read"], job["write"], key=lambda numbers: numbers["total_ios"])
        latency = side["clat_ns"]
        p50, p99 = (latency.get("percentile", {}).get(key, 0) / 1e6 for key in ("50.000000", "99.000000"))
        jobs[job["jobname"]] = Job(side["total_ios"], side["iops"], side["bw_bytes"], p50, p99, latency["max"] / 1e6)
    return jobs


SETTLE_MS = 3000


def read_logs(directory: Path, name: str, after_a: bool) -> dict[str, Job]:
    """What each job completed while all were running and had settled, or from a second after job a stopped.

    fio's own totals take in each job's ramp and drain, which flatters a deep queue.
    """
    summary = json.loads((directory / f"{name}.json").read_text())
    logs = {}
    for number, job in enumerate(summary["jobs"], 1):
        if job["error"]:
            raise SystemExit(f"bench: {name}: job {job['jobname']} failed with error {job['error']}")
        lines = (directory / f"{name}.{job['jobname']}_lat.{number}.log").read_text().splitlines()
        logs[job["jobname"]] = [[int(field) for field in line.split(",")[:4]] for line in lines]

    if after_a:
        start = logs.pop("a")[-1][0] + 1000
    else:
        start = min(when - latency // 10**6 for log in logs.values() for when, latency, _, _ in log) + SETTLE_MS
    # A job stops submitting at its last submission, and the contention ends with the first to stop.
    end = min(max(when - latency // 10**6 for when, latency, _, _ in log) for log in logs.values())
    seconds = max(end - start, 1) / 1000

    jobs = {}
    for job, log in logs.items():
        done = [(latency / 1e6, size) for when, latency, _, size in log if start <= when < end]
        latencies = sorted(latency for latency, _ in done) or [0.0]
        p50, p99 = (latencies[len(latencies) * percent // 100] for percent in (50, 99))
        longest = max(latency for _, latency, _, _ in log) / 1e6
        jobs[job] = Job(len(done), len(done) / seconds, sum(size for _, size in done) / seconds, p50, p99, longest)
    return jobs


ANY = float("inf")


def describe(least: float, most: float) -> str:
    if least == -ANY:
        return "" if most == ANY else f"at most {most:g}"
    return f"at least {least:g}" if most == ANY else f"{least:g} to {most:g}"


Cell = str | float | None


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[dict[str, Cell | bool]] = field(default_factory=list)

    def add(self, *cells: Cell, met: bool | None = None) -> None:
        """`met` says whether the row reaches its target, if it has one."""
        rounded = (round(cell, 1 if cell >= 10 else 3) if isinstance(cell, float) else cell for cell in cells)
        self.rows.append({**dict(zip(self.columns, rounded, strict=True)), "met": met})

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns)]
        for row in self.rows:
            cells = ["" if row[column] is None else str(row[column]) for column in self.columns]
            if row["met"] is False:
                cells[-1] += " **missed**"
            lines.append(cells)
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
