# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# softib-vm as its users have it: installed, away from the checkout.
# shellcheck source=../harness/vm.sh
. "$TOP/tests/harness/vm.sh"
long_tests test_ci_recipe_runs_a_command_on_a_subnet test_without_apt_it_boots_the_hosts_kernel \
	test_strict_passes_a_sound_program_and_watches_every_node

# A fixed prefix, so that what softib-vm builds is there for the next test.
prefix=$BUILD/prefix

install_softib() {
	make -s -C "$TOP" install PREFIX="$prefix"
}

softib_vm() {
	"$prefix/bin/softib-vm" "${VM_OPTIONS[@]}" --timeout 300 "$@"
}

test_install_stays_under_destdir_and_uninstall_empties_it() {
	local sources

	make -s -C "$TOP" install DESTDIR="$PWD/a stage" PREFIX=/opt/ib
	expect_equal "$(ls 'a stage') $(ls 'a stage/opt')" 'opt ib'
	expect_output '^Usage: softib-vm' 'a stage/opt/ib/bin/softib-vm' --help
	expect_output '^Switch' 'a stage/opt/ib/bin/softib' generate fat-tree --radix 4
	sources=('a stage'/opt/ib/src/softib-*)
	ls "${sources[0]}"/{dkms.conf,Kbuild} 'a stage'/opt/ib/share/man/man8/softib{,-vm}.8
	expect_equal "$(grep -rlI "$TOP" 'a stage' || true)" ''

	make -s -C "$TOP" uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/ib
	expect_equal "$(find 'a stage' ! -type d)" ''
	expect_failure 'PREFIX must be an absolute path' make -s -C "$TOP" install PREFIX=here
}

# A port that nothing on this machine uses.
free_port() {
	local port=$((20000 + RANDOM % 10000))

	while grep -qs ":$(printf %04X $port) " /proc/net/tcp{,6}; do
		((++port))
	done
	echo $port
}

test_program_runs_on_a_live_subnet_and_can_be_scraped() {
	local port vm status=0

	install_softib
	port=$(free_port)
	"$prefix/bin/softib" generate fat-tree --radix 4 >lab.topo
	cat >my-tests <<-END
		#!/bin/sh -e
		prometheus-node-exporter --web.listen-address 127.0.0.1:$port \\
			--collector.disable-defaults --collector.infiniband 2>/dev/null &
		{ ibstat; ip address; nproc; grep MemTotal /proc/meminfo; } >report
		cat /proc/sys/kernel/randomize_va_space >random
		until netstat -ltn | grep -q :$port; do sleep 0.2; done
		touch ready
		read -r line
		exit 7
	END
	chmod +x my-tests
	mkfifo input
	softib_vm --topology lab.topo --attach 3 --ipoib --memory 1G --cpus 1 --forward "$port" \
		--share . -- ./my-tests <input &
	vm=$!
	exec 4>input
	until [[ -e ready ]]; do
		kill -0 $vm
		sleep 0.2
	done

	expect_equal "$(grep -h ":$(printf %04X "$port") .* 0A " /proc/net/tcp{,6} | awk '{ print $2 }')" \
		"0100007F:$(printf %04X "$port")"
	exec 5<>"/dev/tcp/127.0.0.1/$port"
	printf 'GET /metrics HTTP/1.0\r\n\r\n' >&5
	expect_output '^node_infiniband_state_id\{device="softib2",port="1"\} 4$' cat <&5
	echo >&4
	wait $vm || status=$?
	expect_equal $status 7
	expect_equal "$(<random)" 2
	expect_equal "$(grep -c 'State: Active' report)" 3
	expect_match "$(<report)" 'inet 198\.18\.0\.3/' '^1$' '^MemTotal: +[0-9]{6} kB'
}

# The command succeeds, whatever its program does.
test_strict_prints_mistakes_and_fails_the_run() {
	install_softib
	build_tests verbs_test
	expect_status 123 softib_vm --strict --seed 3 -- sh -c '"$0" --gtest_filter="$1"; softib show' \
		"$PROGRAMS/tests/verbs/verbs_test" 'Wrong/*NeverSignals*'
	expect_match "$(<out)" 'strict, with seed 3$'
	expect_match "$(<err)" '--strict has seen mistakes:$' '"verbs_test" .* 16 unsignalled requests'
}

