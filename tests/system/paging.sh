# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The stock programs on memory that is paged on demand. tests/verbs takes its pages away.
runs_on default debug oldest latest
time_limit 120
quick_tests test_pingpong test_write_bandwidth
long_tests test_other_perftests test_pyverbs
short_run test_pingpong

set_up_file() {
	start_subnet
}

test_pingpong() {
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e --odp
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e --odp --iodp
}

test_write_bandwidth() {
	expect_perftest softib0 softib1 ib_write_bw 65536 100 --odp
}

test_other_perftests() {
	expect_perftest softib0 softib1 ib_read_bw 65536 100 --odp
	expect_perftest softib0 softib1 ib_send_bw 65536 100 --odp --use-srq
	expect_perftest softib0 softib1 ib_send_bw 2048 100 --odp -c UD
}

test_counters_of_a_region() {
	local pages='[1-9][0-9]*'

	start_server softib0 ib_write_bw -F --odp --run_infinitely
	ib_write_bw -F --odp --run_infinitely -d softib1 127.0.0.1 >client.out 2>&1 &
	eventually prints "softib0 .*page_faults $pages page_invalidations [0-9]+ page_prefetch 0" \
		rdma statistic show mr
}

# It runs all but the test of XRC. Debian 12's rxe library can't ask for a prefetch.
test_pyverbs() {
	cp -r /usr/share/doc/rdma-core/tests .
	gunzip tests/*.gz
	echo 8 >/proc/sys/vm/nr_hugepages
	python3 tests/run_tests.py -v --dev softib0 -k OdpTestCase >pyverbs.out 2>&1 || true
	echo 0 >/proc/sys/vm/nr_hugepages
	cat pyverbs.out
	expect_match "$(<pyverbs.out)" '^OK' 'test_odp_rc_traffic .* ok$' 'test_odp_rc_huge_traffic .* ok$'
	expect_equal "$(grep ' skipped ' pyverbs.out | grep -v -e test_odp_xrc -e 'Advise MR')" ''
}
