# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs, through libibverbs. They need the subnet that tests/system/verbs.sh brings up in the VM.

find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(verbs_test ${sources})
target_link_libraries(verbs_test PRIVATE ibverbs GTest::gtest_main)
# Designated initializers leave the rest of the verbs' large structures zero on purpose.
target_compile_options(verbs_test PRIVATE -Wno-missing-field-initializers)
softib_unite(verbs_test)
# Optimising a test's own code triples the time to compile it and saves little.
target_compile_options(verbs_test PRIVATE -O0)
