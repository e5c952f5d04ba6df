# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma-core's own test suite, on softib and, as the mark to meet, on Soft-RoCE in the same boot.
runs_on default latest
time_limit 300
quick_tests test_suite_has_no_failure_or_error

# Soft-RoCE passes this one, which skips on any InfiniBand port.
exempt='test_addr\.AHTest\.test_create_ah_roce'

# run_suite DEVICE [ARGUMENT...]: writes "VERDICT TEST" lines to $STATE/DEVICE.
run_suite() {
	/usr/bin/python3 "$STATE/tests/run_tests.py" -v --dev "$@" 2>"$STATE/$1.out" || true
	expect_match "$(<"$STATE/$1.out")" '^Ran [0-9]+ tests'
	awk '
		/^======/ { exit }
		match($0, /\(tests\.[A-Za-z0-9_.]+\)/) { test = substr($0, RSTART + 7, RLENGTH - 8) }
		/(^|\.\.\. )ok$/ { print "PASS", test }
		/(^|\.\.\. )(FAIL|ERROR)$/ { print "FAIL", test }
	' "$STATE/$1.out" | sort -u >"$STATE/$1"
}

run_on_soft_roce() {
	# Newer kernels have no such module, and need none.
	modprobe -q crc32_generic || true
	modprobe rdma_rxe
	ip link add rxe-net type dummy
	ip address add 192.0.2.1/24 dev rxe-net
	ip link set rxe-net up
	rdma link add rxe0 type rxe netdev rxe-net
	run_suite rxe0 --gid 1
	rdma link delete rxe0
	ip link delete rxe-net
	rmmod rdma_rxe
}

set_up_file() {
	cp -r /usr/share/doc/rdma-core/tests "$STATE"
	gunzip -r "$STATE/tests"
	# With Python 3.13, collecting the tests' garbage frees a context before its PD, and crashes.
	sed -i '1a import gc; gc.disable()' "$STATE/tests/run_tests.py"
	start_subnet
	run_suite softib0
}

passed_on() {
	sed -n 's/^PASS //p' "$STATE/$1" | sort
}

test_suite_has_no_failure_or_error() {
	local verdict name

	while read -r verdict name; do
		report "$verdict" "$name"
	done <"$STATE/softib0"
	grep -q '^OK' "$STATE/softib0.out" || fail "$(sed -n '/^======/,$p' "$STATE/softib0.out")"
}

test_passes_all_that_soft_roce_passes() {
	local missing

	run_on_soft_roce
	(($(passed_on rxe0 | wc -l) >= 86)) || fail "Soft-RoCE sets no mark:"$'\n'"$(<"$STATE/rxe0.out")"
	missing=$(passed_on rxe0 | grep -vx "$exempt" | comm -23 - <(passed_on softib0))
	[[ ! $missing ]] || fail "$(grep -A 1 -F "$missing" "$STATE/softib0.out")"
}
