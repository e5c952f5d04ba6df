# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Two VMs, with softib's cable and Soft-RoCE on one virtual network. With one CPU each they need
# only two cores, and the measures have other names.
machines=two_vms
(($(nproc) > 1)) || machines=one_cpu

# The wires' own addresses are point-to-point, and would give Soft-RoCE its peer's GID.
set_up() {
	local n

	for n in 0 1; do
		softib-on node$n "pkill hold-patches; modprobe -a crc32_generic crc32-pclmul rdma_rxe &&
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

# set_network_mtu BYTES: a cable takes its datagrams' size when it is made.
set_network_mtu() {
	local n

	for n in 0 1; do
		softib-on node$n "ip link set wire$((1 - n)) mtu $1 && softib cable 'node$n switch/2' --clear &&
			softib cable 'node$n switch/2' --listen 203.0.113.$((n + 1)):4800 --peer 203.0.113.$((2 - n)):4800"
	done
	eventually busybox ping -c 1 -W 1 node1 >/dev/null
}

# compare MEASURE COLUMN PROGRAM ARGUMENT...
compare() {
	sample "$1" softib perftest "${@:2}" -d softib0
	sample "$1" soft-roce perftest "${@:2}" -d rxe0 -x "$gid"
}

# bare_udp MODE
bare_udp() {
	local program=$TOP/build/host/tools/bench/bench_udp

	softib-on node1 "timeout 120 ${program@Q} $1" >server.out 2>&1 &
	timeout 120 "$program" "$1" 203.0.113.2
	wait $!
}

# Soft-RoCE needs the jumbo frames for an MTU of 4096.
run_round() {
	set_network_mtu 9000
	compare ${machines}_jumbo_64k 4 ib_write_bw -N -s 65536 -n 800
	[[ $machines == one_cpu ]] || sample two_vms_jumbo_64k bare bare_udp stream
	set_network_mtu 1500
	compare ${machines}_latency 5 ib_write_lat -s 2 -n 300
	[[ $machines == two_vms ]] || return 0
	sample two_vms_latency udp bare_udp ping
	sample two_vms_latency bare bare_udp write
	compare two_vms_64k 4 ib_write_bw -N -s 65536 -n 400
}

# profile MEASURE NETWORK_MTU: of the sender.
profile() {
	set_network_mtu "$2"
	start_profile
	perftest 4 ib_write_bw -N -s 65536 -n 1000 -d softib0 >/dev/null
	stop_profile
	print_profile "$1"
}

finish() {
	[[ $machines == two_vms ]] || return 0
	profile two_vms_jumbo_64k 9000
	profile two_vms_64k 1500
}
