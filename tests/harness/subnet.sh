# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Subnets and traffic for system tests. A PORT is DEVICE (its port 1) or DEVICE/NUMBER.

# has_kernel: a condition, for the steps of a test that need verbs, sysfs or IPoIB.
has_kernel() {
	true
}

# start_fabric [MODULE_PARAMETER...]: the default fabric, or with hcas=0 one that is to be replaced.
start_fabric() {
	modprobe softib "$@"
	[[ ! ${STRICT-} ]] || softib up --no-sm --strict >/dev/null
}

# expect_no_mistake: on strict adapters. A file may allow one, by a pattern in KNOWN_MISTAKE.
expect_no_mistake() {
	local found

	found=$(softib why --mistakes) && return
	[[ $found && ${KNOWN_MISTAKE-} ]] && ! grep -Ev -- "$KNOWN_MISTAKE" <<<"$found" || fail "$found"
}

has_fabric() {
	[[ -d /sys/module/softib ]]
}

port_dir() {
	local number=1

	[[ $1 != */* ]] || number=${1#*/}
	echo "/sys/class/infiniband/${1%/*}/ports/$number"
}

# lid_of PORT: in decimal.
lid_of() {
	echo $(($(<"$(port_dir "$1")/lid")))
}

# port_guid_of PORT: as 0x and 16 digits.
port_guid_of() {
	local gid

	gid=$(<"$(port_dir "$1")/gids/0")
	gid=${gid//:/}
	echo "0x${gid:16}"
}

# node_guid_of DEVICE
node_guid_of() {
	local guid

	guid=$(<"/sys/class/infiniband/$1/node_guid")
	echo "0x${guid//:/}"
}

# description_of DEVICE
description_of() {
	echo "$(<"/sys/class/infiniband/$1/node_desc")"
}

# port_is STATE PORT: DOWN, INIT, ARMED or ACTIVE.
port_is() {
	[[ $(<"$(port_dir "$2")/state") == *": $1" ]]
}

all_ports() {
	local ports=(/sys/class/infiniband/*/ports/*)

	ports=("${ports[@]#/sys/class/infiniband/}")
	echo "${ports[@]/\/ports/}"
}

# wait_active [PORT...]: by default, every port of every device.
wait_active() {
	local port ports=("$@")

	(($#)) || read -ra ports < <(all_ports)
	for port in "${ports[@]}"; do
		eventually port_is ACTIVE "$port"
	done
}

# sm_log [PORT]: the file to which that port's OpenSM logs.
sm_log() {
	local port=${1:-softib0}

	echo "$STATE/opensm-${port/\//-}.log"
}

# launch_sm PORT [OPENSM_ARGUMENT...]: starts OpenSM with files of its own.
launch_sm() {
	local log dir

	log=$(sm_log "$1")
	dir=${log%.log}
	mkdir -p "$dir"
	: >"$log"
	# -d 2 flushes the log after each line.
	OSM_CACHE_DIR=$dir OSM_TMP_DIR=$dir opensm -d 2 -g "$(port_guid_of "$1")" -f "$log" "${@:2}" \
		>"$dir/output" 2>&1 3>&- &
	echo $! >"$dir/pid"
}

sm_pid() {
	local log

	log=$(sm_log "${1-}")
	echo "$(<"${log%.log}/pid")"
}

# sm_has_logged PORT PATTERN: a condition, which ends the test if that OpenSM has exited.
sm_has_logged() {
	! grep -Eq -- "$2" "$(sm_log "$1")" || return 0
	[[ -d /proc/$(sm_pid "$1") ]] || fail "OpenSM has exited"
	return 1
}

# start_sm [PORT [OPENSM_ARGUMENT...]]: starts OpenSM and waits for SUBNET UP.
start_sm() {
	launch_sm "${1:-softib0}" "${@:2}"
	eventually sm_has_logged "${1:-softib0}" 'SUBNET UP'
}

# start_still_sm [OPENSM_ARGUMENT...]: on softib0, for a test that silences a cable. It sweeps only once.
# Otherwise the traps from before its start are repeated a second later, and it takes that link down.
start_still_sm() {
	printf '%s\n' 'sweep_interval 0' 'sweep_on_trap FALSE' >"$STATE/still.conf"
	start_sm softib0 -F "$STATE/still.conf" "$@"
	wait_active
}

# stop_sm [PORT]: kills OpenSM, which gets no chance to tidy up.
stop_sm() {
	local pid

	pid=$(sm_pid "${1-}")
	kill -KILL "$pid" || true
	eventually test ! -d "/proc/$pid"
}

# expect_clean_sm_log [PORT]
expect_clean_sm_log() {
	expect_no_match "$(<"$(sm_log "${1-}")")" '\bERR\b'
}

# start_subnet [MODULE_PARAMETER...]: the default fabric, with OpenSM on softib0.
start_subnet() {
	start_fabric "$@"
	start_sm softib0
	wait_active
}

# server_listens PID: a condition, for the TCP port that perftest and ibv_*_pingpong use.
server_listens() {
	! grep -qs ':4853 0*:0000 0A' /proc/net/tcp /proc/net/tcp6 || return 0
	[[ -d /proc/$1 ]] || fail "the server has exited:"$'\n'"$(<server.out)"
	return 1
}

# start_server DEVICE PROGRAM [ARGUMENT...]: sets SERVER_PID. The output goes to server.out.
start_server() {
	"${@:2}" -d "$1" >server.out 2>&1 &
	SERVER_PID=$!
	eventually server_listens $SERVER_PID
}

# run_pair SERVER_DEVICE CLIENT_DEVICE PROGRAM [ARGUMENT...]: runs a perftest or pingpong
# program at both ends. Both must succeed. They write to server.out and client.out.
run_pair() {
	echo "running on $1 and $2: ${*:3}"
	start_server "$1" "${@:3}"
	"${@:3}" -d "$2" 127.0.0.1 >client.out 2>&1 ||
		fail "the client failed:"$'\n'"$(tail -n 30 client.out server.out)"
	wait $SERVER_PID || fail "the server failed:"$'\n'"$(<server.out)"
}

# expect_pingpong SERVER_DEVICE CLIENT_DEVICE PROGRAM [ARGUMENT...]: with the data checked.
expect_pingpong() {
	local output

	run_pair "$@" -c -n 100
	for output in "$(<server.out)" "$(<client.out)"; do
		expect_match "$output" '^100 iters in'
		# With -c, bad data is printed but leaves the exit status 0.
		expect_no_match "$output" 'invalid data'
	done
}

# expect_traffic SERVER_DEVICE CLIENT_DEVICE [PINGPONG_ARGUMENT...]: without a kernel, that is a ping.
expect_traffic() {
	expect_pingpong "$1" "$2" ibv_rc_pingpong -e "${@:3}"
}

# A new OpenSM brings the subnet up, and data crosses it.
expect_working_again() {
	stop_sm
	start_sm
	wait_active
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e
}

# expect_perftest SERVER_DEVICE CLIENT_DEVICE PROGRAM BYTES ITERATIONS [ARGUMENT...]
expect_perftest() {
	local size=(-s "$4")

	[[ $3 != ib_atomic_* ]] || size=()
	run_pair "$1" "$2" "$3" -F "${size[@]}" -n "$5" "${@:6}"
	expect_match "$(<client.out)" 'Link type +: IB$' "^ *$4 +$5 +[0-9]"
}
