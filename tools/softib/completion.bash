# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Bash completion for softib. Commands and options come from --help, and names from the fabric.

# Offers the lines of standard input that start with the current word.
_softib_offer() {
	local line word=${cur//\\/}

	while IFS= read -r line; do
		[[ $line != "${word#[\"\']}"* ]] || COMPREPLY+=("$(printf %q "$line")")
	done
}

_softib_help() {
	"${COMP_WORDS[0]}" "${path[@]}" --help 2>/dev/null
}

_softib_subcommands() {
	_softib_help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]*\) .*/\1/p'
}

# Descriptions and device names. Readline would split one with a colon, so that goes by its name.
_softib_nodes() {
	"${COMP_WORDS[0]}" show 2>/dev/null |
		sed -nE 's/^(.*[^ ]) +(CA|Switch|Router) +0x[0-9a-f]+( +[^ ]+){4} *(.*)/\1\n\4/p' |
		sed -E '/^$/d; s/^MF0;([^:]*):.*/\1/'
}

# Nodes, and after "NODE/" its ports that have a cable, or for "connect" those that have none.
_softib_ports() {
	local node=${cur//\\/}

	_softib_nodes
	[[ $node == */* ]] || return 0
	"${COMP_WORDS[0]}" show "${node%/*}" 2>/dev/null |
		NODE=${node%/*} awk -v command="${path[0]-}" '
			/^[1-9]/ && (NF > 4) != (command == "connect") { print ENVIRON["NODE"] "/" $1 }'
}

_softib_files() {
	compopt -o default 2>/dev/null
}

# What follows the -- of "run": a program, and then files.
_softib_command() {
	COMPREPLY=()
	[[ ${COMP_WORDS[COMP_CWORD - 1]} != -- ]] || _softib_offer < <(compgen -c -- "$cur" | sort -u)
	_softib_files
}

_softib_argument() {
	case ${path[0]-}:${#arguments[@]} in
	run:0 | up:0 | check:0 | load:0 | save:0 | draw:0) _softib_files ;;
	show:0 | pci:0 | fail:0 | attach:0 | detach:0) _softib_offer < <(_softib_nodes) ;;
	link:0 | fault:0 | counter:0 | capture:0 | cable:0 | why:0 | ping:[01] | wait:* | watch:0 | \
		connect:[01] | disconnect:0 | routes:[01])
		_softib_offer < <(_softib_ports)
		[[ ${COMPREPLY[0]-} == */* ]] || compopt -o nospace 2>/dev/null
		;;
	traffic:*) _softib_offer < <(_softib_nodes) && compopt -o nospace 2>/dev/null ;;
	link:1) _softib_offer <<<$'up\ndown' ;;
	counter:*)
		_softib_offer < <("${COMP_WORDS[0]}" counter "${arguments[0]//\\/}" 2>/dev/null | sed 's/:.*/=/')
		compopt -o nospace 2>/dev/null
		;;
	help:0) path=() && _softib_offer < <(_softib_subcommands) ;;
	*) _softib_offer < <(_softib_subcommands) ;;
	esac
}

_softib() {
	local cur=${COMP_WORDS[COMP_CWORD]} path=() arguments=() option='' word

	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if [[ $word == -- && ${path[0]-} == run ]]; then
			_softib_command
			return 0
		elif [[ $option ]]; then
			# The second word of --path is a node too.
			[[ $word == = ]] || if [[ $option == --path ]]; then option=--around; else option=''; fi
		elif [[ $word == -?* ]]; then
			[[ $word =~ ^--(json|clear|counts|ipoib|no-sm|version|update|dry-run|all|load|loop|pci|pci-ids|fall-off|strict|mistakes|timed|congestion)$ ]] || option=$word
		elif [[ ${#path[@]} == 0 || ${path[*]} == generate ]]; then
			path+=("$word")
		else
			arguments+=("$word")
		fi
	done

	COMPREPLY=()
	case $option:$cur in
	-o:* | --output:* | -w:* | --write:* | --conf:* | --sm-config:* | --against:*) _softib_files ;;
	--sm-node:*) _softib_offer < <(_softib_ports) ;;
	--speed:*) _softib_offer < <(printf '%s\n' SDR DDR QDR FDR10 FDR EDR HDR NDR) ;;
	--width:*)
		[[ ${path[0]} == pci ]] && word='x1 x2 x4 x8 x16' || word='1x 2x 4x 8x 12x'
		_softib_offer <<<"${word// /$'\n'}"
		;;
	--gen:*) _softib_offer < <(seq 6) ;;
	--mtu:*) _softib_offer < <(printf '%s\n' 256 512 1024 2048 4096) ;;
	--around:* | --path:*) _softib_offer < <(_softib_nodes) ;;
	--layout:*) _softib_offer < <(printf '%s\n' auto tiers groups matrix) ;;
	--hosts:*) [[ ${path[0]} != draw ]] || _softib_offer <<<$'auto\nshow\nfold' ;;
	:-*) _softib_offer < <(_softib_help | sed -nE 's/^  (-.,)?(--[a-z-]+).*/\2/p') ;;
	:*) _softib_argument ;;
	esac
	return 0
}

complete -F _softib softib
