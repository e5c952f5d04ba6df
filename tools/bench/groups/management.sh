# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# A cluster of 5,000 nodes beside ibsim. Without the shared topologies, a fat tree stands in.
# shellcheck source=../kernel_memory.sh
. "$TOP/tools/bench/kernel_memory.sh"
tracing=/sys/kernel/tracing

set_up() {
	local largest=${SOFTIB_SHARED:-$TOP/../shared}/topologies/selene-compute.topo.gz

	if [[ -f $largest ]]; then
		zcat "$largest" >cluster.topo
	else
		softib generate fat-tree --radix 26 --levels 3 >cluster.topo
	fi
	mountpoint -q $tracing || mount -t tracefs tracefs $tracing
	preload=$(find /usr/lib/x86_64-linux-gnu/umad2sim -name libumad2sim.so)
}

# start_until NAME PATTERN COMMAND...: leaves it running once it has printed a match.
start_until() {
	rm -f "$1.out"
	mkfifo "$1.out"
	"${@:3}" >"$1.out" 2>&1 </dev/null &
	echo $! >"$1.pid"
	exec {output}<"$1.out"
	timeout 600 grep -q -m 1 "$2" <&"$output" || fail "$1 never printed '$2'"
	cat <&"$output" &>/dev/null &
}

stop() {
	kill -KILL "$(<"$1.pid")"
	eventually test ! -d "/proc/$(<"$1.pid")"
}

# bring_up [VARIABLE=VALUE...]: OpenSM says it only in its log, which "-d 2" flushes.
bring_up() {
	rm -rf sm && mkdir sm
	start_until opensm 'SUBNET UP' env OSM_CACHE_DIR=sm OSM_TMP_DIR=sm "$@" opensm -s 0 -f stdout -d 2
}

wake_ups() {
	sleep 2
	echo >$tracing/trace
	echo 1 >$tracing/events/workqueue/workqueue_execute_start/enable
	sleep 3
	echo 0 >$tracing/events/workqueue/workqueue_execute_start/enable
	grep -c '\[softib\]' $tracing/trace || true
}

run_softib() {
	modprobe softib hcas=0
	sample load softib seconds_for softib load cluster.topo --attach 1
	start_profile -F 99
	sample discover softib seconds_for ibnetdiscover
	sample bring_up softib seconds_for bring_up
	stop_profile
	sample share softib awk 'NR == FNR { if ($4 == "[softib]") ours[$3]; next }
		$NF in ours { count++ } END { print 100 * count / FNR }' /proc/kallsyms profile
	sample idle softib wake_ups
	stop opensm
	sample memory softib freed_mib
}

run_ibsim() {
	sample load ibsim seconds_for start_until ibsim ready \
		stdbuf -oL ibsim -s -n -N 5400 -S 900 -P 35000 cluster.topo
	sample discover ibsim seconds_for env LD_PRELOAD="$preload" ibnetdiscover
	sample bring_up ibsim seconds_for bring_up LD_PRELOAD="$preload"
	sample memory ibsim awk '$1 == "RssAnon:" { print $2 / 1024 }' "/proc/$(<ibsim.pid)/status"
	stop opensm
	stop ibsim
}

run_round() {
	run_softib
	run_ibsim
}

finish() {
	print_profile bring_up
}
