# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# OpenSM's routing engines, each on a generated fabric that suits it.
long_tests test_dfsssp_on_a_torus test_torus_2qos_in_three_dimensions \
	test_torus_2qos_with_a_dimension_of_two test_minhop_on_a_dragonfly test_updn_on_a_two_level_fat_tree

# expect_routed ENGINE SWITCHES [OPENSM_ARGUMENT...]: reads a topology from standard input. Data
# passes between its first and its last host, across that many switches.
expect_routed() {
	local hosts log

	modprobe softib hcas=0
	cat >fabric.topo
	hosts=$(softib check fabric.topo --json | jq .hosts)
	softib load fabric.topo --attach "host1,host$hosts"
	# Without no_fallback, OpenSM would use minhop and still say SUBNET UP.
	start_sm softib0 -R "$1,no_fallback" "${@:3}"
	wait_active
	log=$(<"$(sm_log)")
	expect_match "$log" "$1 tables configured on all switches"
	expect_clean_sm_log
	expect_equal "$(ibtracert "$(lid_of softib0)" "$(lid_of softib1)" | grep -c -- '-> switch')" "$2"
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e -s 20000
}

test_minhop_on_a_dragonfly() {
	softib generate dragonfly --groups 3 --switches-per-group 2 | expect_routed minhop 4
}

test_updn_on_a_two_level_fat_tree() {
	softib generate fat-tree --radix 8 | expect_routed updn 3
}

test_ftree_on_a_three_level_fat_tree() {
	softib generate fat-tree --radix 4 --levels 3 | expect_routed ftree 5
}

test_dfsssp_on_a_torus() {
	softib generate torus --dims 5x5 | expect_routed dfsssp 3 --qos
}

# expect_torus_routed DIMENSIONS SWITCHES
expect_torus_routed() {
	softib generate torus --dims "$1" --conf torus.conf |
		expect_routed torus-2QoS "$2" --qos --torus_config "$PWD/torus.conf"
}

test_torus_2qos_in_three_dimensions() {
	expect_torus_routed 5x4x3 4
}

test_torus_2qos_on_the_default_torus() {
	expect_torus_routed 4x4 3
}

test_torus_2qos_with_a_dimension_of_two() {
	expect_torus_routed 6x2 3
}
