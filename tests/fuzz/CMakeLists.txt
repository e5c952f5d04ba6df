# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The fuzzers, which are one program. It takes Clang, so tests/sanitizers/fuzz.sh has a build of its
# own; in any other, the target is only there for clang-tidy.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzzers EXCLUDE_FROM_ALL ${sources})
softib_unite(fuzzers)
target_link_libraries(fuzzers PRIVATE softib_checked_host softib_topology)
target_link_options(fuzzers PRIVATE -fsanitize=fuzzer)
