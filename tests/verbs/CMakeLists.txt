# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The verbs, through libibverbs. They need the subnet that tests/system/verbs.sh brings up in the VM.

find_package(GTest REQUIRED)

add_library(verbs_support STATIC endpoint.cpp verbs.cpp)
softib_unite(verbs_support)
target_include_directories(verbs_support PUBLIC .)
target_link_libraries(verbs_support PUBLIC ibverbs GTest::gtest)
# Designated initializers leave the rest of the verbs' large structures zero on purpose.
target_compile_options(verbs_support PUBLIC -Wno-missing-field-initializers PRIVATE -O1)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(verbs_test ${sources})
target_link_libraries(verbs_test PRIVATE verbs_support GTest::gtest_main)
softib_unite(verbs_test)
# Optimising a test's own code triples the time to compile it and saves little.
target_compile_options(verbs_test PRIVATE -O0)
