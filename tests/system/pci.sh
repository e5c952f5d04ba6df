# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Adapters as PCI functions: their places, hot-plug, faults, and the races of virtual functions.
# shellcheck source=../harness/pci.sh
. "$TOP/tests/harness/pci.sh"
runs_on default debug
short_run test_vfs_race_with_load_detach_and_rmmod
long_tests test_a_host_of_a_dump_has_its_names_and_ids test_vfs_race_with_load_detach_and_rmmod
time_limit 120
time_limit 600 test_vfs_race_with_load_detach_and_rmmod

tear_down_file() {
	modprobe -rq ib_ipoib || true
}

test_adapters_are_functions_only_when_asked() {
	modprobe softib
	[[ ! -e $DRIVER && ! -e $PCI/$PF0 ]] || fail "there is PCI without --pci"
	expect_failure 'loaded without --pci' softib pci

	softib up --pci
	expect_equal "$(realpath /sys/class/infiniband/softib1/device)" \
		/sys/devices/pci0101:00/0101:00:00.0/$PF1
	expect_match "$(lspci -n -vv -s $PF1)" '0207: 5349:0001' 'LnkSta:\s+Speed 16GT/s, Width x16$' \
		'Kernel driver in use: softib'
	expect_equal "$(<$PCI/$PF1/local_cpulist)" "$(</sys/devices/system/cpu/online)"
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e
	softib down
	rmmod softib
	[[ ! -e /sys/devices/pci0100:00 ]] || fail "the bus has outlived the module"
}

expect_back() {
	stop_stream
	wait_active softib1
	start_stream softib0 softib1
}

test_functions_come_and_go_under_traffic() {
	start_pci_subnet --pci
	start_stream softib0 softib1

	echo $PF1 >$DRIVER/unbind
	expect_equal "$(ibstat -l)" softib0
	expect_output "^$PF1 +- " softib pci
	echo $PF1 >$DRIVER/bind
	expect_back

	echo 1 >$PCI/0101:00:00.0/remove
	[[ ! -e $PCI/$PF1 && ! -e /sys/class/infiniband/softib1 ]] || fail "it was not removed"
	echo 1 >/sys/bus/pci/rescan
	expect_back

	softib detach softib1
	[[ ! -e /sys/devices/pci0101:00 ]] || fail "the bus has outlived the detach"
	expect_equal "$(softib attach "$HOSTNAME softib1")" softib1
	expect_equal "$(device_of $PF1)" softib1
	expect_back
}

test_faults_show_as_health_checks_look_for_them() {
	start_pci_subnet --vfs 1
	softib pci softib1 --width x4 --gen 3
	expect_output 'LnkSta:\s+Speed 8GT/s \(downgraded\), Width x4 \(downgraded\)' lspci -vv -s $PF1
	expect_equal "$(<$PCI/$PF1/current_link_width) $(<$PCI/$PF1/max_link_width)" '4 16'
	softib save --all narrow.topo

	set_vfs $PF1 1
	wait_active softib2
	start_stream softib0 softib1
	stdbuf -oL ibv_asyncwatch -d softib2 >events 2>&1 &
	eventually grep -q 'async event FD' events
	softib pci softib1 --fall-off
	eventually prints IBV_EVENT_DEVICE_FATAL cat events
	! wait "$CLIENT_PID" || fail "the writer has not noticed"
	# IBV_WC_WR_FLUSH_ERR
	expect_match "$(<client.out)" 'Failed status 5:'
	expect_equal "$(ibstat -l) $(lspci -D -d 5349:0001 | cut -d ' ' -f 1)" "softib0 $PF0"
	echo 1 >/sys/bus/pci/rescan
	[[ ! -e $PCI/$PF1 ]] || fail "a rescan has found an adapter that is off the bus"

	softib pci softib1 --clear
	expect_equal "$(<$PCI/$PF1/current_link_width) $(<$PCI/$PF1/sriov_numvfs)" '16 0'
	expect_back
	stop_stream
	expect_output 'Give .* a PCI fault: --width x4 --gen 3' softib load narrow.topo --update
	stop_sm
	softib load narrow.topo
	expect_equal "$(<$PCI/$PF1/current_link_width) $(<$PCI/$PF1/sriov_totalvfs)" '4 1'
}

