# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# infiniband-diags on the default fabric: softib0 and softib1 on ports 1 and 2 of one switch.
runs_on native native-latest default oldest
[[ ! $LONG ]] || runs_on native native-latest default oldest debug
short_run test_smpquery_reaches_a_node_by_lid_and_by_directed_and_mixed_routes \
	test_ibtracert_crosses_the_switch

set_up_file() {
	start_subnet
	echo "$(lid_of softib0) $(lid_of softib1) $(port_guid_of softib0) $(port_guid_of softib1)" \
		"$(smpquery -D portinfo 0,1 0 | sed -n 's/^Lid:\.*//p')" >"$STATE/addresses"
}

run_test() {
	read -r lid0 lid1 guid0 guid1 switch_lid <"$STATE/addresses"
	"$1"
	expect_clean_sm_log
}

test_ibnetdiscover_finds_the_same_fabric_from_both_ends() {
	local device output

	for device in softib0 softib1; do
		output=$(ibnetdiscover -C $device)
		expect_equal "$(grep -c '^Switch' <<<"$output") $(grep -c '^Ca' <<<"$output")" '1 2'
		expect_match "$output" "^Switch.* port 0 lid $switch_lid " \
			"^\[1\]\s+\"H-$(node_guid_of softib0 | cut -c3-)\"\[1\].* lid $lid0 4x" \
			"^\[2\]\s+\"H-$(node_guid_of softib1 | cut -c3-)\"\[1\].* lid $lid1 4x"
	done
}

test_iblinkinfo_shows_two_active_cables() {
	local output

	output=$(iblinkinfo --switches-only --line)
	expect_equal "$(grep -c 'Active/ *LinkUp' <<<"$output")" 2
	expect_match "$output" " $switch_lid +1\[.*Active/.*==> +$guid0 +$lid0 +1\[" \
		" $switch_lid +2\[.*Active/.*==> +$guid1 +$lid1 +1\[" " 3\[.*Down/ *Polling"
}

test_sminfo_names_the_master() {
	local device

	for device in softib0 softib1; do
		expect_output "sm lid $lid0 sm guid $(printf %#x "$guid0"),.* SMINFO_MASTER" sminfo -C $device
	done
}

test_smpquery_reaches_a_node_by_lid_and_by_directed_and_mixed_routes() {
	local by_lid

	by_lid=$(smpquery nodeinfo "$lid1" | tail -n +2)
	expect_match "$by_lid" '^NodeType:\.+Channel Adapter' "^PortGuid:\.+$guid1" '^LocalPort:\.+1$'
	expect_equal "$(smpquery -D nodeinfo 0,1,2 | tail -n +2)" "$by_lid"
	expect_equal "$(smpquery -c nodeinfo "$switch_lid" 0,2 | tail -n +2)" "$by_lid"
}

test_smpquery_reads_an_adapter() {
	expect_match "$(smpquery portinfo "$lid1" 1)" "^Lid:\.+$lid1\$" "^SMLid:\.+$lid0\$" \
		'^LinkState:\.+Active' '^PhysLinkState:\.+LinkUp' '^GidPrefix:\.+0xfe80000000000000'
	expect_output '^\s+IsSM$' smpquery -C softib1 portinfo "$lid0" 1
	expect_output "\.$(description_of softib1)\$" smpquery nodedesc "$lid1"
	expect_output '^ +0: 0xffff 0x0000' smpquery pkeys "$lid1"
	expect_output "^ +0: $guid1 " smpquery guidinfo "$lid1"
	expect_output '^ports: in +0, out +0: ' smpquery sl2vl "$lid1"
	expect_output 'Low priority VL Arbitration Table' smpquery vlarb "$lid1" 1
}

test_smpquery_reads_the_switch() {
	local top

	top=$(printf '%s\n' "$lid0" "$lid1" "$switch_lid" | sort -n | tail -n 1)
	expect_match "$(smpquery -C softib1 nodeinfo "$switch_lid")" '^NodeType:\.+Switch' \
		'^LocalPort:\.+2$'
	expect_output "^LinearFdbTop:\.+$top\$" smpquery switchinfo "$switch_lid"
	expect_output '^LinkState:\.+Active' smpquery portinfo "$switch_lid" 2
	expect_output '^LinkState:\.+Down' smpquery portinfo "$switch_lid" 3
}

