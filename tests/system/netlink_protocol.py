# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Requests that the softib command never makes. The fabric must keep its nodes and cables.

The numbers are written out, not read from the header, so that a change to them fails here.
"""

import ctypes
import errno
import os
import socket
import struct
import subprocess
import unittest
from pathlib import Path

LOAD_BEGIN, LOAD_ADD, LOAD_COMMIT, LINK_SET, COUNTER_SET = 4, 5, 6, 9, 12
A_NODE, A_CABLE, A_ATTACH, A_NODE_GUID, A_PORT_NUM, A_PLUGGED, A_COUNTER = 5, 7, 8, 9, 10, 12, 14
ROUTES_GET, A_DEVICE, A_ROUTES = 22, 11, 19
FABRIC_GET, NODE_GET, UPDATE, A_GENERATION, A_EDIT, A_SEARCH = 1, 2, 24, 2, 20, 24
A_EVENT, A_EVENT_COUNT = 25, 26
ADD_NODE, CHANGE_NODE, REMOVE_NODE = 1, 2, 3
NOBODY, NEW_USER, NEW_NET = 65534, 0x10000000, 0x40000000
NESTED = 0x8000
HOST1 = 0x0600000300000100


def attr(kind: int, payload: bytes) -> bytes:
    return struct.pack("HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def number(kind: int, code: str, value: int) -> bytes:
    return attr(kind, struct.pack(code, value))


def parse(stream: bytes) -> dict[int, bytes]:
    attrs = {}
    while stream:
        length, kind = struct.unpack_from("HH", stream)
        attrs[kind] = stream[4:length]
        stream = stream[length + -length % 4 :]
    return attrs


def edit(op: int, record: bytes) -> bytes:
    """The record is what node() gives."""
    return attr(A_EDIT | NESTED, number(2, "B", op) + attr(3 | NESTED, record[4:]))


def node(guid: int, kind: int = 1, description: bytes = b"") -> bytes:
    fields = number(2, "Q", guid) + number(3, "B", kind) + number(4, "B", 1) + attr(5, description)
    return attr(A_NODE | NESTED, fields)


def cable(a: int, b: int) -> bytes:
    ends = number(2, "I", a) + number(3, "B", 1) + number(7, "I", b) + number(8, "B", 1)
    return attr(A_CABLE | NESTED, ends)


class Control(socket.socket):
    def __init__(self) -> None:
        super().__init__(socket.AF_NETLINK, socket.SOCK_RAW, 16)
        for option in (10, 11):  # NETLINK_CAP_ACK and NETLINK_EXT_ACK
            self.setsockopt(270, option, 1)
        self.request(16, 3, attr(2, b"softib\0"), flags=1)  # CTRL_CMD_GETFAMILY
        family = parse(self.recv(8192)[20:])
        (self.family_id,) = struct.unpack("H", family[1])
        self.groups = {group[1]: group[2] for group in map(parse, parse(family[7]).values())}

    def join(self, group: bytes) -> None:
        self.setsockopt(270, 1, self.groups[group + b"\0"])  # NETLINK_ADD_MEMBERSHIP

    def events(self) -> list[dict[int, bytes]]:
        """Those that have arrived."""
        found = []
        try:
            while True:
                found.append(parse(parse(self.recv(8192, socket.MSG_DONTWAIT)[20:])[A_EVENT | NESTED]))
        except BlockingIOError:
            return found

    def fabric(self) -> dict[int, bytes]:
        self.request(self.family_id, FABRIC_GET, b"", flags=1)
        return parse(self.recv(8192)[20:])

    def request(self, family: int, command: int, attrs: bytes, flags: int) -> None:
        self.send(struct.pack("IHHIIBBH", 20 + len(attrs), family, flags, 1, 0, command, 1, 0) + attrs)

    def call(self, command: int, attrs: bytes = b"") -> tuple[int, str]:
        """Returns the errno and the extended ACK's text."""
        self.request(self.family_id, command, attrs, flags=5)
        ack = self.recv(8192)
        text = parse(ack[36:]).get(1, b"").rstrip(b"\0").decode()
        return -struct.unpack_from("i", ack, 16)[0], text


