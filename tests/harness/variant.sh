# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Builds of the host's programs with another compiler or other sanitizers.
# shellcheck source=../../tools/vm/lib/packages.sh
. "$TOP/tools/vm/lib/packages.sh"

# build_variant NAME TARGETS CMAKE_OPTION...: in build/NAME.
build_variant() {
	install_packages host-build
	install_packages host-test
	[[ -f $BUILD/$1/build.ninja ]] || quietly cmake -S "$TOP" -B "$BUILD/$1" -G Ninja "${@:3}"
	# shellcheck disable=SC2086
	locked "$BUILD/$1/lock" quietly ninja -j "$JOBS" -C "$BUILD/$1" $2
}

# These sanitizers need addresses that a kernel with more random bits may give away.
without_aslr() {
	if setarch -R true 2>/dev/null; then
		setarch -R "$@"
	else
		"$@"
	fi
}