test_smpquery_fails_for_what_is_not_there() {
	expect_failure 'failed' smpquery switchinfo "$lid1"
	expect_failure 'failed' smpquery -t 100 nodeinfo 999
	expect_failure 'failed' smpquery -t 100 -D nodeinfo 0,1,3
}

test_saquery_answers_local_and_remote_clients() {
	local device

	for device in softib0 softib1; do
		expect_equal "$(saquery -C $device -N | grep -c 'NodeRecord dump')" 3
		expect_output "port_guid\.+$guid1" saquery -C $device "$lid1"
		expect_match "$(saquery -C $device --src-to-dst "$lid0:$lid1")" \
			"slid\.+$lid0\$" "dlid\.+$lid1\$" 'pkey\.+0xFFFF'
	done
}

test_ibroute_shows_the_forwarding_table() {
	expect_match "$(ibroute "$switch_lid")" '^3 valid lids' \
		"^$(printf 0x%04x "$switch_lid") 000 " \
		"^$(printf 0x%04x "$lid0") 001 .*$guid0" \
		"^$(printf 0x%04x "$lid1") 002 .*$guid1"
}

test_ibtracert_crosses_the_switch() {
	expect_match "$(ibtracert "$lid0" "$lid1")" "^From ca .* lid $lid0-$lid0 " \
		"^\[1\] -> switch port .*\[1\] lid $switch_lid-" \
		"^\[2\] -> ca port \{$guid1\}\[1\] lid $lid1-" "^To ca .* lid $lid1-$lid1 "
}

test_ibaddr_and_smpdump_agree_on_a_port() {
	local gid

	gid=fe80::$(printf '%x:%x:%x:%x' $((guid1 >> 48)) $((guid1 >> 32 & 0xffff)) \
		$((guid1 >> 16 & 0xffff)) $((guid1 & 0xffff)))
	expect_output "^GID $gid LID start $(printf %#x "$lid1") " ibaddr -G "$guid1"
	expect_match "$(smpdump "$lid1" 0x11 | tr -d ' \n')" "^01010101.{32}${guid1#0x}"
}

test_the_listing_scripts_name_the_nodes() {
	expect_equal "$(ibhosts | grep -c '^Ca') $(ibswitches | grep -c '^Switch') $(ibnodes | wc -l)" '2 1 3'
	expect_equal "$(ibrouters)" ''
	expect_output '^3 valid lids' "$(type -P dump_lfts dump_lfts.sh | head -n 1)"
	expect_output '^Multicast mlids' "$(type -P dump_mfts dump_mfts.sh | head -n 1)"
}

test_ibcacheedit_changes_a_cache_that_the_live_fabric_then_differs_from() {
	local switch

	switch=$(smpquery nodeinfo "$switch_lid" | sed -n 's/^Guid:\.*//p')
	ibnetdiscover --cache old >/dev/null
	expect_equal "$(ibnetdiscover --diff old)" ''
	ibcacheedit --switchguid "$switch:0x1234" old new
	expect_match "$(ibnetdiscover --diff new || true)" '^< Switch.*"S-0+1234"' "^> Switch.*${switch#0x}"
}

test_ibsysstat_reaches_its_own_server() {
	ibsysstat -S -C softib1 &
	# A ping is no way to wait: it takes the port's "unsupported", from before the server, for an answer.
	eventually prints "^$HOSTNAME" ibsysstat -t 100 "$lid1" host
	expect_output '^sysstat ping succeeded' ibsysstat "$lid1"
	expect_output "^$HOSTNAME" ibsysstat "$lid1" host
}

test_the_congestion_tools_are_told_that_an_untimed_fabric_has_none() {
	expect_failure 'failed' ibccquery CongestionInfo "$switch_lid"
	expect_failure 'failed' ibccconfig CongestionKeyInfo "$switch_lid" 0 0 0 0
}
