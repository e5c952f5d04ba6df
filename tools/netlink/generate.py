#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Writes the files that follow from the control protocol's description.

With --check it only shows how they differ, and fails if they do. They are kept in the repository,
so that building needs no Python.
"""

import difflib
import sys
import textwrap
from pathlib import Path
from typing import Any, Iterator

import yaml

Item = dict[str, Any]
Lines = Iterator[str]

TOP = Path(__file__).resolve().parents[2]
SOURCE = "Documentation/netlink/specs/softib.yaml"
NOTICE = f"Generated from {SOURCE} by tools/netlink/generate.py."
SPEC: Item = yaml.safe_load((TOP / SOURCE).read_text())
SETS = {s["name"]: s for s in SPEC["attribute-sets"]}
WHOLE_SETS = [s for s in SETS.values() if "subset-of" not in s]
OPERATIONS = SPEC["operations"]["list"]
COMMANDS = [op for op in OPERATIONS if "event" not in op]


def lower(name: str) -> str:
    return name.replace("-", "_")


def upper(name: str) -> str:
    return lower(name).upper()


def prefix(owner: Item) -> str:
    return upper(owner.get("name-prefix", f"softib-nl-{owner['name']}-"))


def enum_of(owner: Item) -> str:
    return lower(owner.get("enum-name", f"softib-nl-{owner['name']}-attr"))


def command_id(op: Item) -> str:
    return upper(SPEC["operations"]["name-prefix"] + op["name"])


def members(owner: Item) -> list[Item]:
    """A set's attributes, each with its constant as "id"."""
    whole = SETS[owner.get("subset-of", owner["name"])]
    known = {a["name"]: a | {"id": prefix(whole) + upper(a["name"])} for a in whole["attributes"]}
    return [known[a["name"]] for a in owner["attributes"] if a["name"] != "pad"]


def nest_of(attr: Item) -> str:
    """The set that a request's nest is checked against."""
    subset = f"{attr['name']}-request"
    return subset if subset in SETS else str(attr["nested-attributes"])


def policies() -> dict[str, list[Item]]:
    """What each command's request and each of its nests may hold, a nest before its user."""
    found: dict[str, list[Item]] = {}

    def add(name: str, attrs: list[Item]) -> None:
        for attr in attrs:
            if attr["type"] == "nest":
                add(f"{nest_of(attr)}-nest", members(SETS[nest_of(attr)]))
        found[name] = attrs

    for op in COMMANDS:
        names = op.get("do", op.get("dump")).get("request", {}).get("attributes", [])
        add(op["name"], members(SETS[op["attribute-set"]] | {"attributes": [{"name": n} for n in names]}))
    return found


def comment(text: str) -> Lines:
    lines = textwrap.wrap(text, 77)
    yield from [f"/* {text} */"] if len(lines) == 1 else ["/*", *(f" * {x}" for x in lines), " */"]


