# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034,SC2153
# What takes the place of subnet.sh's helpers inside "softib run", where there is no module and no sysfs.

# Programs start quickly here.
POLL_S=0.02

set_up_and_run() {
	! declare -F set_up_file >/dev/null || set_up_file
	run_test "$1"
}

has_kernel() {
	false
}

# The default fabric is there already, and a load replaces it.
start_fabric() {
	[[ $* == '' || $* == hcas=0 ]] || fail "only the module takes '$*'"
	: >"$STATE/fabric"
}

has_fabric() {
	[[ -e $STATE/fabric ]]
}

# port_field NAME PORT: from ibstat.
port_field() {
	local number=1

	[[ $2 != */* ]] || number=${2#*/}
	ibstat "${2%/*}" "$number" | sed -n "s/^\s*$1: //p"
}

lid_of() {
	port_field 'Base lid' "$1"
}

port_guid_of() {
	port_field 'Port GUID' "$1"
}

node_guid_of() {
	ibstat "$1" | sed -n 's/^\s*Node GUID: //p'
}

description_of() {
	smpquery -C "$1" -D nodedesc 0 | sed 's/^Node Description:\.*//'
}

port_is() {
	local state

	state=$(port_field State "$2")
	[[ ${state^^} == "$1"* ]]
}

all_ports() {
	ibstat | awk -F "[' :]" '/^CA / { device = $3 } /^\tPort [0-9]+:/ { print device "/" $2 }' | xargs
}

expect_traffic() {
	softib ping "$2" "$1"
}
