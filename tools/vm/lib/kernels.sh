# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The VM's kernels. Each has a directory in the cache, holding:
#   release     what "uname -r" prints; written last, so it marks the rest complete
#   vmlinuz     the image
#   vmlinux     on x86-64, the same unpacked; empty if QEMU can't start it so
#   build       the tree that modules are built against
#   modules     its /lib/modules/RELEASE
#   initramfs   the modules needed to mount the root, named in loading order
#   toolchain   if the host's compiler won't do, the one that does
#   built       softib's modules, by a hash of their sources

# shellcheck source=packages.sh
. "$TOP/tools/vm/lib/packages.sh"
# shellcheck source=tree.sh
. "$TOP/tools/vm/lib/tree.sh"
# shellcheck source=kernel_stock.sh
. "$TOP/tools/vm/lib/kernel_stock.sh"
# shellcheck source=kernel_debug.sh
. "$TOP/tools/vm/lib/kernel_debug.sh"
# shellcheck source=kernel_host.sh
. "$TOP/tools/vm/lib/kernel_host.sh"
# shellcheck source=kernel_latest.sh
. "$TOP/tools/vm/lib/kernel_latest.sh"

check_kernel_name() {
	[[ $1 =~ ^((default|[a-z]+-[0-9]+\.[0-9]+)(-rt|-16k|-64k)?|oldest|debug|latest|host)$ ]] ||
		usage_error "unknown kernel '$1'; choose default, oldest, one such as $DISTRIBUTION-6.12," \
			"debug, latest or host"
}

# kernel_name NAME: what "default" or "oldest" stands for here. It stops if there is no such kernel.
kernel_name() {
	local row

	[[ ${CPU_OF[$HOST_ARCH]-} ]] || die "the VM needs an x86-64 or arm64 host, not $HOST_ARCH"
	if ! has_apt; then
		[[ ! $CROSS ]] || die "--arch takes apt, to fetch the VM's programs"
		[[ $1 =~ ^(default|oldest|host)$ ]] || die "the kernel '$1' takes apt; without it, use --kernel host"
		echo host
	elif [[ $1 == host ]]; then
		[[ ! $CROSS ]] || usage_error "the kernel 'host' is not for $GUEST_ARCH"
		echo host
	elif [[ $1 == debug || $1 == latest ]]; then
		[[ $GUEST_ARCH == amd64 ]] || usage_error "the kernel '$1' is only for x86-64"
		echo "$1"
	else
		row=$(stock_kernel "$1") || exit
		echo "${row%% *}"
	fi
}

# unpack_module FILE: prints it. Distributions compress modules in different ways. Without the mark at
# its end the kernel looks for no signature, which is slow to check under emulation.
unpack_module() {
	case $1 in
	*.xz) from_tree xz -dc "$1" ;;
	*.zst) from_tree zstd -dcq "$1" ;;
	*.gz) gzip -dc "$1" ;;
	*) cat "$1" ;;
	esac | LC_ALL=C sed '$s/~Module signature appended~$//'
}

# unpack_image: prints the ELF file that is inside an x86-64 vmlinuz, if it has the entry point for PVH,
# by which QEMU starts one. The offsets are those of Linux's Documentation/arch/x86/boot.rst.
unpack_image() {
	local image=$KERNEL_DIR/vmlinuz config=$KERNEL_DIR/build/.config program sectors offset length

	grep -qsx CONFIG_PVH=y "$config" || return
	program=$(sed -nE 's/^CONFIG_KERNEL_(GZIP|XZ|ZSTD)=y$/\L\1/p' "$config" | grep .) || return
	read -r sectors < <(od -An -tu1 -j $((0x1f1)) -N 1 "$image")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$image")
	# The payload ends with its unpacked size, which only gzip's format has a place for.
	[[ $program == gzip ]] || ((length -= 4))
	dd if="$image" iflag=skip_bytes,count_bytes bs=1M skip=$(((sectors + 1) * 512 + offset)) count="$length" |
		from_tree "$program" -dc
}