def listener(group: bytes, uid: int, namespaces: int) -> Control | None:
    """A socket that a child has joined to a group, as a user in new namespaces; or None if refused."""
    here, there = socket.socketpair()
    with here, there:
        if (child := os.fork()) == 0:
            try:
                os.setuid(uid)
                assert ctypes.CDLL(None).unshare(namespaces) == 0
                (control := Control()).join(group)
                socket.send_fds(there, [b"joined"], [control.fileno()])
            except PermissionError:
                there.send(b"refused")
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        here.setblocking(False)
        _, fds, _, _ = socket.recv_fds(here, 16, 1)
    if not fds:
        return None
    control = Control()
    os.dup2(fds[0], control.fileno())
    os.close(fds[0])
    return control


class Protocol(unittest.TestCase):
    def setUp(self) -> None:
        self.control = self.enterContext(Control())

    def assert_refused(self, command: int, attrs: bytes = b"") -> None:
        code, text = self.control.call(command, attrs)
        self.assertNotEqual(code, 0)
        self.assertNotEqual(text, "")

    def stage(self, records: bytes) -> None:
        self.assertEqual(self.control.call(LOAD_BEGIN), (0, ""))
        self.assertEqual(self.control.call(LOAD_ADD, records), (0, ""))

    def test_a_load_belongs_to_its_socket_and_goes_with_it(self) -> None:
        nothing_staged = (errno.EPROTO, "this socket has no load in progress")
        self.stage(node(1))
        with Control() as other:
            self.assertEqual(other.call(LOAD_COMMIT), nothing_staged)
        address = self.control.getsockname()
        self.control.close()
        with Control() as successor:
            self.assertEqual(successor.getsockname(), address)
            self.assertEqual(successor.call(LOAD_COMMIT), nothing_staged)

    def test_a_refused_record_ends_the_load(self) -> None:
        for records in (node(0), node(2, kind=9), cable(0, 7), cable(0, 0)):
            self.stage(node(1))
            self.assert_refused(LOAD_ADD, records)
            self.assertEqual(self.control.call(LOAD_COMMIT)[0], errno.EPROTO)

    def test_commit_checks_the_whole(self) -> None:
        self.stage(node(1))
        self.control.call(LOAD_ADD, node(1))
        self.assert_refused(LOAD_COMMIT)
        for attached in ([5], [0, 0], [1]):
            self.stage(node(1) + node(16, kind=2))
            self.assert_refused(LOAD_COMMIT, b"".join(number(A_ATTACH, "I", i) for i in attached))

    def test_a_devices_name_follows_its_node(self) -> None:
        first, name = number(A_ATTACH, "I", 0), attr(A_DEVICE, b"x\0")
        for attrs in (name + first, first + name + name):
            self.stage(node(1))
            self.assert_refused(LOAD_COMMIT, attrs)

    def test_a_check_of_routes_may_start_anywhere(self) -> None:
        port = number(A_NODE_GUID, "Q", HOST1) + number(A_PORT_NUM, "B", 1)
        self.assert_refused(ROUTES_GET, number(A_NODE_GUID, "Q", HOST1))
        for start, faulty in ((0, True), (0xFFFFFFFF, False)):
            part = attr(A_ROUTES | NESTED, number(2, "I", start))
            self.control.request(self.control.family_id, ROUTES_GET, port + part, flags=1)
            routes = parse(parse(self.control.recv(8192)[20:])[A_ROUTES | NESTED])
            self.assertEqual(set(routes), {3, 4} if faulty else set())

    def test_a_request_of_the_wrong_shape_is_refused(self) -> None:
        port = number(A_NODE_GUID, "Q", HOST1) + number(A_PORT_NUM, "B", 1)
        self.stage(node(1))
        self.assert_refused(LOAD_ADD, node(2, description=b"x" * 65))
        self.assert_refused(LINK_SET, port)
        self.assert_refused(LINK_SET, port + number(A_PLUGGED, "B", 2))
        self.assert_refused(LINK_SET, number(A_PLUGGED, "B", 0))
        self.assert_refused(LINK_SET, number(A_NODE_GUID, "Q", 77) + number(A_PLUGGED, "B", 0))
        self.assert_refused(COUNTER_SET, port + attr(A_COUNTER | NESTED, attr(2, b"PortXmitWait\0")))

    def test_a_long_cause_comes_whole_in_the_only_ack(self) -> None:
        self.stage(node(1))
        attached = number(A_ATTACH, "I", 0) + attr(A_DEVICE, b"a/b\0")
        cause = "a device name has letters and digits, and after the first also '_', '-' and '.'"
        self.assertEqual(self.control.call(LOAD_COMMIT, attached), (errno.EINVAL, cause))
        cause = f'"{"x" * 64}" (0x{1:016x}) is of unknown type 9'
        self.assertEqual(self.control.call(UPDATE, edit(ADD_NODE, node(1, 9, b"x" * 64)))[1], cause)
        self.assertRaises(BlockingIOError, self.control.recv, 8192, socket.MSG_DONTWAIT)

    def test_a_dump_that_is_refused_says_why(self) -> None:
        both = number(A_NODE_GUID, "Q", HOST1) + attr(A_SEARCH | NESTED, b"")
        self.control.request(self.control.family_id, NODE_GET, both, flags=0x301)
        self.assertIn(b"not both", self.control.recv(8192))

    def test_a_device_follows_its_nodes_description(self) -> None:
        shown = Path("/sys/class/infiniband/softib0/node_desc")
        for name in b"renamed", shown.read_bytes().strip():
            self.assertEqual(self.control.call(UPDATE, edit(CHANGE_NODE, node(HOST1, 1, name))), (0, ""))
            self.assertEqual(shown.read_bytes().strip(), name)

    def test_anyone_anywhere_hears_the_events_and_can_tell_what_was_lost(self) -> None:
        reader = listener(b"events", NOBODY, NEW_USER | NEW_NET)
        assert reader
        self.enterContext(reader)
        come_and_go = edit(ADD_NODE, node(1)), edit(REMOVE_NODE, node(1))
        (start,) = struct.unpack("Q", self.control.fabric()[A_EVENT_COUNT])
        for step in come_and_go:
            self.assertEqual(self.control.call(UPDATE, step), (0, ""))
        heard = [(struct.unpack("Q", event[2])[0] - start, event[4]) for event in reader.events()]
        self.assertEqual(heard, [(1, b"node_added\0"), (2, b"node_removed\0")])

        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        for step in come_and_go * 20:
            self.assertEqual(self.control.call(UPDATE, step), (0, ""))
        self.assertRaisesRegex(OSError, "buffer space", reader.events)
        self.assertLess(len(reader.events()), 40)
        self.assertEqual(struct.unpack("Q", self.control.fabric()[A_EVENT_COUNT]), (start + 42,))

    def test_only_the_real_administrator_hears_of_incidents(self) -> None:
        self.assertIsNone(listener(b"incidents", NOBODY, 0))
        real = listener(b"incidents", 0, NEW_NET)
        pretender = listener(b"incidents", NOBODY, NEW_USER | NEW_NET)
        assert real and pretender
        with real, pretender:
            # The leaf has no port 30, so it drops this.
            subprocess.run("smpquery -t 10 -C softib0 -D nodeinfo 0,1,30".split(), capture_output=True)
            self.assertEqual({event[4] for event in real.events()}, {b"incident\0"})
            self.assertEqual(pretender.events(), [])


if __name__ == "__main__":
    unittest.main()