# tests/system/strict_hpc.sh says what is wrong with these puts.
test_strict_passes_a_sound_program_and_watches_every_node() {
	install_softib
	expect_status 0 softib_vm --strict -- ibv_devinfo
	expect_no_match "$(<err)" mistake
	expect_status 123 softib_vm --strict --seed 3 --nodes 2 -- bash -ec '
		export UCX_TLS=rc_v UCX_NET_DEVICES=softib0:1
		softib-on node1 softib show
		ucx_perftest </dev/ptmx &
		until ss -Hltn "sport = 13337" | grep -q .; do sleep 0.2; done
		softib-on node1 "UCX_TLS=rc_v ucx_perftest node0 -t ucp_put_bw -s 65536 -n 100 </dev/ptmx"'
	expect_match "$(<out)" 'strict, with seed 3$'
	expect_match "$(<err)" '--strict has seen mistakes on node1:$'
}

test_bad_input_is_named_before_a_vm_boots() {
	install_softib
	expect_status 2 softib_vm --seed 3 -- true
	expect_match "$(<err)" '--seed needs --strict'
	printf 'Switch 4 "s"\n[9] "h"[1]\nHca 1 "h"\n' >bad.topo
	expect_status 1 softib_vm --topology bad.topo -- true
	expect_match "$(<err)" 'bad.topo:2: port 9'
	expect_status 2 softib_vm --topology missing.topo -- true
	expect_match "$(<err)" "cannot read the file 'missing.topo'"
	expect_status 2 softib_vm --topology bad.topo --nodes 2 -- true
	expect_match "$(<err)" 'takes no --topology'

	cp bad.topo dump
	expect_status 2 "$prefix/bin/softib-vm" --ipoib bad.topo -- ibstat -l
	expect_match "$(<err)" 'did you mean .softib-vm --ipoib --topology bad.topo -- ibstat -l.\?$'
	expect_status 2 "$prefix/bin/softib-vm" dump
	expect_match "$(<err)" 'did you mean .softib-vm --topology dump.\?$'
	touch script
	expect_status 2 softib_vm -- ./script
	expect_match "$(<err)" "'./script' is not executable"
	expect_equal "$(softib_vm --version)" "$("$prefix/bin/softib" --version)"
}

# seconds_of TIME
seconds_of() (
	# shellcheck source=../../tools/vm/lib/options.sh
	. "$TOP/tools/vm/lib/options.sh"
	set_timeout "$1"
	echo "$timeout_s"
)

test_a_timeout_is_spelled_as_for_softib() {
	local time

	for time in 90 090.0 90s 1.5m .025h 90000ms 90000000us; do
		expect_equal "$(seconds_of $time)" 90
	done
	expect_equal "$(seconds_of 500ms)" 0.5
}

test_ci_recipe_runs_a_command_on_a_subnet() {
	PREFIX=$PWD/local expect_status 0 "$TOP/Documentation/recipes/ci" "file://$TOP" \
		sh -ec 'ibv_devinfo >devices; ip address show ib1'
	expect_equal "$(grep -c PORT_ACTIVE devices)" 2
	expect_match "$(<out)" 'inet 198\.18\.0\.2/'
	rm -rf "$CACHE/builds/$(digest <<<"$PWD/local/share/softib")"
}

# In a private mount namespace, /usr gets a kernel, QEMU and rdma-core, and loses apt.
without_apt() {
	mkdir -p upper work
	unshare --mount bash -ec '
		mount -t overlay -o "lowerdir=$1/usr:$2/usr:/usr,upperdir=upper,workdir=work" usr /usr
		mkdir etc && cp -a /etc/. "$2/etc/." etc && mount --bind etc /etc
		mount --bind "$1/boot" /boot
		rm /usr/bin/apt* /usr/bin/dpkg*
		exec "${@:3}"' bash "$KERNEL_DIR/root" "$TREE" "$@"
}

test_without_apt_it_boots_the_hosts_kernel() {
	has_apt || skip "every test here does"
	unshare --mount true || skip "this takes the right to mount"
	install_softib
	fetch_kernel oldest
	XDG_CACHE_HOME=$PWD/cache expect_status 0 without_apt "$prefix/bin/softib-vm" --timeout 300 -- \
		sh -ec 'uname -r; ibv_devinfo'
	expect_equal "$(head -n 1 out)" "$KERNEL_RELEASE"
	expect_equal "$(grep -c PORT_ACTIVE out)" 2
	expect_equal "$(cd cache/softib && echo */)" "builds/ $SYSTEM-$HOST_ARCH/ host-tools/"
	expect_equal "$(ls "cache/softib/$SYSTEM-$HOST_ARCH")" kernels
}
