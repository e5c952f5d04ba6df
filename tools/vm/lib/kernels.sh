# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The VM's kernels. Each has a directory in the cache, holding:
#   release     what "uname -r" prints; written last, so it marks the rest complete
#   vmlinuz     the image
#   build       the tree that modules are built against
#   modules     its /lib/modules/RELEASE
#   initramfs   the modules needed to mount the root, named in loading order
#   toolchain   if the host's compiler won't do, the one that does

SOURCE_PACKAGE=linux-source-6.12
KERNEL_SOURCE=$CACHE/$SOURCE_PACKAGE
DEBUG_CONFIG=$TOP/tools/vm/debug.config

# shellcheck source=kernel_host.sh
. "$TOP/tools/vm/lib/kernel_host.sh"
# shellcheck source=kernel_latest.sh
. "$TOP/tools/vm/lib/kernel_latest.sh"

check_kernel_name() {
	case $1 in
	debian-6.12 | debian-6.1 | debug | latest | host) ;;
	*) usage_error "unknown kernel '$1'; choose debian-6.12, debian-6.1, debug, latest or host" ;;
	esac
}

# The kernel packages that a package depends on.
kernel_dependencies() {
	apt_tool apt-cache depends --important "$1" |
		awk '$1 == "Depends:" && $2 ~ /^linux-(image|headers|kbuild)-/ { print $2 }' | grep .
}

# download_kernel DIR FLAVOUR. Point releases come and go, so ask the meta packages.
download_kernel() {
	local image headers rest

	image=$(kernel_dependencies "linux-image-$2") &&
		headers=$(kernel_dependencies "linux-headers-$2" | grep headers) &&
		mapfile -t rest < <(kernel_dependencies "$headers" | grep -v image) &&
		download "$1" "$image" "$headers" "${rest[@]}"
}

# unpack_module FILE: prints it. Distributions compress modules in different ways.
unpack_module() {
	case $1 in
	*.zst) zstd -dcq "$1" ;;
	*.gz) gzip -dc "$1" ;;
	*) xz -dcf "$1" ;;
	esac
}

