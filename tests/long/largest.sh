# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Takes minutes, so "make test" leaves it out. Run it with: tests/run tests/long/largest.sh
time_limit 1200

test_data_crosses_a_cluster_of_5000_nodes() {
	need_shared
	modprobe softib hcas=0
	softib load "$SHARED/topologies/selene-compute.topo.gz" --attach 'luna-0001 mlx5_0,luna-0560 mlx5_0'
	start_sm softib0
	wait_active
	# Leaf, spine, core, spine, leaf.
	expect_equal "$(ibtracert "$(lid_of softib0)" "$(lid_of softib1)" | grep -c -- '-> switch')" 5
	expect_pingpong softib0 softib1 ibv_rc_pingpong -e -s 20000
}
