# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# "softib run" beside ibsim, both on this machine's own CPU.
# shellcheck source=../large_cluster.sh
. "$TOP/tools/bench/large_cluster.sh"
declare -A radixes=([small]=24 [large]=52) nodes

set_up() {
	local size

	write_topology
	nodes[cluster]=$(count_nodes <cluster.topo)
	for size in small large; do
		softib generate fat-tree --radix "${radixes[$size]}" --levels 3 >$size.topo
		nodes[$size]=$(count_nodes <$size.topo)
	done
	printf '%s\n' "IBSIM_SOCKNAME=softib-bench-$$" \
		"LD_PRELOAD=$(find "$TREE/usr/lib" -name libumad2sim.so)" >ibsim.env
}

count_nodes() {
	grep -Ec '^(Switch|Ca)\b'
}

start_ibsim() {
	start_until ibsim ready env "IBSIM_SOCKNAME=softib-bench-$$" \
		stdbuf -oL ibsim -s -n -N 5400 -S 900 -P 35000 cluster.topo
}

# With the processes that have ended, such as the one that read the topology.
cpu_seconds() {
	{ own_files schedstat "$(<"$1.pid")" && own_files stat "$(<"$1.pid")"; } |
		awk -v hz="$(getconf CLK_TCK)" '{ seconds += NF == 3 ? $1 / 1e9 : ($16 + $17) / hz }
			END { printf "%f\n", seconds }'
}

memory_mib() {
	own_files smaps_rollup "$(<"$1.pid")" |
		awk '/^Pss_(Anon|Shmem):/ { kib += $2 } END { print kib / 1024 }'
}

# discover SIMULATOR TOPOLOGY: prints the seconds that it takes.
discover() {
	local settings

	mapfile -t settings <"$1.env"
	seconds_for env "${settings[@]}" sh -c 'exec ibnetdiscover >found 2>warnings'
	expect_equal "$(count_nodes <found)" "${nodes[$2]}"
}

bring_up_on() {
	local settings

	mapfile -t settings <"$1.env"
	bring_up "${settings[@]}"
}

# manage SIMULATOR
manage() {
	sample run_discover "$1" discover "$1" cluster
	sample run_bring_up "$1" seconds_for bring_up_on "$1"
	sample run_cpu "$1" cpu_seconds "$1"
	sample run_memory "$1" memory_mib "$1"
	stop opensm
	stop "$1"
}

run_round() {
	local size

	sample run_load softib seconds_for start_softib cluster.topo --attach 1 --no-sm
	manage softib
	sample run_load ibsim seconds_for start_ibsim
	manage ibsim

	sample run_prompt softib seconds_for start_softib
	stop softib
	start_softib --no-sm
	sample run_prompt opensm seconds_for bring_up_on softib
	stop opensm
	stop softib

	for size in small large; do
		start_softib $size.topo --attach 1 --no-sm
		discover softib $size >/dev/null
		sample run_scale $size awk "BEGIN { print $(cpu_seconds softib) * 1e6 / ${nodes[$size]} }"
		stop softib
	done
}

finish() {
	rm {small,large}.topo
}
