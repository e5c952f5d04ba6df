# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# OpenSM's routing engines, each on a generated fabric that suits it.
runs_on native default
time_limit 240 test_the_other_engines_on_a_two_level_fat_tree test_the_file_engine_loads_the_tables_of_another
slow_in_vm test_dfsssp_on_a_torus test_torus_2qos_in_three_dimensions \
	test_torus_2qos_with_a_dimension_of_two test_minhop_on_a_dragonfly test_updn_on_a_two_level_fat_tree \
	test_the_other_engines_on_a_two_level_fat_tree test_the_file_engine_loads_the_tables_of_another

# expect_routed ENGINE SWITCHES [OPENSM_ARGUMENT...]: reads a topology from standard input. Data
# passes between its first and its last host, across that many switches.
expect_routed() {
	local hosts log

	start_fabric hcas=0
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
	expect_traffic softib0 softib1 -s 20000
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

test_the_other_engines_on_a_two_level_fat_tree() {
	local engine

	for engine in dnup dor sssp 'lash --qos' 'nue --qos'; do
		read -ra engine <<<"$engine"
		softib generate fat-tree --radix 4 | expect_routed "${engine[0]}" 3 "${engine[@]:1}"
		stop_sm
	done
}

test_the_file_engine_loads_the_tables_of_another() {
	softib generate fat-tree --radix 4 >tree.topo
	expect_routed ftree 3 <tree.topo
	dump_fts >tables
	stop_sm
	expect_routed file 3 -U "$PWD/tables" <tree.topo
	dump_fts | diff tables -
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
