# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Dumps of real clusters, as ibnetdiscover finds them again. The samples are optional.
time_limit 180
long_tests test_ibnetdiscover_dumps test_port_lists test_the_largest_dump

set_up_file() {
	modprobe softib hcas=0
}

# Each port's line of a dump as "NODE[PORT] PEER[PORT]", read without softib's help.
cable_ends() {
	awk -F '"' '
		/^(Switch|Ca|Rt)/ { node = $2 }
		/^\[[0-9]/ {
			print node substr($1, 1, index($1, "]")), $2 substr($3, 1, index($3, "]"))
			print $2 substr($3, 1, index($3, "]")), node substr($1, 1, index($1, "]"))
		}' | sort -u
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

test_an_extended_speed_needs_no_base_speed() {
	need_shared
	# Both ends of the cables of the first two hosts.
	sed -E '/^\[.*ff08c4321664e96\)/s/s=4/s=0/; /^\[.*ff08c43217299f2\)/{s/4xHDR/4xNDR/; s/e=4/e=8/}' \
		"$SHARED/topologies/full-info.topo" >changed.topo
	expect_equal "$(grep -c ' s=0 ' changed.topo) $(grep -c 'NDR .* e=8' changed.topo)" '2 2'
	expect_output '^Loaded 8 switches, 11 CAs, 18 cables$' softib load changed.topo
	expect_output '4X HDR' cat "$(port_dir softib0)/rate"
	expect_output '4X NDR' cat "$(port_dir softib1)/rate"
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
