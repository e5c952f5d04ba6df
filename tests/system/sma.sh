# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Subnet management with OpenSM and the diagnostics: traps, keys, addresses, lanes and link states.
# shellcheck source=tests/harness/diamond.sh
. "$TOP/tests/harness/diamond.sh"
runs_on native native-latest default
time_limit 120
slow_in_vm test_qos_maps_sls_to_lanes_and_drops_those_on_vl15
kernel_tests test_multicast_top_may_be_in_a_block_that_the_table_only_starts \
	test_adapter_traps_a_bad_p_key_that_switches_let_through test_new_opensm_asks_clients_to_reregister

KEEP_RATES=('force_link_width 0' 'force_link_speed 0' 'force_link_speed_ext 0')

# saw_trap NUMBER LID [SM_PORT]: waits for it.
saw_trap() {
	eventually sm_has_logged "${3:-softib0}" "num:$1 .* from LID:$2 "
}

# link_shows SWITCH PORT PATTERN: a condition, on that port's line of iblinkinfo.
link_shows() {
	prints " $2\[ +\] ==\( *$3" iblinkinfo -D "${ROUTE[$1]}" -n 0
}

test_pulled_cable_is_trapped_at_both_ends_until_repressed() {
	local leaf spine traps

	start_diamond 'subnet_timeout 14'
	leaf=$(lid_at leaf1) spine=$(lid_at spine2)
	kill -STOP "$(sm_pid)"
	: >"$(sm_log)"
	softib link leaf1/6 down
	# The stopped OpenSM finds the repeats, which share a transaction id, in its queue.
	sleep 1
	kill -CONT "$(sm_pid)"
	saw_trap 128 "$leaf"
	eventually prints '^ *([2-9]|[0-9]{2,}) TID' \
		sh -c "grep -a 'num:128 .* from LID:$leaf ' $(sm_log) | grep -o 'TID:.*' | uniq -c"
	# This one's route to OpenSM was the pulled cable, so only a repeat can arrive.
	saw_trap 128 "$spine"

	sleep 1
	traps=$(grep -ac num:128 "$(sm_log)")
	sleep 1
	expect_equal "$(grep -ac num:128 "$(sm_log)")" "$traps"
}

test_standby_opensm_takes_over_and_hands_back() {
	load_diamond
	printf '%s\n' 'sminfo_polling_timeout 300' 'polling_retry_number 2' >standby.conf
	start_diamond 'sm_priority 9'
	launch_sm softib1 -F standby.conf -p 1
	eventually prints SMINFO_STANDBY sminfo "$(lid_of softib1)"

	stop_sm softib0
	eventually sm_has_logged softib1 'SUBNET UP'
	expect_equal "$(field SMLid smpquery -D portinfo "${ROUTE[host3]}")" "$(lid_of softib1)"
	expect_traffic softib0 softib1

	launch_sm softib0 -F opensm.conf
	eventually prints "SM lid: $(lid_of softib0)\$" ibstat softib1
	eventually prints SMINFO_STANDBY sminfo "$(lid_of softib1)"
}

test_m_key_guards_attached_and_unattached_nodes() {
	local node lid key=0x1234

	start_diamond "m_key $key" 'm_key_protection_level 2'
	for node in host2 host3 leaf2; do
		lid=$(field Lid smpquery -y $key -D portinfo "${ROUTE[$node]}" 0)
		expect_failure failed smpquery -t 100 -y 0x99 nodeinfo "$lid"
		expect_above "$(field MkeyViolations smpquery -y $key portinfo "$lid" 0)" 0
		saw_trap 256 "$lid"
	done
}

test_m_key_protection_ends_with_its_lease() {
	local route=${ROUTE[host3]}

	load_diamond
	ibportstate -D "$route" 1 mkey 0x77 mkeyprot 1 mkeylease 1 >/dev/null
	expect_equal "$(field Mkey smpquery -K -D portinfo "$route")" 0x0000000000000000
	expect_failure failed ibportstate -t 100 -D "$route" 1 lid 9
	eventually prints '^Mkey:\.+0x0+77$' smpquery -K -D portinfo "$route"
}

test_lmc_gives_each_host_four_lids_over_both_spines() {
	local base lid

	start_diamond 'lmc 2'
	base=$(lid_of softib1)
	expect_output 'LMC: 2$' ibstat softib1
	for lid in $(seq "$base" $((base + 3))); do
		expect_output "^PortGuid:\.+$(port_guid_of softib1)" smpquery nodeinfo "$lid"
		exit_port leaf1 "$lid" >>exits
	done
	expect_equal "$(sort -u exits | xargs)" '5 6'
	expect_output 'Pong from host3' ibping -c 1 $(($(lid_at host3) + 3))
}

