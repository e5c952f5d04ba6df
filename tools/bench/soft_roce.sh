# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Soft-RoCE's devices, on networks that take its largest MTU.

# add_device N: rxeN, at 203.0.113.<N+1> on the interface roceN.
add_device() {
	ip address add "203.0.113.$(($1 + 1))/24" dev "roce$1"
	ip link set "roce$1" mtu 9000 up
	rdma link add "rxe$1" type rxe netdev "roce$1"
}

# rxe0, which talks to itself.
add_soft_roce() {
	modprobe -a crc32_generic crc32-pclmul rdma_rxe
	ip link add roce0 type dummy
	add_device 0
}

# rxe1 and rxe2. Without the rules, their packets would go by the loopback interface and be lost.
add_soft_roce_pair() {
	local n

	ip link add roce1 type veth peer roce2
	ip rule add priority 100 lookup local
	ip rule delete priority 0
	for n in 1 2; do
		add_device $n
		sysctl -q net.ipv4.conf.roce$n.accept_local=1
		ip route add 203.0.113.$((4 - n)) dev roce$n table 19$n
		ip rule add priority 1$n iif lo to 203.0.113.$((4 - n)) lookup 19$n
	done
}
