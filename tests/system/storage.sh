# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NVMe over Fabrics, SRP, iSER and NFS/RDMA, each against the kernel's own target or server.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
long_tests test_{nvme,srp,iser,nfs}_reconnects_after_a_link_flap \
	test_{srp,iser,nfs}_reads_back_what_it_wrote
time_limit 120
quick_tests test_nvme_reads_back_what_it_wrote

BYTES=$((8 << 20))

set_up_file() {
	start_fabric
	# RC gives up on a dead link after 2 s rather than 17 s.
	echo 'subnet_timeout 15' >opensm.conf
	start_sm softib0 -F opensm.conf
	wait_active
	recipe ipoib-routed up
}

tear_down_file() {
	recipe ipoib-routed down
	unload ib_ipoib
	# One that is still in use does no harm.
	modprobe -rq nvmet-rdma nvme-rdma ib_isert ib_iser ib_srpt ib_srp rpcrdma rdma_ucm || true
}

# connect PROTOCOL: sets DISK to the initiator's view of the file export/image.
connect() {
	mkdir export mount
	truncate -s $BYTES export/image
	if [[ $1 == nfs ]]; then
		recipe nfs up export mount
		DISK=mount/image
	else
		DISK=$(recipe "$1" up export/image)
	fi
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
	recipe "$1" down export mount
}

has_no_connection() {
	! prints 'type RC state RTS' rdma resource show qp link softib0/1
}

# The cable stays out until the initiator has given up its QPs, with a write outstanding.
write_through_a_flap() {
	local writer

	softib link softib1 down
	write &
	writer=$!
	eventually has_no_connection
	softib link softib1 up
	wait $writer
}

reconnect() {
	connect "$1"
	expect_crossing $BYTES 0 write_through_a_flap
	expect_stored
	recipe "$1" down export mount
}

test_nvme_reads_back_what_it_wrote() {
	write_and_read_back nvme
}

test_srp_reads_back_what_it_wrote() {
	write_and_read_back srp
}

test_iser_reads_back_what_it_wrote() {
	write_and_read_back iser
}

test_nfs_reads_back_what_it_wrote() {
	write_and_read_back nfs
}

test_nvme_reconnects_after_a_link_flap() {
	reconnect nvme
}

test_srp_reconnects_after_a_link_flap() {
	reconnect srp
}

test_iser_reconnects_after_a_link_flap() {
	reconnect iser
}

test_nfs_reconnects_after_a_link_flap() {
	reconnect nfs
}
