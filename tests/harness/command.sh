# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Helpers for tests of the softib command.

# load_lab [LOAD_ARGUMENT...]: two spines, and two leaves with two hosts each.
# softib0 is host1 on leaf1, and softib1 is host3 on leaf2.
load_lab() {
	start_fabric hcas=0
	softib generate fat-tree --radix 4 --hosts 4 >lab.topo
	softib load lab.topo --attach host1,host3 "$@"
}

devices() {
	ibstat -l | xargs
}

# Each port's line of a dump as "NODE[PORT] PEER[PORT]", read without softib's help.
cable_ends() {
	awk -F '"' '
		/^(Switch|Ca|Rt)/ { node = $2 }
		/^\[[0-9]/ {
			print node substr($1, 1, index($1, "]")), $2 substr($3, 1, index($3, "]"))
			print $2 substr($3, 1, index($3, "]")), node substr($1, 1, index($1, "]"))
		}' | sort -u
}

# expect_status STATUS PATTERN COMMAND...
expect_status() {
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	expect_match "$output" "$2"
	expect_equal "$status" "$1"
}

# start_capture PORT FILE [ARGUMENT...]: sets CAPTURE_PID. Its messages go to FILE.err.
start_capture() {
	softib capture "$1" -w "$2" "${@:3}" 2>"$2.err" &
	CAPTURE_PID=$!
	eventually grep -qs 'capturing on' "$2.err"
}

stop_capture() {
	kill -TERM "$CAPTURE_PID"
	wait "$CAPTURE_PID"
}
