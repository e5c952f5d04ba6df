# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# What a test file may declare, and what holds if it doesn't.

SKIPPED=77

# runs_on KERNEL...: the kernels on which "make test" runs the file.
runs_on() {
	file_kernels=" $* "
}

# time_limit SECONDS [TEST...]: for those tests, or for each test of the file.
time_limit() {
	local name

	(($# > 1)) || limits_s[file]=$1
	for name in "${@:2}"; do
		limits_s[$name]=$1
	done
}

# A file that makes its tests from a table or a program redefines these two.
# list_tests is given the pattern that will choose among its names.
list_tests() {
	sed -n 's/^\(test_[A-Za-z0-9_]*\)().*/\1/p' "$TEST_FILE"
}

run_test() {
	"$1"
}

# load_test_file FILE: once in a shell.
load_test_file() {
	TEST_FILE=$1
	file_kernels=' debian-6.12 '
	declare -gA limits_s=([file]=60)
	# shellcheck source=/dev/null
	. "$1"
}
