# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# The softib command against a live fabric.
runs_on native default
kernel_tests test_show_and_save_give_the_live_state test_only_looking_is_free_of_privilege

test_load_replaces_the_fabric_and_attaches_the_first_hosts() {
	start_fabric
	expect_output '^1 switch, 2 CAs, 2 cables$' softib show
	softib detach softib0
	softib attach "$(softib show --json | jq -r '.nodes[1].guid')" --name old
	softib generate fat-tree --radix 4 --speed EDR | gzip | softib load - >out
	expect_match "$(<out)" '^Loaded 6 switches, 8 CAs, 16 cables$' '^softib1 is "host2"'
	expect_equal "$(devices)" 'softib0 softib1'
	expect_equal "$(description_of softib1)" host2
	expect_output 'Rate: 100$' ibstat softib0
}

test_load_overrides_what_a_dump_lacks() {
	load_lab --mtu 1024 --vls 2 --lft-size 128 --mft-size 64 --switch-pkeys 8
	expect_match "$(smpquery -D portinfo 0,1 3)" 'MtuCap:\.+1024$' 'VLCap:\.+VL0-1$'
	expect_match "$(smpquery -D switchinfo 0,1)" 'LinearFdbCap:\.+128$' 'McastFdbCap:\.+64$' \
		'PartEnforceCap:\.+8$'
}

test_a_refused_load_leaves_the_fabric_running() {
	local before

	load_lab
	start_sm softib0
	wait_active
	before=$(softib show --json)
	sed '0,/^\[3\]/s//[5]/' lab.topo >bad.topo
	expect_status 1 '^softib: bad.topo:12: port 5 does not exist; "leaf1" has 4 ports$' \
		softib load bad.topo
	expect_status 1 'did you mean "host2"' softib load lab.topo --attach hots2
	# This one only the module refuses.
	expect_status 1 'MTU.*1000|1000.*MTU' softib load lab.topo --mtu 1000
	expect_equal "$(softib show --json)" "$before"
}

test_show_and_save_give_the_live_state() {
	local lid

	load_lab
	expect_equal "$(softib save | grep -v '^#')" "$(grep -v '^#' lab.topo)"
	start_sm softib0
	wait_active
	lid=$(lid_of softib1)
	echo -n 'a "new" #name' >/sys/class/infiniband/softib1/node_desc
	expect_output "^a \"new\" #name +CA +$(node_guid_of softib1) +$lid +1 +1 +1 +softib1\$" softib show
	expect_output '^1 +Active +LinkUp +- +4xHDR +a "new" #name/1$' softib show leaf2
	expect_equal "$(softib show --json | jq -c '[.switches, .cas, .cables,
		(.nodes[] | select(.device == "softib1") | .description, .ports[0].lid)]')" \
		"[4,4,8,\"a \\\"new\\\" #name\",$lid]"
	expect_output "# \"a \"new\" #name\" lid $lid 4xHDR\$" softib save
}

test_link_pulls_a_cable_or_removes_a_switch() {
	load_lab
	softib link softib1/1 down
	expect_output 'Physical state: Polling' ibstat softib1
	expect_output '^leaf2/1 +host3/1 +pulled$' softib show
	expect_output 'leaf2/1 to host3/1: down' softib draw
	softib link leaf2/1 up
	eventually port_is INIT softib1

	softib link spine1 down
	expect_no_match "$(ibnetdiscover)" spine1
	softib save now.topo 2>err
	expect_match "$(<err)" 'left out 2 cables'
	expect_output '^4 switches, 4 CAs, 6 cables$' softib check now.topo
	softib link spine1 up
	eventually prints spine1 ibnetdiscover
}

test_fault_impairs_one_cable_until_it_is_cleared() {
	load_lab
	softib fault leaf1/3 --loss 100% --delay 2ms --seed 7
	expect_output '^leaf1/3 +spine1/1 +loss 100%, delay 2ms, seed 7$' softib show
	expect_failure 'failed' smpquery -t 100 -D nodedesc 0,1,3
	expect_output spine2 smpquery -D nodedesc 0,1,4
	softib fault spine1/1 --clear
	expect_output spine1 smpquery -D nodedesc 0,1,3
	expect_status 1 'no cable' softib fault spine1/4 --loss 1%
	expect_status 1 'delay' softib fault leaf1/3 --delay 11s
}

test_counter_sets_all_or_none() {
	local counters

	load_lab
	counters=$(port_dir softib1)/counters
	softib counter softib1/1 PortXmitWait=123 symbolerrorcounter=4 SymbolErrorCounter+=5
	expect_match "$(softib counter softib1/1)" '^PortXmitWait:\.+123$' '^SymbolErrorCounter:\.+9$'
	expect_status 2 'did you mean "PortRcvErrors"' softib counter host3 PortXmitWait=1 PortRcvError=1
	expect_output '^PortXmitWait:\.+123$' softib counter host3
	softib counter host3 out_of_buffer=40 out_of_buffer+=2
	expect_output '^out_of_buffer:\.+42$' softib counter host3
	softib counter host3 PortRcvErrors+=100/s
	eventually prints '^PortRcvErrors:\.+[0-9]{3}' softib counter host3

	has_kernel || return 0
	expect_equal "$(cat "$counters"/{port_xmit_wait,symbol_error} | xargs)" '123 9'
	expect_equal "$(<"$(port_dir softib1)/hw_counters/out_of_buffer")" 42
	expect_output '^[0-9]{3}' cat "$counters/port_rcv_errors"
}

