# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Results are lines that start with PASS, FAIL or SKIP. Anything else is indented.

# The exit status of a test that cannot run here.
SKIPPED=77

# indent [FILE...]
indent() {
	sed 's/^/    /' "$@"
}

# Copies its input, repeats the failures, and ends on the totals. Fails unless all passed.
summarize() {
	local line passed=0 skipped=0 failures=()

	while IFS= read -r line; do
		printf '%s\n' "$line"
		case $line in
		'PASS '*) ((++passed)) ;;
		'SKIP '*) ((++skipped)) ;;
		'FAIL '*) failures+=("${line#FAIL }") ;;
		esac
	done
	echo
	((${#failures[@]} == 0)) || printf 'failed: %s\n' "${failures[@]}"
	((skipped == 0)) || echo "$skipped skipped"
	echo "$passed passed, ${#failures[@]} failed"
	((passed + skipped > 0 && ${#failures[@]} == 0))
}

# check NAME COMMAND...: one result for a command, with its output if it fails.
# Call it with "set -e" off and outside any condition, or "set -e" cannot hold inside it.
check() {
	local log start=$SECONDS status

	log=$(mktemp)
	(
		set -e
		"${@:2}"
	) >"$log" 2>&1 </dev/null
	status=$?
	if ((status == 0)); then
		echo "PASS $1 ($((SECONDS - start)) s)"
	elif ((status == SKIPPED)); then
		echo "SKIP $1 ($(tail -n 1 "$log"))"
	else
		echo "FAIL $1"
		indent "$log"
	fi
	rm -f "$log"
}

# gtest_results PREFIX STATUS: turns a GoogleTest program's output and exit status into results.
gtest_results() {
	awk -v prefix="$1" -v status="$2" '
		function result(word) { print word, prefix test; test = "" }
		/^\[ RUN +\] / { test = $4; output = ""; next }
		test && /\[ +OK \] / { result("PASS"); output = ""; next }
		test && /\[ +SKIPPED \] / { result("SKIP"); output = ""; next }
		test && /\[ +FAILED +\] / { result("FAIL"); printf "%s", output; failed = 1; next }
		{ output = output "    " $0 "\n" }
		END {
			if (test || (status && !failed))
				printf "FAIL %s (exit status %d)\n%s", prefix test, status, output
		}'
}
