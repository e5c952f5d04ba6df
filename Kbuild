# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

# Outside the kernel's tree nothing reads Kconfig, so these stand in for it.
CONFIG_INFINIBAND_SOFTIB ?= m
CONFIG_INFINIBAND_SOFTIB_KUNIT_TEST ?= $(if $(CONFIG_KUNIT)$(SOFTIB_KUNIT_SOURCE),m)

driver := drivers/infiniband/hw/softib

# The objects of the sources that match a pattern.
objects = $(sort $(patsubst $(src)/%,%.o,$(basename $(wildcard $(src)/$(1)))))

obj-$(CONFIG_INFINIBAND_SOFTIB) += softib.o
layers := $(patsubst $(src)/%,%,$(wildcard $(src)/$(driver)/model/*/))
softib-y := $(call objects,$(driver)/*.c) $(call objects,$(driver)/control/*.c)
softib-y += $(addsuffix layer.o,$(layers))
ifndef CONFIG_INFINIBAND_ON_DEMAND_PAGING
softib-y := $(filter-out $(driver)/odp.o,$(softib-y))
endif

# Each architecture has its own idea of a host bridge's private data, and pci/pci.h knows these two.
ifneq ($(and $(CONFIG_PCI),$(CONFIG_PCI_DOMAINS),$(CONFIG_X86)$(CONFIG_ARM64)),)
softib-y += $(call objects,$(driver)/pci/*.c)
ccflags-y += -DSOFTIB_PCI
endif

ifeq ($(CONFIG_INFINIBAND_SOFTIB_KUNIT_TEST),m)
kunit-exports := $(call objects,tests/kunit/exports.c)
kunit-suites := $(filter-out $(kunit-exports),$(call objects,tests/kunit/*.c))
softib-y += $(kunit-exports)
softib_kunit-y := $(kunit-suites)
obj-m += $(if $(kunit-suites),softib_kunit.o)
ifdef SOFTIB_KUNIT_SOURCE
include $(src)/tests/kunit/stock/kunit.mk
endif
endif

# What the headers that C and C++ share need. C++ doesn't see the kernel's configuration.
shared := -I$(src)/include -I$(src)/include/uapi $(if $(CONFIG_PREEMPT_RT),-DSOFTIB_PREEMPT_RT)
probed := $(shell $(CONFIG_SHELL) $(src)/tools/kbuild/probe $(src)/$(driver)/compat.probes $(srctree))
ccflags-y += $(shared) -I$(src)/$(driver) $(probed)

include $(src)/tools/kbuild/cxx.mk
cxxflags-y := $(shared) -I$(src)/$(driver)/model $(if $(CONFIG_LOCKDEP),,-DSOFTIB_NO_LOCKDEP)

ifdef SOFTIB_WERROR
ccflags-y += -Werror
cxxflags-y += -Werror
endif
