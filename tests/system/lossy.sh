# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Stock programs that read and write across a cable which loses 1% of its packets.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
time_limit 180

set_up_file() {
	modprobe softib
	# The CM takes its ACK timeout from this. OpenSM's default costs 2 s for each lost last packet.
	echo 'subnet_timeout 13' >opensm.conf
	start_sm softib0 -F opensm.conf
	wait_active
	recipe ipoib up
	eventually on host0 ping -q -c 1 -W 1 192.0.2.2
	softib fault softib1/1 --loss 1%
}

tear_down_file() {
	softib fault softib1/1 --clear
	stop_hosts
}

# expect_losses COMMAND...: it succeeds although the cable loses packets meanwhile.
expect_losses() {
	softib counter softib1/1 PortRcvErrors=0
	"$@"
	expect_output '^PortRcvErrors:\.+[1-9]' softib counter softib1/1
}

test_rping_checks_every_byte() {
	expect_losses recipe cm rping 192.0.2.2 200 >rping.out 2>&1
	expect_no_match "$(<rping.out)" mismatch
}

test_ib_read_bw() {
	expect_losses expect_perftest softib0 softib1 ib_read_bw 65536 200 -m 1024
}
