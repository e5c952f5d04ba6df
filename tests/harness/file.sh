# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# What a test file may declare, and what holds if it doesn't.

# runs_on KERNEL...: where the file runs. Beside the names of --kernel there are "cluster" and "arm64".
# "native" is inside "softib run", and "native-latest" is that with a newer rdma-core's diagnostics.
runs_on() {
	file_kernels=" $* "
}

# kernel_tests TEST...: these can't run inside "softib run".
kernel_tests() {
	file_kernel_tests+="$* "
}

# short_run TEST...: the debug kernel is slow, so it runs only these unless a pattern names others.
# So does the oldest kernel, unless LONG is set.
short_run() {
	short_tests=("$@")
}

# quick_tests TEST...: "make test" runs these on the default kernel, and all natively. They may have
# wildcards.
quick_tests() {
	file_quick_tests+=("$@")
}

# long_tests TEST...: these run only in "make test-all", or if a selector names them.
long_tests() {
	file_long_tests+="$* "
}

# slow_in_vm TEST...: these are long tests in a VM, but not natively.
slow_in_vm() {
	[[ ${KERNEL-} == native* ]] || long_tests "$@"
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
	if [[ ${1-} == '*' && ${SHORT_RUN-} ]] && ((${#short_tests[@]})); then
		printf '%s\n' "${short_tests[@]}"
		return
	fi
	sed -n 's/^\(test_[A-Za-z0-9_]*\)().*/\1/p' "$file_of_tests"
}

run_test() {
	"$1"
}

# strict_run FILE [TEST...]: this file's tests are those of another, on strict adapters, which must
# report no mistake. All but those named are long tests, and none is a quick one.
strict_run() {
	local name

	STRICT=yes file_of_tests=$TOP/tests/system/$1
	# shellcheck source=/dev/null
	. "$file_of_tests"
	runs_on default
	file_quick_tests=() file_long_tests=' '
	for name in $(list_tests '*'); do
		[[ " ${*:2} " == *" $name "* ]] || long_tests "$name"
	done
	# shellcheck disable=SC2317
	run_test() {
		"$1"
		expect_no_mistake
	}
}

# in_tier TEST: whether it belongs to TIER, which is "quick", "rest", or empty for both.
in_tier() {
	local pattern tier=rest

	for pattern in "${file_quick_tests[@]}"; do
		# shellcheck disable=SC2053
		[[ $1 != $pattern ]] || tier=quick
	done
	[[ ${TIER:-$tier} == "$tier" ]]
}

# chosen_tests PATTERN: the names that it selects. "*" leaves the long ones out, unless LONG is set.
chosen_tests() {
	local name

	for name in $(list_tests "$1"); do
		[[ ${LONG-} || $1 != '*' || $file_long_tests != *" $name "* ]] || continue
		[[ $1 != '*' ]] || in_tier "$name" || continue
		# shellcheck disable=SC2053
		[[ $name != $1 && $name != test_$1 ]] || echo "$name"
	done
}

# load_test_file FILE: once in a shell.
load_test_file() {
	TEST_FILE=$1
	file_of_tests=$1
	file_kernels=' default '
	file_quick_tests=()
	short_tests=()
	file_long_tests=' '
	file_kernel_tests=' '
	declare -gA limits_s=([file]=60)
	# shellcheck source=/dev/null
	. "$1"
}
