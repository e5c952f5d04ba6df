# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The commands that people run. The kernel's make reads Kbuild instead.

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: help demo test test-all lint all module clean

help:
	@echo 'make demo     bring a subnet up in a VM and send data across it'
	@echo 'make test     run the tests; TESTS="FILE[:TEST]..." picks some'
	@echo 'make test-all run the long tests too'
	@echo 'make lint     check style and run the static checkers'
	@echo 'make all      build the module for the VM, and the softib command, in build/'
	@echo 'make module   build softib.ko here, for the running kernel or for KDIR'
	@echo 'make clean    remove what was built; the downloads stay in the cache'

demo:
	@tools/vm/run --minimal --timeout 600 -- tools/vm/guest/demo </dev/null

test:
	@set -f; tests/run $(TESTS)

test-all:
	@set -f; tests/run --long $(TESTS)

lint:
	@tools/lint

all:
	@tools/vm/build module command

module:
	@test -f '$(KDIR)/Makefile' || { \
		echo 'softib: no kernel headers in $(KDIR): install linux-headers-$(shell uname -r), or set KDIR' >&2; \
		exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)'

clean:
	rm -rf build Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec rm -f {} +