def enum(name: str, doc: str, rows: list[tuple[str, str]], *tail: str) -> Lines:
    yield ""
    yield from comment(doc) if doc else []
    yield f"enum {name} {{"
    for row, remark in rows:
        if len(remark) > 50:
            yield from ("\t" + line for line in comment(remark))
        tabs = "\t" * max(1, (38 - len(row)) // 8)
        yield f"\t{row},{tabs}/* {remark} */" if 0 < len(remark) <= 50 else f"\t{row},"
    yield from tail
    yield "};"


def uapi_header() -> Lines:
    requested = {attr["id"] for attrs in policies().values() for attr in attrs}
    yield "/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR BSD-2-Clause */"
    yield f"/* {NOTICE} */"
    yield from comment(SPEC["doc"])
    yield "#ifndef _UAPI_RDMA_SOFTIB_NETLINK_H\n#define _UAPI_RDMA_SOFTIB_NETLINK_H\n"
    yield f'#define SOFTIB_NL_FAMILY_NAME "{SPEC["name"]}"'
    yield f"#define SOFTIB_NL_FAMILY_VERSION {SPEC['version']}"
    for group in SPEC["mcast-groups"]["list"]:
        yield f'#define SOFTIB_NL_GROUP_{upper(group["name"])} "{group["name"]}"'

    for item in SPEC["definitions"]:
        if item["type"] == "const":
            yield f"\n/* {item['doc']} */\n#define SOFTIB_NL_{upper(item['name'])} {item['value']}"
            continue
        rows = []
        for i, entry in enumerate(item["entries"], item.get("value-start", 0)):
            entry = entry if isinstance(entry, dict) else {"name": entry}
            value = 1 << i if item["type"] == "flags" else i
            rows.append((f"{prefix(item)}{upper(entry['name'])} = {value}", entry.get("doc", "")))
        yield from enum(f"softib_nl_{lower(item['name'])}", item.get("doc", ""), rows)

    rows = [("SOFTIB_NL_CMD_UNSPEC", "")] + [(command_id(op), op["doc"]) for op in OPERATIONS]
    yield from enum("softib_nl_cmd", "Commands, and the messages that answer them.", rows)

    for owner in WHOLE_SETS:
        rows = []
        for value, attr in enumerate(members(owner), 2):
            words = [attr["type"], *(f"{k} {v}" for k, v in attr.get("checks", {}).items())]
            words += [enum_of(SETS[attr["nested-attributes"]])] if attr["type"] == "nest" else []
            words += [f"softib_nl_{lower(attr['enum'])}"] if "enum" in attr else []
            words += [attr["doc"]] if "doc" in attr else []
            mark = "" if attr["id"] in requested else "out: "
            rows.append((f"{attr['id']} = {value}", mark + ", ".join(words)))
        count = f"__{prefix(owner)}COUNT"
        tail = ["", f"\t{count},", f"\t{prefix(owner)}MAX = {count} - 1"]
        yield from enum(enum_of(owner), owner.get("doc", ""), rows, *tail)
    yield "\n#endif /* _UAPI_RDMA_SOFTIB_NETLINK_H */"


def kernel_rule(attr: Item) -> str:
    checks = attr.get("checks", {})
    kind = "NLA_NUL_STRING" if attr["type"] == "string" else f"NLA_{upper(attr['type'])}"
    if attr["type"] == "nest":
        return f"NLA_POLICY_NESTED({lower(nest_of(attr))}_nest_policy)"
    if "max" in checks:
        return f"NLA_POLICY_MAX({kind}, {checks['max']})"
    return f"{{ .type = {kind}" + (f", .len = {checks['max-len']} }}" if checks else " }")


def kernel_tables() -> Lines:
    yield f"/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */\n/* {NOTICE} */"
    for name, attrs in policies().items():
        size = "" if name.endswith("-nest") else "SOFTIB_NL_A_MAX + 1"
        yield f"\nstatic const struct nla_policy {lower(name)}_policy[{size}] = {{"
        yield from (f"\t[{attr['id']}] = {kernel_rule(attr)}," for attr in attrs)
        yield "};"
    yield "\nstatic const struct genl_ops commands[] = {"
    for op in COMMANDS:
        kind = "do" if "do" in op else "dump"
        yield f"\t{{\n\t\t.cmd = {command_id(op)},\n\t\t.{kind}it = serve_{kind},"
        yield f"\t\t.policy = {lower(op['name'])}_policy,\n\t\t.maxattr = SOFTIB_NL_A_MAX,"
        yield from (f"\t\t.flags = GENL_{upper(flag)}," for flag in op.get("flags", []))
        yield "\t},"
    yield "};"


def server_tables() -> Lines:
    def camel(name: str) -> str:
        return "k" + name.title().replace("-", "")

    yield f"// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause\n// {NOTICE}\n// clang-format off"
    yield '#pragma once\n\n#include "control/rules.hpp"\n\nnamespace softib::control {'
    for owner in WHOLE_SETS:
        yield f"\nconstexpr Kind kind_of({enum_of(owner)} type) {{\n  switch (type) {{"
        yield from (f"    case {a['id']}: return Kind::{camel(a['type'])};" for a in members(owner))
        yield "    default: return Kind::kFlag;\n  }\n}"
    for name, attrs in policies().items():
        yield f"\ninline constexpr Rule {camel(name)}Rules[] = {{"
        for attr in attrs:
            limit = next(iter(attr.get("checks", {}).values()), 0)
            nest = f"{camel(nest_of(attr))}NestRules" if attr["type"] == "nest" else "nullptr"
            yield f"    {{{attr['id']}, Kind::{camel(attr['type'])}, {limit}, {nest}}},"
        yield "    {},\n};"
    yield ""
    yield from (f"bool serve_{lower(op['name'])}(Call& call);" for op in COMMANDS)
    yield "\ninline constexpr Command kCommands[] = {"
    for op in COMMANDS:
        flags = str(["dump" in op, "admin-perm" in op.get("flags", [])])[1:-1].lower()
        yield f"    {{{command_id(op)}, {flags}, {camel(op['name'])}Rules, serve_{lower(op['name'])}}},"
    yield "};\n\n}  // namespace softib::control"


OUTPUTS = {
    "include/uapi/rdma/softib_netlink.h": uapi_header,
    "drivers/infiniband/hw/softib/control/commands.h": kernel_tables,
    "drivers/infiniband/hw/softib/model/control/protocol.hpp": server_tables,
}

if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit("Usage: tools/netlink/generate.py [--check]")
    stale = False
    for path, make in OUTPUTS.items():
        wanted = "\n".join(make()) + "\n"
        if not sys.argv[1:]:
            (TOP / path).write_text(wanted)
        kept = (TOP / path).read_text()
        stale |= kept != wanted
        sys.stdout.writelines(difflib.unified_diff(kept.splitlines(True), wanted.splitlines(True), path, SOURCE))
    sys.exit("run tools/netlink/generate.py" if stale else 0)
