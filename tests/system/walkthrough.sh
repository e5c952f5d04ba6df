# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# The manual's sessions, pasted into a shell; and the pictures that need a live fabric.
# shellcheck source=../harness/page.sh
. "$TOP/tests/harness/page.sh"
runs_on native

test_the_walkthrough_prints_what_the_page_shows() {
	local picture

	expect_session "$TOP/Documentation/walkthrough.rst" bash
	for picture in load.png path.png; do
		expect_equal "$(head -c 4 $picture | tail -c 3)" PNG
	done
}

test_the_routes_page_prints_what_it_shows() {
	expect_session "$TOP/Documentation/routes.rst" bash
}

test_the_timing_page_prints_what_it_shows() {
	expect_session "$TOP/Documentation/timing.rst" bash
}

test_draw_shows_a_credit_loop_and_fails_if_there_is_none() {
	expect_failure 'no credit loop to draw' softib draw --loop
	softib generate torus --dims 6 >ring.topo
	softib run ring.topo -- softib draw --loop >loop.dot
	expect_match "$(<loop.dot)" 'A credit loop of 6 cables'
	expect_equal "$(grep -c dir=forward loop.dot)" 6
}

test_draw_follows_a_path_as_far_as_it_goes() {
	softib generate fat-tree --radix 4 >tree.topo
	softib run tree.topo -- sh -ec '
		softib draw --path host1 host8 >whole.dot
		softib draw --load --around leaf1 >load.dot
		dump_fts >tables'
	expect_match "$(<whole.dot)" 'host1 to host8: 3 switches, SL 0'
	expect_equal "$(grep -c dir=forward whole.dot)" 4
	expect_match "$(<load.dot)" 'Paths on the busiest cable' '>\[3\]—\[1\], 6 paths<'

	sed -Ei "/^Unicast.*spine/,/valid lids/{/'host8'/d}" tables
	printf 'routing_engine file,no_fallback\nlfts_file tables\n' >file.conf
	softib run tree.topo --no-sm -- sh -ec '
		opensm --once -F file.conf >/dev/null
		softib draw --path host1 host8 >lost.dot'
	expect_match "$(<lost.dot)" 'host1 does not reach host8' 'spine[12]<br/>.*lost here' 'has no entry for LID'
	expect_equal "$(grep -c dir=forward lost.dot)" 2
}
