# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# More programs than an emulated machine has the time for.
runs_on native
time_limit 120

test_hundreds_of_programs_are_connected_at_once() {
	local i lid clients=()

	start_subnet
	lid=$(lid_of softib1)
	ibping -S -C softib1 &
	eventually prints '^Pong' ibping -c 1 -t 100 "$lid"
	for i in {1..300}; do
		stdbuf -oL ibping "$lid" >"pongs.$i" &
		clients+=($!)
	done
	for i in {1..300}; do
		eventually grep -qs '^Pong' "pongs.$i"
	done
	kill -KILL "${clients[@]}"
	expect_output MASTER sminfo -C softib1
}
