#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Puts the figures of "make bench" into performance.rst, its chart and the README.

A row that was not measured keeps the figure that it has."""

import argparse
import re
import sys
from pathlib import Path

from measures import TABLES
from tables import SECTION, Line, Tables, draw, read_tables, write_section

TOP = Path(__file__).resolve().parents[2]
PAGE = TOP / "Documentation/performance.rst"
README = TOP / "README.md"


def merge(*sources: Tables) -> Tables:
    """In the order of measures.py. A later source wins."""
    known: dict[tuple[str, str], Line] = {
        (line.measure, line.peer_title): line
        for tables in sources
        for lines in tables.values()
        for line in lines
    }
    merged = {
        heading: [known[key] for row in rows if (key := (row.label, row.peer_title)) in known]
        for heading, rows in TABLES.items()
    }
    return {heading: lines for heading, lines in merged.items() if lines}


def paste_tables(page: str, tables: Tables) -> str:
    page = SECTION.sub(lambda old: f"{old['heading']}\n{'=' * len(old['heading'])}\n", page)
    for heading, lines in tables.items():
        underlined = f"\n{heading}\n{'=' * len(heading)}\n"
        if underlined not in page:
            sys.exit(f'softib: {PAGE} needs a section "{heading}", with the method of its figures')
        page = page.replace(underlined, "\n" + write_section(heading, lines))
    return page


def paste_ratios(readme: str, tables: Tables) -> str:
    for lines in tables.values():
        for line in lines:
            start = re.escape(f"| {line.title} | {line.peer_title} | ")
            readme = re.sub(rf"(?<={start})\S+", line.ratio, readme)
    return readme


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="?", default=TOP / "build/bench.rst", type=Path)
    path = parser.parse_args().tables
    measured = read_tables(path.read_text(encoding="utf-8")) if path.is_file() else {}
    if not measured:
        sys.exit(f'softib: there are no figures in {path}; "make bench" writes them')
    page = PAGE.read_text(encoding="utf-8")
    tables = merge(read_tables(page), measured)
    PAGE.write_text(paste_tables(page, tables), encoding="utf-8")
    README.write_text(paste_ratios(README.read_text(encoding="utf-8"), tables), encoding="utf-8")
    draw(tables, PAGE.with_suffix(".png"))


if __name__ == "__main__":
    main()