# pick_boot_modules DIR ROOT RELEASE: copies those for the initramfs, and marks DIR complete.
pick_boot_modules() {
	local dir=$1 module name count=10

	mkdir "$dir/initramfs"
	kmod_tool modprobe -C /dev/null -d "$2" -S "$3" --show-depends \
		-a virtio_pci virtio_console 9pnet_virtio 9p overlay |
		sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' |
		while read -r module; do
			name=$((count++))-${module##*/}
			unpack_module "$module" >"$dir/initramfs/${name%.ko*}.ko"
		done || die "Linux $3 lacks virtio, 9p or overlayfs, which the VM boots from"
	echo "$3" >"$dir/release"
}

# finish_kernel DIR RELEASE: for one whose files are under DIR/root.
finish_kernel() {
	ln -s "root/lib/modules/$2" "$1/modules"
	kmod_tool depmod -b "$1/root" "$2"
	pick_boot_modules "$1" "$1/root" "$2"
}

# link_debian_kernel DIR: once its packages are unpacked.
link_debian_kernel() {
	local dir=$1 release

	release=$(ls "$dir/root/lib/modules")
	ln -s "root/boot/vmlinuz-$release" "$dir/vmlinuz"
	[[ -e $dir/vmlinuz ]] || ln -sf "root/lib/modules/$release/vmlinuz" "$dir/vmlinuz"
	ln -s "root/usr/src/linux-headers-$release" "$dir/build"
	sed -i "s|/usr/src/|$dir/root/usr/src/|" "$dir/build/Makefile"
	finish_kernel "$dir" "$release"
}

unpack_debian_kernel() {
	say "fetching Debian's linux-image-$2 and its headers into $1"
	with_package_lists download_kernel "$1/debs" "$2"
	unpack "$1/debs" "$1/root"
	link_debian_kernel "$1"
}

unpack_kernel_source() {
	local work=$KERNEL_SOURCE.new

	[[ -d $KERNEL_SOURCE ]] && return
	say "fetching $SOURCE_PACKAGE into $KERNEL_SOURCE"
	rm -rf "$work"
	with_package_lists download "$work/debs" "$SOURCE_PACKAGE"
	unpack "$work/debs" "$work"
	tar -x -I 'xz -T0' -f "$work/usr/src/$SOURCE_PACKAGE.tar.xz" -C "$work"
	mv "$work/$SOURCE_PACKAGE" "$KERNEL_SOURCE"
	rm -rf "$work"
}

fetch_kernel_source() {
	[[ -d $KERNEL_SOURCE ]] || locked "$KERNEL_SOURCE.lock" unpack_kernel_source
}

debug_options() {
	grep ^CONFIG_ "$DEBUG_CONFIG"
}

# Kconfig drops an option whose dependencies are unmet without a word.
check_debug_options() {
	local lost

	lost=$(debug_options | grep -v '=n$' | grep -vxFf "$1") || return 0
	die "the debug kernel's configuration lacks" "${lost//$'\n'/ }"
}

build_debug_kernel() {
	local dir=$1
	local kmake=(env -u MAKEFLAGS make -s -j "$JOBS" -C "$KERNEL_SOURCE" O="$dir/build")

	install_packages host-debug-kernel
	say "building the debug kernel in $dir; this happens once, and takes about 10 minutes on 2 cores"
	mkdir -p "$dir/build"
	quietly "${kmake[@]}" tinyconfig
	debug_options >>"$dir/build/.config"
	quietly "${kmake[@]}" olddefconfig
	check_debug_options "$dir/build/.config"
	quietly "${kmake[@]}" bzImage modules || die "the debug kernel did not build"
	quietly "${kmake[@]}" INSTALL_MOD_PATH="$dir/root" DEPMOD=true modules_install
	ln -s build/arch/x86/boot/bzImage "$dir/vmlinuz"
	finish_kernel "$dir" "$(<"$dir/build/include/config/kernel.release")"
}

# fill_kernel_dir COMMAND ARGUMENT...: starts afresh, but for the objects of an interrupted build.
fill_kernel_dir() {
	[[ -s $KERNEL_DIR/release ]] && return
	mkdir -p "$KERNEL_DIR"
	find "$KERNEL_DIR" -mindepth 1 -maxdepth 1 ! \( -name build -type d \) -exec rm -rf {} +
	"$1" "$KERNEL_DIR" "${@:2}"
}

# fetch_kernel NAME: makes sure that the cache has it, and sets KERNEL_DIR and KERNEL_RELEASE.
fetch_kernel() {
	local recipe

	[[ $CACHE != *[[:space:]:]* ]] ||
		die "Kbuild cannot work in '$CACHE'; set XDG_CACHE_HOME to a path with no space or colon"
	install_packages host-module
	if [[ $1 == host ]]; then
		use_host_tools
	else
		fetch_tools base
	fi
	KERNEL_DIR=$CACHE/kernels/$1
	case $1 in
	debian-6.12) recipe=(unpack_debian_kernel 6.12-amd64) ;;
	debian-6.1) recipe=(unpack_debian_kernel amd64) ;;
	latest) recipe=(unpack_latest_kernel) ;;
	host)
		recipe=(link_host_kernel "$(host_release)")
		[[ ${recipe[1]} ]] || exit 1
		KERNEL_DIR+=-${recipe[1]}
		;;
	debug)
		fetch_kernel_source
		KERNEL_DIR+=-$({ head -n 5 "$KERNEL_SOURCE/Makefile" && debug_options; } | digest)
		recipe=(build_debug_kernel)
		;;
	esac
	[[ -s $KERNEL_DIR/release ]] || locked "$KERNEL_DIR.lock" fill_kernel_dir "${recipe[@]}"
	# shellcheck disable=SC2034
	KERNEL_RELEASE=$(<"$KERNEL_DIR/release")
}

# with_kernel_tools COMMAND...: runs it with what builds modules for the kernel in reach.
with_kernel_tools() {
	if [[ -d $KERNEL_DIR/toolchain ]]; then
		PATH=$KERNEL_DIR/toolchain/usr/bin:$PATH "$@"
	else
		from_tree "$@"
	fi
}
