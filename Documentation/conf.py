# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Sphinx's settings. The pages link to each other's source files, as those links work on GitHub."""

import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes

project = "softib"
highlight_language = "none"
# Sphinx would make a dash of an option's two hyphens.
smartquotes = False
html_show_copyright = False


def link_to_html(app: Any, page: Any, name: str) -> None:
    for link in page.findall(nodes.reference):
        if "refuri" in link:
            link["refuri"] = re.sub(r"^([\w.-]+)\.rst(?=#|$)", r"\1.html", link["refuri"])


def copy_recipes(app: Any, error: Any) -> None:
    shutil.copytree(Path(app.srcdir, "recipes"), Path(app.outdir, "recipes"), dirs_exist_ok=True)


def setup(app: Any) -> None:
    app.connect("doctree-resolved", link_to_html)
    app.connect("build-finished", copy_recipes)
