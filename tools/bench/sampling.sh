# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the groups have, in a VM or not.
set -Eeuo pipefail
shopt -s inherit_errexit
# shellcheck source=../../tests/harness/expect.sh
. "$TOP/tests/harness/expect.sh"
trap 'stop_on_error $? "$BASH_COMMAND"' ERR

# sample MEASURE SERIES COMMAND...: the command prints the value, or "void" for a turn that is left out.
sample() {
	local value

	value=$("${@:3}")
	if [[ $value == void ]]; then
		echo "softib: $1, $2: nothing was measured in this turn" >&2
		return
	fi
	[[ $value =~ ^-?[0-9.]+$ ]] || fail "$1, $2: '$value' is no number"
	echo "sample $1 $2 $value"
}

# seconds_for COMMAND...
seconds_for() {
	local start=${EPOCHREALTIME/./} micros

	"$@" >/dev/null
	micros=$((${EPOCHREALTIME/./} - start))
	printf '%d.%06d\n' $((micros / 1000000)) $((micros % 1000000))
}

# run_rounds ROUNDS GROUP
run_rounds() {
	local round

	exec 2> >(grep --line-buffered -v '^waiting for' >&2)
	# shellcheck source=/dev/null
	. "$TOP/tools/bench/groups/$2.sh"
	set_up
	for ((round = 1; round <= $1; round++)); do
		echo "softib: $2, round $round of $1" >&2
		run_round
	done
	finish
}
