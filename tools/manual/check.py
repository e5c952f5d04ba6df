# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: check.py TOP

Checks what Sphinx doesn't: that the manual reads whole on GitHub, which has plain docutils and
includes no file; that each link has a target; and that the README and the index list each page."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from docutils import nodes
from docutils.core import publish_doctree

QUIET = 5
SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "syntax_highlight": "none",
    "doctitle_xform": False,
    "report_level": QUIET,
    "halt_level": QUIET,
}
# GitHub drops a toctree, which loses nothing if Sphinx hides it too.
HIDDEN_TOCTREE = re.compile(r"\.\. toctree::\n(?: +:.*\n)* +:hidden:\n(?: .*\n|\n)*")


@dataclass(frozen=True)
class Page:
    links: list[str]
    anchors: set[str]
    faults: list[str]


def github_anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def read_page(path: Path) -> Page:
    text = HIDDEN_TOCTREE.sub("", path.read_text(encoding="utf-8"))
    tree: Any = publish_doctree(text, settings_overrides=SETTINGS)
    links = [one["refuri"] for one in tree.findall(nodes.reference) if "refuri" in one]
    links += [one["uri"] for one in tree.findall(nodes.image)]
    # GitHub and Sphinx each make a heading's anchor by a rule of their own.
    anchors = {
        name
        for section in tree.findall(nodes.section)
        if (name := github_anchor(section[0].astext())) in section["ids"]
    }
    faults = [
        f"line {one.get('line')}: {one[0].astext()}"
        for one in tree.parse_messages + tree.transform_messages
        if one["level"] > 1
    ]
    return Page(links, anchors, faults)


def read_readme(path: Path) -> Page:
    return Page(re.findall(r'(?:\]\(|src=")([^)"]+)', path.read_text(encoding="utf-8")), set(), [])


def check(top: Path) -> Iterator[tuple[Path, str]]:
    readme, index = top / "README.md", top / "Documentation/index.rst"
    pages = {path: read_page(path) for path in sorted(index.parent.glob("*.rst"))}
    for path, page in {readme: read_readme(readme), **pages}.items():
        yield from ((path, fault) for fault in page.faults)
        linked = {path}
        for link in page.links:
            if re.match(r"\w+:", link):
                continue
            name, _, anchor = link.partition("#")
            target = (path.parent / name).resolve()
            linked.add(target)
            if not target.exists():
                yield path, f"there is no file {name}"
            elif anchor and (target not in pages or anchor not in pages[target].anchors):
                yield path, f"{name} has no heading that both GitHub and Sphinx call #{anchor}"
        if path in (readme, index):
            yield from ((path, f"{one.name} is not listed") for one in pages if one not in linked)


def main() -> None:
    top = Path(sys.argv[1]).resolve()
    faults = [f"{path.relative_to(top)}: {text}" for path, text in check(top)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
