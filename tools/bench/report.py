# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: report.py DIRECTORY SAMPLES...

Prints the tables and what falls short of its target, and writes bench.json, bench.rst and bench.png
in the directory."""

import json
import statistics
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

from measures import TABLES, Row
from tables import Line, draw, write_tables

Samples = dict[str, list[float]]
Profiles = dict[str, list[tuple[float, str]]]


@dataclass(frozen=True)
class Series:
    name: str
    median: float
    least: float
    most: float
    samples: list[float]

    def __str__(self) -> str:
        return f"{figure(self.median)} ({figure(self.least)}–{figure(self.most)})"


@dataclass(frozen=True)
class Result:
    row: Row
    ours: Series
    peer: Optional[Series]
    ratio: Optional[float]
    met: Optional[bool]


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def read(paths: list[str]) -> tuple[Samples, Profiles]:
    samples: Samples = defaultdict(list)
    profiles: Profiles = defaultdict(list)
    for path in paths:
        for line in Path(path).read_text(encoding="utf-8").splitlines():
            kind, _, rest = line.partition(" ")
            if kind == "sample":
                measure, series, value = rest.split()
                samples[f"{measure}/{series}"].append(float(value))
            elif kind == "profile":
                measure, percent, symbol = rest.split(maxsplit=2)
                profiles[measure].append((float(percent), symbol))
    derive_native(samples)
    return samples, profiles


def derive_native(samples: Samples) -> None:
    """The native samples are all nanoseconds for one message."""
    for name, values in samples.items():
        mebibytes = {"native_64k": 1 / 16, "native_1m": 1}.get(name.split("/")[0])
        if mebibytes:
            values[:] = [mebibytes * 1e9 / ns for ns in values]
    for near, far in zip(samples["native_message/write"], samples["native_message/41-switches"]):
        samples["native_hop/softib"].append((far - near) / 40)


def best(samples: Samples, prefix: str, is_cost: bool) -> Optional[Series]:
    found = [
        Series(name, statistics.median(values), min(values), max(values), values)
        for name, values in samples.items()
        if name.startswith(prefix) and values
    ]
    found.sort(key=lambda one: one.median, reverse=not is_cost)
    return found[0] if found else None


def judge(row: Row, samples: Samples) -> Optional[Result]:
    ours = best(samples, row.ours, row.is_cost)
    peer = best(samples, row.peer, row.is_cost) if row.peer else None
    if ours is None or (row.peer and peer is None):
        return None
    if peer is None:
        met = None if row.most_value is None else ours.median <= row.most_value
        return Result(row, ours, None, None, met)
    ratio = peer.median / ours.median if row.is_cost else ours.median / peer.median
    met = None if row.least_ratio is None else ratio >= row.least_ratio
    return Result(row, ours, peer, ratio, met)


def line_of(result: Result) -> Line:
    return Line(
        result.row.label,
        str(result.ours),
        f"{result.row.peer_title}: {result.peer}" if result.peer else "",
        "" if result.ratio is None else figure(result.ratio),
        str(len(result.ours.samples)),
    )


def shortfall(result: Result) -> str:
    row = result.row
    if result.ratio is None:
        return f"{row.label}: {figure(result.ours.median)}, not at most {row.most_value}"
    return f"{row.label}, beside {row.peer_title}: {figure(result.ratio)}, not {row.least_ratio}"


def main() -> None:
    directory = Path(sys.argv[1])
    samples, profiles = read(sys.argv[2:])
    judged = {
        heading: [result for row in rows if (result := judge(row, samples))]
        for heading, rows in TABLES.items()
    }
    results = [result for some in judged.values() for result in some]
    tables = {heading: list(map(line_of, some)) for heading, some in judged.items() if some}
    document = {"results": [asdict(result) for result in results], "profiles": profiles}
    (directory / "bench.json").write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    (directory / "bench.rst").write_text(write_tables(tables), encoding="utf-8")
    draw(tables, directory / "bench.png")
    print("Medians, with the least and the most. A ratio above 1 is in softib's favour.\n")
    print(write_tables(tables), end="")
    if short := [shortfall(result) for result in results if result.met is False]:
        print("\nShort of the target:", *short, sep="\n  ")


if __name__ == "__main__":
    main()
