# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# From a new fabric to an Active subnet, and back.
runs_on native default oldest
[[ ! $LONG ]] || runs_on native default oldest debug latest arm64
short_run test_new_node_description_reaches_opensm_as_trap_144 \
	test_rmmod_removes_devices_that_are_in_use
kernel_tests test_module_parameters_shape_the_fabric test_no_data_passes_before_the_ports_are_active \
	test_new_node_description_reaches_opensm_as_trap_144 test_rmmod_removes_devices_that_are_in_use

test_the_default_fabric_has_two_initializing_adapters() {
	local device

	start_fabric
	! has_kernel || expect_match "$(lsmod)" '^ib_umad ' '^ib_uverbs '
	expect_equal "$(ibstat -l | xargs)" 'softib0 softib1'
	for device in softib0 softib1; do
		expect_match "$(ibstat $device)" 'Number of ports: 1$' 'State: Initializing' \
			'Physical state: LinkUp' 'Link layer: InfiniBand' 'SM lid: 0$'
		has_kernel || continue
		expect_match "$(ibv_devinfo -v -d $device)" 'transport:\s+InfiniBand' 'state:\s+PORT_INIT' \
			'phys_state:\s+LINK_UP' 'link_layer:\s+InfiniBand'
	done
	[[ $(node_guid_of softib0) != "$(node_guid_of softib1)" ]] || fail "the GUIDs are the same"
}

test_module_parameters_shape_the_fabric() {
	modprobe softib hcas=3 ports=2
	expect_equal "$(ibstat -l | xargs)" 'softib0 softib1 softib2'
	expect_output 'Number of ports: 2$' ibstat softib2
	expect_equal "$(ibnetdiscover -p | grep -c '^CA')" 6
	rmmod softib

	modprobe softib hcas=0
	expect_equal "$(ls /sys/class/infiniband)" ''
}

# The programs refuse to start on a port with no LID, so the LIDs are set by hand.
test_no_data_passes_before_the_ports_are_active() {
	modprobe softib
	ibportstate -C softib0 -D 0 1 lid 1 smlid 1 >/dev/null
	ibportstate -C softib1 -D 0 1 lid 2 smlid 1 >/dev/null
	expect_equal "$(lid_of softib0) $(lid_of softib1)" '1 2'
	port_is INIT softib0

	start_server softib1 ibv_rc_pingpong -e -n 1
	expect_failure 'retry counter exceeded' ibv_rc_pingpong -d softib0 -e -n 1 127.0.0.1
}

test_opensm_brings_the_subnet_up() {
	local device lid

	start_subnet
	expect_clean_sm_log
	for device in softib0 softib1; do
		lid=$(lid_of $device)
		expect_match "$(ibstat $device)" 'State: Active' "Base lid: $lid\$" \
			"SM lid: $(lid_of softib0)\$"
		! has_kernel ||
			expect_match "$(ibv_devinfo -d $device)" 'state:\s+PORT_ACTIVE' "port_lid:\s+$lid\$"
		# OpenSM's own record of the LIDs that it gave out.
		eventually grep -qs "^$(port_guid_of $device) $(printf 0x%04x "$lid") " \
			"$STATE/opensm-softib0/guid2lid"
	done
}

test_second_opensm_takes_over_from_a_killed_one() {
	start_subnet
	stop_sm softib0
	start_sm softib1
	wait_active
	expect_clean_sm_log softib1
	expect_output "SM lid: $(lid_of softib1)\$" ibstat softib0
	expect_output "sm guid $(printf %#x "$(port_guid_of softib1)"),.*MASTER" sminfo -C softib0
	expect_output 'NodeRecord' saquery -C softib0 -N
	expect_traffic softib0 softib1
}

# With sweeps off, only the trap can tell OpenSM.
test_new_node_description_reaches_opensm_as_trap_144() {
	local device

	modprobe softib
	start_sm softib0 --sweep 0
	wait_active
	for device in softib1 softib0; do
		echo -n "renamed $device" >/sys/class/infiniband/$device/node_desc
		eventually prints "NodeDescription\.+renamed $device\$" saquery "$(lid_of $device)"
		expect_match "$(<"$(sm_log)")" "num:144 .* from LID:$(lid_of $device) "
	done
}

test_rmmod_removes_devices_that_are_in_use() {
	start_subnet
	start_server softib1 ibv_rc_pingpong -e
	rmmod softib
	expect_equal "$(ls /sys/class/infiniband)" ''
	stop_sm softib0

	start_subnet
	expect_output 'State: Active' ibstat softib1
}
