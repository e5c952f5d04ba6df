# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# PCI functions on a machine that runs udev, with rdma-core's rules, as the stock tools see them.
# shellcheck source=../harness/pci.sh
. "$TOP/tests/harness/pci.sh"
runs_on default oldest latest arm64
time_limit 300

tear_down_file() {
	rm -rf /run/udev
	eventually modprobe -rq ib_ipoib
}

# Debian's udevadm is also the daemon, by the name that it is called.
start_udev() {
	(exec -a systemd-udevd "$(command -v udevadm)" --resolve-names=never) &>udev.log 3>&- &
	eventually udevadm control --ping
}

test_tools_place_the_adapters_that_udev_has_renamed() {
	local function device places

	start_udev
	softib up --vfs 2 --ipoib
	set_vfs $PF1 2
	udevadm settle
	softib wait
	expect_equal "$(ibstat -l | sort | xargs)" 'ibP256p1s0f0 ibP257p1s0f0 ibP257p1s0f0v0 ibP257p1s0f0v1'

	places=$(lstopo-no-graphics --of console -v)
	echo "$places"
	for function in $PF0 $PF1 "$(vf_of $PF1 0)" "$(vf_of $PF1 1)"; do
		device=$(device_of "$function")
		expect_equal "$(interface_of "$function")" "$device"
		expect_output " $device " softib pci "$function"
		expect_match "$(lspci -vv -s "$function")" 'Infiniband controller' 'NUMA node: 0' \
			'LnkCap:.*Speed 16GT/s, Width x16' 'Kernel driver in use: softib'
		expect_match "$(grep -A 2 "busid=$function" <<<"$places")" 'class=0207' "OpenFabrics.*\"$device\""
	done
	expect_match "$places" "busid=$PF1.* link=31.51GB/s"
	expect_output 'Initial VFs: 2, Total VFs: 2, Number of VFs: 2' lspci -vv -s $PF1
	expect_output 'Root Port' lspci -vv -s 0101:00:00.0
	ucx_info -d >ucx.out
	expect_match "$(grep -A 3 'Transport: rc_verbs' ucx.out)" 'Device: ibP257p1s0f0v1:1' \
		'System device: ibP257p1s0f0v1 \('
	expect_pingpong "$(device_of $PF0)" "$(device_of "$(vf_of $PF1 1)")" ibv_rc_pingpong -e
	softib down
}
