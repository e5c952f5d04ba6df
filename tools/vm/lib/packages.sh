# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Debian packages. Compilers and development libraries are installed. Kernels,
# QEMU and the RDMA tools are only unpacked, into the cache: installing them
# would give the host a new kernel and a running subnet manager.

# The unpacked tools. The VM's root is this tree laid over the host's root.
TREE=$CACHE/tree
TREE_LIBS=$TREE/usr/lib/x86_64-linux-gnu:$TREE/usr/lib

# The VM has its own init, and the host's copy of these libraries will do.
UNWANTED='systemd|udev|initramfs|klibc|^linux-(base|libc-dev)$'

# apt_tool PROGRAM ARGUMENT...: on our own package lists if we have any, else the host's.
apt_tool() {
	local options=()

	[[ ! -d $CACHE/apt/lists ]] ||
		options=(-o "Dir::State::Lists=$CACHE/apt/lists" -o "Dir::Cache=$CACHE/apt")
	LC_ALL=C "$1" "${options[@]}" "${@:2}"
}

# The names in tools/vm/packages/LIST.
package_list() {
	sed 's/#.*//' "$TOP/tools/vm/packages/$1" | xargs -n 1
}

installed_packages() {
	dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u
}

# Filters package names, keeping those that the host lacks.
not_installed() {
	sort -u | comm -23 - <(installed_packages)
}

is_debian_12() {
	command -v apt-get >/dev/null && [[ $(dpkg --print-architecture) == amd64 ]] &&
		grep -qsx VERSION_CODENAME=bookworm /etc/os-release
}

require_debian() {
	is_debian_12 || die "fetching packages needs Debian 12 on amd64; elsewhere, use --kernel host"
}

# install_packages LIST: installs what the host lacks, or says how to. The lists have
# Debian 12's names; elsewhere the build itself says what it misses.
install_packages() {
	local missing apt=(apt-get -o DPkg::Lock::Timeout=300)

	is_debian_12 || return 0
	mapfile -t missing < <(package_list "$1" | not_installed)
	((${#missing[@]})) || return 0
	((EUID == 0)) || die "packages are missing. Install them with:" \
		"sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}"

	say "installing ${missing[*]}"
	quietly "${apt[@]}" update || true
	quietly env DEBIAN_FRONTEND=noninteractive \
		"${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
		die "could not install them; try: apt-get update && apt-get install ${missing[*]}"
}

# with_package_lists COMMAND...: runs a command that asks apt for packages. The
# host's lists may be empty or name versions that have left the mirror, so a
# failure is retried with new lists of our own, which takes no privilege.
with_package_lists() {
	require_debian
	"$@" 2>/dev/null && return

	say "apt's package lists are out of date; reading new ones into $CACHE/apt"
	mkdir -p "$CACHE/apt/lists/partial"
	quietly apt_tool apt-get update || true
	"$@" || die "could not download packages. Check that 'sudo apt-get update' works," \
		"and that apt's sources have Debian 12's main and security suites"
}

# download DIR PACKAGE...: leaves exactly those packages' files in DIR.
download() {
	rm -rf "$1" && mkdir -p "$1" &&
		(cd "$1" && quietly apt_tool apt-get download "${@:2}")
}

# unpack DEBS DIR: unpacks and removes the directory DEBS, with /usr merged as the host has it.
unpack() {
	local dir deb

	for dir in bin sbin lib lib64; do
		mkdir -p "$2/usr/$dir"
		ln -sfn "usr/$dir" "$2/$dir"
	done
	for deb in "$1"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$2" ||
			die "could not unpack ${deb##*/} into $2"
	done
	rm -rf "$1"
}

# download_tools DIR LIST: the list's packages, and what else they need and the host lacks.
download_tools() {
	local named plan needed

	mapfile -t named < <(package_list "$2")
	plan=$(apt_tool apt-get -s install --no-install-recommends "${named[@]}") ||
		return
	mapfile -t needed < <(awk '$1 == "Inst" { print $2 }' <<<"$plan" | grep -Ev "$UNWANTED")
	download "$1" "${named[@]}" "${needed[@]}"
}

# A stamp holds the packages that the host had: the tree leans on those, so it
# is out of date once one is removed.
tools_are_fresh() {
	[[ -e $1 ]] && [[ $1 -nt /var/lib/dpkg/status || -z $(not_installed <"$1") ]]
}

# Makes what the install scripts of the workloads' packages would have made.
configure_workloads() {
	local host_id=8c1f6f0e-5d0b-4c56-9b0e-736f66746962

	ln -sf mpirun.openmpi "$TREE/usr/bin/mpirun"
	ln -sf mpiexec.openmpi "$TREE/usr/bin/mpiexec"
	ln -sf ../libpsm1/libpsm_infinipath.so.1.16 "$TREE/usr/lib/x86_64-linux-gnu/libpsm_infinipath.so.1"
	echo InitiatorName=iqn.1993-08.org.debian:01:softib-vm >"$TREE/etc/iscsi/initiatorname.iscsi"
	echo $host_id >"$TREE/etc/nvme/hostid"
	echo nqn.2014-08.org.nvmexpress:uuid:$host_id >"$TREE/etc/nvme/hostnqn"
	mkdir -p "$TREE/var/lib/nfs/v4recovery"
	: >"$TREE/etc/exports"
}

unpack_tools() {
	local list=$1 stamp=$2

	tools_are_fresh "$stamp" && return
	say "fetching the VM's $list packages into $TREE"
	with_package_lists download_tools "$CACHE/tree.debs" "$list"
	unpack "$CACHE/tree.debs" "$TREE"
	[[ $list != workloads ]] || configure_workloads
	mkdir -p "${stamp%/*}"
	installed_packages >"$stamp.new"
	mv "$stamp.new" "$stamp"
}

# fetch_tools LIST: makes sure that the tree has the list's packages.
fetch_tools() {
	local stamp

	require_debian
	stamp=$TREE/var/lib/softib/$1-$(package_list "$1" | digest)
	tools_are_fresh "$stamp" || locked "$CACHE/tree.lock" unpack_tools "$1" "$stamp"
}

# from_tree COMMAND...: runs a command on the host, with the tree's programs in reach.
from_tree() {
	PATH=$PATH:$TREE/usr/sbin:$TREE/usr/bin LD_LIBRARY_PATH=$TREE_LIBS "$@"
}

# kmod_tool NAME ARGUMENT...: the tree's depmod or modprobe, whose own links point outside it.
kmod_tool() (
	LD_LIBRARY_PATH=$TREE_LIBS exec -a "$1" "$TREE/usr/bin/kmod" "${@:2}"
)
