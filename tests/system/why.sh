# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# softib why, and the tracepoints.
runs_on native default latest
kernel_tests test_drops_and_failures_are_told_counted_and_traced
tracing=/sys/kernel/tracing

test_lost_mads_are_told_and_counted() {
	start_fabric
	start_still_sm
	expect_failure 'failed' smpquery -t 50 nodeinfo 9
	softib fault softib1/1 --loss 100%
	expect_failure 'failed' smpquery -t 50 nodeinfo "$(lid_of softib1)"
	expect_match "$(softib why)" ' s ago  dropped at .* switch/1: no route to LID 9' \
		'dropped at .*: the cable lost a packet'
	expect_output ' switch/1 +no_route +[1-9]' softib why --counts
}

test_drops_and_failures_are_told_counted_and_traced() {
	modprobe softib
	expect_output '^No packet was dropped and no QP failed$' softib why
	start_still_sm
	echo 1 >$tracing/events/softib/enable
	expect_failure 'failed' smpquery -t 50 nodeinfo 9
	softib fault softib1/1 --loss 100%
	start_server softib1 ibv_rc_pingpong
	expect_failure 'retry counter exceeded' ibv_rc_pingpong -d softib0 127.0.0.1

	expect_match "$(softib why)" \
		'^ +[0-9.]+ s ago  dropped at softib-vm switch/1: no route to LID 9$' \
		"softib0 QP 0x[0-9a-f]+: retry count exceeded: QP 0x[0-9a-f]+ at LID $(lid_of softib1) does not" \
		'dropped at softib1/1: the cable lost a packet \([0-9]+ packets\)$'
	expect_no_match "$(softib why softib0)" 'switch|softib1'
	expect_output '^softib0/1 +retries_exceeded +1$' softib why --counts
	expect_equal "$(softib why softib0/1 --json |
		jq -c '[(.recent[] | select(.failed_qpn) | .reason), .counts[-1].count]')" '["retries_exceeded",1]'
	expect_match "$(<$tracing/trace)" 'softib_drop: .*/1 .* reason=no_route: no route to LID 9$' \
		"softib_qp_failure: port=$(node_guid_of softib0)/1 .* reason=retries_exceeded: retry"
}
