# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# The module's build, against kernels that no VM here boots.
long_tests test_kernels_without_pci_or_sriov_compile

test_kernel_built_with_clang_is_refused_in_words() {
	fetch_kernel default
	link_sources "$PWD/obj"
	expect_failure 'built with clang, and softib needs one built with GCC' kbuild "$PWD/obj" CONFIG_CC_IS_CLANG=y
	expect_equal "$(find obj -name '*.o')" ''
}

test_compiler_without_cxx_is_refused_in_words() {
	fetch_kernel default
	link_sources "$PWD/obj"
	printf '%s\n' '#!/bin/sh' 'case "$*" in *"-x c++"*) exit 1 ;; esac' 'exec gcc "$@"' >c-only
	chmod +x c-only
	expect_failure 'needs g\+\+ 12 or later.*c-only' kbuild "$PWD/obj" CC="$PWD/c-only"
}

# compile_without PATTERN OBJECT...: for the debug kernel, less the options that match.
compile_without() {
	debug_options | grep -Ev "$1" | configure_kernel "$PWD/build"
	kernel_make "$PWD/build" modules_prepare
	kbuild "$PWD/obj" "${@:2}"
}

test_kernels_without_pci_or_sriov_compile() {
	local driver=drivers/infiniband/hw/softib

	[[ $HOST_ARCH == amd64 ]] && source_package default >/dev/null ||
		skip "this takes the kernel's source, on x86-64"
	fetch_kernel_source
	KERNEL_DIR=$PWD KERNEL_NAME=small
	link_sources "$PWD/obj"
	compile_without PCI_IOV $driver/pci/{config,driver,hotplug,vf}.o
	expect_no_match "$(nm -u obj/$driver/pci/vf.o)" pci_enable_sriov
	compile_without 'PCI|RXE|KASAN' softib.o
	expect_no_match "$(nm -u obj/softib.o)" 'pci'
}

# os.c asserts that each lock fits the room that the model has for it. With --long, all is compiled.
test_real_time_kernel_with_lockdep_compiles() {
	local object=drivers/infiniband/hw/softib/os.o

	[[ ! $LONG ]] || object=softib.o
	[[ $HOST_ARCH == amd64 && $(source_package default) =~ -(6\.1[2-9]|[7-9]\.) ]] ||
		skip "this takes the source of Linux 6.12 or later, on x86-64"
	fetch_kernel_source
	KERNEL_DIR=$PWD KERNEL_NAME=rt
	{ debug_options | grep -v 'PREEMPT=' && printf 'CONFIG_%s=y\n' PREEMPT_RT LOCK_STAT; } |
		configure_kernel "$PWD/build"
	kernel_make "$PWD/build" modules_prepare
	link_sources "$PWD/obj"
	kbuild "$PWD/obj" $object
	test -s obj/$object
}
