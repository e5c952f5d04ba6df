# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: report.py DIRECTORY SAMPLES...

Prints the table, and writes bench.json, bench.rst and bench.png in the directory."""

import json
import statistics
import sys
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

from measures import ROWS, Row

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


def table(results: list[Result]) -> str:
    rows = [("Measure", "softib", "Peer", "Ratio", "Target")]
    for result in results:
        row = result.row
        target = f"{row.least_ratio:g}" if row.least_ratio else f"at most {row.most_value}"
        rows.append(
            (
                f"{row.title}, {row.unit}",
                str(result.ours),
                f"{row.peer_title}: {result.peer}" if result.peer else "",
                figure(result.ratio) if result.ratio else "",
                {True: f"{target}: met", False: f"{target}: MISSED", None: ""}[result.met],
            )
        )
    widths = [max(len(cells[i]) for cells in rows) for i in range(len(rows[0]))]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows]
    rule = "  ".join("=" * width for width in widths)
    return "\n".join([rule, lines[0], rule, *lines[1:], rule, ""])


def draw(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure  # type: ignore[import]

    shown = [one for one in results if one.row.peer_title in ("Soft-RoCE", "ibsim")]
    if not shown:
        return
    shown.reverse()
    chart = Figure(figsize=(8, 1.2 + 0.28 * len(shown)), layout="constrained")
    axes = chart.subplots()
    places = range(len(shown))
    colours = ["#3572a5" if one.met else "#d9822b" for one in shown]
    axes.barh(places, [one.ratio for one in shown], color=colours)
    for place, one in enumerate(shown):
        clear_of_target = 1.1 * max(one.ratio or 0, one.row.least_ratio or 0)
        axes.text(clear_of_target, place, f"{one.ratio:.1f}×", va="center")
    targets = [one.row.least_ratio for one in shown]
    axes.scatter(targets, places, marker="|", s=250, color="black", label="target", zorder=3)
    axes.set_yticks(places, [f"{one.row.title} ({one.row.peer_title})" for one in shown])
    axes.set_xscale("log")
    axes.set_xlim(0.5, axes.get_xlim()[1] * 1.8)
    axes.set_xlabel("Times as good as the peer; but for softib run, on an emulated CPU")
    axes.legend(loc="lower right")
    chart.savefig(path, dpi=90, metadata={"Software": None})


def main() -> None:
    directory = Path(sys.argv[1])
    samples, profiles = read(sys.argv[2:])
    results = [result for row in ROWS if (result := judge(row, samples))]
    document = {"results": [asdict(result) for result in results], "profiles": profiles}
    (directory / "bench.json").write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    (directory / "bench.rst").write_text(table(results), encoding="utf-8")
    draw(results, directory / "bench.png")
    print("Medians, with the least and the most. A ratio above 1 is in softib's favour.")
    print(table(results), end="")


if __name__ == "__main__":
    main()
