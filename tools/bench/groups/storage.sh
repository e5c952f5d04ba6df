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
	head -c 64M /dev/urandom >image
}

# reads_per_second ADDRESS
reads_per_second() {
	local disk

	disk=$(ADDRESS=$1 "$recipes/nvme" up image 2>/dev/null)
	fio --name random --filename "$disk" --rw randread --bs 4k --direct 1 --ioengine libaio \
		--iodepth 32 --time_based --runtime 2 --ramp_time 500ms --minimal | cut -d ';' -f 8
	"$recipes/nvme" down >/dev/null
}

run_round() {
	sample nvme softib reads_per_second 192.0.2.2
	sample nvme soft-roce-one-device reads_per_second 203.0.113.1
}

finish() {
	start_profile
	reads_per_second 192.0.2.2 >/dev/null
	stop_profile
	print_profile nvme
}
