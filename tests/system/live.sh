# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A fabric that is changed, and watched, while it runs.
# shellcheck source=tests/harness/diamond.sh
. "$TOP/tests/harness/diamond.sh"
# shellcheck source=tests/harness/workload.sh
. "$TOP/tests/harness/workload.sh"
runs_on native default debug
kernel_tests test_transfers_outlast_a_new_leaf_a_moved_cable_and_a_new_spine
short_run test_transfers_outlast_a_new_leaf_a_moved_cable_and_a_new_spine
slow_in_vm test_opensm_finds_the_leaf_that_an_update_adds
time_limit 180

# The fat tree of fat_tree: its spines' GUIDs, and which of their ports leads to leaf2.
LEAVES=2 SPINES=(0 0x21 0x22) TO_LEAF2=(0 2 2)

# Each leaf has two hosts, and spine N on its port 4 + N.
fat_tree() {
	local leaf spine host port spines=() hosts='' line='[%d] "%s-%016x"[%d]\n'

	for ((leaf = 1; leaf <= LEAVES; leaf++)); do
		printf '\nSwitch 8 "S-%016x" # "leaf%d"\n' $((0x10 + leaf)) $leaf
		# shellcheck disable=SC2059
		for port in 1 2; do
			host=$((2 * leaf + port - 2))
			printf "$line" $port H $((host << 8)) 1
			printf -v hosts "%s\nCa 1 \"H-%016x\" # \"host%d\"\n$line" "$hosts" $((host << 8)) $host \
				1 S $((0x10 + leaf)) $port
		done
		# shellcheck disable=SC2059
		for spine in 1 2; do
			port=$((leaf == 2 ? TO_LEAF2[spine] : leaf))
			printf "$line" $((4 + spine)) S $((SPINES[spine])) $port
			printf -v "spines[spine]" "%s$line" "${spines[spine]-}" $port S $((0x10 + leaf)) $((4 + spine))
		done
	done
	for spine in 1 2; do
		printf '\nSwitch 8 "S-%016x" # "spine%d"\n%s' $((SPINES[spine])) $spine "${spines[spine]}"
	done
	echo "$hosts"
}

spine_in_use() {
	echo $(($(exit_port leaf1 "$(lid_of softib1)") - 4))
}

# is_longer FILE BYTES
is_longer() {
	(($(stat -c %s "$1") > $2))
}

both_transfers_advance() {
	local pings copied

	pings=$(stat -c %s pings) copied=$(stat -c %s copy)
	eventually is_longer pings $((pings + 200))
	eventually is_longer copy "$copied"
}

# update_to PATTERN: the tree as it is now described.
update_to() {
	fat_tree >next.topo
	expect_output "$1" softib load next.topo --update
	softib wait
	diff <(cable_ends <next.topo) <(ibnetdiscover | cable_ends)
	both_transfers_advance
}

test_transfers_outlast_a_new_leaf_a_moved_cable_and_a_new_spine() {
	local before spine job jobs=()

	modprobe softib hcas=0
	fat_tree | softib load - --attach host1,host3
	start_diamond
	recipe ipoib up
	trap stop_hosts EXIT
	before=$(rdma dev show && lid_of softib0 && lid_of softib1)

	# The delay keeps rping going for as long as the test needs, however fast the machine.
	softib fault host3 --delay 40ms
	touch pings copy
	on host1 rping -s -a 192.0.2.2 -C 700 -S 9000 -V &
	jobs+=($!)
	eventually prints LISTEN on host1 rdma resource show cm_id
	on host0 stdbuf -oL rping -c -a 192.0.2.2 -C 700 -S 9000 -V -v | stdbuf -oL cut -c -40 >pings &
	jobs+=($!)
	mkfifo source
	until [[ -e enough ]]; do
		head -c 32768 /dev/urandom && sleep 0.3
	done | tee sent >source &
	recipe ipoib copy source copy &
	jobs+=($!)
	both_transfers_advance

	LEAVES=3
	update_to '^Updated: 3 nodes added, 4 cables added$'
	softib ping host1 host6
	spine=$(spine_in_use)
	TO_LEAF2[spine]=8
	update_to "^Move the cable of leaf2/$((4 + spine)) from spine$spine/2 to spine$spine/8\$"
	spine=$(spine_in_use)
	SPINES[spine]=0x31
	update_to "^Replace switch \"spine$spine\" .* \\(0x0+31\\), which takes over 3 cables\$"
	ibnetdiscover >found.topo
	expect_output '^There is nothing to change$' softib load found.topo --update
	iblinkinfo >found.txt
	expect_output '^There is nothing to change$' softib load found.txt --update

	expect_output 'delay 40ms' softib show host3
	softib fault --clear
	touch enough
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	expect_match "$(tail -n 1 pings)" '^ping data: rdma-ping-699:'
	cmp sent copy
	expect_equal "$(rdma dev show && lid_of softib0 && lid_of softib1)" "$before"
}

