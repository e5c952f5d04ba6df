# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Assertions for system tests. Patterns are extended regular expressions, matched line by line.

# fail MESSAGE...: ends the test, naming the lines that led here.
fail() {
	local i

	printf '%s\n' "$*"
	for ((i = 1; i < ${#FUNCNAME[@]}; i++)); do
		[[ ${BASH_SOURCE[i]} == */tests/harness/* ]] ||
			echo "  at ${BASH_SOURCE[i]#"$TOP"/}:${BASH_LINENO[i - 1]} in ${FUNCNAME[i]}"
	done
	exit 1
} >&2

stop_on_error() {
	fail "exit status $1 from: $2"
}

# skip REASON...
skip() {
	echo "$*"
	exit "$SKIPPED"
}

# report PASS|FAIL|SKIP NAME: a result of its own for one case of a suite that the test ran.
report() {
	echo "$1 $TEST_PREFIX:$2" >&3
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
	[[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# matches TEXT PATTERN: a condition. Starting grep costs more than a short text does in the shell.
matches() {
	local line

	if ((${#1} > 2000)); then
		grep -Eq -- "$2" <<<"$1"
		return
	fi
	while IFS= read -r line; do
		[[ ! $line =~ $2 ]] || return 0
	done <<<"$1"
	return 1
}

# expect_match TEXT PATTERN...
expect_match() {
	local pattern

	for pattern in "${@:2}"; do
		matches "$1" "$pattern" || fail "nothing matches '$pattern' in:"$'\n'"$1"
	done
}

# expect_no_match TEXT PATTERN
expect_no_match() {
	! grep -E -- "$2" <<<"$1" || fail "the lines above match '$2'"
}

# expect_output PATTERN COMMAND...: the command succeeds and prints a match.
expect_output() {
	local output

	output=$("${@:2}" 2>&1) || fail "exit status $? from: ${*:2}"$'\n'"$output"
	expect_match "$output" "$1"
}

# expect_failure PATTERN COMMAND...: the command fails and prints a match.
expect_failure() {
	local output

	! output=$("${@:2}" 2>&1) || fail "should have failed: ${*:2}"$'\n'"$output"
	expect_match "$output" "$1"
}

# prints PATTERN COMMAND...: a condition, for "if" and "eventually".
prints() {
	local output

	output=$("${@:2}" 2>&1) || true
	matches "$output" "$1"
}

# eventually COMMAND...: waits until it succeeds. The test's time limit ends the wait.
eventually() {
	echo "waiting for: $*" >&2
	until "$@"; do
		sleep "${POLL_S:-0.2}"
	done
}

# need_shared: sets SHARED to the directory of large samples, or skips the test.
need_shared() {
	SHARED=${SOFTIB_SHARED:-$TOP/../shared}
	[[ -d $SHARED/topologies ]] || skip "no samples in $SHARED"
}
