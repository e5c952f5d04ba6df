# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The model's tests that have real threads, under ThreadSanitizer.
# shellcheck source=../harness/sanitizer.sh
. "$TOP/tests/harness/sanitizer.sh"
long_tests test_adapter_alone test_fabric_alone test_timed_fabric

# race SUITE
race() {
	local repeats=1

	[[ ! $LONG ]] || repeats=10
	build_variant races "model_$1_test" -DSOFTIB_SANITIZE=thread
	expect_output '^\[  PASSED  \] [1-9]' without_aslr timeout 900 \
		"$BUILD/races/tests/model/model_$1_test" --gtest_filter='*Thread*' --gtest_repeat=$repeats
}

test_whole_model() {
	race whole
}

test_adapter_alone() {
	race hca
}

test_fabric_alone() {
	race fabric
}

test_timed_fabric() {
	race timed
}