# start_watch FILE [ARGUMENT...]: sets WATCH_PID. Its messages go to FILE.err.
start_watch() {
	softib watch "${@:2}" >"$1" 2>"$1.err" &
	WATCH_PID=$!
	eventually grep -qs listening "$1.err"
}

# has_seen COUNT CONDITION: on the file "events", for jq.
has_seen() {
	(($(jq -c "select($2)" events | wc -l) >= $1))
}

test_opensm_finds_the_leaf_that_an_update_adds() {
	start_fabric hcas=0
	fat_tree | softib load - --attach host1,host3
	start_diamond
	LEAVES=3
	fat_tree >next.topo
	expect_output '^Updated: 3 nodes added, 4 cables added$' softib load next.topo --update
	softib wait
	diff <(cable_ends <next.topo) <(ibnetdiscover | cable_ends)
	softib ping host1 host6
}

test_watch_tells_what_happens() {
	local all

	load_diamond
	start_watch events --json
	all=$WATCH_PID
	start_diamond
	eventually has_seen 1 ".event == \"lid\" and .node == \"host2\" and .value == $(lid_of softib1)"
	eventually has_seen 1 '.event == "port_state" and .node == "host2" and .value == 4'

	start_watch one leaf2/2 -c 1
	softib disconnect host3
	wait $WATCH_PID
	expect_match "$(<one)" '^[0-9:.]{15}  [a-z_]+ +leaf2/2 '
	eventually has_seen 1 '.event == "link_down" and .node == "leaf2" and .port == 2'
	eventually has_seen 1 '.event == "trap" and .node == "leaf2" and .value == 128'
	softib connect host3 leaf2/3 --speed EDR
	softib attach host3
	eventually has_seen 1 '.event == "attached" and .node == "host3"'
	expect_failure failed smpquery -t 50 nodeinfo 99
	eventually has_seen 1 '.event == "incident" and (.text | test("LID 99"))'

	softib fault spine2/2 --flap 200ms
	eventually has_seen 3 '.event == "link_up" and .node == "spine2" and .port == 2'
	softib fault spine2/2 --width 1x
	# By now OpenSM may ignore the traps of those switches.
	kill -HUP "$(sm_pid)"
	softib wait --timeout 60
	expect_output '^LinkWidthActive:\.+1X$' smpquery -D portinfo "${ROUTE[spine2]}" 2
	expect_output 'degraded from 4xHDR to 1xHDR' softib show

	stop_sm
	softib watch 2>/dev/null | true
	if has_kernel; then
		rmmod softib
		wait "$all"
		expect_match "$(<events.err)" 'the fabric has gone'
	fi
	! has_seen 1 '.event == "lost"' || fail "a reader that kept up lost events"
}

test_a_stopped_watcher_is_told_how_much_it_lost() {
	local events round rounds=2

	# The native host has a longer queue.
	has_kernel || rounds=4
	start_fabric hcas=0
	softib generate fat-tree --radix 64 | softib load - --attach 0
	start_watch events --json
	kill -STOP $WATCH_PID
	for ((round = 0; round < rounds; round++)); do
		softib link 'leaf*' down
		softib link 'leaf*' up
	done
	kill -CONT $WATCH_PID
	eventually grep -q '"lost"' events
	kill -INT $WATCH_PID
	wait $WATCH_PID
	# Each end of 4,096 cables changes its link and its state twice in a round.
	events=$(grep -vc '"lost"' events)
	expect_equal $((events + $(grep '"lost"' events | jq -s 'map(.value) | add'))) $((4096 * 2 * 2 * 2 * rounds))
}
