# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Builds under build/: the module in a directory for each kernel, the rest in build/host.

HOST_BUILD=$BUILD/host

# module_sources FIND_ACTION...: acts on each file that Kbuild reads.
module_sources() (
	cd "$TOP" || exit
	find . \( -path ./build -o -path ./.git \) -prune -o -type f \
		\( -path ./Kbuild -o -path './tools/kbuild/*' -o -path './include/*' -o \
		-path './drivers/*' -o -path './tests/kunit/*' \) ! -name '.*' ! -name '*.o' "$@"
)

# Kbuild writes objects beside their sources, so it is given a tree of links.
link_sources() {
	mkdir -p "$1"
	find "$1" -type l -delete
	module_sources -printf '%h\0' | sort -zu | (cd "$1" && xargs -0 mkdir -p)
	# shellcheck disable=SC2016
	module_sources -print0 | xargs -0 bash -c \
		'for file in "${@:3}"; do ln -s "$1/${file#./}" "$2/$file"; done' link "$TOP" "$1"
}

# kbuild DIR ARGUMENT...: runs the kernel's make on a tree of links.
kbuild() {
	local dir=$1 alias

	# Kbuild can't take a space in a path.
	if [[ $dir == *[^[:alnum:]/._+-]* ]]; then
		alias=$CACHE/aliases/$(digest <<<"$dir")
		mkdir -p "${alias%/*}"
		ln -sfn "$dir" "$alias"
		dir=$alias
	fi
	with_kernel_tools env -u MAKEFLAGS make -s -j "$JOBS" -C "$KERNEL_DIR/build" M="$dir" \
		SOFTIB_WERROR=1 "${@:2}" >&2 </dev/null
}

# stage_modules OBJECTS ROOT: makes the VM's /lib/modules/RELEASE, under ROOT.
stage_modules() {
	local stage=$2/lib/modules/$KERNEL_RELEASE module index

	mkdir -p "$stage/updates"
	ln -sfn "$KERNEL_DIR/build" "$stage/build"
	ln -sf "$KERNEL_DIR"/modules/{kernel,modules.order,modules.builtin{,.modinfo}} "$stage"
	rm -f "$stage"/updates/*
	for module in "$1"/*.ko; do
		objcopy --strip-debug "$module" "$stage/updates/${module##*/}"
	done

	# depmod reads every module of the kernel, which is slow; its result depends on this alone.
	index=$({
		echo "$KERNEL_DIR $KERNEL_RELEASE"
		kmod_tool modinfo "$stage"/updates/*.ko | grep -E '^(name|alias|depends|softdep):'
	} | digest)
	if [[ ! -f $2/index || $(<"$2/index") != "$index" ]]; then
		kmod_tool depmod -b "$2" "$KERNEL_RELEASE"
		echo "$index" >"$2/index"
	fi
}

update_module() {
	local dir=$BUILD/$1 state

	state=$({ echo "$KERNEL_DIR $KERNEL_RELEASE" && module_sources -printf '%p %s %T@\n'; } |
		sort | digest)
	[[ $# == 1 && -f $dir/state && $(<"$dir/state") == "$state" ]] && return

	say "building softib.ko for $1"
	rm -f "$dir/state"
	link_sources "$dir/obj"
	kbuild "$dir/obj" "${@:2}" || die "the module did not build"
	compgen -G "$dir/obj/*.ko" >/dev/null || return 0
	stage_modules "$dir/obj" "$dir/root"
	(($# > 1)) || echo "$state" >"$dir/state"
}

# build_module KERNEL [MAKE_ARGUMENT...]: after fetch_kernel.
build_module() {
	locked "$BUILD/$1/lock" update_module "$@"
}

# update_host TESTING TARGET...
update_host() {
	local settings=$HOST_BUILD/CMakeCache.txt

	# Tests need more packages than the command does, so they are off until first asked for.
	if [[ ! -f $HOST_BUILD/build.ninja ]] ||
		{ [[ $1 == ON ]] && ! grep -qx BUILD_TESTING:BOOL=ON "$settings"; }; then
		quietly cmake -S "$TOP" -B "$HOST_BUILD" -G Ninja -DBUILD_TESTING="$1" ||
			die "CMake could not configure the build"
	fi
	ninja -j "$JOBS" -C "$HOST_BUILD" "${@:2}" </dev/null |
		sed -uE '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2 ||
		die "the build in $HOST_BUILD failed"
}

# build_command [TARGET...]
build_command() {
	[[ ! $INSTALLED ]] || return 0
	install_packages host-build
	locked "$HOST_BUILD/lock" update_host OFF softib "$@"
}

# build_tests [TARGET...]
build_tests() {
	install_packages host-build
	install_packages host-test
	locked "$HOST_BUILD/lock" update_host ON "$@"
}
