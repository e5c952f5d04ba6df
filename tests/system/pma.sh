# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Counters and vendor agents, through the diagnostics and sysfs.
# shellcheck source=tests/harness/diamond.sh
. "$TOP/tests/harness/diamond.sh"
runs_on native native-latest default
time_limit 120
long_tests test_ibdiagnet_discovers_a_qdr_fabric_and_reads_its_counters
quick_tests test_traffic_is_counted_on_each_port_of_its_route
kernel_tests test_traffic_is_counted_on_each_port_of_its_route test_sysfs_counters_read_in_every_link_state \
	test_ibdiagnet_discovers_a_qdr_fabric_and_reads_its_counters

# expect_sysfs_counters DEVICE: every file gives a number, and the exporter has them.
expect_sysfs_counters() {
	local file files=("$(port_dir "$1")"/counters/*)

	expect_above ${#files[@]} 20
	for file in "${files[@]}"; do
		[[ $(<"$file") =~ ^[0-9]+$ ]] || fail "$file gives '$(<"$file")'"
	done
	eventually wget -q -O metrics http://127.0.0.1:9100/metrics
	expect_match "$(<metrics)" '^node_scrape_collector_success\{collector="infiniband"\} 1$' \
		"^node_infiniband_link_downed_total\\{device=\"$1\",port=\"1\"\\} [0-9]"
}

# Both ways on leaf2's port 1. A pingpong's server would leave though its last ACK was lost.
send_through_corruption() {
	softib fault leaf2/1 --corrupt 2% --seed 1
	if has_kernel; then
		expect_perftest softib0 softib1 ib_write_bw 8192 100 -b -m 1024 -t 4
	else
		for _ in {1..200}; do
			smpquery -t 20 nodeinfo -D "${ROUTE[host2]}" >/dev/null 2>&1 || true
		done
	fi
	softib fault leaf2/1 --clear
}

test_traffic_is_counted_on_each_port_of_its_route() {
	local exit hop node port way output words packets

	start_diamond
	exit=$(exit_port leaf1 "$(lid_of softib1)")
	expect_perftest softib1 softib0 ib_write_bw 65536 100 -m 4096

	# A write is 16 packets with 400 bytes of headers. Each other packet is a MAD, of 72 words.
	for hop in 'host1 1 Xmit' 'leaf1 1 Rcv' "leaf1 $exit Xmit" "spine$((exit - 4)) 2 Xmit" \
		'leaf2 1 Xmit' 'host2 1 Rcv'; do
		read -r node port way <<<"$hop"
		output=$(perfquery -x "$(lid_at "$node")" "$port")
		words=$(field "Port${way}Data" echo "$output") packets=$(field "Port${way}Pkts" echo "$output")
		expect_equal $((words - (packets - 1600) * 72)) $((100 * (65536 + 400) / 4))
	done
	expect_above 100000 "$(counter leaf1 $((11 - exit)) PortXmitData)"
	expect_above "$(<"$(port_dir softib1)/counters/port_rcv_data")" $((100 * 65536 / 4))
}

test_set_counters_show_saturate_and_reset() {
	local lid

	start_diamond
	lid=$(lid_at leaf2)
	softib counter leaf2/3 PortXmitWait=123 SymbolErrorCounter=70000 PortRcvData=5000000000 \
		LocalLinkIntegrityErrors=99 ExcessiveBufferOverrunErrors=3 PortLoopingErrors=4 \
		PortNeighborMTUDiscards=5
	softib counter leaf2/4 PortXmitWait=7
	expect_match "$(perfquery "$lid" 3)" 'CapMask: 0x9300' '^PortXmitWait:\.+123$' \
		'^SymbolErrorCounter:\.+65535$' '^PortRcvData:\.+4294967295$' \
		'^LocalLinkIntegrityErrors:\.+15$' '^ExcessiveBufferOverrunErrors:\.+3$'
	expect_match "$(perfquery -x "$lid" 3)" '^SymbolErrorCounter:\.+70000$' \
		'^PortRcvData:\.+5000000000$' '^PortXmitWait:\.+123$'
	expect_output '^PortLoopingErrors:\.+4$' perfquery -E "$lid" 3
	expect_output '^PortNeighborMTUDiscards:\.+5$' perfquery -D "$lid" 3
	expect_output '^PortXmitWait:\.+130$' perfquery -a "$lid"

	perfquery -R "$lid" 3 0x1
	expect_match "$(perfquery "$lid" 3)" '^SymbolErrorCounter:\.+0$' '^PortRcvData:\.+4294967295$'
	perfquery -x -R "$lid" 3
	expect_no_match "$(perfquery -x "$lid" 3 | grep -v Select)" '\.[1-9]'
	expect_equal "$(counter leaf2 4 PortXmitWait)" 7

	softib counter host2/1 VL15Dropped+=1000/s
	eventually prints '^VL15Dropped:\.+[0-9]{3}' perfquery "$(lid_of softib1)" 1
	! has_kernel || expect_output '^[0-9]{3}' cat "$(port_dir softib1)/counters/VL15_dropped"
}

test_perfquery_reads_each_optional_attribute_and_traffic_by_sl_and_lane() {
	local leaf lid flag words

	start_diamond 'qos TRUE' 'qos_sl2vl 0,1,2,5,4,5,6,7,0,1,2,3,4,5,6,7'
	leaf=$(lid_at leaf2)
	for lid in "$leaf" "$(lid_of softib1)"; do
		for flag in -X -S -T --{oprcv,flowctl,vlxmit}counters --vlop{packets,data} \
			--vlxmitflowctlerrors --swportvlcong --{rcv,xmit,vlxmittime}cc --slrcv{f,b}ecn; do
			expect_output '^PortSelect:\.+1$' perfquery -r "$flag" "$lid" 1
		done
		expect_match "$(perfquery -c "$lid" 1)" '^CounterWidth:\.+4$' '^CounterMask0:\.+0x0*1$' \
			'^SampleStatus:\.+0$' '^OptionMask:\.+0x01ff000000ffffc0$'
		expect_output '^FECModeActive:\.+0$' smpquery PIE "$lid" 1
		expect_match "$(smpquery portinfo "$lid" 0)" IsLedInfoSupported IsVendorClassSupported
		expect_output '^0000 0000' smpdump "$lid" 0x31
	done

	send_through_corruption
	expect_output '^ErrorDetectionCounterLane0:\.+[1-9]' perfquery -T "$leaf" 1

	has_kernel || return 0
	expect_perftest softib1 softib0 ib_write_bw 65536 100 -m 4096 --sl 3
	words=$((100 * (65536 + 400) / 4))
	expect_match "$(perfquery -X "$leaf" 1)" "^XmtDataSL3:\.+$words\$" '^XmtDataSL5:\.+0$'
	expect_output "^RcvDataSL3:\.+$words\$" perfquery -S "$(lid_of softib1)" 1
	expect_output "^PortVLOpData5:\.+$words\$" perfquery --vlopdata "$(lid_of softib1)" 1
	expect_match "$(perfquery --vloppackets "$(lid_of softib1)" 1)" '^PortVLOpPackets5:\.+1600$' \
		'^PortVLOpPackets3:\.+0$'
	perfquery -X -R "$leaf" 1 0x8
	expect_output '^XmtDataSL3:\.+0$' perfquery -X "$leaf" 1
}

test_sysfs_counters_read_in_every_link_state() {
	load_diamond
	prometheus-node-exporter --web.listen-address 127.0.0.1:9100 \
		--collector.disable-defaults --collector.infiniband >exporter.log 2>&1 &
	port_is INIT softib1
	expect_sysfs_counters softib1
	softib link host2/1 down
	port_is DOWN softib1
	expect_sysfs_counters softib1
	expect_equal "$(<"$(port_dir softib1)/counters/link_downed")" 1
	expect_match "$(<"$(port_dir softib1)/rate")" '^10 Gb/sec'
	softib link host2/1 up
	start_diamond
	expect_sysfs_counters softib1
}

test_ibqueryerrors_finds_a_fault_where_it_was_put() {
	local output

	start_diamond
	# A trap that is sent before the routes are there counts as a relay error.
	ibqueryerrors -k >/dev/null || true
	send_through_corruption

	output=$(ibqueryerrors --switch || true)
	expect_match "$output" '^Errors for .*"leaf2"' 'port 1: \[PortRcvErrors == [1-9]'
	expect_output '^PortLocalPhysicalErrors:\.+[1-9]' perfquery -E "$(lid_at leaf2)" 1
	expect_no_match "$output" 'Errors for .*"(leaf1|spine)'
	expect_above "$(counter host2 1 PortRcvErrors)" 0
	! has_kernel || expect_above "$(<"$(port_dir softib1)/counters/port_rcv_errors")" 0

	ibqueryerrors -k --details >/dev/null || true
	expect_output ' 0 ports have errors' ibqueryerrors
}

test_vendor_agents_answer() {
	local node

	start_diamond
	for node in leaf1 host2 host3; do
		expect_output "^fw_psid: +'softib'" vendstat -N "$(lid_at $node)"
		expect_output "$node" softib ping host3 $node
	done
	expect_output '^Pong from spine2 ' ibping -c 1 "$(lid_at spine2)"
	expect_output '^Pong from host3 ' ibping -c 1 "$(lid_at host3)"
	softib ping host1 host3
	softib ping spine1 host2

	# On an attached CA, ibping is left to its server.
	expect_output '100% packet loss' ibping -c 1 -t 100 "$(lid_of softib1)"
	ibping -S -C softib1 &
	eventually prints "^Pong from $HOSTNAME" ibping -c 1 -t 100 "$(lid_of softib1)"
}

test_ping_says_who_did_not_answer() {
	load_diamond
	expect_failure 'is a subnet manager running' softib ping host3 host1
	start_still_sm
	softib fault host3/1 --loss 1
	expect_failure "no answer from LID [0-9]+ to 2 attempts" \
		softib ping host2 host3 --timeout 300ms --attempts 2
	expect_failure "no answer from the subnet administrator at LID $(lid_of softib0)" \
		softib ping host3 host2 --timeout 50ms
}

test_dump_fts_shows_every_switch() {
	local output

	start_diamond
	output=$(dump_fts)
	expect_equal "$(grep -c '^7 valid lids' <<<"$output")" 4
	expect_match "$output" "^$(printf 0x%04x "$(lid_at host3)") 002 .*host3"
}

test_ibdiagnet_discovers_a_qdr_fabric_and_reads_its_counters() {
	local output

	load_diamond --speed QDR
	start_diamond
	softib counter spine2/2 SymbolErrorCounter=321
	output=$(ibdiagnet -o "$PWD" -pm -P all=1 -skip ipoib 2>&1) || true
	expect_match "$output" '7 nodes \(4 Switches & 3 CA-s\) discovered' 'symbol_error_counter +: 0x141'
	expect_no_match "$output" '^-E-'
}
