# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
strict_run hpc.sh

# To end a stream of puts, send_last_iter() of UCX 1.13 writes a mark into the buffer that the earlier
# puts are still to send.
KNOWN_MISTAKE='"ucx_perftest" .* changed the buffer of request 0x[0-9a-f]+, 65536 bytes'
