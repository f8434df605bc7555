# SPDX-License-Identifier: GPL-2.0
"""Takes the times of failover.sh from the kernel's logs."""
import re
from pathlib import Path
from statistics import median

from results import Table

CASES = {60: "the read times out", 2: "the keep-alive times out"}
ROUNDING_MS = 1000  # the block layer rounds each timeout up to a whole second
TICK_MS = 4  # and a step of teardown may wait for a tick


def phases(path: Path) -> tuple[float, float]:
    """Milliseconds from the read's start to the timeout, and from there to its end."""
    log = path.read_text()
    times = []
    for event in "the read begins", r"nvme nvme\d+: .*(timed out|timeout)", "the read has ended":
        found = re.search(rf"^\[ *([\d.]+)\] {event}", log, re.MULTILINE)
        if not found:
            raise SystemExit(f"bench: {path} has no line like '{event}'")
        times.append(1000 * float(found[1]))
    return times[1] - times[0], times[2] - times[1]


def tables(directory: Path) -> list[Table]:
    table = Table("Failover from a silent target, ms",
                  ["case", "phase", "stock", "stock's range", "ours", "our range", "at most"])
    for keep_alive, case in CASES.items():
        stock, ours = ([phases(path) for path in directory.glob(f"{transport}.{keep_alive}.*")]
                       for transport in ("stock", "ours"))
        if not stock or not ours:
            continue
        for name, slack, theirs, own in zip(("until it is noticed", "from then until the read ends"),
                                            (ROUNDING_MS, TICK_MS), zip(*stock), zip(*ours)):
            most = median(theirs) + slack
            table.add(case, name, median(theirs), f"{min(theirs):.1f} to {max(theirs):.1f}", median(own),
                      f"{min(own):.1f} to {max(own):.1f}", most, met=median(own) <= most)
    return [table]
