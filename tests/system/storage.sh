# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NVMe over Fabrics and iSER, each against the kernel's own target.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
time_limit 120

BYTES=$((8 << 20))

set_up_file() {
	start_subnet
	recipe ipoib-routed up
}

tear_down_file() {
	recipe ipoib-routed down
	unload ib_ipoib
	# One that is still in use does no harm.
	modprobe -rq nvmet-rdma nvme-rdma ib_isert ib_iser rdma_ucm || true
}

# connect PROTOCOL: sets DISK to the initiator's view of the file export/image.
connect() {
	mkdir export
	truncate -s $BYTES export/image
	DISK=$(recipe "$1" up export/image)
	random_file data $BYTES
}

# write [DD_OPERAND...]
write() {
	dd if=data of="$DISK" bs=1M conv=notrunc,fsync status=none "$@"
}

expect_stored() {
	cmp data export/image
	# Drops this file from the page cache; the counters show that it was read again.
	dd if="$DISK" iflag=nocache count=0 status=none
	expect_crossing 0 $BYTES cmp data "$DISK"
}

# Small writes travel inside their command, and the others are fetched by RDMA READ.
write_and_read_back() {
	local size

	connect "$1"
	expect_crossing $BYTES 0 write
	expect_stored

	random_file data $BYTES
	write
	for size in 4096 12288 1052672; do
		dd if=/dev/urandom of=data bs=$size seek=1 count=4 conv=notrunc status=none
		write bs=$size skip=1 seek=1 count=4 oflag=direct
		dd if="$DISK" bs=$size skip=1 count=4 iflag=direct status=none |
			cmp -n $((4 * size)) - data 0 $size
	done
	expect_stored
	recipe "$1" down
}

test_nvme_reads_back_what_it_wrote() {
	write_and_read_back nvme
}

test_iser_reads_back_what_it_wrote() {
	write_and_read_back iser
}
