# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A fabric with two routes, for tests of management. host1 and host2 are attached.
#
#   host1 -1- leaf1 -5- spine1 -5- leaf2 -1- host2
#                   -6- spine2 -6-       -2- host3

# Directed routes from host1.
declare -gA ROUTE=([host1]=0 [leaf1]='0,1' [spine1]='0,1,5' [spine2]='0,1,6' [leaf2]='0,1,5,2'
	[host2]='0,1,5,2,1' [host3]='0,1,5,2,2')

# load_diamond [LOAD_OPTION...]
load_diamond() {
	start_fabric hcas=0
	softib load - --attach host1,host2 "$@" >/dev/null <<-'END'
		Switch 8 "leaf1"
		[1] "host1"[1]
		[5] "spine1"[1]
		[6] "spine2"[1]

		Switch 8 "leaf2"
		[1] "host2"[1]
		[2] "host3"[1]
		[5] "spine1"[2]
		[6] "spine2"[2]

		Switch 8 "spine1"
		[1] "leaf1"[5]
		[2] "leaf2"[5]

		Switch 8 "spine2"
		[1] "leaf1"[6]
		[2] "leaf2"[6]

		Hca 1 "host1"
		[1] "leaf1"[1]

		Hca 1 "host2"
		[1] "leaf2"[1]

		Hca 1 "host3"
		[1] "leaf2"[2]
	END
}

# start_diamond [OPENSM_SETTING...]: OpenSM sweeps only when a trap tells it to.
start_diamond() {
	has_fabric || load_diamond
	printf '%s\n' 'sweep_interval 0' "$@" >opensm.conf
	start_sm softib0 -F opensm.conf
	wait_active
}

# field NAME COMMAND...: the value on the diagnostics' line "NAME:.....VALUE".
field() {
	"${@:2}" | sed -n "s/^$1:\.*//p"
}

# lid_at NODE
lid_at() {
	field Lid smpquery -D portinfo "${ROUTE[$1]}" 0
}

# counter NODE PORT NAME: from PortCountersExtended.
counter() {
	field "$3" perfquery -x "$(lid_at "$1")" "$2"
}

# exit_port SWITCH LID: where the switch's table sends that LID.
exit_port() {
	echo $((10#$(ibroute -n -D "${ROUTE[$1]}" "$2" "$2" | awk '/^0x/ { print $2 }')))
}

# expect_above NUMBER LIMIT
expect_above() {
	(($1 > $2)) || fail "expected more than $2, got '$1'"
}

# has_received DEVICE WORDS: a condition.
has_received() {
	(($(<"$(port_dir "$1")/counters/port_rcv_data") > $2))
}
