# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The benchmarks' own programs. "make bench" builds them; nothing else does.

add_executable(bench_verbs EXCLUDE_FROM_ALL verbs_bench.cpp)
target_link_libraries(bench_verbs PRIVATE verbs_support)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  find_package(ZLIB REQUIRED)
  set(model_dir ${PROJECT_SOURCE_DIR}/drivers/infiniband/hw/softib/model)
  set(support ${PROJECT_SOURCE_DIR}/tests/model/support)
  file(GLOB sources CONFIGURE_DEPENDS ${model_dir}/*/*.cpp ${model_dir}/*/*/*.cpp)
  add_executable(bench_native EXCLUDE_FROM_ALL native_bench.cpp native_sync.cpp ${sources}
    ${support}/os_memory.cpp ${support}/os_work.cpp ${support}/driver.cpp ${support}/chain.cpp)
  softib_unite(bench_native)
  target_include_directories(bench_native PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${model_dir} ${PROJECT_SOURCE_DIR}/tests/model)
  target_link_libraries(bench_native PRIVATE benchmark::benchmark_main ZLIB::ZLIB)
endif()
