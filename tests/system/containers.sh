# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A device that belongs to one network namespace, used there without privilege.
# shellcheck source=../harness/workload.sh
. "$TOP/tests/harness/workload.sh"

tear_down_file() {
	[[ ! -e /run/netns/box ]] || recipe container down
	unload ib_ipoib
}

# pingpong_with_box: the server runs in the container.
pingpong_with_box() {
	recipe container run ibv_rc_pingpong -d softib1 -c -n 100 &
	eventually prints LISTEN ss -N box -Htln
	ibv_rc_pingpong -d softib0 -c -n 100 192.0.2.2 && wait $!
}

rping_with_box() {
	recipe container run rping -s -a 192.0.2.2 -V -S 60000 -C 10 &
	eventually prints LISTEN on box rdma resource show cm_id
	rping -c -a 192.0.2.2 -V -S 60000 -C 10 && wait $!
}

test_unprivileged_user_has_a_device_to_itself() {
	start_subnet
	modprobe rdma_ucm
	recipe container up
	expect_equal "$(ibstat -l)" softib0
	expect_equal "$(recipe container run ibv_devinfo -l | xargs)" '1 HCA found: softib1'
	expect_output '^CapEff:\s+0+$' recipe container run cat /proc/self/status

	expect_crossing 409600 409600 pingpong_with_box
	expect_no_match "$OUTPUT" 'invalid data'
	expect_crossing 600000 600000 rping_with_box
	expect_failure "Couldn't register MR" recipe container run ibv_rc_pingpong -s $((16 << 20))

	recipe container down
	wait_active softib1
	expect_crossing 409600 409600 expect_pingpong softib1 softib0 ibv_rc_pingpong
}
