# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# OpenSM and the diagnostics for "softib run". They run on the host, so they are not in the VM's tree,
# whose other programs and libraries would then be in reach too.

# write_launchers TREE: one for each program, so that no other program sees the tree's libraries.
write_launchers() {
	local program

	cat >"$1/launch" <<-END
		#!/bin/sh
		tree=\${0%/*}/..
		export LD_LIBRARY_PATH="\$tree/usr/lib/$TRIPLET\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
		export PERL5LIB="\$tree/usr/share/perl5" IBPATH="\$tree/usr/sbin"
		exec "\$tree/usr/sbin/\${0##*/}" "\$@"
	END
	chmod +x "$1/launch"
	mkdir "$1/commands"
	for program in "$1"/usr/sbin/*; do
		ln -s ../launch "$1/commands/${program##*/}"
	done
}

# relocate_scripts TREE: a few name a program, or a cache, by its installed place.
# shellcheck disable=SC2016
relocate_scripts() {
	find "$1/usr" -type f \( -name 'dump_?fts*' -o -name IBswcountlimits.pm \) ! -name '*.gz' -exec \
		sed -i 's|^/usr/sbin/|"$IBPATH"/|; s|"/var/cache/|"$ENV{SOFTIB_RUN}/|' {} +
}

unpack_management() {
	# Only a few scripts need perl, and only OpenSM's service needs the rest.
	local UNWANTED="$UNWANTED|perl|gdbm|^libdb|^init-system|^lsb-base|^sysvinit"

	[[ ! -d $1 ]] || return 0
	say "fetching OpenSM and the diagnostics into $1"
	rm -rf "$1.new"
	with_package_lists download_tools "$1.debs" management
	unpack "$1.debs" "$1.new"
	write_launchers "$1.new"
	relocate_scripts "$1.new"
	mv "$1.new" "$1"
}

# fetch_management DIR: it is whole once it exists.
fetch_management() {
	has_apt || die "fetching packages takes apt; install opensm and infiniband-diags"
	mkdir -p "${1%/*}" 2>/dev/null && [[ -w ${1%/*} ]] ||
		die "cannot write to ${1%/*}, to fetch OpenSM and the diagnostics; set XDG_CACHE_HOME"
	locked "$1.lock" unpack_management "$1"
}
