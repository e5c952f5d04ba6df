# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Sends known bytes point to point and through collectives, and checks what arrives."""

import hashlib
from array import array

from mpi4py import MPI  # type: ignore[import]

WORLD = MPI.COMM_WORLD
RANK: int = WORLD.rank
RANKS = range(WORLD.size)
# UCX sends these inline, through a bounce buffer, in fragments, and by rendezvous.
SIZES = (1, 1000, 20_001, 1 << 20)


def message(source: int, destination: int, size: int) -> bytes:
    return hashlib.shake_128(bytes([source, destination])).digest(size)


def check(what: str, received: object, expected: object) -> None:
    if received != expected:
        print(f"rank {RANK}: {what} gave wrong data", flush=True)
        WORLD.Abort(1)


def point_to_point(size: int) -> None:
    received = bytearray(size)
    for distance in RANKS[1:]:
        to, source = (RANK + distance) % len(RANKS), (RANK - distance) % len(RANKS)
        WORLD.Sendrecv(message(RANK, to, size), to, recvbuf=received, source=source)
        check(f"Sendrecv of {size} bytes", received, message(source, RANK, size))


def collectives(size: int) -> None:
    data = bytearray(message(0, 0, size) if RANK == 0 else size)
    WORLD.Bcast(data)
    check("Bcast", data, message(0, 0, size))

    data = bytearray(size * len(RANKS))
    WORLD.Allgather(message(RANK, RANK, size), data)
    check("Allgather", data, b"".join(message(rank, rank, size) for rank in RANKS))

    WORLD.Alltoall(b"".join(message(RANK, rank, size) for rank in RANKS), data)
    check("Alltoall", data, b"".join(message(rank, RANK, size) for rank in RANKS))

    sums = array("q", [RANK]) * size
    WORLD.Allreduce(MPI.IN_PLACE, sums)
    check("Allreduce", sums, array("q", [sum(RANKS)]) * size)


for message_size in SIZES:
    point_to_point(message_size)
for message_size in SIZES[:-1]:
    collectives(message_size)
WORLD.Barrier()
print(f"rank {RANK} of {len(RANKS)}: the data is right")
