# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The model on the host, under sanitizers: one test program for each directory here.

# They are built in a directory of their own, by the target model_tests.
set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(model_tests)

find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)

set(SOFTIB_SANITIZE "address,undefined" CACHE STRING "Sanitizers for the model's host tests")
set(SOFTIB_OPTIMIZE -O1 CACHE STRING "How the model is optimized for its host tests")
set(model_dir ${PROJECT_SOURCE_DIR}/drivers/infiniband/hw/softib/model)

file(GLOB model_sources CONFIGURE_DEPENDS
  ${model_dir}/*/*.cpp ${model_dir}/*/*/*.cpp
  support/os_*.cpp support/driver.cpp support/chain.cpp support/network.cpp support/control_host.cpp
  ${PROJECT_SOURCE_DIR}/tools/native/os/crc.cpp ${PROJECT_SOURCE_DIR}/tools/native/os/scheduler.cpp)
add_library(softib_model STATIC ${model_sources})
softib_unite(softib_model)
target_include_directories(softib_model PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${model_dir} ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(softib_model PUBLIC softib_native_headers ZLIB::ZLIB Threads::Threads)
target_compile_options(softib_model PUBLIC -fsanitize=${SOFTIB_SANITIZE} -fno-sanitize-recover=all)
# A record of the C interfaces takes 0 for each field that a test leaves out.
target_compile_options(softib_model PUBLIC -Wno-missing-field-initializers)
target_compile_options(softib_model PRIVATE ${SOFTIB_OPTIMIZE} -g1)
target_link_options(softib_model PUBLIC -fsanitize=${SOFTIB_SANITIZE})
target_compile_definitions(softib_model PUBLIC _GLIBCXX_ASSERTIONS)

add_library(softib_model_main OBJECT support/main.cpp)
target_link_libraries(softib_model_main PUBLIC softib_model GTest::gtest)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_DUPLICATES suites)
foreach(suite ${suites})
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(model_${suite}_test ${sources})
  softib_unite(model_${suite}_test)
  # Optimising a test's own code triples the time to compile it and saves little.
  target_compile_options(model_${suite}_test PRIVATE -O0 -g1)
  target_link_libraries(model_${suite}_test PRIVATE softib_model_main)
  add_dependencies(model_tests model_${suite}_test)
  add_test(NAME model_${suite} COMMAND model_${suite}_test)
endforeach()

target_link_libraries(model_timed_test PRIVATE GTest::gmock)

# This one runs the command's code against the server. Both have a folder "control".
target_link_libraries(model_command_test PRIVATE softib_cli GTest::gmock)
target_include_directories(model_command_test BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/tools/softib)
