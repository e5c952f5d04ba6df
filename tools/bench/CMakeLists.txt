# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The benchmarks' own programs. "make bench" builds them; nothing else does.

add_executable(bench_verbs EXCLUDE_FROM_ALL verbs_bench.cpp)
target_link_libraries(bench_verbs PRIVATE verbs_support)

find_package(Threads REQUIRED)
add_executable(bench_udp EXCLUDE_FROM_ALL udp_bench.cpp)
target_link_libraries(bench_udp PRIVATE softib_native_model Threads::Threads)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  set(support ${PROJECT_SOURCE_DIR}/tests/model/support)
  add_executable(bench_native EXCLUDE_FROM_ALL native_bench.cpp ${support}/driver.cpp ${support}/chain.cpp)
  softib_unite(bench_native)
  target_include_directories(bench_native PRIVATE ${PROJECT_SOURCE_DIR}/tests/model)
  target_link_libraries(bench_native PRIVATE softib_native_model benchmark::benchmark_main)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(NS3 QUIET ns3-core)
if(NS3_FOUND)
  add_executable(bench_ns3 EXCLUDE_FROM_ALL ns3_bench.cpp)
  # These headers are no valid C++20.
  if(NS3_VERSION VERSION_LESS_EQUAL 3.37)
    set_target_properties(bench_ns3 PROPERTIES CXX_STANDARD 17)
  endif()
  target_link_libraries(bench_ns3 PRIVATE ns3-applications ns3-internet ns3-point-to-point ns3-network ns3-core)
endif()
