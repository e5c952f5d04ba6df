# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# IP over InfiniBand, with each end in a network namespace of its own.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
runs_on default latest
long_tests test_{datagram,connected}_mode_survives_a_pulled_cable test_traffic_survives_an_sm_restart \
	test_both_modes_carry_ipv6 test_child_follows_its_partition test_a_bond_fails_over
time_limit 120
quick_tests test_{datagram,connected}_mode_carries_ipv4

BYTES=$((4 << 20))

start_partitioned_sm() {
	start_sm softib0 -P "$STATE/partitions.conf"
}

set_up_file() {
	cp "$RECIPES/partitions.conf" "$STATE"
	random_file "$STATE/data" $BYTES
	# The last two are for the bond.
	start_fabric hcas=4
	start_partitioned_sm
	wait_active
	recipe ipoib up
}

tear_down_file() {
	[[ ! -d /sys/module/bonding ]] || unload bonding
	stop_hosts
}

# use_mode MODE MTU
use_mode() {
	local host

	for host in host0 host1; do
		ip -n $host link set ib0 type ipoib mode "$1"
		ip -n $host link set ib0 mtu "$2"
	done
	eventually reaches 192.0.2.2
}

reaches() {
	on host0 ping -q -c 1 -W 1 "$1" >/dev/null
}

# has_carrier HOST INTERFACE 0|1
has_carrier() {
	[[ $(on "$1" cat "/sys/class/net/$2/carrier") == "$3" ]]
}

expect_same_payload() {
	expect_equal "$(sha256sum <copy)" "$(sha256sum <"$STATE/data")"
	rm copy
}

# expect_copy ADDRESS
expect_copy() {
	expect_crossing $BYTES 0 recipe ipoib copy "$STATE/data" copy "$1"
	expect_same_payload
}

# expect_echoes COMMAND...: it gets 100 echoes of 1900 bytes, which ping compares.
expect_echoes() {
	expect_crossing 190000 190000 "$@"
	expect_no_match "$OUTPUT" 'wrong data|DUP|truncated'
}

# expect_ping ADDRESS [ARGUMENT...]
expect_ping() {
	expect_echoes on host0 ping -c 100 -i 0.01 -w 60 -s 1900 "$@"
}

test_datagram_mode_carries_ipv4() {
	use_mode datagram 2044
	expect_ping 192.0.2.2
	expect_copy 192.0.2.2
	expect_no_match "$(rdma resource show qp)" 'type RC'
}

test_connected_mode_carries_ipv4() {
	use_mode connected 65520
	expect_output ' 1 received' on host0 ping -c 1 -w 30 -M 'do' -s $((65520 - 28)) 192.0.2.2
	expect_copy 192.0.2.2
	expect_output 'type RC state RTS' rdma resource show qp link softib0/1
}

test_both_modes_carry_ipv6() {
	local mode

	[[ -d /proc/sys/net/ipv6 ]] || skip "this kernel has no IPv6"
	for mode in 'connected 65520' 'datagram 2044'; do
		use_mode "${mode% *}" "${mode#* }"
		eventually reaches 2001:db8::2
		expect_copy 2001:db8::2
	done
	expect_ping ff02::1%ib0 -L
}

test_multicast_reaches_a_member() {
	use_mode datagram 2044
	expect_echoes recipe ipoib multicast
	expect_match "$OUTPUT" 'bytes from 192\.0\.2\.2'
}

# ports_in_partition COUNT
ports_in_partition() {
	[[ $(cat /sys/class/infiniband/softib[01]/ports/1/pkeys/* | grep -c 0x8001) == "$1" ]]
}

test_child_follows_its_partition() {
	local host

	use_mode datagram 2044
	ports_in_partition 2
	recipe ipoib child
	expect_copy 198.51.100.2

	sed -i /Blue/d "$STATE/partitions.conf"
	kill -HUP "$(sm_pid)"
	eventually ports_in_partition 0
	for host in host0 host1; do
		eventually has_carrier $host ib0.8001 0
	done
	! reaches 198.51.100.2 || fail "a ping crossed a partition that is gone"
	eventually reaches 192.0.2.2

	cp "$RECIPES/partitions.conf" "$STATE"
	kill -HUP "$(sm_pid)"
	eventually ports_in_partition 2
	eventually reaches 198.51.100.2
	expect_ping 198.51.100.2
	for host in host0 host1; do
		ip -n $host link delete ib0.8001
	done
}

# copy_through COMMAND...: one TCP connection carries half of the data before the command runs.
copy_through() {
	local copier

	mkfifo pipe
	recipe ipoib copy pipe copy &
	copier=$!
	{
		head -c $((BYTES / 2))
		"$@" >&2 </dev/null
		cat
	} <"$STATE/data" >pipe
	wait $copier
}

pull_and_plug() {
	softib link softib1 down
	eventually has_carrier host1 ib0 0
	! reaches 192.0.2.2 || fail "a ping crossed a pulled cable"
	softib link softib1 up
}

test_datagram_mode_survives_a_pulled_cable() {
	use_mode datagram 2044
	expect_crossing $BYTES 0 copy_through pull_and_plug
	expect_same_payload
}

test_connected_mode_survives_a_pulled_cable() {
	use_mode connected 65520
	expect_crossing $BYTES 0 copy_through pull_and_plug
	expect_same_payload
}

# bond_uses INTERFACE: a condition.
bond_uses() {
	[[ $(</sys/class/net/bond0/bonding/active_slave) == "$1" ]]
}

# expect_bond_traffic DEVICE: host1 answers the bond's pings, through that adapter.
expect_bond_traffic() {
	local before counter

	counter=$(port_dir "$1")/counters/port_rcv_data
	eventually bond_uses "$(ls "/sys/class/infiniband/$1/device/net")"
	eventually ping -q -c 1 -W 1 192.0.2.2 >/dev/null
	before=$(<"$counter")
	expect_output ' 100 received' ping -q -c 100 -i 0.01 -w 60 -s 1900 192.0.2.2
	((($(<"$counter") - before) * 4 >= 190000)) || fail "the echoes didn't come through $1"
}

test_a_bond_fails_over() {
	local device

	use_mode datagram 2044
	modprobe bonding max_bonds=0 || skip "this kernel has no bonding"
	ip link add bond0 type bond mode active-backup miimon 100
	for device in softib2 softib3; do
		ip link set "$(ls /sys/class/infiniband/$device/device/net)" master bond0
	done
	ip address add 192.0.2.3/24 dev bond0
	ip link set bond0 up
	for device in softib2:softib3 softib3:softib2; do
		softib link "${device%:*}" down
		expect_bond_traffic "${device#*:}"
		softib link "${device%:*}" up
		wait_active "${device%:*}"
	done
	unload bonding
}

restart_sm() {
	stop_sm
	start_partitioned_sm
	# The next test needs this OpenSM too.
	sm_pid >/sys/fs/cgroup/setup/cgroup.procs
}

# A new SM knows no groups, so ARP works only once both ports have joined again.
test_traffic_survives_an_sm_restart() {
	use_mode datagram 2044
	expect_crossing $BYTES 0 copy_through restart_sm
	expect_same_payload
	ip -n host0 neighbour flush dev ib0
	ip -n host1 neighbour flush dev ib0
	eventually reaches 192.0.2.2
	expect_echoes recipe ipoib multicast
}