test_patterns_name_many_nodes_and_ports() {
	load_lab
	softib link 'leaf*/3-4' down
	expect_equal "$(softib show | grep -c 'pulled$')" 4
	expect_output 'nothing to plug' softib link 'spine[1-2]' up
	softib link 'spine[1-2]/*' up
	softib fault leaf1/1,3 --loss 1%
	softib fault 'host[3-4]' --delay 1ms
	softib fault spine1 --clear
	expect_equal "$(softib show | grep -cE 'pulled|seed')" 3
	softib fault --clear
	expect_no_match "$(softib show)" TROUBLE

	expect_equal "$(softib counter 'spine?/2' PortRcvErrors 7 --json |
		jq -c '.ports | map(.node, .counters.PortRcvErrors)')" '["spine1",7,"spine2",7]'
	expect_equal "$(softib show 'leaf*' --json | jq '.nodes | length')" 2
	expect_status 1 softib0 softib attach host2=fine,host4=softib0
	expect_equal "$(softib attach 'host*' | xargs)" 'softib2 softib3'
	softib detach 'softib[1-9]'
	expect_equal "$(devices)" softib0
}

test_load_names_devices() {
	load_lab
	expect_status 1 'a device named x exists' softib load lab.topo --attach host1=x,host2=x
	expect_status 1 'a device name has letters' softib load lab.topo --attach host1=%s
	expect_equal "$(devices)" 'softib0 softib1'
	expect_equal "$(softib load lab.topo --attach 'host4,host[1-2]=mlx5_[0-1],host3=softib0' --json |
		jq -r '.devices[].device' | xargs)" 'softib1 mlx5_0 mlx5_1 softib0'
	expect_equal "$(description_of mlx5_1)" host2
}

test_only_looking_is_free_of_privilege() {
	local words weak=(setpriv --bounding-set=-net_admin softib)

	load_lab
	expect_output '^4 switches' "${weak[@]}" show
	expect_output '^PortXmitWait' "${weak[@]}" counter host1
	start_sm softib0
	"${weak[@]}" wait
	for words in 'load lab.topo' 'attach host2' 'detach host1' 'link host1 down' \
		'fault host1 --loss 1' 'counter host1 PortXmitWait=1' 'capture host1 -w x' 'ping host1 host2' \
		'cable host1 --clear' why 'connect spine1/3 spine2/3' 'disconnect host1'; do
		# shellcheck disable=SC2086
		expect_status 1 'needs CAP_NET_ADMIN' "${weak[@]}" $words
	done
	expect_status 124 'drops and QP failures are left out' timeout 1 "${weak[@]}" watch
	[[ ! -e x ]] || fail "a refused capture made its file"
}

test_wrong_usage_gives_status_2() {
	expect_status 2 'did you mean "load"' softib laod
	expect_status 2 'FILE is required' softib load
	expect_status 2 'up or down' softib link a/1 off
	expect_status 2 'no probability' softib fault a/1 --loss 5
	expect_status 2 'or else --clear' softib fault a/1
	expect_status 2 'needs --flap' softib fault a/1 --down-for 1s
	expect_status 2 'needs --update' softib load a --dry-run
	expect_status 2 'NAME=N' softib counter a/1 PortXmitWait=-1
	expect_status 2 'takes a number' softib ping a b -c -1
	! has_kernel || expect_status 1 '`modprobe softib` .* `softib run`' softib show
	expect_status 1 'No space left' bash -c 'softib generate torus >/dev/full'
	expect_status 0 '^Examples:' softib capture --help
}

# completions WORD...: what Tab offers for the last word.
completions() {
	COMP_WORDS=(softib "$@") COMP_CWORD=$#
	_softib || true
	echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_and_names() {
	load_lab
	# shellcheck source=/dev/null
	. "$TOP/tools/softib/completion.bash"
	trap - ERR
	set +e
	expect_equal "$(completions c)" 'check connect cable counter capture'
	expect_equal "$(completions generate torus --d)" --dims
	expect_equal "$(completions detach s)" 'spine1 spine2 softib0 softib1'
	expect_equal "$(completions fault --loss 1% spine1/)" 'spine1/1 spine1/2'
	expect_equal "$(completions connect spine1/)" 'spine1/3 spine1/4'
	expect_equal "$(completions counter host1 Sym)" SymbolErrorCounter=
	expect_equal "$(completions run lab.topo --sm-n)" --sm-node
	expect_equal "$(completions run --no-sm -- ibnetd)" ibnetdiscover
}
