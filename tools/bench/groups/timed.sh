# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# A permutation on a timed fabric of 100 hosts, beside ns-3 with the same flows on the same paths, and
# one on 5,000 nodes.
# shellcheck source=../large_cluster.sh
. "$TOP/tools/bench/large_cluster.sh"

# start_timed NAME FILE
start_timed() {
	start_softib "$2" --timed --attach 1 --timeout 10m
	mv softib.env "$1.env"
	mv softib.pid "$1.pid"
}

# within NAME COMMAND...
within() {
	local settings

	mapfile -t settings <"$1.env"
	env "${settings[@]}" "${@:2}"
}

# permute NAME TIME: prints millions of packet-hops a second.
permute() {
	within "$1" softib traffic --pattern permutation --sl 0 --for "$2" --json >"$1.json"
	jq '.packet_hops / .wall_ns * 1e3' "$1.json"
}

# A line for each flow: its Gb/s, and the node and port at both ends of each cable on its way.
write_flows() {
	local gbps from to

	jq -r '.flows[] | "\(.gbps) \(.from) \(.to)"' small.json | while read -r gbps from to; do
		within small softib routes "$from" "$to" --sl 0 --json | jq -r --arg gbps "$gbps" \
			'[$gbps, (.paths[0].hops[] | .node, .port, .to.node, .to.port)] | join(" ")'
	done >flows
}

# The most that the larger fabric's processes have had.
host_mib() {
	own_files status "$(<large.pid)" | awk '/^Name:/ { ours = /softib/ } ours && /^VmHWM:/ { kib += $2 } END { print kib / 1024 }'
}

set_up() {
	softib generate fat-tree --radix 20 --levels 2 --hosts 100 >small.topo
	write_topology
	start_timed small small.topo
	start_timed large cluster.topo
	permute small 1ms >/dev/null
	write_flows
}

run_round() {
	sample timed_hops softib permute small 10ms
	sample timed_hops ns-3 bench_ns3 flows 500
	sample timed_hops large permute large 200us
	sample timed_memory softib host_mib
}

finish() {
	stop small
	stop large
}
