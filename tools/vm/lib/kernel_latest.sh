# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The kernel "latest": the newest of Debian's backports. Its headers need the compiler and
# C library of that release, which are unpacked beside it. None of this takes privilege.

LATEST_SUITE=trixie

# The mirror that the host gets Debian from.
debian_mirror() {
	# shellcheck disable=SC2016
	apt_tool apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | grep -m 1 .
}

# latest_apt DIR PROGRAM ARGUMENT...: apt for that suite alone, on a system with nothing installed.
latest_apt() {
	LC_ALL=C "$2" -o "Dir::State=$1/apt" -o "Dir::State::Status=$1/apt/status" -o "Dir::Cache=$1/apt" \
		-o "Dir::Etc::SourceList=$1/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::PreferencesParts=/dev/null -o APT::Install-Recommends=false "${@:3}"
}

# latest_dependencies DIR PACKAGE...
latest_dependencies() {
	latest_apt "$1" apt-cache depends --important "${@:2}" | awk '$1 == "Depends:" { print $2 }' | sort -u
}

# latest_download DIR INTO PACKAGE...
latest_download() {
	mkdir -p "$2"
	(cd "$2" && quietly latest_apt "$1" apt-get download "${@:3}") || die "could not download ${*:3}"
}

# relink TOOLCHAIN DIR...: makes the programs under each DIR use the toolchain's C library.
relink() {
	local libraries=$1/usr/lib/x86_64-linux-gnu program

	find "${@:2}" -type f -perm -u+x ! -name '*.so*' | while read -r program; do
		patchelf --print-interpreter "$program" &>/dev/null || continue
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$program"
		patchelf --force-rpath --set-rpath "$libraries" "$program"
	done
}

# unpack_toolchain DIR PACKAGE...: with all that they need.
unpack_toolchain() {
	local packages

	mapfile -t packages < <(latest_apt "$1" apt-get -s install "${@:2}" | awk '$1 == "Inst" { print $2 }')
	latest_download "$1" "$1/toolchain.debs" "${packages[@]}"
	unpack "$1/toolchain.debs" "$1/toolchain"
	relink "$1/toolchain" "$1"/toolchain/usr/{bin,libexec}
}

unpack_latest_kernel() {
	local dir=$1 mirror suite release needs kernel tools compiler

	install_packages host-latest-kernel
	mirror=$(with_package_lists debian_mirror)
	mkdir -p "$dir/apt/lists/partial"
	: >"$dir/apt/status"
	for suite in $LATEST_SUITE $LATEST_SUITE-backports; do
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
	done >"$dir/apt/sources.list"
	quietly latest_apt "$dir" apt-get update --error-on=any ||
		die "could not read Debian's $LATEST_SUITE-backports; is debian-archive-keyring up to date?"

	release=$(latest_dependencies "$dir" "linux-image-amd64/$LATEST_SUITE-backports" |
		sed -n 's/^linux-image-//p')
	say "fetching Linux $release, its headers and its compiler into $dir"
	needs=$(latest_dependencies "$dir" linux-{image,headers}-"$release")
	mapfile -t kernel < <(grep -F -- "-${release%-*}" <<<"$needs" | grep -v '^linux-image-')
	compiler=$(grep -om 1 '^gcc-[0-9]*' <<<"$needs")
	mapfile -t tools < <(latest_dependencies "$dir" "linux-kbuild-${release%-*}" | grep '^[a-z]')

	unpack_toolchain "$dir" "g++-${compiler#gcc-}" "${tools[@]}"
	latest_download "$dir" "$dir/debs" linux-{image,headers}-"$release" "${kernel[@]}"
	unpack "$dir/debs" "$dir/root"
	relink "$dir/toolchain" "$dir"/root/usr/lib/linux-kbuild-*
	rm -rf "$dir/apt"
	link_debian_kernel "$dir"
}