test_new_subnet_prefix_changes_the_gids() {
	start_diamond
	stop_sm
	start_diamond 'subnet_prefix 0xfec0000000000077'
	eventually prints '^GID fec0::77:' ibaddr -C softib1
	! has_kernel || eventually grep -q '^fec0:0000:0000:0077:' "$(port_dir softib1)/gids/0"
	expect_traffic softib0 softib1 -g 0
	softib ping host3 host1
}

test_partitions_isolate_two_hosts() {
	local host3

	load_diamond
	host3=$(field PortGuid smpquery -D nodeinfo "${ROUTE[host3]}")
	# Each host is a full member of red or of blue. Only OpenSM's is one of the default partition too.
	cat >partitions.conf <<-END
		Default=0x7fff: ALL=limited, ALL_SWITCHES=full, SELF=full;
		red=0x11: $(port_guid_of softib0)=full;
		blue=0x22: $(port_guid_of softib1)=full, $host3=full;
	END
	softib attach host3 >/dev/null
	start_diamond "partition_config_file $PWD/partitions.conf"
	expect_output '^ +0: 0x7fff 0x8022 ' smpquery -C softib2 -D pkeys 0
	expect_output 'P_Key 0x8022' softib ping host2 host3
	expect_output '^ +0: 0xffff 0x8011 0x0000 ' smpquery -D pkeys 0
	expect_failure 'not in partition 0x0022' softib ping host1 host2 --pkey 0x22

	has_kernel || return 0
	eventually grep -qx 0x8022 "$(port_dir softib2)/pkeys/1"
	expect_equal "$(<"$(port_dir softib1)/pkeys/0")" 0x7fff

	expect_perftest softib1 softib2 ib_write_bw 4096 10 --pkey_index 1
	start_server softib1 ib_write_bw -F -n 10 --pkey_index 1 -u 10
	expect_failure 'Failed status 12' ib_write_bw -F -n 10 --pkey_index 1 -u 10 -d softib0 127.0.0.1
	expect_above "$(counter leaf2 1 PortXmitConstraintErrors)" 0
	saw_trap 259 "$(lid_at leaf2)"
}

test_adapter_traps_a_bad_p_key_that_switches_let_through() {
	load_diamond
	echo 'Default=0x7fff: ALL=limited, ALL_SWITCHES=full, SELF=full;' >partitions.conf
	softib attach host3 >/dev/null
	start_diamond "partition_config_file $PWD/partitions.conf" 'part_enforce off'

	start_server softib1 ibv_rc_pingpong -e -n 1
	expect_failure 'retry counter exceeded' ibv_rc_pingpong -e -n 1 -d softib2 127.0.0.1
	expect_above "$(field PkeyViolations smpquery portinfo "$(lid_of softib1)")" 0
	saw_trap 257 "$(lid_of softib1)"
	expect_failure 'no path' softib ping host2 host3
}

test_qos_maps_sls_to_lanes_and_drops_those_on_vl15() {
	local leaf

	start_diamond 'qos TRUE' 'qos_max_vls 8' 'qos_high_limit 4' 'qos_vlarb_low 0:16,5:64' \
		'qos_vlarb_high 2:32' 'qos_sl2vl 0,5,15,3,4,1,6,7,0,1,2,3,4,5,6,7'
	expect_clean_sm_log
	leaf=$(lid_at leaf1)
	expect_output '^ports: in +1, out +5: \| 0\| 5\|15\| 3\|' smpquery sl2vl "$leaf" 5
	expect_match "$(smpquery vlarb "$leaf" 5)" '^VL +: \|0x0 \|0x5 \|' '^WEIGHT: \|0x10\|0x40\|' \
		'^WEIGHT: \|0x20\|0x0 \|'

	softib ping host1 host3 --sl 1
	expect_failure 'no (answer|path)' softib ping host1 host3 --sl 2 --timeout 100ms

	has_kernel || return 0
	softib capture leaf2/1 -w lanes.pcap -c 50 2>capture.err &
	eventually test -e lanes.pcap
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e -l 1
	wait $!
	# The first packets may be management's. The last has VL 5 and SL 1.
	expect_equal "$(last_lrh_start lanes.pcap)" '50 12'

	start_server softib1 ibv_rc_pingpong -e -n 1 -l 2
	expect_failure 'retry counter exceeded' ibv_rc_pingpong -e -n 1 -l 2 -d softib0 127.0.0.1
	expect_above "$(counter host1 1 PortXmitDiscards)" 0
}

# last_lrh_start FILE: VL and version, and SL and next header, of a capture's last packet.
last_lrh_start() {
	local offset=24 last

	while ((offset < $(stat -c %s "$1"))); do
		last=$offset
		((offset += 16 + $(od -An -tu4 -j $((offset + 8)) -N 4 "$1")))
	done
	od -An -tx1 -j $((last + 32)) -N 2 "$1" | xargs
}

