# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What a cluster of 5,000 nodes does when nobody uses it.
# shellcheck source=../large_cluster.sh
. "$TOP/tools/bench/large_cluster.sh"
tracing=/sys/kernel/tracing

sm_ticks() {
	awk '{ print $14 + $15 }' "/proc/$(<opensm.pid)/stat"
}

sm_rests() {
	local before

	before=$(sm_ticks)
	sleep 5
	(($(sm_ticks) - before < 5))
}

# The traps of the first sweep make OpenSM sweep again after SUBNET UP.
set_up() {
	local deadline

	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	write_topology
	modprobe softib hcas=0
	softib load cluster.topo --attach 1 >/dev/null
	# shellcheck disable=SC2119
	bring_up
	deadline=$((SECONDS + 400))
	until sm_rests; do
		((SECONDS < deadline)) || fail "OpenSM never came to rest"
	done
}

wake_ups() {
	echo >$tracing/trace
	echo 1 >$tracing/events/workqueue/workqueue_execute_start/enable
	sleep 3
	echo 0 >$tracing/events/workqueue/workqueue_execute_start/enable
	grep -c '\[softib\]' $tracing/trace || true
}

run_round() {
	sample idle softib wake_ups
}

# There is nothing to profile.
finish() {
	true
}
