# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# "softib routes", held against ibtracert, against ibdmchk's verdicts and against real packets.
runs_on native
time_limit 120
long_tests test_paths_of_the_largest_topology_equal_ibtracerts

# routed [OPENSM_ARGUMENT...]: reads a topology from standard input.
routed() {
	start_fabric hcas=0
	softib load - --attach 1 >/dev/null
	start_sm softib0 "$@"
	softib wait
}

# figure FILTER [ARGUMENT...]: from the JSON, whatever the status.
figure() {
	{ softib routes --json "${@:2}" 2>/dev/null || true; } | jq -c "$1"
}

host_lids() {
	softib show --json | jq '.nodes[] | select(.type == "ca") | .ports[] | select(.cable) | .lid'
}

# expect_paths_equal_ibtracerts FILE
expect_paths_equal_ibtracerts() {
	local lids from to i

	softib up "$1" --attach 1 >/dev/null
	mapfile -t lids < <(softib show --json |
		jq '.nodes[] | select(.type == "ca") | .ports[] | select(.state == "Active") | .lid')
	RANDOM=1
	for ((i = 0; i < 8; i++)); do
		from=${lids[RANDOM % ${#lids[@]}]} to=${lids[RANDOM % ${#lids[@]}]}
		expect_equal "$(figure '.paths[0].hops[] | [.port, .to.port]' "lid:$from" "lid:$to")" \
			"$(ibtracert "$from" "$to" | sed -nE 's/^\[([0-9]+)\] -> [^[]*\[([0-9]+)\].*/[\1,\2]/p')"
	done
}

test_paths_of_the_shared_topologies_equal_ibtracerts() {
	local file

	need_shared
	for file in "$SHARED"/topologies/*.{topo,net,ports}; do
		echo "$file"
		expect_paths_equal_ibtracerts "$file"
	done
}

test_paths_of_the_largest_topology_equal_ibtracerts() {
	need_shared
	expect_paths_equal_ibtracerts "$SHARED/topologies/selene-compute.topo.gz"
}

# expect_packets_agree LID...: a query of counters is data, and needs the way there and the way back.
# Prints the number of pairs that fail.
expect_packets_agree() {
	local from to there back lost=0

	for from; do
		for to; do
			((from < to)) || continue
			there=$(figure .unreachable --sl 0 "lid:$from" "lid:$to")
			back=$(figure .unreachable --sl 0 "lid:$to" "lid:$from")
			((lost += there + back)) || true
			if ((there + back == 0)); then
				perfquery -C "lid:$from" -t 5000 "$to" 1 >/dev/null
			else
				expect_failure failed perfquery -C "lid:$from" -t 10 "$to" 1
			fi
		done
	done
	expect_equal "$(figure .unreachable --sl 0)" $lost
	echo $lost
}

test_reachability_is_what_packets_do_after_seeded_cuts() {
	local lids lost round

	softib generate fat-tree --radix 4 | routed
	stop_sm
	mapfile -t lids < <(host_lids)
	RANDOM=7
	for round in 1 2 3; do
		softib link "leaf$((1 + RANDOM % 4))/$((3 + RANDOM % 2))" down
		lost=$(expect_packets_agree "${lids[@]}")
		((lost > 0 && lost < 56)) || fail "round $round lost $lost pairs"
	done
}

test_reachability_is_what_packets_do_with_a_wrong_entry() {
	local lids lost

	softib generate fat-tree --radix 4 | routed
	mapfile -t lids < <(host_lids)
	# On leaf2, the last host's LID goes to the port of another host.
	dump_fts | sed -E "/^Unicast.*leaf2/,/valid lids/s/^($(printf 0x%04x "${lids[7]}")) [0-9]+/\1 001/" >tables
	stop_sm
	start_sm softib0 -R file,no_fallback -U "$PWD/tables"
	expect_failure "the 2 hosts of leaf2 can't reach host8: no route" softib routes
	expect_output '^Cut off: no route to "host8"' softib show host8
	stop_sm
	lost=$(expect_packets_agree "${lids[@]}")
	expect_equal "$lost" 2
}

test_a_leaf_without_uplinks_is_named_by_routes_show_and_ping() {
	softib generate fat-tree --radix 8 | routed
	softib routes --json >before.json
	softib link leaf6/5-8 down
	softib wait
	expect_failure '^  the 4 hosts of leaf6 reach no others, and none reaches them: no cable, 224 pairs' \
		softib routes
	expect_output '^leaf6, 4 hosts +no cables lead to 28 of the 32 hosts' softib show
	expect_output '^Cut off: no cables lead to 28 of the 32 hosts' softib show host21
	expect_no_match "$(softib show host1)" 'Cut off'
	expect_failure 'no cables join them' softib ping host1 host21

	softib link leaf6/5 up
	softib wait
	softib routes >/dev/null
	expect_failure 'the routes got worse' softib routes --against before.json
	softib routes --json >degraded.json
	softib link leaf6/6-8 up
	softib wait
	stop_sm
	start_sm softib0
	expect_output '^Nothing got worse' softib routes --against degraded.json
}

test_partitions_that_opensm_sets_keep_pairs_apart() {
	echo 'Default=0x7fff: ALL=limited, SELF=full;' >partitions.conf
	softib generate fat-tree --radix 4 | routed -P "$PWD/partitions.conf"
	expect_equal "$(figure '[.unreachable, ([.groups[].reason] | unique)]')" '[42,["partition"]]'
}

# loops_under ENGINE [OPENSM_ARGUMENT...]: prints the lengths of the loops.
loops_under() {
	routed -R "$1,no_fallback" "${@:2}" >&2
	figure '[.credit_loops[] | length]'
	stop_sm
}

test_a_ring_can_deadlock_under_minhop_and_not_under_updn() {
	softib generate torus --dims 5 >ring.topo
	sed -nE '0,/^switchguid/s/^switchguid=(0x[0-9a-f]+).*/\1/p' ring.topo >root
	expect_equal "$(loops_under minhop <ring.topo)" '[5]'
	expect_failure '^A credit loop of 5 cables can deadlock' softib routes
	expect_equal "$(loops_under updn -a "$PWD/root" <ring.topo)" '[]'
}

test_a_torus_is_free_of_loops_only_by_the_sas_levels() {
	local engine

	softib generate torus --dims 5x5 --conf torus.conf >torus.topo
	for engine in torus-2QoS dfsssp; do
		routed -R "$engine,no_fallback" --qos --torus_config "$PWD/torus.conf" <torus.topo
		expect_output '^No credit loop' softib routes
		expect_failure '^A credit loop' softib routes --sl 0
		stop_sm
	done
	expect_failure "^softib: warning: SL 0 is assumed, as the SA can't be asked" softib routes
}
