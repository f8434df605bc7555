# SPDX-License-Identifier: GPL-2.0
"""The figures that neighbours.sh or simulator.sh kept, against their targets."""
from pathlib import Path

from results import ANY, Table, describe


def tables(directory: Path) -> list[Table]:
    table = Table(directory.name.capitalize(), ["case", "figure", "ours", "target"])
    lines = [line.split("\t") for line in (directory / "figures").read_text().splitlines()]
    for case, *fields in lines:
        if fields:
            name, value, least, most = fields
            low, high = -ANY if least == "-" else float(least), ANY if most == "-" else float(most)
            target = describe(low, high)
            table.add(case, name, float(value), target, met=low <= float(value) <= high if target else None)
        elif not any(other[0] == case and len(other) > 1 for other in lines):
            table.add(case, "none was measured", None, "", met=False)
    return [table]


def seconds(path: Path) -> dict[str, list[float]]:
    series: dict[str, list[float]] = {}
    for line in path.read_text().splitlines():
        name, iops = line.split("\t")
        series.setdefault(name, []).append(float(iops))
    return series
