# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# For tests of workloads between softib0 and softib1, on ports 1 and 2 of the default switch.

RECIPES=$TOP/Documentation/recipes

# recipe NAME ARGUMENT...: runs one of the manual's recipes.
recipe() {
	"$RECIPES/$1" "${@:2}"
}

# on HOST COMMAND...
on() {
	ip netns exec "$@"
}

# random_file FILE BYTES
random_file() {
	head -c "$2" /dev/urandom >"$1"
}

# Prints the bytes that the switch has received and sent on port 1, then on port 2.
switch_bytes() {
	local lid port

	lid=$(smpquery -C softib0 -D portinfo 0,1 0 | sed -n 's/^Lid:\.*//p')
	for port in 1 2; do
		perfquery -C softib0 -x "$lid" $port
	done | awk -F ':\\.*' '
		$1 == "PortXmitData" { sent = $2 }
		$1 == "PortRcvData" { printf "%.0f %.0f ", $2 * 4, sent * 4 }'
}

# expect_crossing FORTH BACK COMMAND...: runs the command, which must succeed, and keeps what it
# printed in OUTPUT. By its own counters the switch must have passed at least FORTH bytes from
# softib0 to softib1 meanwhile, and BACK bytes the other way.
expect_crossing() {
	local before after i
	local least=("$1" "$2" "$2" "$1")
	local names=('port 1 received' 'port 1 sent' 'port 2 received' 'port 2 sent')

	read -ra before <<<"$(switch_bytes)"
	"${@:3}" 2>&1 | tee crossing.out
	OUTPUT=$(<crossing.out)
	read -ra after <<<"$(switch_bytes)"
	for i in 0 1 2 3; do
		((after[i] - before[i] >= least[i])) ||
			fail "the switch's ${names[i]} $((after[i] - before[i])) bytes, not ${least[i]}, in: ${*:3}"
	done
}

# unload MODULE...: waits for their last users, which the kernel releases in the background.
unload() {
	eventually modprobe -rq "$@"
}

# start_hosts [MODE]: host0 and host1, each with an adapter's IPoIB interface.
start_hosts() {
	start_subnet
	recipe ipoib up "$@"
}

stop_hosts() {
	[[ ! -e /run/netns/host0 ]] || recipe ipoib down
	unload ib_ipoib
}
