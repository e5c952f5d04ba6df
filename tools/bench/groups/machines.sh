# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# Two VMs, with softib's cable and Soft-RoCE on one virtual network whose MTU is 1500.

set_up() {
	local node

	for node in node0 node1; do
		softib-on $node 'pkill hold-timestamps; modprobe -a crc32_generic crc32-pclmul rdma_rxe &&
			rdma link add rxe0 type rxe netdev "$(basename /sys/class/net/wire*)"'
	done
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
	sample two_vms_64k soft-roce perftest 4 ib_write_bw -N -s 65536 -n 200 -d rxe0 -x 1
	sample two_vms_latency softib perftest 5 ib_write_lat -s 2 -n 500 -d softib0
	sample two_vms_latency soft-roce perftest 5 ib_write_lat -s 2 -n 500 -d rxe0 -x 1
}

finish() {
	start_profile
	perftest 4 ib_write_bw -N -s 65536 -n 1000 -d softib0 >/dev/null
	stop_profile
	print_profile two_vms_64k
}
