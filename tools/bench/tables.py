# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The manual's tables of figures: as text, read back from it, and as a chart."""

import re
from pathlib import Path
from typing import NamedTuple


class Line(NamedTuple):
    measure: str
    ours: str
    peer: str
    ratio: str
    rounds: str

    @property
    def title(self) -> str:
        """The measure without its unit."""
        return self.measure.rpartition(", ")[0]

    @property
    def peer_title(self) -> str:
        return self.peer.rpartition(": ")[0]


HEAD = Line("Measure", "softib", "Peer", "Ratio", "Rounds")
Tables = dict[str, list[Line]]

# A heading, and the table right under it.
SECTION = re.compile(
    r"^(?P<heading>.+)\n=+\n\n(?P<rule>=+(?:  =+)+)\n.+\n(?P=rule)\n(?P<body>(?:.+\n)+?)(?P=rule)\n",
    re.MULTILINE,
)


def write_section(heading: str, lines: list[Line]) -> str:
    widths = [max(map(len, column)) for column in zip(HEAD, *lines)]
    head, *body = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in (HEAD, *lines))
    rule = "  ".join("=" * width for width in widths)
    return "\n".join([heading, "=" * len(heading), "", rule, head, rule, *body, rule, ""])


def write_tables(tables: Tables) -> str:
    return "\n".join(write_section(heading, lines) for heading, lines in tables.items())


def read_tables(text: str) -> Tables:
    tables: Tables = {}
    for section in SECTION.finditer(text):
        columns = [slice(*column.span()) for column in re.finditer("=+", section["rule"])]
        tables[section["heading"]] = [
            Line(*(line[column].strip() for column in columns))
            for line in section["body"].splitlines()
        ]
    return tables


def draw(tables: Tables, path: Path) -> None:
    """The ratios to other programs, with a colour for each."""
    from matplotlib.figure import Figure  # type: ignore[import]

    colours = {"Soft-RoCE": "#3572a5", "ibsim": "#d9822b", "ibdmchk": "#5a9a68", "ns-3": "#8c6bb1"}
    shown = [line for lines in tables.values() for line in lines if line.peer_title in colours]
    if not shown:
        return
    shown.reverse()
    ratios = [float(line.ratio.replace(",", "")) for line in shown]
    places = range(len(shown))
    chart = Figure(figsize=(8, 1.2 + 0.25 * len(shown)), layout="constrained")
    axes = chart.subplots()
    # A bar starts at 1, where softib and its peer are level.
    axes.barh(
        places,
        [ratio - 1 for ratio in ratios],
        left=1,
        color=[colours[line.peer_title] for line in shown],
    )
    for place, ratio in enumerate(ratios):
        axes.text(1.05 * max(ratio, 1), place, f"{ratio:.1f}×", va="center")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(places, [f"{line.title} ({line.peer_title})" for line in shown])
    axes.set_xscale("log")
    axes.set_xlim(0.8 * min(1, *ratios), 1.8 * max(1, *ratios))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(y=0.01)
    axes.set_xlabel("Times as good as the peer")
    chart.savefig(path, dpi=90, metadata={"Software": None})
