# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Control requests with each of their allocations failing in turn."""

import itertools
import os
import socket
import unittest
from pathlib import Path
from typing import Callable

from netlink_protocol import (
    A_ATTACH,
    A_DEVICE,
    A_GENERATION,
    A_NODE_GUID,
    A_PORT_NUM,
    ADD_NODE,
    LOAD_ADD,
    LOAD_BEGIN,
    LOAD_COMMIT,
    NESTED,
    REMOVE_NODE,
    UPDATE,
    Control,
    attr,
    cable,
    edit,
    node,
    number,
)

ATTACH, DETACH, CAPTURE_START, CAPTURE_STOP = 7, 8, 13, 14
REMOTE_SET, A_REMOTE = 19, 17
ERROR = 2
RECORDS = node(0x100) + node(0x200) + node(0x300) + cable(0, 1)


def port_of(guid: int) -> bytes:
    return number(A_NODE_GUID, "Q", guid) + number(A_PORT_NUM, "B", 1)


class Failslab(unittest.TestCase):
    def setUp(self) -> None:
        self.control = self.enterContext(Control())
        self.fail_nth = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
        self.addCleanup(os.close, self.fail_nth)
        self.assertTrue(self.load())

    def succeeds(self, command: int, attrs: bytes = b"") -> bool:
        try:
            self.control.request(self.control.family_id, command, attrs, flags=5)
        except OSError:
            return False
        try:
            while (reply := self.control.recv(8192, socket.MSG_DONTWAIT))[4] != ERROR:
                pass
        except OSError as error:
            raise LostAck from error
        return reply[16:20] == bytes(4)

    def load(self, attached: bytes = b"") -> bool:
        steps = ((LOAD_BEGIN, b""), (LOAD_ADD, RECORDS), (LOAD_COMMIT, attached))
        return all(self.succeeds(*step) for step in steps)

    def generation(self) -> bytes:
        return self.control.fabric()[A_GENERATION]

    def fail_only_near_softib(self) -> None:
        """Spares each allocation that has no frame of softib's among its nearest callers."""
        modules = map(str.split, Path("/proc/modules").read_text().splitlines())
        start, size = next((int(m[5], 16), int(m[1])) for m in modules if m[0] == "softib")
        wanted = {"require-start": start, "require-end": start + size, "stacktrace-depth": 8}
        for kind in "failslab", "fail_page_alloc":
            for name, value in wanted.items():
                setting = Path("/sys/kernel/debug", kind, name)
                self.addCleanup(setting.write_text, setting.read_text())
                setting.write_text(str(value))

    def fail_each(self, call: Callable[[], bool], undo: Callable[[], bool]) -> None:
        """undo() tells whether there was anything to undo."""
        refusals = 0
        for nth in itertools.count(1):
            os.pwrite(self.fail_nth, b"%d" % nth, 0)
            try:
                done = call()
            except LostAck:
                done = None
            reached = int(os.pread(self.fail_nth, 16, 0)) == 0
            os.pwrite(self.fail_nth, b"0", 0)
            self.drain()
            self.assertIn(done, (undo(), None), f"allocation {nth}")
            refusals += done is False
            if not reached:
                self.assertTrue(done)
                break
        print(f"{self.id()}: {nth} tries, {refusals} refused")
        self.assertGreater(refusals, 2)

    def drain(self) -> None:
        try:
            while self.control.recv(8192, socket.MSG_DONTWAIT):
                pass
        except BlockingIOError:
            pass

    def test_load(self) -> None:
        seen = [self.generation()]

        def replaced() -> bool:
            seen.append(self.generation())
            return seen[-1] != seen[-2]

        self.fail_each(self.load, replaced)

    def test_a_load_that_cannot_register_its_device_leaves_the_old_one(self) -> None:
        old, new = (number(A_ATTACH, "I", 2) + attr(A_DEVICE, name) for name in (b"old\0", b"new\0"))
        self.assertTrue(self.load(old))
        seen = [self.generation()]

        def replaced() -> bool:
            changed = self.generation() != seen[-1]
            self.assertEqual(os.listdir("/sys/class/infiniband"), ["new" if changed else "old"])
            if changed:
                self.assertTrue(self.load(old))
                seen.append(self.generation())
            return changed

        self.fail_only_near_softib()
        self.fail_each(lambda: self.load(new), replaced)

    def test_attach(self) -> None:
        """ib_core makes thousands of its own, and in between has softib make QP0 and QP1."""
        self.fail_only_near_softib()
        guid = number(A_NODE_GUID, "Q", 0x100)
        self.fail_each(lambda: self.succeeds(ATTACH, guid), lambda: self.succeeds(DETACH, guid))
        self.assertTrue(self.succeeds(ATTACH, guid))

    def test_remote_cable(self) -> None:
        ends = attr(2, socket.inet_aton("127.0.0.1")) + number(3, "H", 4800)
        ends += attr(4, socket.inet_aton("127.0.0.1")) + number(5, "H", 4801)
        self.fail_each(
            lambda: self.succeeds(REMOTE_SET, port_of(0x300) + attr(A_REMOTE | NESTED, ends)),
            lambda: self.succeeds(REMOTE_SET, port_of(0x300)),
        )

    def test_update_with_a_listener(self) -> None:
        self.enterContext(Control()).join(b"events")
        self.fail_each(
            lambda: self.succeeds(UPDATE, edit(ADD_NODE, node(0x400))),
            lambda: self.succeeds(UPDATE, edit(REMOVE_NODE, node(0x400))),
        )

    def test_capture(self) -> None:
        def was_capturing() -> bool:
            busy = not self.succeeds(CAPTURE_START, port_of(0x100))
            return self.succeeds(CAPTURE_STOP) and self.load() and busy

        self.fail_each(lambda: self.succeeds(CAPTURE_START, port_of(0x100)), was_capturing)


class LostAck(Exception):
    """A request was carried out or not, and the kernel had no memory to say which."""


if __name__ == "__main__":
    unittest.main()
