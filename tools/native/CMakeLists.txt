# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The native host, and the library in libibumad's place. The target "native" builds both.
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

set(model_dir ${PROJECT_SOURCE_DIR}/drivers/infiniband/hw/softib/model)

# x86's string instructions start slowly, and GCC would clear and copy each packet with them. Nor do
# vectors pay: loading one from fields that have just been stored stalls.
option(SOFTIB_TUNE "Use GCC's own options for speed, which clang-tidy refuses" ON)
if(SOFTIB_TUNE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-mstringop-strategy=libcall has_stringop_strategy)
  add_compile_options($<$<BOOL:${has_stringop_strategy}>:-mstringop-strategy=libcall>)
  add_compile_options(-fno-tree-vectorize)
endif()

add_library(softib_native_protocol INTERFACE)
target_include_directories(softib_native_protocol INTERFACE .)

add_library(softib_native_headers INTERFACE)
target_include_directories(softib_native_headers INTERFACE
  . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/uapi ${model_dir})

# The model with os.h for one thread. The tests build it again, with their checks.
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${model_dir}/*.cpp)
add_library(softib_native_model STATIC EXCLUDE_FROM_ALL
  ${model_sources} os/crc.cpp os/process.cpp os/scheduler.cpp)
softib_unite(softib_native_model)
target_compile_definitions(softib_native_model PUBLIC SOFTIB_NO_LOCKDEP)
target_compile_options(softib_native_model PRIVATE -fno-exceptions)
target_link_libraries(softib_native_model PUBLIC softib_native_headers PRIVATE ZLIB::ZLIB)

file(GLOB host_sources CONFIGURE_DEPENDS host/*.cpp mad/*.cpp)
add_executable(softib-host main.cpp ${host_sources})
softib_unite(softib-host)
target_link_libraries(softib-host PRIVATE softib_native_model)

# It is loaded into every program of a shell, some of which bring their own C++ library. So it uses
# none, and linking fails if it comes to.
file(GLOB umad_sources CONFIGURE_DEPENDS umad/*.cpp)
add_library(softib_umad SHARED ${umad_sources})
softib_unite(softib_umad)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/umad/libibumad.map)
set_target_properties(softib_umad PROPERTIES
  OUTPUT_NAME ibumad SUFFIX .so.3 CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${versions})
target_compile_options(softib_umad PRIVATE
  -fno-exceptions -fno-rtti -fasynchronous-unwind-tables -U_GLIBCXX_ASSERTIONS -D_GLIBCXX_NO_ASSERTIONS)
target_link_options(softib_umad PRIVATE -nodefaultlibs LINKER:--version-script=${versions}
  LINKER:-z,defs LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
target_link_libraries(softib_umad PRIVATE softib_native_headers Threads::Threads c gcc)

add_custom_target(native DEPENDS softib-host softib_umad)
