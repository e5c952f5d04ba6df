# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# A cluster of 5,000 nodes beside ibsim.
# shellcheck source=../kernel_memory.sh
. "$TOP/tools/bench/kernel_memory.sh"
# shellcheck source=../large_cluster.sh
. "$TOP/tools/bench/large_cluster.sh"

set_up() {
	write_topology
	preload=$(find /usr/lib/x86_64-linux-gnu/umad2sim -name libumad2sim.so)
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
