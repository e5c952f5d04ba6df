# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# The kernel "host": this machine's own, with its own QEMU and rdma-core. Nothing is fetched.

# host_program PACKAGE NAME...: links the first of those programs that the host has into the tree.
host_program() {
	local name path

	for name in "${@:2}"; do
		path=$(PATH=$PATH:/usr/sbin:/sbin:/usr/libexec command -v "$name") || continue
		ln -sfn "$path" "$TREE/usr/bin/$2"
		return
	done
	die "$2 is missing; install the package $1"
}

# The tree then holds only links, and is no part of the VM's root.
use_host_tools() {
	HOST_TOOLS=yes
	TREE=$CACHE/host-tools
	TREE_LIBS=${LD_LIBRARY_PATH-}
	mkdir -p "$TREE/usr/bin"
	host_program qemu-system-x86 qemu-system-x86_64 qemu-kvm
	host_program busybox busybox busybox.static
	host_program kmod kmod
}

# host_image RELEASE
host_image() {
	local image

	for image in "/lib/modules/$1/vmlinuz" "/boot/vmlinuz-$1"; do
		[[ ! -e $image ]] || { echo "$image" && return; }
	done
	return 1
}

# The running kernel or, as in a container, the newest that is installed with its headers.
host_release() {
	local release

	while read -r release; do
		if [[ -f /lib/modules/$release/build/Makefile ]] && host_image "$release" >/dev/null; then
			echo "$release"
			return
		fi
	done < <(uname -r && find /lib/modules/ -mindepth 1 -maxdepth 1 -printf '%f\n' 2>/dev/null | sort -rV)
	say "no kernel is installed with its headers; install those of Linux $(uname -r)," \
		"as the package linux-headers-$(uname -r) or kernel-devel"
}

# link_host_kernel DIR RELEASE
link_host_kernel() {
	local image

	image=$(host_image "$2")
	[[ -r $image ]] || die "cannot read $image; allow it with: sudo chmod a+r $image"
	kmod_tool modprobe -C /dev/null -S "$2" --show-depends -a ib_umad ib_uverbs &>/dev/null ||
		die "Linux $2 has no InfiniBand modules here; they may be in a package" \
			"such as linux-modules-extra-$2"
	ln -s "$image" "$1/vmlinuz"
	ln -s "/lib/modules/$2" "$1/modules"
	ln -s "/lib/modules/$2/build" "$1/build"
	pick_boot_modules "$1" / "$2"
}
