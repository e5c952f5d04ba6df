# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2013,SC2016
# softib run itself: its command, its signals and its terminal, and that it leaves nothing.
runs_on native

# Each test's runs are the outermost, unless it says otherwise.
run_test() {
	unset SOFTIB_RUN LD_PRELOAD OSM_CACHE_DIR OSM_TMP_DIR
	"$1"
}

# expect_exit STATUS COMMAND...
expect_exit() {
	local status=0

	"${@:2}" || status=$?
	expect_equal $status "$1"
}

# descendants PID
descendants() {
	local child

	for child in $(cat /proc/"$1"/task/*/children); do
		echo "$child"
		descendants "$child"
	done
}

# start_run [WRAPPER...]: a run whose shell has a daemon, a stubborn child and a server. Sets FRONT,
# SUPERVISOR, HOST, PROCESSES and DIRECTORY.
start_run() {
	rm -f ready
	"$@" softib run -- bash -c '
		(setsid env -i sleep 1000 &)
		ibping -S &
		(trap "" TERM HUP && echo "$SOFTIB_RUN" >ready && exec sleep 1000) &
		wait' 2>err &
	FRONT=$!
	eventually test -s ready
	DIRECTORY=$(<ready)
	mapfile -t PROCESSES < <(descendants $FRONT)
	SUPERVISOR=${PROCESSES[0]} HOST=${PROCESSES[1]}
	expect_equal "$(<"/proc/$HOST/comm")" softib-host
	((${#PROCESSES[@]} >= 7)) || fail "too few processes: ${PROCESSES[*]}"
}

has_left_nothing() {
	local pid

	for pid in "${PROCESSES[@]}"; do
		[[ ! -e /proc/$pid ]] || return
	done
	[[ ! -e $DIRECTORY ]]
}

test_the_command_has_its_arguments_streams_and_status() {
	echo in | expect_exit 7 softib run -- sh -c 'cat; printf "[%s]" "$@"; echo err >&2; exit 7' \
		name 'a b' '' -- --help >out 2>err
	expect_equal "$(<out)|$(<err)" $'in\n[a b][][--][--help]|err'
	expect_exit 139 softib run -- sh -c 'ulimit -c 0; kill -SEGV $$'
	expect_status 127 "can't run no-such-program: No such file" softib run -- no-such-program
	expect_status 126 "can't run ./out: Permission denied" softib run -- ./out
	expect_equal "$(echo 'ibstat -l' | softib run | xargs)" 'softib0 softib1'
	expect_equal "$(softib run --json -- true 2>&1 >out | jq .cas)$(<out)" 2
	expect_output MASTER softib run -- sminfo <&-
}

test_it_takes_the_options_of_up() {
	softib generate fat-tree --radix 4 >tree.topo
	echo 'routing_engine ftree' >opensm.conf
	expect_match "$(softib run - --attach host3=mlx5_0 --sm-node host8 --sm-config opensm.conf \
		-- sh -c 'softib up; ibstat mlx5_0' <tree.topo)" \
		'^OpenSM runs on softib0/1' '^Its routing engine is ftree$' 'State: Active'
	expect_match "$(softib run --no-sm --mtu 1024 --width 1x -- smpquery -D portinfo 0)" \
		'^LinkState:\.+Initialize' '^MtuCap:\.+1024$' '^LinkWidthActive:\.+1X$'
}

test_a_scenario_is_restored() {
	softib generate fat-tree --radix 4 >tree.topo
	softib run tree.topo --attach host2=a -- sh -ec '
		softib link leaf1/3 down
		softib fault host5 --loss 100%
		softib save --all outage.topo'
	expect_match "$(softib run outage.topo -- sh -c 'softib show; ibstat a')" \
		'^leaf1/3 .* pulled$' 'host5/1 .*loss 100%' 'State: Active'
}

test_bad_input_is_named_and_the_command_does_not_run() {
	echo 'Switch 0' >bad.topo
	echo 'routing_engine ftree,no_fallback' >opensm.conf
	expect_status 2 'use `softib-vm --ipoib`' softib run --ipoib -- touch ran
	expect_status 2 'use `softib-vm --ipoib`' softib run -- softib up --ipoib
	expect_status 2 'did you mean `softib run -- ibstat`' softib run ibstat
	expect_status 2 'did you mean `softib run bad.topo -- ibstat -l`' softib run bad.topo ibstat -l
	expect_status 2 'leaves nothing for' softib run --no-sm --sm-node x -- touch ran
	expect_status 1 '^softib: bad.topo:1: ' softib run bad.topo -- touch ran
	expect_status 1 'missing.topo: No such file' softib run missing.topo -- touch ran
	expect_status 1 'no routing engine can route' softib run --sm-config opensm.conf -- touch ran
	[[ ! -e ran ]] || fail "the command ran"
	expect_status 1 '`softib run` of SOFTIB_RUN=.* has ended' \
		env SOFTIB_RUN="$(softib run -- printenv SOFTIB_RUN)" softib show
}

test_any_ca_can_be_the_callers() {
	softib generate fat-tree --radix 4 >tree.topo
	SOFTIB_DEVICE=host7 softib run tree.topo -- sh -ec '
		smpquery -D nodedesc 0
		SOFTIB_DEVICE=host4 smpquery -D nodedesc 0
		SOFTIB_DEVICE= smpquery -D nodedesc 0
		saquery -N | grep -c "NodeRecord dump"
		softib up --sm-node host2' >out
	expect_equal "$(head -n 4 out | sed 's/.*\.//' | xargs)" 'host7 host4 host1 14'
	expect_match "$(<out)" '^OpenSM runs on softib1/1'
	expect_status 255 '^softib: .*nobody' env SOFTIB_DEVICE=nobody softib run -- sminfo
}

test_more_than_64_ports_and_a_long_name_can_be_used() {
	local name=a_name_of_over_19_characters

	softib generate fat-tree --radix 12 >tree.topo
	softib run tree.topo --attach "host[1-69],host70=$name" --sm-node host69 -- \
		sh -ec "sminfo -C softib67; smpquery -C $name -D nodedesc 0" >out 2>err
	expect_match "$(<out)" SMINFO_MASTER '\.host70$'
	expect_equal "$(<err)" ''
}

test_down_stops_opensm_and_up_starts_another() {
	softib run -- sh -c 'softib down; softib ping softib1 softib0; softib up && sminfo' >out 2>&1
	expect_match "$(<out)" 'the fabric stays' 'no subnet manager is running' '^OpenSM runs on' SMINFO_MASTER
}

test_the_sa_lists_every_node_of_a_real_cluster() {
	need_shared
	expect_equal "$(softib run "$SHARED/topologies/ndr.topo" -- saquery -N | grep -c 'NodeRecord dump')" 622
}

test_an_opensm_started_by_hand_keeps_its_files_in_the_run() {
	softib run --no-sm -- sh -ec 'opensm --once && cp "$SOFTIB_RUN"/opensm.log "$SOFTIB_RUN"/guid2lid .'
	expect_output 'SUBNET UP' cat opensm.log
	expect_equal "$(grep -c ^0x guid2lid)" 3

	echo "log_file $PWD/named.log" >opensm.conf
	softib run --no-sm -- sh -ec 'opensm --once -F opensm.conf && opensm --once -f given.log'
	expect_equal "$(grep -l 'SUBNET UP' named.log given.log | wc -l)" 2
}

test_signals_are_passed_to_the_command() {
	local signal

	for signal in TERM HUP INT USR1; do
		rm -f ready
		env --default-signal softib run -- sh -c "trap 'exit 9' $signal; sleep 1000 & touch ready; wait" &
		eventually test -e ready
		kill -$signal $!
		expect_exit 9 wait $!
	done
}

test_nothing_is_left_when_the_command_ends() {
	start_run
	kill -TERM $FRONT
	expect_exit 143 wait $FRONT
	has_left_nothing
}

test_nothing_is_left_after_kill_9_of_it_or_of_its_group() {
	start_run
	kill -KILL $FRONT
	eventually has_left_nothing

	start_run setsid
	kill -KILL -- -$FRONT
	eventually has_left_nothing
}

test_nothing_is_left_after_kill_9_of_its_own_processes() {
	start_run
	kill -KILL "$SUPERVISOR"
	expect_exit 137 wait $FRONT
	has_left_nothing

	start_run
	kill -KILL "$HOST"
	expect_exit 1 wait $FRONT
	expect_match "$(<err)" '^softib: the fabric has gone, as softib-host has ended: Killed$'
	has_left_nothing
}

test_a_job_of_the_shell_that_became_it_is_spared() {
	expect_exit 137 bash -c 'sleep 1000 & echo $! >bystander; exec softib run -- sh -c "kill -KILL \$PPID"'
	kill -0 "$(<bystander)"
}

test_runs_side_by_side_and_nested_have_their_own_fabrics() {
	local hosts job jobs=()

	for hosts in 3 4 5 6; do
		softib generate fat-tree --radix 4 --hosts $hosts >$hosts.topo
		softib run $hosts.topo -- sh -c "touch $hosts.up
			until [ -e 3.up -a -e 4.up -a -e 5.up -a -e 6.up ]; do sleep 0.02; done
			ibhosts | wc -l" >$hosts.count &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	expect_equal "$(cat ./?.count | xargs)" '3 4 5 6'
	expect_equal "$(softib run 3.topo -- sh -c 'softib run 5.topo -- ibhosts | wc -l; ibhosts | wc -l' | xargs)" '5 3'
}

# A port on which nothing on this machine listens.
free_udp_port() {
	local port=$((20000 + RANDOM % 10000))

	while grep -qs ":$(printf %04X $port) " /proc/net/udp{,6}; do
		((++port))
	done
	echo $port
}

test_a_cable_joins_two_runs() {
	local address

	address=$(free_udp_port)
	export NEAR=127.0.0.1:$address FAR=127.0.0.2:$address
	printf '%s\n' 'Switch 4 "far"' '[1] "host"[1]' '' 'Hca 1 "host"' '[1] "far"[1]' >far.topo
	softib run far.topo --no-sm -- sh -ec 'softib cable far/4 --listen $FAR --peer $NEAR; sleep 1000' &
	softib run -- sh -ec 'softib cable "$(softib show --json | jq -r .nodes[0].guid)/9" \
			--listen $NEAR --peer $FAR
		until saquery -N | grep -q "\.host$"; do sleep 0.05; done
		ibhosts' >out
	expect_equal "$(grep -c ^Ca out)" 3
}

test_it_can_be_the_first_process_of_a_container() {
	unshare --pid --fork --mount-proc true || skip "this user can't make namespaces"
	expect_exit 4 unshare --pid --fork --mount-proc softib run -- sh -ec 'sminfo; sleep 1000 & exit 4'
	expect_status 1 'needs /proc, mounted for its own' unshare --pid --fork softib run -- true
}

test_a_nested_run_ends_with_the_outer_one() {
	softib run -- softib run -- sh -c 'trap "" TERM HUP; echo "$SOFTIB_RUN" >ready; exec sleep 1000' &
	FRONT=$!
	eventually test -s ready
	DIRECTORY=$(<ready)
	mapfile -t PROCESSES < <(descendants $FRONT)
	kill -KILL $FRONT
	eventually has_left_nothing
}

# type_until KEYS PATTERN: at the terminal, which then shows a match.
type_until() {
	printf '%b' "$1" >&4
	eventually grep -aqE "$2" screen
}

test_a_terminal_has_job_control_inside_and_out() {
	command -v script >/dev/null || skip "there is no script(1) to make a terminal"
	mkfifo keys
	HISTFILE='' SHELL=/bin/sh env --default-signal script -qec 'bash --norc' /dev/null <keys >screen &
	exec 4>keys

	# What is typed is shown too, so each marker is a sum.
	type_until 'softib run\n' 'this shell is on the fabric'
	type_until 'sh -c "echo \\$((100+1)); exec sleep 1000"\n' 101
	type_until '\003' '\^C'
	type_until 'sminfo; exit 3\n' SMINFO_MASTER
	type_until 'echo status $?\n' 'status 3'

	cat >count <<-'END'
		trap 'echo interrupt $((n += 1))' INT
		echo $((200 + 2))
		until read -r line; do :; done
		echo "read $line after $n"
	END
	type_until 'softib run -- sh count\n' 202
	type_until '\003' 'interrupt 1'
	type_until '\032' Stopped
	type_until 'fg\nword\n' 'read word after 1'
	printf 'exit\n' >&4
	wait $!
}
