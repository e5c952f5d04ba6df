# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The commands that people run. The kernel's make reads Kbuild instead.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
export PREFIX DESTDIR

.PHONY: help run demo test test-full test-all soak fuzz coverage bench lint all module install uninstall deb clean

help:
	@echo 'make run        get a shell on a fabric, with no VM and no root; ARGS go to "softib run"'
	@echo 'make demo       bring a subnet up in a VM and send data across it'
	@echo 'make test       run the main tests, in minutes; TESTS="FILE[:TEST]..." picks others'
	@echo 'make test-full  run all but the long tests; TESTS=--rest leaves out those of "make test"'
	@echo 'make test-all   run the long tests too, the newest kernel and arm64'
	@echo 'make soak       run the long forms of the fuzzers and of the hardening tests'
	@echo 'make fuzz       run only the fuzzers, for FUZZ_SECONDS each'
	@echo 'make coverage   report the lines of the model that the host tests never run'
	@echo 'make bench      measure softib beside its peers; BENCH="GROUP..." picks some'
	@echo 'make lint       check style and run the static checkers'
	@echo 'make all        build the module for the VM, and the softib command, in build/'
	@echo 'make module     build softib.ko here, for the running kernel or for KDIR'
	@echo 'make install    install under DESTDIR and PREFIX; "make uninstall" undoes it'
	@echo 'make deb        build the packages softib-dkms and softib-tools in build/'
	@echo 'make clean      remove what was built; the downloads stay in the cache'

run:
	@tools/vm/build native
	@env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u PREFIX -u DESTDIR build/host/tools/softib/softib run $(ARGS)

demo:
	@tools/vm/demo

test:
	@set -f; tests/run --quick $(TESTS)

test-full:
	@set -f; tests/run $(TESTS)

test-all:
	@set -f; tests/run --long $(TESTS)

soak:
	@tests/run --long --kernel debug fuzz races verbs remote teardown failslab soak

fuzz:
	@tests/run --long fuzz

coverage:
	@tests/coverage

bench:
	@tools/bench/run $(BENCH)

lint:
	@tools/lint

all:
	@tools/vm/build module native

module:
	@test -f '$(KDIR)/Makefile' || { \
		echo 'softib: no kernel headers in $(KDIR): install linux-headers-$(shell uname -r), or set KDIR' >&2; \
		exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)'

install uninstall:
	@tools/package/install $@

deb:
	@tools/package/deb

clean:
	rm -rf build Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec rm -f {} +