test_an_adapter_is_one_ca_to_files_and_cables() {
	modprobe softib hcas=0
	softib generate fat-tree --radix 4 >tree.topo
	softib load tree.topo --vfs 2
	set_vfs $PF1 2
	start_sm
	softib wait
	expect_equal "$(softib save | softib check -)" "$(softib check tree.topo)"
	expect_equal "$(softib routes --json | jq -c '[.pairs, .unreachable, .max_hops]')" '[56,0,3]'
	expect_output 'nothing to change' softib load tree.topo --update
	ibnetdiscover >seen.topo
	expect_output 'nothing to change' softib load seen.topo --update
	expect_failure "can't be set while the fabric runs" softib load tree.topo --update --vfs 3

	softib link softib1 down
	expect_output '^# softib drain .* # host2$' softib save --all
	expect_failure . softib ping softib0 softib3 --timeout 100ms --attempts 1
	softib link softib1 up
	softib wait
	expect_pingpong softib0 softib3 ibv_rc_pingpong -e
}

test_a_host_of_a_dump_has_its_names_and_ids() {
	need_shared
	modprobe softib hcas=0
	softib load "$SHARED/topologies/ndr.topo" --host a08-p1-dgx-04-c14 --pci-ids --vfs 1
	set_vfs $PF0 1
	expect_output '^mlx5_5$' ibstat -l
	expect_match "$(lspci -n -vv -s $PF0)" '0207: 15b3:1021' 'LnkSta:\s+Speed 32GT/s, Width x16$' \
		'Kernel driver in use: softib'
	expect_match "$(lspci -n -v -s "$(vf_of $PF0 0)")" '15b3:101e' 'Kernel driver in use: softib'
	expect_match "$(device_of "$(vf_of $PF0 0)")" '^mlx5_[0-9]+$'
	expect_equal "$(<$PCI/$PF0/driver_override)" softib
}

# Each step may find its function gone. A round counts only if its VF has come. IPoIB makes one
# three times as long on the debug kernel, so it leaves after the first few.
cycle_vfs() {
	local round=0

	while ((round < $1)); do
		if ! set_vfs $PF1 1; then
			sleep 0.2
		elif ((++round < 4)); then
			ip link set "$(interface_of $PF1)" vf 0 state disable node_guid 6:0:0:0:0:0:0:1 || true
			rebind 0101:01:00.1 || true
		elif ((round == 4)); then
			rmmod ib_ipoib
		fi
		set_vfs $PF1 0 || true
	done 2>/dev/null
	echo $round >rounds
}

test_vfs_race_with_load_detach_and_rmmod() {
	local rounds=3 turn=0

	[[ ! ${LONG-} ]] || rounds=100
	modprobe ib_ipoib
	modprobe softib
	softib save >two.topo
	softib load two.topo --vfs 2
	cycle_vfs $rounds &
	while [[ ! -e rounds ]] || ((turn < 3)); do
		sleep "$((RANDOM % (turn < 3 ? 3 : 20))).$((RANDOM % 10))"
		case $((turn++ % 3)) in
		0) softib detach "$HOSTNAME softib1" && softib attach "$HOSTNAME softib1" ;;
		1) softib load two.topo --vfs 2 ;;
		2) rmmod softib && modprobe softib hcas=0 && softib load two.topo --vfs 2 ;;
		esac >/dev/null || fail "turn $turn has failed"
	done
	wait $!
	echo "$(<rounds) rounds, against $turn turns"

	set_vfs $PF1 2
	start_sm
	wait_active
	expect_pingpong softib0 "$(device_of "$(vf_of $PF1 1)")" ibv_rc_pingpong -e
}
