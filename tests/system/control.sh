# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The server's side of the control protocol, on each host: what it keeps, and what it lets go.
runs_on native default oldest debug latest
short_run test_attach_and_detach_while_the_subnet_runs test_the_netlink_protocol_refuses_bad_requests \
	test_a_capture_ends_with_its_fabric
kernel_tests test_the_netlink_protocol_refuses_bad_requests

test_attach_and_detach_while_the_subnet_runs() {
	load_lab
	start_sm softib0
	expect_equal "$(softib attach host4 --name lab_0)" lab_0
	expect_equal "$(softib attach 0x0600000300000200)" softib2
	wait_active
	expect_traffic lab_0 softib2

	expect_status 1 'attached' softib attach host4
	expect_status 1 'CA|switch' softib attach leaf1
	softib detach lab_0
	expect_status 1 'not attached' softib detach host4
	expect_status 1 softib0 softib attach host4 --name softib0
	expect_equal "$(devices)" 'softib0 softib1 softib2'
	expect_output '"host4"' ibnetdiscover
}

test_ping_runs_between_unattached_nodes() {
	load_lab
	expect_status 1 'is a subnet manager running' softib ping host2 host4
	echo 'Default=0x7fff: ALL=full, 0x0600000300000401=limited, 0x0600000300000301=limited;' >parts
	echo 'Lab=0x5: 0x0600000300000201=full, 0x0600000300000401=limited;' >>parts
	start_still_sm -P "$PWD/parts"
	expect_status 1 '^softib: no path from "host3" to "host4": they share no partition' \
		softib ping host3 host4
	expect_output 'SL 3, P_Key 0x[08]005' softib ping host2 host4 --sl 3 --pkey 5
	expect_output 'P_Key 0x[08]005' softib ping host4 host2 --pkey 0x8005
	expect_status 1 '"host3" is not in partition 0x0005$' softib ping host2 host3 --pkey 5
	expect_output '^Reply' softib ping host2 "lid:$(lid_of softib1)"
	expect_output "^Reply from softib1: LID [0-9]+ to LID $(lid_of softib1), SL 0, P_Key 0xffff" \
		softib ping host2 softib1
	softib ping spine1 host4 -c 3 >out
	expect_equal "$(grep -c ^Reply out)" 3
	expect_match "$(<out)" '^3 sent, 3 received, 0% loss; time min '
	expect_equal "$(softib ping host2 host4 -c 2 --json | jq -c '[.received, .pings[].sl]')" '[2,0,0]'
	softib fault host4 --loss 1
	expect_status 1 '^softib: .*(answer|repl|timed out)' softib ping host2 host4 --attempts 1
}

test_the_netlink_protocol_refuses_bad_requests() {
	load_lab
	python3 -B "$TOP/tests/system/netlink_protocol.py"
	expect_output '^4 switches, 4 CAs, 8 cables$' softib show
}

test_a_capture_stops_at_its_count_and_streams_into_a_pipe() {
	start_fabric
	(softib capture softib0 -w - -c 4 2>err | cat >piped.pcap) &
	eventually grep -qs 'capturing on' err
	ibnetdiscover >/dev/null
	wait $!
	expect_match "$(<err)" '^softib: 4 packets captured$'
	# The file's header, then for each SMP a pcap header, an ERF header and 290 bytes.
	expect_equal "$(stat -c %s piped.pcap)" $((24 + 4 * (16 + 16 + 290)))
}

test_a_capture_ends_with_its_fabric() {
	start_fabric
	start_capture softib0 first.pcap
	softib generate torus | softib load -
	wait "$CAPTURE_PID"
	expect_match "$(<first.pcap.err)" 'the fabric was replaced or unloaded'

	has_kernel || return 0
	start_capture softib0 second.pcap
	rmmod softib
	wait "$CAPTURE_PID"
	expect_match "$(<second.pcap.err)" 'the fabric was replaced or unloaded'
}

# A cable takes four taps, so a fifth capture starts only if the earlier ones are gone.
test_a_killed_capture_frees_its_tap() {
	start_fabric
	for _ in 1 2 3 4 5; do
		rm -f killed.pcap.err
		start_capture softib0 killed.pcap
		kill -KILL "$CAPTURE_PID"
		wait "$CAPTURE_PID" || true
	done
}
