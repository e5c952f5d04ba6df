# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Builds the module, in a directory of build/ for each kernel.

# shellcheck source=kernels.sh
. "$TOP/tools/vm/lib/kernels.sh"
# shellcheck source=programs.sh
. "$TOP/tools/vm/lib/programs.sh"

# module_sources FIND_ACTION...: acts on each file that Kbuild reads.
module_sources() (
	cd "$TOP" || exit
	find . \( -path ./build -o -path ./.git \) -prune -o -type f \
		\( -path ./Kbuild -o -path './tools/kbuild/*' -o -path './include/*' -o \
		-path './drivers/*' -o -path './tests/kunit/*' \) ! -name '.*' ! -name '*.o' "$@"
)

# sources_digest FIND_TEST...
sources_digest() {
	module_sources "$@" -print0 | LC_ALL=C sort -z | (cd "$TOP" && xargs -0r sha256sum) | digest
}

# Kbuild writes objects beside their sources, so it is given a tree of links.
link_sources() {
	mkdir -p "$1"
	find "$1" -type l -delete
	module_sources -printf '%h\0' | sort -zu | (cd "$1" && xargs -0 mkdir -p)
	# shellcheck disable=SC2016
	module_sources -print0 | xargs -0 bash -c \
		'for file in "${@:3}"; do ln -s "$1/${file#./}" "$2/$file"; done' link "$TOP" "$1"
}

# kbuild DIR ARGUMENT...: runs the kernel's make on a tree of links. The VM's modules have no
# debugging information, which takes time to make.
kbuild() {
	local dir=$1 alias

	install_packages host-module
	install_kernel_compiler
	# Kbuild can't take a space in a path.
	if [[ $dir == *[^[:alnum:]/._+-]* ]]; then
		alias=$CACHE/aliases/$(digest <<<"$dir")
		mkdir -p "${alias%/*}"
		ln -sfn "$dir" "$alias"
		dir=$alias
	fi
	with_kernel_tools env -u MAKEFLAGS make -s -j "$JOBS" -C "$KERNEL_DIR/build" M="$dir" \
		"SOFTIB_WERROR=$WERROR" KCFLAGS=-g0 CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}" >&2 </dev/null
}

# stage_dependencies DIR: unpacked copies of the modules that softib needs, as unpacking is slow to emulate.
stage_dependencies() {
	local module name

	while read -r module; do
		name=${module##*/}
		unpack_module "$KERNEL_DIR/modules/$module" >"$1/${name%.*}" || die "could not unpack $module"
	done < <(grep -Eo '^kernel/[^:]*/(ib_core|ib_uverbs|ib_umad|(ip6_)?udp_tunnel)\.ko\.[a-z]+' \
		"$KERNEL_DIR/modules/modules.dep")
}

# stage_modules OBJECTS ROOT: makes the VM's /lib/modules/RELEASE, under ROOT.
stage_modules() {
	local stage=$2/lib/modules/$KERNEL_RELEASE index

	mkdir -p "$stage/updates"
	ln -sfn "$KERNEL_DIR/build" "$stage/build"
	ln -sf "$KERNEL_DIR"/modules/{kernel,modules.order,modules.builtin{,.modinfo}} "$stage"
	rm -f "$stage"/updates/*
	cp "$1"/*.ko "$stage/updates"
	stage_dependencies "$stage/updates"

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

kernel_has_kunit() {
	grep -q '^CONFIG_KUNIT=' "$KERNEL_DIR/build/.config"
}

# compile_module OBJECTS [MAKE_ARGUMENT...]
compile_module() {
	say "building softib.ko for $KERNEL_NAME${CROSS:+ on $GUEST_ARCH}"
	if [[ ${WITH_KUNIT-} ]] && ! kernel_has_kunit; then
		fetch_kernel_source "$KERNEL_NAME"
		set -- "$@" "SOFTIB_KUNIT_SOURCE=$KERNEL_SOURCE"
	fi
	link_sources "$1"
	kbuild "$@" || die "the module did not build"
}

# keep_modules OBJECTS STATE: for other checkouts and installed copies. The oldest make room.
keep_modules() {
	local built=$KERNEL_DIR/built new

	mkdir -p "$built"
	new=$(mktemp -d "$built/.XXXXXX")
	cp "$1"/*.ko "$new"
	mv -T "$new" "$built/$2" 2>/dev/null || rm -rf "$new"
	find "$built" -mindepth 1 -maxdepth 1 -printf '%T@ %p\n' | sort -rn | tail -n +21 |
		cut -d ' ' -f 2- | xargs -r rm -rf
}

# A state names the sources of a build. One with the KUnit tests serves for one without them.
update_module() {
	local dir=$GUEST_BUILD/$KERNEL_NAME state kept

	state=$(digest <<<"$KERNEL_DIR $KERNEL_RELEASE $(sources_digest ! -path './tests/*')")
	if [[ ${WITH_KUNIT-} ]] || { [[ ! $INSTALLED ]] && kernel_has_kunit; }; then
		state+=-$(sources_digest -path './tests/*')
	fi
	[[ $# == 0 && -f $dir/state && $(<"$dir/state") == "$state"* ]] && return

	mkdir -p "$dir/obj"
	rm -f "$dir/state" "$dir"/obj/*.ko
	kept=("$KERNEL_DIR/built/$state"*)
	if [[ $# == 0 && -d ${kept[0]} ]]; then
		cp "${kept[0]}"/*.ko "$dir/obj"
	else
		compile_module "$dir/obj" "$@"
		(($#)) || keep_modules "$dir/obj" "$state"
	fi
	compgen -G "$dir/obj/*.ko" >/dev/null || return 0
	stage_modules "$dir/obj" "$dir/root"
	(($#)) || echo "$state" >"$dir/state"
}

# build_module [MAKE_ARGUMENT...]: after fetch_kernel. WITH_KUNIT asks for the KUnit tests too.
build_module() {
	locked "$GUEST_BUILD/$KERNEL_NAME/lock" update_module "$@"
}

# install_for_vm KERNEL LIST...: all that a run will ask of the host, so that one message names it.
install_for_vm() {
	local lists=("${@:2}")

	[[ $INSTALLED && ! $CROSS ]] || mapfile -t -O ${#lists[@]} lists < <(command_lists)
	if has_apt && [[ $1 != host || $EUID == 0 ]]; then
		install_packages host-module "${lists[@]}"
	fi
	has_apt && [[ $1 != host ]] || require_host "${lists[@]}"
}
