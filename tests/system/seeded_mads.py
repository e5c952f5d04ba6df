# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: seeded_mads.py SEED

Brings the fabric of differential.sh up from softib0, sends it MADs that the seed chooses, and prints
what became of each. There is no subnet manager, so nothing else crosses the fabric, and the
counters that are read at the end depend on the seed alone.
"""

import ctypes
import errno
import random
import struct
import sys
import time
from dataclasses import dataclass, replace

SUBN, DIRECTED, PERF = 0x01, 0x81, 0x04
CLASSES = (SUBN, DIRECTED, PERF, 0x06, 0x09, 0x0A, 0x21)
GET, SET = 1, 2
NODE_INFO, SWITCH_INFO, PORT_INFO, LFT = 0x11, 0x12, 0x15, 0x19
# GUIDInfo, P_KeyTable, SLtoVLMappingTable, VLArbitrationTable, the forwarding tables and LedInfo.
TABLES = (0x14, 0x16, 0x17, 0x18, LFT, 0x1B, 0x31)
SMP_ATTRIBUTES = (0x10, NODE_INFO, SWITCH_INFO, PORT_INFO, 0x1A, 0x20, 0x30, 0x33, 0xFF90, *TABLES)
PMA_ATTRIBUTES = (0x01, 0x10, 0x11, 0x12, 0x15, 0x16, 0x1D, 0x36, 0x99)
MAD_BYTES, DATA = 256, 64
PERMISSIVE_LID = 0xFFFF
# Far longer than any answer takes, as a late one would look like a difference.
TIMEOUT_MS = 2000


@dataclass(frozen=True)
class Node:
    lid: int
    route: tuple[int, ...]
    ports: tuple[int, ...]  # those with a cable
    exits: tuple[int, ...] = ()  # of a switch, by LID


NODES = (
    Node(1, (), (1,)),
    Node(2, (1,), (1, 2, 3), (255, 1, 0, 2, 3, 2)),
    Node(3, (1, 2), (1, 2), (255, 1, 1, 0, 1, 2)),
    Node(4, (1, 3), (1,)),
    Node(5, (1, 2, 2), (1,)),
)


@dataclass(frozen=True)
class Mad:
    mgmt_class: int
    method: int
    attribute: int
    modifier: int = 0
    lid: int = PERMISSIVE_LID
    route: tuple[int, ...] = ()
    data: bytes = b""
    version: int = 1
    hop_pointer: int = 0
    sl: int = 0

    def pack(self, tid: int) -> bytes:
        mad = bytearray(MAD_BYTES)
        struct.pack_into(">BBBBHBBQHHI", mad, 0, 1, self.mgmt_class, self.version, self.method, 0,
                         self.hop_pointer, len(self.route), tid, self.attribute, 0, self.modifier)
        if self.mgmt_class == DIRECTED:
            struct.pack_into(">HH", mad, 32, PERMISSIVE_LID, PERMISSIVE_LID)
            mad[129:129 + len(self.route)] = self.route
        mad[DATA:DATA + len(self.data)] = self.data
        return bytes(mad)


class Port:
    """Port 1 of softib0, with an agent for each class."""

    def __init__(self) -> None:
        self.umad = ctypes.CDLL("libibumad.so.3")
        self.fd: int = self.umad.umad_open_port(b"softib0", 1)
        self.agents: dict[int, int] = {
            each: self.umad.umad_register(self.fd, each, 1, 0, None) for each in CLASSES}
        assert min(self.fd, *self.agents.values()) >= 0
        self.header_bytes: int = self.umad.umad_size()
        self.tid = 0

    def send(self, mad: Mad) -> bool:
        self.tid += 1
        buffer = ctypes.create_string_buffer(bytes(self.header_bytes) + mad.pack(self.tid))
        qp = 0 if mad.mgmt_class in (SUBN, DIRECTED) else 1
        self.umad.umad_set_addr(buffer, mad.lid, qp, mad.sl, ctypes.c_uint32(0x80010000 * qp))
        return bool(self.umad.umad_send(self.fd, self.agents[mad.mgmt_class], buffer, MAD_BYTES,
                                        TIMEOUT_MS, 0) == 0)

    def receive(self, deadline: float) -> tuple[int, str, bytes]:
        buffer = ctypes.create_string_buffer(self.header_bytes + MAD_BYTES)
        length = ctypes.c_int(MAD_BYTES)
        left_ms = max(1, int(1000 * (deadline - time.monotonic())))
        if self.umad.umad_recv(self.fd, buffer, ctypes.byref(length), left_ms) < 0:
            return 0, "", b""
        mad = bytearray(buffer.raw[self.header_bytes:])
        # The upper half of the TID names the agent.
        mad[8:12] = bytes(4)
        # IsCommunicationManagementSupported says only whether the kernel has ib_cm loaded.
        if mad[1] in (SUBN, DIRECTED) and mad[16:18] == PORT_INFO.to_bytes(2, "big"):
            mad[DATA + 21] &= ~1
        tid = int.from_bytes(mad[12:16], "big")
        if status := self.umad.umad_status(buffer):
            return tid, "timed out" if status == errno.ETIMEDOUT else f"error {status}", b""
        qp, lid, sl = struct.unpack_from(">I4xHB", buffer.raw, 20)
        return tid, (f"answered, status {mad[4:6].hex()}, from LID {lid} QP {qp} SL {sl}, "
                     f"{length.value} bytes: {mad.hex()}"), bytes(mad)

    def exchange(self, mads: list[Mad]) -> list[bytes]:
        """Sends them all, and prints the outcomes in that order."""
        outcomes: dict[int, tuple[str, bytes]] = {}
        first = self.tid + 1
        for mad in mads:
            if not self.send(mad):
                outcomes[self.tid] = "not sent", b""
        # Linux reports nothing of an SMP to the sender's own port that nobody there takes.
        deadline = time.monotonic() + 2 * TIMEOUT_MS / 1000
        while len(outcomes) < len(mads) and (outcome := self.receive(deadline))[0]:
            outcomes[outcome[0]] = outcome[1:]
        ordered = [outcomes.get(tid, ("vanished", b"")) for tid in range(first, self.tid + 1)]
        for mad, (words, _) in zip(mads, ordered):
            print(replace(mad, data=b""), words)
        return [answer for _, answer in ordered]

    def change(self, node: Node, attribute: int, modifier: int, changes: dict[int, int]) -> None:
        mad = Mad(DIRECTED, GET, attribute, modifier, route=node.route)
        data = bytearray(self.exchange([mad])[0][DATA:DATA + 64])
        for offset, value in changes.items():
            data[offset] = value
        answer = self.exchange([replace(mad, method=SET, data=bytes(data))])[0]
        assert answer[4:6] == b"\x80\x00", (node, attribute, modifier)


def bring_up(port: Port) -> None:
    # Offsets in PortInfo and in SwitchInfo. A state of 0 changes nothing.
    lid, state, physical_state, lft_top = 17, 32, 33, 7
    for node in NODES:
        port.change(node, PORT_INFO, 0, {lid: node.lid, state: 0, physical_state: 0})
        if node.exits:
            port.change(node, LFT, 0, dict(enumerate(node.exits)))
            port.change(node, SWITCH_INFO, 0, {lft_top: len(NODES)})
    for armed_or_active in 3, 4:
        for node in NODES:
            for number in node.ports:
                port.change(node, PORT_INFO, number, {state: armed_or_active, physical_state: 0})


def any_query(pick: random.Random) -> Mad:
    """One that changes nothing but counters, so that many may be under way at once."""
    node = pick.choice(NODES)
    mgmt_class = pick.choice((SUBN, DIRECTED, PERF) * 4 + CLASSES)
    mad = Mad(mgmt_class, pick.choice((GET,) * 9 + (0x12,)), pick.choice(SMP_ATTRIBUTES),
              pick.choice((0, 0, 1, 2, 9, 0x102, 0x10001, pick.getrandbits(32))),
              pick.choice((node.lid,) * 9 + (6, 0x7000)), version=pick.choice((1,) * 19 + (2,)))
    if mgmt_class == DIRECTED:
        stray = tuple(pick.randrange(10) for _ in range(pick.randrange(5)))
        return replace(mad, lid=PERMISSIVE_LID, route=pick.choice((node.route,) * 3 + (stray,)),
                       hop_pointer=pick.choice((0,) * 19 + (7,)))
    if mgmt_class == SUBN:
        return mad
    # Of ports without traffic, whose counters can't depend on the order.
    return replace(mad, attribute=pick.choice(PMA_ATTRIBUTES), sl=pick.randrange(16),
                   data=bytes((0, pick.choice((7, 8, 77)))))


def any_change(pick: random.Random) -> Mad:
    """Of a table in a node that no kernel looks at. No directed route depends on one."""
    return Mad(DIRECTED, SET, pick.choice(TABLES), pick.choice((1, 2, 7, 0x107, 0x10007, 0x70000)),
               route=pick.choice((NODES[1], NODES[2], NODES[4])).route, data=pick.randbytes(64))


def main() -> None:
    pick = random.Random(int(sys.argv[1]))
    port = Port()
    bring_up(port)
    for _ in range(2):
        port.exchange([any_query(pick) for _ in range(450)])
        for _ in range(60):
            port.exchange([any_change(pick)])
    for node in NODES:
        for number in node.ports:
            port.exchange([Mad(PERF, GET, 0x12, lid=node.lid, data=bytes((0, number)))])


main()
