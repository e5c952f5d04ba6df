# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What is compared with what, in which of the manual's tables, and the target for each ratio."""

from dataclasses import dataclass
from typing import Optional

SOFT_ROCE = "soft-roce"


@dataclass(frozen=True)
class Row:
    """A measure's series over a peer's. Each is "MEASURE/SERIES"; a prefix takes the best match."""

    title: str
    unit: str
    ours: str
    peer: Optional[str] = None
    peer_title: str = ""
    # A ratio is ours over the peer's for a rate, and the other way round for a cost.
    is_cost: bool = False
    least_ratio: Optional[float] = None
    most_value: Optional[float] = None

    @property
    def label(self) -> str:
        return f"{self.title}, {self.unit}"


def beside_soft_roce(title: str, unit: str, measure: str, least: float) -> Row:
    return Row(
        title, unit, f"{measure}/softib", f"{measure}/{SOFT_ROCE}", "Soft-RoCE", unit == "µs", least
    )


def beside_ibsim(title: str, unit: str, measure: str, least: float) -> Row:
    return Row(title, unit, f"{measure}/softib", f"{measure}/ibsim", "ibsim", True, least)


VERBS = ("send", "write", "read")
DATA = [
    *(beside_soft_roce(f"{v.title()} latency, 2 B", "µs", f"{v}_latency", 4) for v in VERBS),
    *(beside_soft_roce(f"{v.title()}, 64 KiB", "MiB/s", f"{v}_64k", 15) for v in VERBS),
    *(beside_soft_roce(f"{v.title()}, 1 MiB", "MiB/s", f"{v}_1m", 15) for v in VERBS),
    *(
        Row(f"{v.title()}, 1 MiB", "MiB/s", f"{v}_1m/softib", f"{v}_1m/floor", "floor", False, 0.9)
        for v in VERBS
    ),
    Row("Write, 64 KiB", "MiB/s", "write_64k/softib", "floor_64k/floor", "floor"),
    beside_soft_roce("8 B writes", "million/s", "rate", 4),
    Row("8 B UC writes", "million/s", "rate/uc", f"rate/{SOFT_ROCE}", "Soft-RoCE's RC"),
    *(beside_soft_roce(f"8 B writes, {n} a doorbell", "million/s", f"list_{n}", 4) for n in (16, 64)),
    Row("Doorbell with a write", "µs", "doorbell/softib", "doorbell/empty", "empty", True, 0.5),
    Row("Doorbell with a UC write", "µs", "doorbell/uc", "doorbell/empty", "empty", True),
    Row("Doorbell with a held write", "µs", "doorbell/held", "doorbell/empty", "empty", True),
    Row("Two flows", "MiB/s", "flows/two", "flows/one", "one flow", False, 1.7),
    Row("Two plain copies, no softib", "MiB/s", "copies/two", "copies/one", "one copy"),
    Row("1,000 QPs", "MiB/s", "many_qps/softib", "write_64k/softib", "one QP", False, 0.8),
    Row("1,000 QPs", "MiB/s", "many_qps/softib", "many_qps/floor", "floor, 64 MB"),
    Row("5 switches", "MiB/s", "five_hops/softib", "write_64k/softib", "one switch", False, 0.8),
    Row("Write, 0.1% loss", "MiB/s", "lossy/softib", "write_64k/soft-roce", "Soft-RoCE", False, 1),
    Row("8 B write beside a 1 GiB one", "µs", "stall/softib", "stall/alone", "alone", True),
]
STORAGE = [
    beside_soft_roce("NVMe-oF, 4 KiB reads", "1/s", "nvme", 2),
]
JUMBO = "two_vms_jumbo_64k"
MACHINES = [
    beside_soft_roce("Two VMs, MTU 9000: write, 64 KiB", "MiB/s", JUMBO, 1.5),
    Row("Bare datagrams, MTU 9000", "MiB/s", f"{JUMBO}/bare", f"{JUMBO}/{SOFT_ROCE}", "Soft-RoCE"),
    beside_soft_roce("Two VMs, MTU 1500: write, 64 KiB", "MiB/s", "two_vms_64k", 1.5),
    beside_soft_roce("Two VMs: write latency", "µs", "two_vms_latency", 1),
    Row("Two VMs: write latency", "µs", "two_vms_latency/softib", "two_vms_latency/bare", "bare", True),
    Row("Two VMs: write latency", "µs", "two_vms_latency/softib", "two_vms_latency/udp", "UDP", True),
    beside_soft_roce("One CPU each, MTU 9000: write, 64 KiB", "MiB/s", "one_cpu_jumbo_64k", 1.5),
    beside_soft_roce("One CPU each: write latency", "µs", "one_cpu_latency", 1),
]
BOOT = [Row("softib-vm: boot, subnet and stop", "s", "boot/softib")]
MANAGEMENT = [
    beside_ibsim("5,000 nodes: load", "s", "load", 10),
    beside_ibsim("5,000 nodes: ibnetdiscover", "s", "discover", 1.5),
    beside_ibsim("5,000 nodes: OpenSM", "s", "bring_up", 1.3),
    beside_ibsim("5,000 nodes: memory", "MiB", "memory", 2),
    Row("5,000 nodes: softib in the profile", "%", "share/softib", most_value=10),
    Row("5,000 nodes: wake-ups when idle", "in 3 s", "idle/softib", most_value=0),
    Row("Load of 40,000", "s/1,000", "scale_time/large", "scale_time/small", "4,000", True, 1),
    Row("Memory of 40,000", "MiB/1,000", "scale_memory/large", "scale_memory/small", "4,000", True, 1),
]
PROCESS = [
    beside_ibsim("softib run: load", "s", "run_load", 10),
    beside_ibsim("softib run: ibnetdiscover", "s", "run_discover", 2),
    beside_ibsim("softib run: OpenSM", "s", "run_bring_up", 1.3),
    beside_ibsim("softib run: its own CPU time", "s", "run_cpu", 5),
    beside_ibsim("softib run: memory", "MiB", "run_memory", 3),
    Row("softib run: to a prompt", "s", "run_prompt/softib", "run_prompt/opensm", "OpenSM", True, 0.5),
    Row("softib run: CPU of 40,000", "ms/1,000", "run_scale/large", "run_scale/small", "4,000", True, 1),
]
ROUTES = [
    Row("softib routes: all pairs", "s", "routes/softib", "routes/ibdmchk", "ibdmchk", True, 10),
    Row("softib routes: memory", "MiB", "routes_memory/softib", most_value=500),
]
TIMED = [
    Row("Packet-hops, 100 hosts", "million/s", "timed_hops/softib", "timed_hops/ns-3", "ns-3", False, 5),
    Row("Packet-hops, 5,000 nodes", "million/s", "timed_hops/large", "timed_hops/softib", "100 hosts", False, 1 / 3),
    Row("Memory, 5,000 nodes", "MiB", "timed_memory/softib", most_value=1024),
]
NATIVE = [
    *(Row(f"Native: {v}, 8 B", "ns", f"native_message/{v}") for v in VERBS),
    Row("Native: UC write, 8 B", "ns", "native_message/uc"),
    Row("Native: one more hop, there and back", "ns", "native_hop/softib"),
    Row("Native: MAD and reply", "ns", "native_mad/softib"),
    Row("Native: write, 64 KiB", "MiB/s", "native_64k/softib", "native_64k/memcpy", "memcpy"),
    Row("Native: write, 1 MiB", "MiB/s", "native_1m/softib", "native_1m/memcpy", "memcpy"),
]

# By the heading of their section in Documentation/performance.rst.
TABLES = {
    "Data within one VM": DATA,
    "Storage": STORAGE,
    "Between two VMs": MACHINES,
    "Starting a VM": BOOT,
    "Management in a VM": MANAGEMENT,
    "Management without a VM": PROCESS,
    "Checking the routes": ROUTES,
    "A timed fabric": TIMED,
    "The model alone": NATIVE,
}
