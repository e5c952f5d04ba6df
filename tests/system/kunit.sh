# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The KUnit suites in tests/kunit. Loading their module runs them.
runs_on debug
time_limit 120

test_suites_run() {
	local file suite verdict name rest cases=0

	modprobe softib hcas=0
	modprobe softib_kunit
	for file in /sys/kernel/debug/kunit/*/results; do
		suite=${file%/results} suite=${suite##*/}
		while read -r verdict name rest; do
			[[ $rest != '# SKIP'* ]] || verdict=SKIP
			report "$verdict" "$suite.$name"
			((++cases))
		done < <(sed -nE 's/^ {4}ok [0-9]+/PASS/p; s/^ {4}not ok [0-9]+/FAIL/p' "$file")
		grep -q '^ok ' "$file" || cat "$file" >>failures
	done
	[[ ! -e failures ]] || fail "$(grep -v '^ *ok ' failures)"
	((cases)) || fail "no KUnit case ran"
}
