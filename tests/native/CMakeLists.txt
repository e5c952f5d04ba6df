# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The native host: its parts on the model's tests' clock and sanitizers, and the programs as shipped.
find_package(GTest REQUIRED)

set(native_dir ${PROJECT_SOURCE_DIR}/tools/native)
file(GLOB host_sources CONFIGURE_DEPENDS ${native_dir}/host/*.cpp ${native_dir}/mad/*.cpp)
add_library(softib_checked_host STATIC EXCLUDE_FROM_ALL ${host_sources})
softib_unite(softib_checked_host)
target_include_directories(softib_checked_host PUBLIC .)
target_compile_options(softib_checked_host PRIVATE -O0 -g1)
target_link_libraries(softib_checked_host PUBLIC softib_model)

add_executable(native_host_test EXCLUDE_FROM_ALL host_test.cpp mad_test.cpp)
softib_unite(native_host_test)
target_compile_options(native_host_test PRIVATE -O0 -g1)
target_link_libraries(native_host_test PRIVATE softib_checked_host softib_model_main)
add_dependencies(model_tests native_host_test)
add_test(NAME native_host COMMAND native_host_test)

add_executable(native_umad_test umad_test.cpp)
target_compile_options(native_umad_test PRIVATE -O0 -Wno-missing-field-initializers)
target_compile_definitions(native_umad_test PRIVATE SOFTIB_HOST="$<TARGET_FILE:softib-host>")
target_link_libraries(native_umad_test PRIVATE
  softib_umad softib_native_headers GTest::gtest_main ${CMAKE_DL_LIBS})
add_dependencies(native_umad_test softib-host)
add_test(NAME native_umad COMMAND native_umad_test)
