# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# OpenSM's own test suite, and its performance manager.
# shellcheck source=tests/harness/diamond.sh
. "$TOP/tests/harness/diamond.sh"
runs_on native default
time_limit 180
slow_in_vm test_osmtest_passes_all_its_flows

# expect_osmtest FLOW NAME: from host2.
expect_osmtest() {
	expect_output "^OSMTEST: TEST \"$2\" PASS" \
		osmtest -g "$(port_guid_of softib1)" -t 2000 -i inventory -f "$1"
}

test_osmtest_passes_all_its_flows() {
	start_diamond
	expect_osmtest c 'Create Inventory'
	expect_equal "$(grep -c '^DEFINE_NODE' inventory)" 7
	expect_osmtest a 'All Validations'
}

test_perfmgr_logs_errors_and_clears_a_counter_before_it_fills() {
	start_diamond 'perfmgr TRUE' 'perfmgr_sweep_time_s 1'
	softib counter spine2/2 SymbolErrorCounter=321
	eventually sm_has_logged softib0 'SymbolErrorCounter : 321 : node "spine2" .* port 2'
	softib counter host3/1 PortRcvErrors=60000
	eventually sm_has_logged softib0 'PortRcvErrors : 60000 : node "host3" .* port 1'
	eventually prints '^PortRcvErrors:\.*0$' perfquery "$(lid_at host3)" 1
	# 5431 and 5434 are the two reports above.
	expect_no_match "$(grep -Ev 'ERR 543[14]' "$(sm_log)")" 'ERR 54'
}
