# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Soft-RoCE's devices, for the groups that have it as their peer.

# add_soft_roce N: rxeN, at 203.0.113.<N+1> on a network that takes its largest MTU.
add_soft_roce() {
	modprobe -a crc32_generic crc32-pclmul rdma_rxe
	ip link add "roce$1" mtu 9000 type dummy
	ip address add "203.0.113.$(($1 + 1))/32" dev "roce$1"
	ip link set "roce$1" up
	rdma link add "rxe$1" type rxe netdev "roce$1"
}

remove_soft_roce() {
	rdma link delete "rxe$1"
	ip link delete "roce$1"
}
