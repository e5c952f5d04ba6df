# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# The commands that the README shows.
# shellcheck source=../harness/vm.sh
. "$TOP/tests/harness/vm.sh"
# shellcheck source=../harness/page.sh
. "$TOP/tests/harness/page.sh"

test_make_run_gives_the_session_that_the_readme_shows() {
	expect_session "$TOP/README.md" make -s -C "$TOP" run
}

test_make_demo_sends_data_across_the_switch() {
	expect_status 0 make -s -C "$TOP" demo
	expect_match "$(<out)" 'SUBNET UP' '^1000 iters in ' '^ +65536 +5000 ' '^== Done'
}

# The commands of the README's blocks and code spans, but for its session's.
shown_commands() {
	sed '/^```console$/,/^```$/d' "$TOP/README.md" >readme
	sed -n '/^```/,/^```$/ { /^```/d; s/ *#.*//p; t; p; }' readme
	grep -oE '`(sudo|make|softib|softib-vm) [^`]+`' readme | tr -d '`'
}

test_each_command_of_the_readme_has_a_test() {
	local command
	# The file that runs it, and the line by which it does.
	local -A run_by=(
		['make run']='tests/vm/readme.sh ^\s+expect_session .* make .* run$'
		['make demo']='tests/vm/readme.sh ^\s+expect_status 0 make .* demo$'
		['make test']='.ci/run ^\s+run_target 0 test$'
		['sudo make install']='tests/vm/softib_vm.sh ^\s+make .* install '
	)

	shown_commands >commands
	expect_match "$(<commands)" '^make test$'
	while read -r command; do
		[[ ${run_by[$command]-} ]] || fail "no test runs the README's '$command'"
		grep -Eq "${run_by[$command]#* }" "$TOP/${run_by[$command]%% *}" ||
			fail "${run_by[$command]%% *} no longer runs '$command'"
	done <commands
}