test_multicast_top_may_be_in_a_block_that_the_table_only_starts() {
	local interface

	load_diamond --mft-size 100
	# These and IPoIB's broadcast group fill three blocks, so the hosts' own go in the fourth.
	{
		echo 'Default=0x7fff, ipoib:'
		printf 'mgid=ff12::%x\n' {1..95}
		echo 'ALL=full;'
	} >partitions.conf
	start_diamond "partition_config_file $PWD/partitions.conf"
	modprobe ib_ipoib
	for interface in /sys/class/infiniband/softib?/device/net/*; do
		ip link set "${interface##*/}" up
	done
	eventually prints '^MulticastFDBTop:\.+0xc07f$' smpquery -D switchinfo "${ROUTE[leaf1]}"
	eventually modprobe -rq ib_ipoib
}

test_width_and_speed_change_when_the_link_trains() {
	local leaf

	start_diamond "${KEEP_RATES[@]}"
	leaf=$(lid_at leaf2)
	ibportstate "$leaf" 1 width 1 >/dev/null
	expect_match "$(smpquery portinfo "$leaf" 1)" '^LinkWidthEnabled:\.+1X$' '^LinkWidthActive:\.+4X$'
	ibportstate "$leaf" 1 reset >/dev/null
	eventually link_shows leaf2 1 '1X +53.125 Gbps +Active/ +LinkUp'
	wait_active
	expect_output 'Rate: 50$' ibstat softib1

	ibportstate "$leaf" 1 width 255 speed 3 espeed 30 >/dev/null
	expect_output 'Rate: 50$' ibstat softib1
	ibportstate "$leaf" 1 reset >/dev/null
	eventually link_shows leaf2 1 '4X +5.0 Gbps +Active/ +LinkUp'
	wait_active
	expect_output 'Rate: 20$' ibstat softib1
	expect_traffic softib0 softib1
}

test_slow_cable_looks_degraded_and_is_saved_as_it_is() {
	local output

	start_fabric hcas=0
	softib load - --attach host1,host3 >/dev/null <<-'END'
		Switch 8 "leaf"
		[1] "host1"[1] # "host1" lid 0 4xEDR
		[2] "host2"[1] # "host2" lid 0 4xEDR
		[3] "host3"[1] # "host3" lid 0 1xSDR
	END
	start_diamond 'force_link_width 3'
	expect_clean_sm_log

	output=$(iblinkinfo --switches-only --line)
	expect_match "$output" ' 3\[ +\] ==\( *1X +2.5 Gbps +Active/.*Could be 4X Could be 25.78125 Gbps'
	expect_equal "$(grep -c 'Could be' <<<"$output")" 1
	expect_output 'rather than 2 \(4x\)' sh -c 'ibportstate -D 0,1 3 query 2>&1'
	ibportstate -D 0,1 3 reset >/dev/null
	wait_active
	expect_output 'Rate: 2.5$' ibstat softib1
	expect_output '^\[3\].* 1xSDR' softib save
	expect_equal "$(softib show --json | jq -c '[.. | select(.width? == 1).speed] | unique')" '["SDR"]'
}

test_disabled_adapter_port_still_answers_and_its_peer_polls() {
	start_diamond
	ibportstate -C softib1 -P 1 -D 0 1 disable >/dev/null
	expect_match "$(ibstat softib1)" 'State: Down' 'Physical state: Disabled'
	expect_output '^PhysLinkState:\.+Disabled' smpquery -C softib1 -P 1 -D portinfo 0 1
	link_shows leaf2 1 'Down/ *Polling'

	ibportstate -C softib1 -P 1 -D 0 1 enable >/dev/null
	wait_active
	eventually link_shows leaf2 1 '.*Active/ +LinkUp'
}

test_disabled_switch_port_leaves_its_peer_polling() {
	local leaf

	start_diamond
	leaf=$(lid_at leaf2)
	ibportstate "$leaf" 1 disable >/dev/null
	link_shows leaf2 1 'Down/ *Disabled'
	expect_match "$(ibstat softib1)" 'State: Down' 'Physical state: Polling'

	ibportstate "$leaf" 1 enable >/dev/null
	wait_active
	eventually link_shows leaf2 1 '.*Active/ +LinkUp'
}

test_set_that_cuts_its_own_way_back_is_still_answered() {
	load_diamond
	expect_output '^PhysLinkState:\.+Disabled' ibportstate -D "${ROUTE[host2]}" 1 disable
	expect_output '^PhysLinkState:\.+Disabled' ibportstate -D "${ROUTE[spine2]}" 1 disable
	expect_failure failed smpquery -t 100 -D nodeinfo "${ROUTE[spine2]}"
}

test_new_opensm_asks_clients_to_reregister() {
	start_diamond
	stdbuf -oL ibv_asyncwatch -d softib1 >events &
	eventually grep -q 'async event FD' events
	stop_sm
	start_diamond
	eventually grep -q IBV_EVENT_CLIENT_REREGISTER events
}
