# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NVMe over Fabrics beside Soft-RoCE, which serves a local address from one device.
# shellcheck source=../soft_roce.sh
. "$TOP/tools/bench/soft_roce.sh"
recipes=$TOP/Documentation/recipes

set_up() {
	start_subnet
	"$recipes/ipoib-routed" up
	add_soft_roce
	modprobe brd rd_nr=1 rd_size=65536
	head -c 64M /dev/urandom >/dev/ram0
}

# reads_per_second ADDRESS [SECONDS]
reads_per_second() {
	local disk

	disk=$(ADDRESS=$1 "$recipes/nvme" up /dev/ram0 2>/dev/null)
	fio --name random --filename "$disk" --rw randread --bs 4k --direct 1 --ioengine libaio \
		--iodepth 32 --time_based --runtime "${2:-2}" --ramp_time 500ms --minimal | cut -d ';' -f 8
	"$recipes/nvme" down >/dev/null
}

run_round() {
	sample nvme softib reads_per_second 192.0.2.2
	sample nvme soft-roce-one-device reads_per_second 203.0.113.1
}

finish() {
	start_profile
	reads_per_second 192.0.2.2 8 >/dev/null
	stop_profile
	print_profile nvme
}
