# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2016
# Runs the sessions that the README and the manual show.

# A line of an example that starts with "$ " is a command, with any here-document. Those after it are
# what it prints, in which "..." stands for any lines, or any text within one.
# The examples are reStructuredText's indented blocks and Markdown's console blocks.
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
	done < <(sed '/^```console$/,/^```$/ { /^```/! s/^/  /; }' "$1")
}

# expect_shown COMMAND OUTPUT SHOWN
expect_shown() {
	local pattern

	pattern=$(sed -E 's/[][\\.*^$+?(){}|]/\\&/g; s/^(\\\.){3}$/.*/; s/(\\\.){3}/[[:print:]]*/g' <<<"$3")
	[[ $2 =~ ^$pattern$ ]] || fail "\$ $1"$'\n'"$2"$'\n'"But the page shows:"$'\n'"$3"
}

# expect_session PAGE SHELL...: pastes the page's commands into that shell, and compares what they print.
expect_session() {
	local i

	read_page "$1"
	((${#COMMANDS[@]})) || fail "no commands in $1"
	# The shell that "softib run" starts reads on from the same pipe, as it would from a terminal.
	# Its status is the last command's, which a page may show to fail.
	for i in "${!COMMANDS[@]}"; do
		printf 'status=$?; cd %q; exec >output.%s 2>&1; (exit $status)\n%s\n' "$PWD" "$i" "${COMMANDS[i]}"
	done | env -u SOFTIB_RUN -u LD_PRELOAD SHELL=/bin/bash "${@:2}" || true
	for i in "${!COMMANDS[@]}"; do
		[[ -e output.$i ]] || fail "the shell ended before: ${COMMANDS[i]}"
		expect_shown "${COMMANDS[i]}" "$(<"output.$i")" "${OUTPUTS[i]}"
	done
}
