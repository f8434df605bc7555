# SPDX-License-Identifier: GPL-2.0
"""Usage: report.py RESULTS PART...

Prints each part's tables, and writes them to RESULTS/<part>.json. Exits with 1 if a target is missed.
"""
import json
import sys
from pathlib import Path

import chart
import failover
import figures
import shares
import speed
import stacks

PARTS = {"shares": shares.tables, "neighbours": figures.tables, "simulator": figures.tables, "speed": speed.tables,
         "profile": stacks.tables, "wall": speed.wall_tables, "failover": failover.tables}


def main(results: Path, parts: list[str]) -> int:
    verdicts = []
    for part in parts:
        tables = [table for table in PARTS[part](results / part) if table.rows]
        (results / f"{part}.json").write_text(json.dumps({table.title: table.rows for table in tables}, indent=1))
        for table in tables:
            print(table.markdown())
            verdicts += [row["met"] for row in table.rows]
            ours = {str(row["job"]): float(row["ratio"] or 0) for row in table.rows
                    if table.title == speed.RATIOS and row["host-target"] == "ours-ours"}
            if ours:
                (results / "speed.svg").write_text(chart.bars(f"{table.title}, on emulated soft RoCE", ours))
        if (results / part / "seconds").exists():
            title = "A volume's IOPS, while a neighbour at depth 120 runs from 3 s to 8 s"
            (results / "neighbour.svg").write_text(chart.steps(title, figures.seconds(results / part / "seconds")))
    print(f"{verdicts.count(True)} targets met, {verdicts.count(False)} missed; the JSON is in {results}")
    return 1 if False in verdicts else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
