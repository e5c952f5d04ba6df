# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# softib up, wait and down.
runs_on native default
quick_tests test_up_gives_a_live_subnet_and_down_leaves_nothing
slow_in_vm test_wait_outlasts_the_sweep_of_a_real_cluster
kernel_tests test_up_gives_a_live_subnet_and_down_leaves_nothing test_the_limit_of_64_ports_is_named \
	test_up_and_down_leave_what_was_there test_a_ca_with_a_real_devices_guid_is_not_attached
time_limit 120

own_sm_pid() {
	local directory=/run/softib

	has_kernel || directory=$SOFTIB_RUN/up
	cat "$directory/opensm/opensm.pid"
}

test_up_gives_a_live_subnet_and_down_leaves_nothing() {
	local report pid

	report=$(softib up --ipoib)
	expect_match "$report" '^OpenSM runs on softib0/1' \
		"^softib1/1: Active, LID $(lid_of softib1), .*, ib[0-9]+ 198\.18\.0\.2/16\$"
	expect_output 'LOWER_UP' ip address show to 198.18.0.2
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e
	expect_equal "$(ls /var/cache/opensm)" ''

	pid=$(own_sm_pid)
	expect_equal "$(softib up --ipoib)" "$report"
	expect_equal "$(own_sm_pid)" "$pid"

	softib down
	expect_equal "$(ls /sys/class/infiniband)$(pgrep -r R,S,D opensm)" ''
	[[ ! -e /sys/module/softib && ! -e /run/softib ]] || fail "the module or the records are left"
	softib down
}

test_up_takes_a_topology_a_node_and_settings() {
	softib generate fat-tree --radix 4 >tree.topo
	printf '%s\n' 'lmc 1' 'guid 0x1234' 'daemon TRUE' >opensm.conf
	expect_output '^OpenSM runs on softib2/1' \
		softib up tree.topo --sm-node host5 --sm-config opensm.conf
	expect_equal "$(description_of softib2)" host5
	expect_match "$(ibstat softib0)" 'State: Active' 'LMC: 1'
	softib down
}

test_opensm_is_replaced_and_keeps_its_settings_and_its_port() {
	local pid

	softib generate fat-tree --radix 4 >tree.topo
	echo 0x0600000200000500 >roots
	printf '%s\n' 'routing_engine updn' 'root_guid_file roots' >opensm.conf
	expect_output '^Its routing engine is minhop$' softib up tree.topo
	for _ in 1 2 3; do
		pid=$(own_sm_pid)
		expect_output '^Its routing engine is updn$' softib up --sm-config opensm.conf
		[[ $(own_sm_pid) != "$pid" ]] || fail "OpenSM was not replaced"
	done
	expect_match "$(cd / && softib up --sm-node softib1)" '^OpenSM runs on softib1/1' \
		"^Its settings are from $PWD/opensm.conf\$" '^Its routing engine is updn$'
	expect_equal "$(softib up --sm-config /dev/null --json |
		jq -c '.managers | map(.device, .routing_engine)')" '["softib1","minhop"]'
	softib down
}

# expect_sm_refused PATTERN SETTING...: and the subnet has its OpenSM as before.
expect_sm_refused() {
	printf '%s\n' "${@:2}" >bad.conf
	expect_status 1 "$1" softib up --sm-config bad.conf --sm-node host3
	expect_equal "$(devices)" 'softib0 softib1'
	expect_match "$(ibstat softib0)" 'State: Active' 'LMC: 1' "SM lid: $(lid_of softib0)\$"
	softib ping host2 host3
}

test_settings_that_opensm_cannot_follow_are_named() {
	softib generate torus --dims 3x3 >torus.topo
	printf '%s\n' 'routing_engine ftree' 'lmc 1' 'swep_interval 1' >opensm.conf
	expect_match "$(softib up torus.topo --sm-config opensm.conf 2>&1)" \
		'^Its routing engine is minhop$' 'warning: OpenSM fell back to minhop: .*fat-tree' \
		'warning: OpenSM ignores part of .*opensm.conf: .*"swep_interval"'

	expect_sm_refused 'no routing engine can route this fabric: .*ftree: cannot build' \
		'routing_engine ftree,no_fallback'
	expect_sm_refused 'bad.conf:1: partition_config_file parts: No such file' \
		'partition_config_file parts'
	echo 'Default=0x7fff ALL' >parts
	expect_sm_refused 'the partition file is refused: PARSE ERROR: line 1' 'partition_config_file parts'
	softib down
}

