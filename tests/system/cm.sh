# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The RDMA connection manager, through the programs of rdmacm-utils and perftest.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
long_tests test_unanswered_request_times_out
time_limit 240 test_unanswered_request_times_out
quick_tests test_rping_over_ipv4 test_ucmatose_connects_and_disconnects test_udaddy test_mckey \
	test_rstream_and_riostream test_rcopy_makes_an_identical_file

set_up_file() {
	modprobe softib
	start_still_sm
	recipe ipoib up
}

tear_down_file() {
	stop_hosts
}

# expect_twice PATTERN: once from each end.
expect_twice() {
	expect_equal "$(grep -Ec -- "$1" <<<"$OUTPUT")" 2
}

test_rping_over_ipv4() {
	expect_crossing 1200000 1200000 recipe cm rping
	expect_no_match "$OUTPUT" mismatch
}

test_rping_over_ipv6() {
	[[ -d /proc/sys/net/ipv6 ]] || skip "this kernel has no IPv6"
	eventually on host0 ping -q -c 1 -W 1 2001:db8::2
	expect_crossing 1200000 1200000 recipe cm rping 2001:db8::2
	expect_no_match "$OUTPUT" mismatch
}

test_ucmatose_connects_and_disconnects() {
	expect_crossing 655360 655360 recipe cm ucmatose
	expect_twice '^data transfers complete'
	expect_match "$OUTPUT" '^disconnected'
}

# cm_count DEVICE GROUP MESSAGE
cm_count() {
	cat "/sys/class/infiniband/$1/ports/1/cm_$2/$3"
}

# has_sent_rtus MORE_THAN
has_sent_rtus() {
	(($(cm_count softib0 tx_msgs rtu) > $1))
}

# While the RTU is on a slow cable, the next one starts to lose packets.
test_lost_rtu_is_sent_again() {
	local rtus retries rping

	rtus=$(cm_count softib0 tx_msgs rtu) retries=$(cm_count softib1 tx_retries rep)
	eventually on host0 ping -q -c 1 -W 1 192.0.2.2
	softib counter softib1/1 PortRcvErrors=0
	softib fault softib0/1 --delay 1500ms
	recipe cm rping 192.0.2.2 2 &
	rping=$!
	eventually has_sent_rtus "$rtus"
	softib fault softib1/1 --loss 100%
	softib fault softib0/1 --clear
	eventually prints '^PortRcvErrors:\.+[1-9]' softib counter softib1/1
	softib fault softib1/1 --clear
	wait $rping
	(($(cm_count softib1 tx_retries rep) > retries))
	has_sent_rtus $((rtus + 1))
}

test_udaddy() {
	expect_crossing 200000 200000 recipe cm udaddy
	expect_twice '^data transfers complete'
}

test_mckey() {
	expect_crossing 200000 0 recipe cm mckey
	expect_twice '^data transfers complete'
}

test_rstream_and_riostream() {
	local program

	for program in rstream riostream; do
		expect_crossing $((1 << 20)) $((1 << 20)) recipe cm rsockets $program
		expect_twice '^custom +64k +4 +4 '
	done
}

test_rcopy_makes_an_identical_file() {
	random_file data 3000001
	expect_crossing 3000001 0 recipe cm rcopy data "$PWD/copy"
	cmp data copy
}

test_ib_write_bw() {
	expect_crossing 6553600 0 recipe cm perftest
	expect_match "$OUTPUT" 'rdma_cm QPs\s*: ON' '^ *65536 +100 +[0-9]'
}

# Reason 8 of a REJ is "invalid service ID", IBA 12.6.7.2.
test_port_with_no_listener_rejects() {
	expect_failure 'RDMA_CM_EVENT_REJECTED, error 8$' on host0 rping -c -a 192.0.2.2 -C 1
}

test_unknown_address_times_out() {
	expect_failure 'RDMA_CM_EVENT_ADDR_ERROR, error -110$' on host0 rping -c -a 192.0.2.9 -C 1
}

test_killed_server_disconnects_its_client() {
	local server

	ip netns exec host1 rping -s -a 192.0.2.2 &
	server=$!
	eventually prints LISTEN on host1 rdma resource show cm_id
	on host0 rping -c -a 192.0.2.2 -v >client.out 2>client.err &
	eventually test -s client.out
	kill -KILL $server
	eventually grep -q 'client DISCONNECT EVENT' client.err
}

# The address stays known and the SA answers, so only the REQ and its 15 retries are lost.
test_unanswered_request_times_out() {
	ip -n host0 neighbour replace 192.0.2.2 dev ib0 lladdr "$(on host1 cat /sys/class/net/ib0/address)"
	softib fault softib1 --loss 1
	expect_failure 'RDMA_CM_EVENT_UNREACHABLE, error -110$' on host0 rping -c -a 192.0.2.2 -C 1
	softib fault softib1 --clear
	ip -n host0 neighbour delete 192.0.2.2 dev ib0
	eventually on host0 ping -q -c 1 -W 1 192.0.2.2
	expect_crossing 1200000 1200000 recipe cm rping
}
