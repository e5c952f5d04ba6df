# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Captures, as tshark decodes them.
runs_on native default
time_limit 120
kernel_tests test_tshark_decodes_bring_up_a_connection_and_a_transfer \
	test_a_stalled_reader_loses_packets_and_is_told
long_tests test_tshark_decodes_bring_up_a_connection_and_a_transfer

# Each end has its own network namespace, or the connection would stay within one adapter.
connect_with_rping() {
	modprobe -a ib_ipoib rdma_ucm
	ip netns add far
	trap 'ip netns del far' EXIT
	ip link set ib1 netns far
	ip addr add 192.0.2.1/24 dev ib0
	ip -n far addr add 192.0.2.2/24 dev ib1
	ip link set ib0 up
	ip -n far link set ib1 up
	ip netns exec far rping -s -a 192.0.2.2 -C 3 -V &
	eventually prints LISTEN ip netns exec far rdma resource show cm_id
	eventually ping -c 1 -W 1 192.0.2.2
	rping -c -a 192.0.2.2 -C 3 -V
}

test_tshark_decodes_bring_up_a_connection_and_a_transfer() {
	local summary

	modprobe softib
	start_capture softib0/1 all.pcap
	start_sm softib0
	wait_active
	connect_with_rping
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e -s 5001
	expect_pingpong softib0 softib1 ibv_ud_pingpong -e
	expect_perftest softib0 softib1 ib_write_bw 9000 10
	expect_perftest softib0 softib1 ib_read_bw 9000 10
	expect_perftest softib0 softib1 ib_atomic_bw 8 10
	stop_capture

	summary=$(tshark -r all.pcap -T fields -e _ws.col.Info -e _ws.malformed)
	expect_match "$(<all.pcap.err)" "^softib: $(wc -l <<<"$summary") packets captured\$"
	summary=$(sort -u <<<"$summary")
	expect_no_match "$summary" 'Malformed'
	expect_match "$summary" 'SubnGet\(NodeInfo' 'SubnSet\(PortInfo' 'SubnGetResp' 'RC Send First' \
		'RC Send Last' 'RC Acknowledge' 'UD Send Only' 'RDMA Write First' 'RDMA Read Response Middle' \
		'ConnectRequest' 'ConnectReply' 'ReadyToUse' 'Fetch Add' 'Atomic Acknowledge'
}

test_a_capture_has_a_query_and_its_answer() {
	start_fabric
	start_capture softib1 two.pcap
	smpdump -D 0,1,2 0x10
	stop_capture
	expect_match "$(<two.pcap.err)" '^softib: 2 packets captured$'
	expect_equal "$(grep -aoF "$(description_of softib1)" two.pcap | wc -l)" 1
}

test_a_stalled_reader_loses_packets_and_is_told() {
	start_subnet
	start_capture softib0 stalled.pcap
	kill -STOP "$CAPTURE_PID"
	expect_perftest softib0 softib1 ib_write_bw 1048576 100
	kill -CONT "$CAPTURE_PID"
	stop_capture
	expect_match "$(<stalled.pcap.err)" 'packets captured, [0-9]+ missed'
}
