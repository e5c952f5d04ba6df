# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The GoogleTest programs in tests/verbs: each case is a test, with a process of its own.
runs_on debian-6.12 debug
time_limit 120

programs=$TOP/build/host/tests/verbs

set_up_file() {
	start_subnet hcas=2 ports=2
}

list_tests() {
	local program

	for program in "$programs"/*; do
		[[ -f $program && -x $program ]] || continue
		"$program" --gtest_list_tests |
			awk -v program="${program##*/}" '/^[^ ]/ { suite = $1 } /^ / { print program "/" suite $1 }'
	done
}

run_test() {
	"$programs/${1%%/*}" --gtest_filter="${1#*/}" | tee output
	! grep -q '^\[ *SKIPPED' output || skip "$(grep -m 1 -A 1 'Skipped$' output | tail -n 1)"
	expect_match "$(<output)" 'PASSED +\] 1 test'
}
