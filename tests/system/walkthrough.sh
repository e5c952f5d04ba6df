# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# The manual's walk-through, pasted into a shell; and the pictures that need a live fabric.
runs_on native

# A line of an example that starts with "$ " is a command, with any here-document. Those after it are
# what it prints, in which "..." stands for any lines, or any text within one.
# Sets COMMANDS and OUTPUTS.
read_page() {
	local line open=''

	COMMANDS=() OUTPUTS=()
	while IFS= read -r line; do
		if [[ $open && ${COMMANDS[-1]} == *'<<EOF'* && ${COMMANDS[-1]} != *$'\nEOF' ]]; then
			COMMANDS[-1]+=$'\n'${line:2}
		elif [[ $line == '  $ '* ]]; then
			COMMANDS+=("${line:4}") OUTPUTS+=('') open=1
		elif [[ $open && (! $line || $line == '  '*) ]]; then
			OUTPUTS[-1]+=${line:2}$'\n'
		else
			open=''
		fi
	done <"$1"
}

# expect_shown COMMAND OUTPUT SHOWN
expect_shown() {
	local pattern

	pattern=$(sed -E 's/[][\\.*^$+?(){}|]/\\&/g; s/^(\\\.){3}$/.*/; s/(\\\.){3}/[[:print:]]*/g' <<<"$3")
	[[ $2 =~ ^$pattern$ ]] || fail "\$ $1"$'\n'"$2"$'\n'"But the page shows:"$'\n'"$3"
}

test_the_walkthrough_prints_what_the_page_shows() {
	local page=$TOP/Documentation/walkthrough.rst i picture

	read_page "$page"
	((${#COMMANDS[@]} > 20)) || fail "only ${#COMMANDS[@]} commands in $page"
	# The shell that "softib run" starts reads on from the same pipe, as it would from a terminal.
	for i in "${!COMMANDS[@]}"; do
		printf 'status=$?; exec >output.%s 2>&1; (exit $status)\n%s\n' "$i" "${COMMANDS[i]}"
	done | env -u SOFTIB_RUN -u LD_PRELOAD SHELL=/bin/bash bash
	for i in "${!COMMANDS[@]}"; do
		expect_shown "${COMMANDS[i]}" "$(<"output.$i")" "${OUTPUTS[i]}"
	done
	for picture in load.png path.png; do
		expect_equal "$(head -c 4 $picture | tail -c 3)" PNG
	done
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
