# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Installing softib. For a whole machine that takes a VM, where DKMS compiles the module under emulation.
# shellcheck source=../harness/vm.sh
. "$TOP/tests/harness/vm.sh"
long_tests test_packages_install_work_and_leave_nothing test_clone_installs_works_and_leaves_nothing

# try_in_vm INSTALL UNINSTALL: both are shell commands.
try_in_vm() {
	with_package_lists download_tools "$PWD/dkms" dkms
	expect_status 0 vm --kernel oldest --timeout 1800 -- "$TOP/tests/vm/try-installation" "$@"
}

# as_user COMMAND...: as one who is not root, has no sbin on PATH and has never used softib.
as_user() {
	local user=()

	((EUID)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${user[@]}" env -u XDG_CACHE_HOME -u XDG_RUNTIME_DIR HOME="$place/home" TMPDIR="$place/tmp" \
		PATH="$place/opt/a prefix/bin:/usr/bin:/bin" "$@"
}

test_softib_run_works_for_any_user_from_an_installation_that_has_moved() {
	local shared=${SOFTIB_SHARED:-$TOP/../shared}

	place=$(mktemp -d)
	trap 'rm -rf "$place"' EXIT
	make -s -C "$TOP" install DESTDIR="$place" PREFIX=/opt/first
	mv "$place/opt/first" "$place/opt/a prefix"
	cd "$place" || return
	mkdir -m 777 home tmp
	chmod -R a+rX .
	expect_equal "$(find . -lname '/*')$(grep -rlF "$TOP" . || true)" ''

	expect_equal "$(as_user softib run -- ibhosts | grep -c '^Ca')" 2
	expect_equal "$(find home -name 'qemu*' -o -name 'vmlinu*')" ''
	expect_status 0 as_user softib run --no-sm -- opensm --once
	expect_equal "$(<err)$(ls tmp)" ''
	if [[ -d $shared/topologies ]]; then
		expect_equal "$(as_user softib run - -- saquery -N <"$shared/topologies/ndr.topo" |
			grep -c 'NodeRecord dump')" 622
	fi

	((EUID == 0)) || return 0
	expect_status 1 "$place/opt/a prefix/bin/softib" run -- setpriv --reuid=65534 --regid=65534 \
		--clear-groups "$place/opt/a prefix/bin/softib" show
	expect_match "$(<err)" "is another user's"
}

test_packages_install_work_and_leave_nothing() {
	make -s -C "$TOP" deb
	cp "$BUILD"/softib-{dkms,tools}_*.deb .
	try_in_vm 'dpkg --install softib-*.deb' 'dpkg --purge softib-dkms softib-tools'
}

# The command is compiled beforehand, as by a user who runs make and then sudo make install.
test_clone_installs_works_and_leaves_nothing() {
	git clone --quiet "file://$TOP" clone
	make -s -C clone install DESTDIR="$PWD/unused"
	try_in_vm 'make -C clone install' 'make -C clone uninstall'
}
