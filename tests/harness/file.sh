# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# What a test file may declare, and what holds if it doesn't.

# runs_on KERNEL...: the kernels on which "make test" runs the file.
runs_on() {
	file_kernels=" $* "
}

# short_run TEST...: the debug kernel is slow, so it runs only these unless a pattern names others.
# So does 6.1, unless LONG is set.
short_run() {
	short_tests=("$@")
}

# long_tests TEST...: these run only in "make test-all", or if a selector names them.
long_tests() {
	file_long_tests+="$* "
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
	if [[ ${1-} == '*' && (${KERNEL-} == debug || (${KERNEL-} == debian-6.1 && ! ${LONG-})) ]] &&
		((${#short_tests[@]})); then
		printf '%s\n' "${short_tests[@]}"
		return
	fi
	sed -n 's/^\(test_[A-Za-z0-9_]*\)().*/\1/p' "$TEST_FILE"
}

run_test() {
	"$1"
}

# chosen_tests PATTERN: the names that it selects. "*" leaves the long ones out, unless LONG is set.
chosen_tests() {
	local name

	for name in $(list_tests "$1"); do
		[[ ${LONG-} || $1 != '*' || $file_long_tests != *" $name "* ]] || continue
		# shellcheck disable=SC2053
		[[ $name != $1 && $name != test_$1 ]] || echo "$name"
	done
}

# load_test_file FILE: once in a shell.
load_test_file() {
	TEST_FILE=$1
	file_kernels=' debian-6.12 '
	short_tests=()
	file_long_tests=' '
	declare -gA limits_s=([file]=60)
	# shellcheck source=/dev/null
	. "$1"
}