test_opensm_avoids_a_ca_with_three_ports() {
	printf '%s\n' 'Switch 8 "s"' '[1] "big"[1]' '[2] "small"[1]' '' 'Hca 3 "big"' '[1] "s"[1]' '' \
		'Hca 1 "small"' '[1] "s"[2]' >lab.topo
	expect_failure 'up to 2 ports, and "big" has 3; .*such as "small"' softib up lab.topo --attach 1
	! has_fabric || fail "the module was loaded"
	expect_match "$(softib up lab.topo)" '^OpenSM runs on softib1/1' '^softib0/1: Active'
	softib down
}

test_the_limit_of_64_ports_is_named() {
	softib generate fat-tree --radix 12 >tree.topo
	expect_output "warning: libibumad opens only a machine's first 64 ports, .* softib64;" \
		softib up tree.topo --attach 65
	if ! smpquery -C softib64 -D nodedesc 0; then
		expect_failure 'first 64 ports' softib up --sm-node softib64
	fi
	expect_output MASTER sminfo -C softib0
	softib down
}

test_wait_returns_once_the_routes_are_there() {
	local pid

	softib generate fat-tree --radix 4 >tree.topo
	softib up tree.topo
	pid=$(own_sm_pid)
	kill -STOP "$pid"
	softib link spine1 down
	expect_failure 'gave up after 100ms: no route to .*, whose link is not Active$' \
		softib wait --timeout 0.1
	kill -CONT "$pid"
	softib wait
	softib ping host3 host7 --attempts 1
	softib ping host4 host8 --attempts 1

	softib link spine1 up
	softib wait
	kill -KILL "$pid"
	eventually prints '^softib: no path from "host3" to "host7": no subnet manager is running' \
		softib ping host3 host7
	softib wait --timeout 0
	softib link spine2 down
	expect_failure '^softib: no route to .*, and no subnet manager is running$' softib wait
	softib down
}

test_wait_outlasts_the_sweep_of_a_real_cluster() {
	need_shared
	softib up "$SHARED/topologies/fdr10.topo"
	for _ in 1 2 3; do
		softib link ib8 down
		softib wait
		softib ping stage2 stage100
		softib link ib8 up
		softib wait
	done
	softib down
}

test_up_and_down_leave_what_was_there() {
	start_subnet
	expect_output '^A subnet manager runs on softib0/1' softib up --ipoib
	expect_failure 'running on softib0/1 already' softib up --sm-node softib1
	expect_output 'the module stays' softib down
	expect_equal "$(ip address show to 198.18.0.0/16)" ''
	expect_output MASTER sminfo
}

test_bad_input_changes_nothing() {
	softib generate fat-tree --radix 4 >tree.topo
	expect_failure 'missing.topo: No such file' softib up missing.topo
	expect_failure 'missing.conf: No such file' softib up --sm-config missing.conf
	expect_failure 'did you mean' softib up tree.topo --sm-node hots1
	expect_failure 'is no CA' softib up tree.topo --sm-node leaf1
	expect_failure 'hosts of a FILE' softib up --attach 3
	has_kernel || return 0
	expect_failure "BusyBox's.*install iproute2" env PATH="/run/vm/busybox:$PATH" softib up --ipoib
	[[ ! -e /sys/module/softib && ! -e /run/softib ]] || fail "something was set up"
}

test_wait_returns_once_active_and_otherwise_names_the_cause() {
	expect_output '^softib0/1: Initializing' softib up --no-sm
	expect_failure 'softib0/1 is Initializing, and no subnet manager is running' \
		softib wait --timeout 100ms
	launch_sm softib1
	softib wait
	port_is ACTIVE softib0

	softib link softib0/1 down
	softib wait
	expect_failure 'softib0/1 is Down$' softib wait softib0/1 --timeout 100ms
	softib down
}

test_a_ca_with_a_real_devices_guid_is_not_attached() {
	local guid

	modprobe -a crc32_generic rdma_rxe dummy
	ip link add real0 type dummy
	rdma link add rxe0 type rxe netdev real0
	guid=$(node_guid_of rxe0)
	expect_failure 'could not insert' modprobe softib "guid_base=$(printf %#x $((guid - 16)))"
	expect_output "GUID $guid belongs to rxe0" dmesg

	modprobe softib
	softib save | sed "s/$(node_guid_of softib1 | sed 's/^0x0*//')/${guid#0x}/g" >own.topo
	expect_failure "GUID $guid belongs to rxe0" softib load own.topo
	softib load own.topo --attach 1
	expect_failure "GUID $guid belongs to rxe0" softib attach "$guid"

	rdma link delete rxe0
	ip link delete real0
	expect_output softib1 softib attach "$guid"
}
