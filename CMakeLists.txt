# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What runs in user space: the softib command and the tests. Kbuild builds the module.
cmake_minimum_required(VERSION 3.25)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo")
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Flags of the Release build, which keeps assertions")
project(softib LANGUAGES CXX)

include(CTest)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A user's newer compiler may warn of more, and must still build the command.
set(CMAKE_COMPILE_WARNING_AS_ERROR ${BUILD_TESTING})
add_compile_options(-Wall -Wextra)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Makes a target's sources in each directory one translation unit. Most of a
# compiler's time, and of clang-tidy's, goes into the headers that they share.
function(softib_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(REAL_PATH ${source} path)
    cmake_path(GET path PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

set(parts tools/softib)

if(BUILD_TESTING)
  list(APPEND parts tests/model tests/cli tests/verbs tests/fuzz tools/bench)

  # The verbs tests run in the VM, so they link with the VM's libibverbs.
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/vm/fetch base
    OUTPUT_VARIABLE tree OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_library(ibverbs SHARED IMPORTED)
  set_target_properties(ibverbs PROPERTIES
    IMPORTED_LOCATION ${tree}/usr/lib/x86_64-linux-gnu/libibverbs.so.1
    INTERFACE_INCLUDE_DIRECTORIES ${tree}/usr/include)
endif()

foreach(part IN LISTS parts)
  file(GLOB present CONFIGURE_DEPENDS ${part}/CMakeLists.txt)
  if(present)
    add_subdirectory(${part})
  endif()
endforeach()
