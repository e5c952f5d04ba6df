# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# QEMU and the RDMA tools are only unpacked, into a tree in the cache: installing them would give the
# host a running subnet manager. The VM's root is that tree laid over the host's root.

# The VM has its own init, and the host's copy of these libraries will do.
UNWANTED='systemd|udev|initramfs|klibc|^linux-(base|libc-dev)$'

# download_tools DIR LIST...
download_tools() {
	local named planned

	offered_name dash >/dev/null && named=$(package_rows "${@:2}" | offered_packages) || return
	mapfile -t named <<<"$named"
	planned=$(planned_packages "${named[@]}") || return
	# A list may name udev itself, which runs only if a test starts it.
	[[ $CROSS ]] || planned=$(grep -Ev "$UNWANTED" <<<"$planned" &&
		{ printf '%s\n' "${named[@]}" | grep -Fxf - <(grep -E "$UNWANTED" <<<"$planned") || true; })
	mapfile -t planned <<<"$planned"
	download "$1" "${planned[@]}"
}

# stamp_of LIST: it holds the packages that the host had. The tree leans on those.
stamp_of() {
	echo "$TREE/var/lib/softib/$1-$(package_rows "$1" | digest)"
}

# stale_lists LIST...: those that are not in the tree, or lean on a package that has been removed.
stale_lists() {
	local list stamp

	for list; do
		stamp=$(stamp_of "$list")
		if [[ -e $stamp && $stamp -nt /var/lib/dpkg/status ]]; then
			continue
		elif [[ -e $stamp && ! $(installed_packages | comm -13 - <(sort "$stamp")) ]]; then
			touch "$stamp" 2>/dev/null || true
		else
			echo "$list"
		fi
	done
}

# link_choice LINK TARGET: as update-alternatives would, if the tree has the target.
link_choice() {
	[[ ! -e $TREE/$2 ]] || ln -sfr "$TREE/$2" "$TREE/$1"
}

# Makes what the install scripts of the workloads' packages would have made.
configure_workloads() {
	local host_id=8c1f6f0e-5d0b-4c56-9b0e-736f66746962

	ln -sf mpirun.openmpi "$TREE/usr/bin/mpirun"
	ln -sf mpiexec.openmpi "$TREE/usr/bin/mpiexec"
	link_choice "usr/lib/$TRIPLET/libpsm_infinipath.so.1" usr/lib/libpsm1/libpsm_infinipath.so.1.16
	mkdir -p "$TREE"/{etc/iscsi,etc/nvme,var/lib/nfs/v4recovery}
	echo InitiatorName=iqn.1993-08.org.debian:01:softib-vm >"$TREE/etc/iscsi/initiatorname.iscsi"
	echo $host_id >"$TREE/etc/nvme/hostid"
	echo nqn.2014-08.org.nvmexpress:uuid:$host_id >"$TREE/etc/nvme/hostnqn"
	: >"$TREE/etc/exports"
}

# The cross compiler takes the tree as its root, and must not follow a link out of it.
configure_foreign() {
	local link

	link_choice usr/bin/awk usr/bin/mawk
	find "$TREE/usr/lib/$TRIPLET" -maxdepth 1 -lname '/*' -printf '%P %l\n' | while read -ra link; do
		link_choice "usr/lib/$TRIPLET/${link[0]}" "${link[1]}"
	done
}

unpack_tools() {
	local lists list

	mapfile -t lists < <(stale_lists "$@")
	((${#lists[@]})) || return 0
	say "fetching packages (${lists[*]}) into $TREE"
	with_package_lists download_tools "$TREE.debs" "${lists[@]}"
	unpack "$TREE.debs" "$TREE"
	[[ " ${lists[*]} " != *' workloads '* ]] || configure_workloads
	[[ ! $CROSS ]] || configure_foreign
	mkdir -p "$TREE/var/lib/softib"
	for list in "${lists[@]}"; do
		installed_packages >"$TREE.stamp"
		mv "$TREE.stamp" "$(stamp_of "$list")"
	done
}

# fetch_tools LIST...: makes sure that the tree has the lists' packages, even if the host has them.
fetch_tools() {
	has_apt || die "fetching packages takes apt; without it, use --kernel host"
	[[ ! $(stale_lists "$@") ]] || locked "$TREE.lock" unpack_tools "$@"
}

# What any VM needs: on the host, and in its own root.
fetch_base() {
	if [[ $CROSS ]]; then
		as_host fetch_tools "emulator-$GUEST_ARCH" boot || exit
		fetch_tools base foreign libraries test-libraries
	else
		fetch_tools "emulator-$GUEST_ARCH" boot base
	fi
}

# from_tree COMMAND...: runs a command on the host, with the programs unpacked for it in reach.
from_tree() {
	PATH=$PATH:$HOST_TREE/usr/sbin:$HOST_TREE/usr/bin LD_LIBRARY_PATH=$HOST_TREE_LIBS "$@"
}

# kmod_tool NAME ARGUMENT...: the tree's depmod or modprobe, whose own links point outside it.
kmod_tool() (
	LD_LIBRARY_PATH=$HOST_TREE_LIBS exec -a "$1" "$HOST_TREE/usr/bin/kmod" "${@:2}"
)
