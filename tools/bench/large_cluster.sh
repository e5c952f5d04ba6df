# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# For the groups that manage a cluster of 5,000 nodes.

# Without the shared topologies, a fat tree stands in.
write_topology() {
	local largest=${SOFTIB_SHARED:-$TOP/../shared}/topologies/selene-compute.topo.gz

	if [[ -f $largest ]]; then
		zcat "$largest" >cluster.topo
	else
		softib generate fat-tree --radix 26 --levels 3 >cluster.topo
	fi
}

# start_until NAME PATTERN COMMAND...: leaves it running once it has printed a match.
start_until() {
	rm -f "$1.out"
	mkfifo "$1.out"
	"${@:3}" >"$1.out" 2>&1 </dev/null &
	echo $! >"$1.pid"
	disown
	exec {output}<"$1.out"
	timeout 600 grep -q -m 1 "$2" <&"$output" || fail "$1 never printed '$2'"
	cat <&"$output" &>/dev/null &
}

# start_softib OPTION...: its programs run outside it, as ibsim's do, with what softib.env has.
start_softib() {
	start_until softib '^ready' softib run "$@" -- sh -c \
		'printf "%s\n" "SOFTIB_RUN=$SOFTIB_RUN" "LD_PRELOAD=$LD_PRELOAD" >softib.env; echo ready; exec sleep 1000'
}

# own_files FILE PID: that file in /proc of a simulator's processes, all that are below it too.
own_files() {
	local child

	[[ $(<"/proc/$2/comm") == sleep ]] || cat "/proc/$2/$1"
	for child in $(pgrep -P "$2" || true); do
		own_files "$1" "$child"
	done
}

# A container may have nobody to reap it.
has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

stop() {
	kill -KILL "$(<"$1.pid")"
	eventually has_ended "$(<"$1.pid")"
	rm "$1.pid"
}

# bring_up [VARIABLE=VALUE...]: OpenSM says it only in its log, which "-d 2" flushes.
bring_up() {
	rm -rf sm && mkdir sm
	start_until opensm 'SUBNET UP' env OSM_CACHE_DIR=sm OSM_TMP_DIR=sm "$@" opensm -s 0 -f stdout -d 2
}
