# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Dumps of real clusters, as ibnetdiscover finds them again. The samples are optional.
runs_on native native-latest default
time_limit 180
slow_in_vm test_ibnetdiscover_dumps test_port_lists
long_tests test_the_largest_dump

set_up_file() {
	start_fabric hcas=0
}

# A dump's records, one to a line and sorted, since ibnetdiscover has its own order.
records() {
	awk '/^#/ { next } /^$/ { print record; record = ""; next } { record = record "|" $0 }
		END { print record }' | sort
}

# check_sample FILE: it loads with its true counts, ibnetdiscover agrees, and it saves.
check_sample() {
	local switches cas routers cables

	read -r _ switches cas routers cables < <(grep "^${1##*/}\s" "$SHARED/topologies/expected.tsv")
	softib load "$1" >/dev/null
	expect_equal "$(softib show --json | jq -c '[.switches, .cas, .routers, .cables]')" \
		"[$switches,$cas,$routers,$cables]"

	softib save saved.topo
	ibnetdiscover >found.topo 2>errors
	expect_equal "$(<errors)" ''
	if [[ $1 == */trimmed.ports ]]; then
		# Of its three islands, the first host can see one.
		switches=2 cas=2 cables=3
	else
		diff <(records <saved.topo) <(records <found.topo)
	fi
	expect_equal "$(grep -c ^Switch found.topo) $(grep -c ^Ca found.topo) $(grep -c '^\[' found.topo)" \
		"$switches $cas $((2 * cables))"
	[[ $1 != *.topo* ]] || diff <(gzip -dcf "$1" | cable_ends) <(cable_ends <found.topo)

	softib load saved.topo >/dev/null
	softib save | cmp - saved.topo
}

# check_samples PATTERN
check_samples() {
	local file

	need_shared
	for file in "$SHARED"/topologies/$1; do
		echo "checking $file"
		check_sample "$file"
	done
}

test_ibnetdiscover_dumps() {
	check_samples '*.topo'
}

test_port_lists() {
	check_samples '*.ports'
}

test_ibsim_net_files() {
	check_samples '*.net'
}

test_the_largest_dump() {
	check_samples '*.gz'
}

test_each_form_of_ibnetdiscover_output_loads_again() {
	local form

	softib generate dragonfly --groups 3 --switches-per-group 2 --speed FDR10 --width 12x >made.topo
	for form in -f -g -s; do
		softib load made.topo >/dev/null
		ibnetdiscover $form 2>&1 | softib load - >/dev/null
		diff <(softib save | records) <(records <made.topo)
	done
	ibnetdiscover -p | softib load - >out
	expect_match "$(<out)" '^Loaded 6 switches, 12 CAs, 18 cables$'
}

# A dump's port lines, with ids and all else that iblinkinfo doesn't print taken out.
named_cables() {
	awk -F '"' '
		/^(Switch|Ca)/ { node = $1 $4 }
		/^\[/ { sub(/\t*# /, "", $3); print node, $1, $3, $4, $5 }' | sort
}

test_iblinkinfo_and_lst_files_give_the_same_nodes_and_cables() {
	local form

	# The tools ask for FDR10 only on a device that they know to have it.
	softib load - --attach one >/dev/null <<-'END'
		speed=QDR
		vendid=0x2c9
		devid=0xc738
		Switch 36 "leaf" # "MF0;leaf:SX6036/U1"
		[1] "one"[1]
		[17] "two"[1] 1xSDR
		[26] "spine"[1] 12xFDR10
		[27] "spine"[2] 4xHDR
		vendid=0x2c9
		Switch 12 "spine"
		[3] "two"[2] 8xDDR
		[10] "twin1"[1] 4xEDR
		[11] "twin2"[2] 4xFDR
		devid=0x1003
		Hca 1 "one"
		Hca 2 "two"
		Hca 1 "twin1" # "a twin"
		Hca 2 "twin2" # "a twin"
	END
	iblinkinfo >early.out
	softib save | named_cables >early.cables
	start_sm softib0
	iblinkinfo >plain.out
	iblinkinfo --line >line.out
	iblinkinfo --additional | sed 's/^/node1: /' >pdsh.out
	cp "$STATE/opensm-softib0/opensm-subnet.lst" .
	stop_sm
	softib save >live.topo
	named_cables <live.topo >live.cables
	expect_equal "$(wc -l <live.cables)" 14

	for form in plain.out line.out pdsh.out opensm-subnet.lst; do
		echo "checking $form"
		expect_equal "$(softib check $form 2>&1)" '2 switches, 4 CAs, 7 cables'
		softib load $form >/dev/null
		softib save | named_cables | diff live.cables -
	done
	# The last has every GUID and id too.
	diff <(records <live.topo) <(softib save | records)
	softib load early.out >/dev/null
	softib save | named_cables | diff early.cables -
}

test_an_extended_speed_needs_no_base_speed() {
	need_shared
	# Both ends of the cables of the first two hosts.
	sed -E '/^\[.*ff08c4321664e96\)/s/s=4/s=0/; /^\[.*ff08c43217299f2\)/{s/4xHDR/4xNDR/; s/e=4/e=8/}' \
		"$SHARED/topologies/full-info.topo" >changed.topo
	expect_equal "$(grep -c ' s=0 ' changed.topo) $(grep -c 'NDR .* e=8' changed.topo)" '2 2'
	expect_output '^Loaded 8 switches, 11 CAs, 18 cables$' softib load changed.topo
	expect_output 'Rate: 200$' ibstat softib0
	expect_output 'Rate: 400$' ibstat softib1
}

test_an_unplugged_port_adds_no_cable_whatever_its_speed() {
	cat >lab.ports <<-END
		CA     2  1 0x0000000000000021 4x EDR - SW     1  1 0x0000000000000010 ( 'a' - 's' )
		SW     1  4 0x0000000000000010 4x SDR                                    's'
		SW     1  3 0x0000000000000010 4x QDR                                    's'
		SW     1  2 0x0000000000000010 4x ???                                    's'
	END
	expect_output '^Loaded 1 switch, 1 CA, 1 cable$' softib load lab.ports
	expect_equal "$(iblinkinfo | grep -c 'Down/ *Polling')" 3
}
