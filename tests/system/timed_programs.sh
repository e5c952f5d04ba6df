# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Stock programs on a timed fabric.
runs_on default debug
short_run test_data_and_multicast_arrive_while_cables_and_nodes_go
long_tests test_strict_adapters_get_the_same_rate_and_report_nothing
time_limit 60

set_up_file() {
	printf 'Switch 4 "hub"\n[1] "a"[1]\n[2] "b"[1]\n[3] "c"[1]\n' >"$STATE/star.topo"
	softib up "$STATE/star.topo" --timed --attach a,b --ipoib &>/dev/null
}

# write_rate COUNT: notes the Mb/s that ib_write_bw reads, and what that is without the time for which
# the fabric had to wait for a busy machine.
write_rate() {
	local before after

	before=$(softib show --json | jq .timed.waited_ns)
	run_pair softib1 softib0 ib_write_bw -F -s 65536 -n "$1" -t 32 -Q 1 --report_gbits
	after=$(softib show --json | jq .timed.waited_ns)
	awk -v count="$1" -v waited=$((after - before)) '$1 == 65536 {
		bits = count * 65536 * 8
		printf "%d %d\n", bits / (count / $5 / 1e6) / 1e6, bits / (count / $5 / 1e6 - waited / 1e9) / 1e6
	}' client.out >rates
}

# expect_rate MBPS
expect_rate() {
	local seen most

	read -r seen most <rates
	echo "$seen Mb/s, or $most without the waits"
	((seen * 10 <= $1 * 11 && most * 10 >= $1 * 9)) || fail "that is not $1"
}

# 4xHDR has 200 Gb/s, of which 99.4% is payload, and the slowdown is 1000.
test_ib_write_bw_reads_the_links_rate_over_the_slowdown_and_halves_beside_a_flow() {
	local rival

	write_rate 1000
	expect_rate 199
	softib traffic c:b --for 1h >report &
	rival=$!
	eventually prints '^PortXmitPkts:.*[0-9]{4}$' softib counter c
	write_rate 500
	expect_rate 99
	kill -TERM $rival
	wait $rival
	expect_output '^c +b +0 +1[0-9][0-9]\.' cat report
}

has_received_more() {
	(($(</sys/class/net/ib1/statistics/rx_packets) > $1))
}

test_data_and_multicast_arrive_while_cables_and_nodes_go() {
	local rival before

	softib traffic c:b --rate 10 --for 1h >/dev/null 2>report &
	rival=$!
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e
	expect_pingpong softib0 softib1 ibv_ud_pingpong -e
	# Nobody has that address, so its ARP requests, which are multicast, keep coming.
	before=$(</sys/class/net/ib1/statistics/rx_packets)
	busybox ping -c 1 -W 1 -I ib0 198.18.9.9 >/dev/null || true
	eventually has_received_more "$before"
	grep -v '"c"' "$STATE/star.topo" | softib load - --update
	! wait $rival || fail "the traffic outlived its host"
	expect_output 'one of its hosts was removed' cat report
	softib load "$STATE/star.topo" --update
	softib wait
}

test_strict_adapters_get_the_same_rate_and_report_nothing() {
	softib up "$STATE/star.topo" --timed --strict --attach a,b >/dev/null
	expect_output '^The adapters are strict' softib show
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e -c
	expect_pingpong softib0 softib1 ibv_ud_pingpong -e
	write_rate 500
	expect_rate 199
	expect_output '^No mistake was seen$' softib why --mistakes
}
