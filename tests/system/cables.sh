# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Transfers over cables that are pulled, lossy, corrupting or slow.
# shellcheck source=tests/harness/diamond.sh
. "$TOP/tests/harness/diamond.sh"
time_limit 120
runs_on debian-6.12 debug

CABLES=(leaf1/1 leaf1/5 leaf1/6 leaf2/5 leaf2/6 leaf2/1)

# has_received DEVICE WORDS: a condition.
has_received() {
	(($(<"$(port_dir "$1")/counters/port_rcv_data") > $2))
}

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

test_data_arrives_intact_with_loss_on_every_cable() {
	local cable

	start_diamond
	for cable in "${CABLES[@]}"; do
		softib fault "$cable" --loss 1% --seed 4
	done
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e -s 16384 -m 4096
	for cable in "${CABLES[@]}"; do
		softib fault "$cable" --clear
	done
	expect_above "$(counter leaf1 1 SymbolErrorCounter)" 0
	expect_above "$(counter host2 1 PortRcvErrors)" 0
	expect_equal "$(counter host3 1 PortRcvErrors)" 0
}

test_slow_cable_holds_a_sender_back_and_loses_nothing() {
	start_diamond
	softib fault leaf2/1 --delay 300ms
	# UC sends nothing twice, and these 1,600 packets are more than the cable takes at once.
	start_server softib1 ib_write_bw -F -c UC -m 256 -s 4096 -n 100
	ib_write_bw -F -c UC -m 256 -s 4096 -n 100 -d softib0 127.0.0.1 >client.out
	eventually has_received softib1 $((100 * (4096 + 400) / 4))
	softib fault leaf2/1 --clear
	expect_above "$(counter leaf2 1 PortXmitWait)" 0
	expect_equal "$(counter leaf2 1 PortXmitDiscards)" 0
}
