# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(cli_tests
  adapters_test.cpp
  command_line_test.cpp
  draw_test.cpp
  generate_test.cpp
  handwritten_test.cpp
  listing_test.cpp
  lookup_test.cpp
  manager_test.cpp
  reader_test.cpp
  routes_test.cpp
  scenario_test.cpp
  select_test.cpp
  shared_test.cpp
  traffic_test.cpp
  update_test.cpp
  view_test.cpp)
softib_unite(cli_tests)
target_compile_definitions(cli_tests PRIVATE SOFTIB_SHARED="${PROJECT_SOURCE_DIR}/../shared")
target_compile_options(cli_tests PRIVATE -O0)
target_link_libraries(cli_tests PRIVATE softib_cli GTest::gmock_main ZLIB::ZLIB)
# Some tests run the command itself.
add_dependencies(cli_tests softib)
target_compile_definitions(cli_tests PRIVATE SOFTIB_COMMAND="$<TARGET_FILE:softib>")
target_compile_definitions(cli_tests PRIVATE SOFTIB_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
add_test(NAME cli COMMAND cli_tests)
