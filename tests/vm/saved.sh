# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# What outlasts a VM: a saved scenario, and the files and the command of the last release.
# shellcheck source=../harness/vm.sh
. "$TOP/tests/harness/vm.sh"

RELEASE=e55e615

# in_new_vm [OPTION...]: runs standard input as a script, on a subnet.
in_new_vm() {
	cat >script
	"$TOP/tools/vm/softib-vm" "${VM_OPTIONS[@]}" --timeout 200 --share . "$@" -- \
		bash -euo pipefail script </dev/null
}

test_a_scenario_is_restored_in_a_new_vm_and_repaired() {
	in_new_vm --no-sm <<-'END'
		softib generate fat-tree --radix 4 | softib up - --mtu 2048 --attach host1=mlx5_0,host8=ib.8
		softib link spine1/2 down
		softib link spine1 down
		softib fault leaf1/4 --width 1x
		softib counter leaf1/1 SymbolErrorCounter+=1000/s
		softib wait --timeout 60
		softib fault host5 --loss 100% --seed 7
		softib save --all outage.topo
		softib show | sed -n '/TROUBLE/,$p' >before
	END
	in_new_vm --topology outage.topo <<-'END'
		softib show | sed -n '/TROUBLE/,$p' >after
		softib save --all again.topo
		ibv_devinfo >devices
		softib counter leaf1/1 >counters
		softib link spine1 up 2>stays
		softib link spine1 up 2>nothing
		softib link spine1/2 up
		softib fault --clear
		softib wait --timeout 60
		softib ping mlx5_0 spine1
		ibnetdiscover >repaired.topo
		softib load outage.topo --update >update
		softib show | sed -n '/TROUBLE/,$p' >updated
		stdbuf -oL ibsim -s -n outage.topo >ibsim.out 2>&1 &
		until grep -q ready ibsim.out; do kill -0 $!; sleep 0.1; done
		LD_PRELOAD=$(find /usr/lib* -maxdepth 3 -name libumad2sim.so) ibnetdiscover >simulated.topo
	END
	expect_match "$(<before)" 'pulled by the drain of spine1$' 'loss 100%, seed 7$' 'to 1xHDR'
	diff before after
	diff before updated
	diff <(grep '^# softib' outage.topo) <(grep '^# softib' again.topo)
	expect_match "$(<devices)" 'hca_id:.mlx5_0' 'hca_id:.ib\.8' 'max_mtu:.*2048'
	expect_match "$(<counters)" '^SymbolErrorCounter:\.+[1-9]'
	expect_match "$(<stays)" '^softib: spine1/2 stays pulled.*`softib link spine1/2 up`'
	expect_match "$(<nothing)" '^softib: nothing to plug'
	expect_match "$(<update)" '^Drain spine1$' '^Updated: 4 settings changed$'
	expect_equal "$(grep -c '^\[' repaired.topo simulated.topo | xargs)" 'repaired.topo:32 simulated.topo:32'
}

# Prints the path of that release's command.
build_released_command() {
	local dir=$BUILD/$RELEASE

	if [[ ! -x $dir/build/tools/softib/softib ]]; then
		mkdir -p "$dir"
		git -C "$TOP" archive $RELEASE | tar -x -C "$dir"
		install_for_programs
		cmake -S "$dir" -B "$dir/build" -G Ninja -DBUILD_TESTING=OFF -DCMAKE_CXX_FLAGS_RELEASE=-O0
		run_ninja "$dir/build" softib
	fi >&2
	echo "$dir/build/tools/softib/softib"
}

test_the_released_command_works_with_this_module() {
	local old

	git -C "$TOP" cat-file -e "$RELEASE^{commit}" 2>/dev/null || skip "this clone lacks $RELEASE"
	[[ ! $CROSS ]] || skip "it is built only for the host's architecture"
	old=$(build_released_command)
	cp "$TOP/tests/cli/samples/released.topo" .
	in_new_vm --no-sm --topology released.topo --env "OLD=$old" <<-'END'
		softib save | cmp - released.topo
		"$OLD" up released.topo --attach host1,host3
		"$OLD" attach host4
		"$OLD" detach host4
		"$OLD" link spine1 down
		"$OLD" link leaf1/4 down
		"$OLD" show >broken
		"$OLD" link spine2 up
		"$OLD" link spine1 up
		"$OLD" wait --timeout 60s
		# Its own does not wait for routes.
		softib wait --timeout 60
		"$OLD" capture softib0 -w ping.pcap -c 2 2>capture &
		until grep -qs capturing capture; do kill -0 $!; sleep 0.1; done
		"$OLD" ping host1 host3
		wait $!
		"$OLD" counter leaf1/1 SymbolErrorCounter=7
		"$OLD" counter leaf1/1 >counters
		"$OLD" fault host3 --loss 100%
		if "$OLD" ping host1 host3 --timeout 50ms; then exit 1; fi
		"$OLD" why >why
		"$OLD" cable spine1/4 --listen 127.0.0.1:4800 --peer 127.0.0.1:4801
		"$OLD" show --json >old.json
		softib show --json | jq -c --slurpfile old old.json '. as $new | $old[0] | tostream |
			select(length == 2) | . as [$path, $value] | select($new | getpath($path) != $value)' >changed
		"$OLD" save | cmp - <(softib save)
	END
	expect_equal "$(grep -c 'pulled$' broken)" 3
	expect_equal "$(<changed)" ''
	expect_no_match "$(<old.json)" '"plugged": false'
	expect_match "$(cat counters why capture)" '^SymbolErrorCounter:\.+7$' 'lost a packet' '2 packets captured'
}
