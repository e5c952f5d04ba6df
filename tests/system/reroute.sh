# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Transfers whose route is taken away while they run.
# shellcheck source=tests/harness/diamond.sh
. "$TOP/tests/harness/diamond.sh"
time_limit 120

# transfer_survives_pulling cable|switch: takes that out of the route in use.
transfer_survives_pulling() {
	local exit client

	start_diamond
	exit=$(exit_port leaf1 "$(lid_of softib1)")
	# The delay keeps the transfer going for as long as the test needs, however fast the machine.
	softib fault leaf2/1 --delay 200ms
	start_server softib1 ib_write_bw -F -u 18 -s 65536 -n 2000 -t 4
	ib_write_bw -F -u 18 -s 65536 -n 2000 -t 4 -d softib0 127.0.0.1 >client.out 2>&1 &
	client=$!
	eventually has_received softib1 100000

	if [[ $1 == cable ]]; then
		softib link "leaf1/$exit" down
	else
		softib link spine$((exit - 4)) down
	fi
	softib fault leaf2/1 --clear
	wait $client || fail "$(<client.out)"
	wait "$SERVER_PID"
	expect_match "$(<client.out)" '^ *65536 +2000 '
	expect_equal "$(exit_port leaf1 "$(lid_of softib1)")" $((11 - exit))
	expect_above "$(counter leaf1 $((11 - exit)) PortXmitData)" $((1000 * 65536 / 4))
	expect_equal "$(counter leaf1 "$exit" LinkDownedCounter)" 1
}

test_transfer_is_rerouted_round_a_pulled_cable() {
	transfer_survives_pulling cable
}

test_transfer_is_rerouted_round_a_removed_switch() {
	transfer_survives_pulling switch
}