# The image to emulate, after fetch_kernel. A kernel would take over a second to unpack itself.
unpacked_image() {
	local file=$KERNEL_DIR/vmlinux

	if [[ ! $file -nt $KERNEL_DIR/vmlinuz && -w $KERNEL_DIR ]]; then
		unpack_image >"$file.$BASHPID" 2>/dev/null || : >"$file.$BASHPID"
		mv "$file.$BASHPID" "$file"
	fi
	[[ -s $file ]] || file=$KERNEL_DIR/vmlinuz
	echo "$file"
}

# pick_boot_modules DIR ROOT RELEASE: copies those for the initramfs, and marks DIR complete.
pick_boot_modules() {
	local dir=$1 plan module name count=10

	mkdir "$dir/initramfs"
	plan=$(kmod_tool modprobe -C /dev/null -d "$2" -S "$3" --show-depends \
		-a virtio_pci virtio_console 9pnet_virtio 9p overlay) ||
		die "Linux $3 lacks virtio, 9p or overlayfs, which the VM boots from"
	while read -r module; do
		name=$((count++))-${module##*/}
		unpack_module "$module" >"$dir/initramfs/${name%.ko*}.ko" || die "could not unpack $module"
	done < <(sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' <<<"$plan" | awk '!seen[$0]++')
	echo "$3" >"$dir/release"
}

# finish_kernel DIR RELEASE: for one whose files are under DIR/root.
finish_kernel() {
	ln -s "root/lib/modules/$2" "$1/modules"
	kmod_tool depmod -b "$1/root" "$2"
	pick_boot_modules "$1" "$1/root" "$2"
}

# fill_kernel_dir COMMAND ARGUMENT...: starts afresh, but for the objects of an interrupted build.
fill_kernel_dir() {
	[[ -s $KERNEL_DIR/release ]] && return
	mkdir -p "$KERNEL_DIR"
	find "$KERNEL_DIR" -mindepth 1 -maxdepth 1 ! \( -name build -type d \) -exec rm -rf {} +
	"$1" "$KERNEL_DIR" "${@:2}"
}

# fetch_kernel NAME: makes sure that the cache has it, and sets KERNEL_NAME, KERNEL_DIR and
# KERNEL_RELEASE.
fetch_kernel() {
	local recipe meta

	[[ $CACHE != *[[:space:]:]* ]] ||
		die "Kbuild cannot work in '$CACHE'; set XDG_CACHE_HOME to a path with no space or colon"
	KERNEL_NAME=$(kernel_name "$1") || exit
	KERNEL_DIR=$GUEST_CACHE/kernels/$KERNEL_NAME
	if [[ $KERNEL_NAME == host ]]; then
		use_host_tools
	else
		fetch_base
	fi
	case $KERNEL_NAME in
	latest) recipe=(unpack_latest_kernel) ;;
	host)
		recipe=(link_host_kernel "$(host_release)")
		KERNEL_DIR+=-${recipe[1]}
		;;
	debug)
		fetch_kernel_source
		KERNEL_DIR+=-$({ head -n 5 "$KERNEL_SOURCE/Makefile" && debug_options; } | digest)
		recipe=(build_debug_kernel)
		;;
	*)
		read -r _ meta _ < <(stock_kernel "$KERNEL_NAME")
		recipe=(unpack_stock_kernel "$meta")
		;;
	esac
	[[ -s $KERNEL_DIR/release ]] || locked "$KERNEL_DIR.lock" fill_kernel_dir "${recipe[@]}"
	# shellcheck disable=SC2034
	KERNEL_RELEASE=$(<"$KERNEL_DIR/release")
}

# A module is built by the version of GCC that built its kernel, which may not be the host's default.
install_kernel_compiler() {
	local major

	has_apt && [[ ! -d $KERNEL_DIR/toolchain && $KERNEL_NAME != host ]] || return 0
	major=$(sed -n 's/^CONFIG_GCC_VERSION=\([1-9][0-9]*\)[0-9]\{4\}$/\1/p' "$KERNEL_DIR/build/.config")
	[[ ! $major ]] || install_rows "g++-$major${CROSS:+-$TRIPLET}"
}

# with_kernel_tools COMMAND...: runs it with what builds modules for the kernel in reach.
with_kernel_tools() {
	if [[ -d $KERNEL_DIR/toolchain ]]; then
		PATH=$KERNEL_DIR/toolchain/usr/bin:$PATH "$@"
	else
		from_tree "$@"
	fi
}
