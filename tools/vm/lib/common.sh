# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Places, messages and locks, for every script that runs on the host.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
CACHE=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/softib")
JOBS=${JOBS:-$(nproc)}

# Progress goes to standard error: standard output belongs to the user's command.
say() {
	printf 'softib: %s\n' "$*" >&2
}

die() {
	say "$@"
	exit 1
}

usage_error() {
	say "$*; see $0 --help"
	exit 2
}

# A short hash of standard input.
digest() {
	sha256sum | cut -c1-16
}

# "make install" copies these scripts and the module's sources to PREFIX/share/softib.
if [[ -f $TOP/CMakeLists.txt ]]; then
	INSTALLED=''
	BUILD=$TOP/build
	SOFTIB=$BUILD/host/tools/softib/softib
else
	INSTALLED=yes
	BUILD=$CACHE/builds/$(digest <<<"$TOP")
	SOFTIB=${TOP%/*/*}/bin/softib
fi

# locked FILE COMMAND...: runs the command in a subshell that holds FILE's lock.
locked() (
	mkdir -p "${1%/*}" && exec {lock}>>"$1" || die "cannot write to ${1%/*}"
	if ! flock -n "$lock"; then
		say "waiting for another run, which holds $1"
		flock "$lock"
	fi
	"${@:2}"
)

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1 </dev/null) && return
	printf '%s\n' "$output" >&2
	return 1
}
