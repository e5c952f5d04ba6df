# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBNL REQUIRED IMPORTED_TARGET libnl-genl-3.0)

# What reads and writes topology files, so that the fuzzer needs no more.
add_library(softib_topology STATIC
  suggest.cpp
  text.cpp
  topology/adapters.cpp
  topology/assembler.cpp
  topology/fault.cpp
  topology/default.cpp
  topology/fields.cpp
  topology/generate.cpp
  topology/input.cpp
  topology/line.cpp
  topology/link_info.cpp
  topology/listing.cpp
  topology/lists.cpp
  topology/lookup.cpp
  topology/pci.cpp
  topology/rate.cpp
  topology/reach.cpp
  topology/reader.cpp
  topology/records.cpp
  topology/remarks.cpp
  topology/report.cpp
  topology/scenario.cpp
  topology/scenario_reader.cpp
  topology/settings.cpp
  topology/stray.cpp
  topology/strict.cpp
  topology/timing.cpp
  topology/topology.cpp
  topology/writer.cpp
  units.cpp)
softib_unite(softib_topology)
target_include_directories(softib_topology PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(softib_topology PUBLIC fmt::fmt PRIVATE ZLIB::ZLIB)

# All else but the command line, so that the tests can link with it.
add_library(softib_cli STATIC
  commands/address.cpp
  commands/capture.cpp
  commands/change.cpp
  commands/counter.cpp
  commands/cut_off.cpp
  commands/draw.cpp
  commands/files.cpp
  commands/fail.cpp
  commands/inspect.cpp
  commands/link.cpp
  commands/load.cpp
  commands/manager.cpp
  commands/pci.cpp
  commands/ping.cpp
  commands/run.cpp
  commands/routes.cpp
  commands/subnet.cpp
  commands/traffic.cpp
  commands/update.cpp
  commands/wait.cpp
  commands/watch.cpp
  control/endpoint.cpp
  control/events.cpp
  control/fabric.cpp
  control/netlink.cpp
  control/records.cpp
  control/snapshot.cpp
  control/socket.cpp
  control/traffic.cpp
  control/transport.cpp
  control/unix_socket.cpp
  draw/dragonfly.cpp
  draw/draw.cpp
  draw/labels.cpp
  draw/matrix.cpp
  draw/place.cpp
  draw/rows.cpp
  draw/scene.cpp
  draw/scene_dot.cpp
  draw/sideways.cpp
  draw/style.cpp
  draw/subject.cpp
  draw/switches.cpp
  draw/tiers.cpp
  draw/torus.cpp
  hints.cpp
  host/host.cpp
  host/kernel.cpp
  host/native.cpp
  host/opensm.cpp
  host/opensm_log.cpp
  host/opensm_settings.cpp
  host/process.cpp
  host/umad.cpp
  output.cpp
  run/children.cpp
  run/environment.cpp
  run/supervisor.cpp
  routes/analysis.cpp
  routes/bisection.cpp
  routes/credit_loops.cpp
  routes/gaps.cpp
  routes/rings.cpp
  routes/survey.cpp
  routes/tables.cpp
  routes/trace.cpp
  topology/select.cpp
  traffic/congestion.cpp
  traffic/flows.cpp
  update/addresses.cpp
  update/changes.cpp
  update/edits.cpp
  update/matching.cpp
  view/events.cpp
  view/functions.cpp
  view/incidents.cpp
  view/json.cpp
  view/pcap.cpp
  view/reports.cpp
  view/routes.cpp
  view/routes_json.cpp
  view/table.cpp
  view/traffic.cpp)
softib_unite(softib_cli)
target_include_directories(softib_cli PRIVATE ${PROJECT_SOURCE_DIR}/include/uapi)
# The rules of forwarding are the model's own headers. Both have a control/, and ours comes first.
target_include_directories(softib_cli SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/drivers/infiniband/hw/softib/model)
target_link_libraries(softib_cli
  PUBLIC softib_topology
  PRIVATE softib_native_protocol nlohmann_json::nlohmann_json PkgConfig::LIBNL ZLIB::ZLIB)

add_executable(softib main.cpp)
target_link_libraries(softib PRIVATE softib_cli CLI11::CLI11)
target_compile_definitions(softib PRIVATE SOFTIB_VERSION="${PROJECT_VERSION}")
# Parsing arguments needs no speed, and optimizing CLI11 triples the time to compile it.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

include(GNUInstallDirs)
install(TARGETS softib)

# The parts of "softib run", where run/environment.cpp looks for them. No directory of the loader's
# may have the library, or all programs would get it.
set(native ${PROJECT_BINARY_DIR}/tools/native)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/run/opensm ${native}/opensm SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tools/vm/fetch ${native}/fetch SYMBOLIC)
install(TARGETS softib-host softib_umad DESTINATION lib/softib)
install(PROGRAMS run/opensm DESTINATION lib/softib)

install(FILES completion.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME softib)

find_program(RST2MAN NAMES rst2man rst2man.py)
if(RST2MAN)
  foreach(page softib.8 softib-vm.8)
    set(source ${PROJECT_SOURCE_DIR}/Documentation/${page}.rst)
    add_custom_command(OUTPUT ${page} COMMAND ${RST2MAN} --strict ${source} ${page} DEPENDS ${source})
    add_custom_target(man-${page} ALL DEPENDS ${page})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
  endforeach()
else()
  message(STATUS "No rst2man, so no man page; install python3-docutils to get it")
endif()
