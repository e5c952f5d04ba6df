# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Teaches Kbuild to compile freestanding C++20, with $(cxxflags-y).

# Cleaning reads no configuration, and needs no compiler.
ifdef CONFIG_CC_IS_CLANG
$(error this kernel was built with clang, and softib needs one built with GCC: clang can't compile \
	the C++ library's headers without floating point)
else ifdef CONFIG_CC_IS_GCC
ifneq ($(shell echo 'static_assert(__GNUC__ >= 12);' | \
	$(CC) -x c++ -std=c++20 -include span -fsyntax-only - 2>/dev/null && echo y),y)
$(error softib needs g++ 12 or later, and this kernel's compiler, $(strip $(CC)), is older or has \
	no C++; install the g++ of its version)
endif
endif

# The kernel's own flags bring its code model, its mitigations and its ban on
# vector registers. -Wa and -Wp are for other tools, and are no warnings.
cxx_comma := ,
kernel_flags = $(KBUILD_CFLAGS) $(KBUILD_CFLAGS_MODULE)
# String instructions start slowly, and most of the model's structures are small.
cxx_small_copies := $(call cc-option,-mmemset-strategy=unrolled_loop:256:noalign$(cxx_comma)libcall:-1:noalign \
	-mmemcpy-strategy=unrolled_loop:256:noalign$(cxx_comma)libcall:-1:noalign)
# On arm64 an atomic operation would otherwise call libgcc, which the kernel lacks.
cxx_inline_atomics := $(call cc-option,-mno-outline-atomics)
# arm64's ftrace needs each function aligned, and GCC aligns none that is cold, so the C++ is
# left out of it there.
cxx_untraced := $(if $(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS),-fpatchable-function-entry=0)
cxx_flags = -Wp,-MMD,$(depfile) \
	$(filter-out -std=% -W%,$(kernel_flags)) $(filter -Wa$(cxx_comma)%,$(kernel_flags)) \
	$(CFLAGS_KASAN) $(CFLAGS_UBSAN) $(cxx_small_copies) $(cxx_inline_atomics) $(cxx_untraced) \
	-U_FORTIFY_SOURCE -std=c++20 -ffreestanding -fno-exceptions -fno-rtti -fno-threadsafe-statics \
	-fno-gnu-unique -Wall -Wextra -Wframe-larger-than=$(if $(CONFIG_KASAN),2048,1024) \
	$(if $(CONFIG_DEBUG_INFO_BTF_MODULES),-g0) $(cxxflags-y)

# Inline functions come in section groups, of which the linker keeps one copy.
# The tables of ftrace and objtool point into every copy, so the groups are
# dissolved: the copies stay, and their symbols are weak.
quiet_cmd_cxx_o_cpp = CXX [M] $@
      cmd_cxx_o_cpp = $(CC) -x c++ $(cxx_flags) $(addprefix -include ,$(cxx_sources)) \
	-c -o $@ /dev/null; \
	$(OBJCOPY) --remove-section=.group $@ $(cmd_objtool)

# A layer's sources, with those of its folders, are one translation unit. That
# compiles several times faster than its parts, and lets the compiler inline.
cxx_sources = $(sort $(wildcard $(src)/$*/*.cpp $(src)/$*/*/*.cpp))

$(obj)/%/layer.o: FORCE
	$(call if_changed_dep,cxx_o_cpp)
