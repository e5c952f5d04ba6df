# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma-core's tests of the connection manager, which need an addressed interface.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"
time_limit 180

tear_down_file() {
	recipe ipoib-routed down
	unload ib_ipoib
}

# Both ends bind to softib1's address, so their data stays in the adapter. What crosses the switch
# is each test's query of the SA, on softib0, for a path or a group.
test_every_test_passes() {
	cp -r /usr/share/doc/rdma-core/tests .
	gunzip tests/*.gz
	start_subnet
	recipe ipoib-routed up
	expect_crossing 2560 2560 python3 tests/run_tests.py -v --dev softib1 -k test_rdmacm.CMTestCase
	expect_match "$OUTPUT" '^Ran 10 tests' '^OK$'
}
