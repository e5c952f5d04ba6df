# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# "softib routes" on live tables, beside ibdmchk on OpenSM's dumps of the same ones.
# shellcheck source=../large_cluster.sh
. "$TOP/tools/bench/large_cluster.sh"

set_up() {
	write_topology
	start_softib cluster.topo --attach 1 --no-sm
	mapfile -t settings <softib.env
	# These flags ask for the dumps. A second sweep would rewrite them while they are being read.
	echo 'log_flags 0x43' >opensm.conf
	mkdir sm
	timeout 600 env OSM_CACHE_DIR=sm OSM_TMP_DIR=sm "${settings[@]}" \
		opensm --once -s 0 -f sm/log -F opensm.conf >/dev/null
}

# Its status is 1 if it finds a loop.
check_routes() {
	/usr/bin/time -q -f %M -o kib env "${settings[@]}" softib routes >report 2>/dev/null || true
	expect_output 'all are reachable' cat report
}

# Debian's build crashes once it has printed its verdict.
check_dumps() {
	(ibdmchk -s sm/opensm-subnet.lst -f sm/opensm.fdbs -m sm/opensm.mcfdbs >verdict || true) 2>/dev/null
	grep -Eq 'redit loops? (found|in routing)' verdict || fail "ibdmchk has no verdict: $(tail verdict)"
}

run_round() {
	sample routes softib seconds_for check_routes
	sample routes_memory softib awk '{ print $1 / 1024 }' kib
	sample routes ibdmchk seconds_for check_dumps
	expect_equal "$(grep -c '^No credit loop' report || true)" "$(grep -c 'no credit loops found' verdict || true)"
}

finish() {
	stop softib
}
