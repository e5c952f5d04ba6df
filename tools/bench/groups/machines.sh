# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Two VMs, with softib's cable and Soft-RoCE on one virtual network whose MTU is 1500.

# The wires' own addresses are point-to-point, and would give Soft-RoCE its peer's GID.
set_up() {
	local n

	for n in 0 1; do
		softib-on node$n "pkill hold-timestamps; modprobe -a crc32_generic crc32-pclmul rdma_rxe &&
			ip address add 203.0.113.$((n + 1))/24 dev wire$((1 - n)) &&
			rdma link add rxe0 type rxe netdev wire$((1 - n))"
	done
	eventually gid_index node0 >/dev/null
	eventually gid_index node1 >/dev/null
	gid=$(gid_index node0)
	expect_equal "$(gid_index node1)" "$gid"
}

# gid_index NODE: of its address in 203.0.113.0/24.
gid_index() {
	softib-on "$1" 'cd /sys/class/infiniband/rxe0/ports/1/gids && grep -l ffff:cb00:71 ?'
}

# perftest COLUMN PROGRAM ARGUMENT...
perftest() {
	softib-on node1 "${@:2}" -F >server.out 2>&1 &
	until timeout 120 "${@:2}" -F node1-eth >client.out 2>&1; do
		grep -q "Couldn't connect" client.out || fail "$(cat client.out server.out)"
	done
	wait $!
	column "$1"
}

run_round() {
	sample two_vms_64k softib perftest 4 ib_write_bw -N -s 65536 -n 400 -d softib0
	sample two_vms_64k soft-roce perftest 4 ib_write_bw -N -s 65536 -n 200 -d rxe0 -x "$gid"
	sample two_vms_latency softib perftest 5 ib_write_lat -s 2 -n 500 -d softib0
	sample two_vms_latency soft-roce perftest 5 ib_write_lat -s 2 -n 500 -d rxe0 -x "$gid"
}

finish() {
	start_profile
	perftest 4 ib_write_bw -N -s 65536 -n 1000 -d softib0 >/dev/null
	stop_profile
	print_profile two_vms_64k
}
