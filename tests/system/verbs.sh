# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The GoogleTest programs in tests/verbs: a process for each suite or, when a
# pattern chooses among them, for each case. soak.sh, failslab.sh and strict.sh run the suites that need more.
runs_on default debug latest arm64
time_limit 300
quick_tests '*'

suites=$PROGRAMS/tests/verbs

set_up_file() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	echo 1000000 >/proc/sys/vm/max_map_count
	modprobe softib hcas=2 ports=2
	cat >partitions.conf <<-END
		Default=0x7fff: ALL=full;
		mixed=0x0001: $(port_guid_of softib0)=full, $(port_guid_of softib1)=limited;
		limited=0x0002: ALL=limited;
	END
	start_sm softib0 --lmc 1 --Pconfig "$PWD/partitions.conf"
	wait_active
}

list_tests() {
	local program filter='-Soak.*:Failslab.*:Strict.*'

	[[ $KERNEL != debug ]] || filter+=':*/Program.*'
	# Filling a device is a long test, and too long on a kernel that checks each access.
	[[ $KERNEL != debug && ($LONG || $1 != '*') ]] || filter+=':Capacity.*'
	for program in "$suites"/*; do
		[[ -f $program && -x $program ]] || continue
		"$program" --gtest_list_tests --gtest_filter="$filter" |
			awk -v program="${program##*/}" -v pattern="$1" '
			/^[^ ]+\.( |$)/ { suite = program "/" $1; if (pattern == "*") print suite "all" }
			/^ / && pattern != "*" { print suite $1 }'
	done
}

run_test() {
	local filter=${1#*/} status=0

	"$suites/${1%%/*}" --gtest_filter="${filter/%.all/.*}" | tee "$STATE/verbs.log" || status=$?
	expect_match "$(<"$STATE/verbs.log")" '^\[ RUN '
	gtest_results "$TEST_PREFIX:" "$status" <"$STATE/verbs.log" >&3
	((status == 0)) || fail "exit status $status"
}
