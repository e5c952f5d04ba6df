# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The module and "softib run", side by side in one VM, must give the same answers.
time_limit 180

test_both_hosts_have_the_same_default_fabric() {
	modprobe softib
	diff <(softib show --json) <(softib run --no-sm -- softib show --json)
	diff <(ibnetdiscover -f | grep -v '^#') <(softib run --no-sm -- ibnetdiscover -f | grep -v '^#')
}

test_both_hosts_answer_the_same_mads_alike() {
	local seed seeds=(1) client=(python3 -B "$TOP/tests/system/seeded_mads.py")

	[[ ! $LONG ]] || seeds+=(2 3 4)
	cat >fabric.topo <<-'END'
		Switch 8 "near"
		[1] "one"[1]
		[2] "far"[1]
		[3] "two"[1]

		Switch 8 "far"
		[1] "near"[2]
		[2] "three"[1]

		Hca 1 "one"
		[1] "near"[1]

		Hca 1 "two"
		[1] "near"[3]

		Hca 2 "three"
		[1] "far"[2]
	END
	modprobe softib hcas=0
	for seed in "${seeds[@]}"; do
		softib load fabric.topo --attach one,two
		"${client[@]}" "$seed" >module
		softib run fabric.topo --attach one,two --no-sm -- "${client[@]}" "$seed" >native
		diff module native
		expect_match "$(<native)" 'answered, status 0000' 'answered, status 000c' 'answered, status 801c' \
			'timed out' 'not sent'
	done
}
