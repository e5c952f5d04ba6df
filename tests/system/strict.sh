# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The wrong programs of tests/verbs/strict_test.cpp on strict adapters. verbs.sh shows that they pass on
# others, and the files strict_*.sh run the stock programs.
runs_on default debug
long_tests test_corrected_programs_pass_under_other_seeds
short_run test_corrected_programs_pass_and_the_limits_are_tight
time_limit 200 test_corrected_programs_pass_under_other_seeds

set_up_file() {
	softib up --strict
}

# run_cases FILTER: of which there must be some.
run_cases() {
	expect_output '^\[  PASSED  \] [1-9]' "$PROGRAMS/tests/verbs/verbs_test" --gtest_filter="$1"
}

test_corrected_programs_pass_and_the_limits_are_tight() {
	run_cases 'Corrected/*:Strict.*:HostFault.*'
	expect_output '^No mistake was seen$' softib why --mistakes
	expect_output '^The adapters are strict, with seed 1$' softib show
	expect_output 'softib0 QP 0x[0-9a-f]+: fatal error: it was put in Error on purpose' softib why
}

test_corrected_programs_pass_under_other_seeds() {
	local seed

	for seed in {10..1}; do
		softib up --strict --seed "$seed" >/dev/null
		run_cases 'Corrected/*' >/dev/null
		expect_output "with seed $seed\$" softib show
		expect_no_mistake
	done
}

test_wrong_programs_fail_and_are_named() {
	local who='mistake on softib0 QP 0x[0-9a-f]+: "verbs_test" \(PID [1-9][0-9]*\)' output

	output=$("$PROGRAMS/tests/verbs/verbs_test" --gtest_filter='Wrong/*') && fail "all have passed"
	expect_match "$output" '^\[  PASSED  \] 0 tests' '^ *7 FAILED TESTS'
	output=$(softib why --mistakes) && fail "no mistake was seen"
	expect_match "$output" "$who changed the buffer of request 0x[0-9a-f]+, 4096 bytes at 0x" \
		"$who filled the send queue with 16 unsignalled requests, up to request 0x10," \
		"$who deregistered lkey 0x[0-9a-f]+ before request 0x" \
		"$who has a CQ too small for its work: request 0x10 found all 16 entries unpolled"
	expect_equal "$(softib why --json | jq -c '[.recent[] | select(.mistake.process == "verbs_test").reason]')" \
		'["buffer_changed","unsignalled_queue","region_deregistered","cq_too_small"]'
}
