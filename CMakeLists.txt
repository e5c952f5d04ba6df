# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What runs in user space: the softib command and the tests. Kbuild builds the module.
cmake_minimum_required(VERSION 3.22)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo")
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Flags of the Release build, which keeps assertions")

# DKMS needs the version in its own file, so all else takes it from there.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS dkms.conf)
file(STRINGS dkms.conf version REGEX "^PACKAGE_VERSION=")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(softib VERSION ${version} LANGUAGES CXX)

include(CTest)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A user's newer compiler may warn of more, and must still build the command.
option(SOFTIB_WERROR "Make warnings errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${SOFTIB_WERROR}>:-Werror>)

# With no trace of its directory in an object, another checkout can use it.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

# Makes a target's sources in each directory, or each layer of the model, one translation unit.
# Most of a compiler's time, and of clang-tidy's, goes into the headers that they share.
function(softib_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(REAL_PATH ${source} path)
    cmake_path(GET path PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    if(path MATCHES "/softib/model/([^/]+)/[^/]+/[^/]+$")
      set(group ${CMAKE_MATCH_1})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

set(parts tools/native tools/softib)

if(BUILD_TESTING)
  list(APPEND parts tests/model tests/native tests/cli tests/verbs tests/fuzz tools/bench)

  # The verbs tests run in the VM, so they link with the VM's libibverbs. Without apt, that is the host's.
  set(tree ${CMAKE_SYSROOT})
  find_program(APT apt-get)
  if(APT AND NOT CMAKE_CROSSCOMPILING)
    execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/vm/fetch base
      OUTPUT_VARIABLE tree OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endif()
  find_library(library libibverbs.so.1 HINTS ${tree}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_CACHE REQUIRED)
  add_library(ibverbs SHARED IMPORTED)
  set_target_properties(ibverbs PROPERTIES
    IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${tree}/usr/include)
endif()

foreach(part IN LISTS parts)
  file(GLOB present CONFIGURE_DEPENDS ${part}/CMakeLists.txt)
  if(present)
    add_subdirectory(${part})
  endif()
endforeach()
