// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// libFuzzer's entry points. It passes over --target=NAME, which chooses the fuzzer.
#include <cstdio>
#include <cstdlib>
#include <map>

#include "fuzz.hpp"

namespace {

void (*target)(softib::fuzz::Input&) = nullptr;

}  // namespace

void softib::host::fail(const std::string& message) {
  std::fprintf(stderr, "broken: %s\n", message.c_str());
  std::abort();
}

void softib::fuzz::require(bool holds, const char* rule) {
  if (!holds) {
    host::fail(rule);
  }
}

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace softib::fuzz;
  const std::map<std::string, decltype(target)> targets{
      {"--target=packets", packets}, {"--target=mads", mads},
      {"--target=rings", rings},     {"--target=frames", frames},
      {"--target=clients", clients}, {"--target=topologies", topologies}};
  for (const char* argument : std::span(*argv, *argc)) {
    target = targets.contains(argument) ? targets.at(argument) : target;
  }
  require(target != nullptr, "give --target=packets, mads, rings, frames, clients or topologies");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  softib::fuzz::Input input(data, size);
  target(input);
  softib::fuzz::require(softib::sim::live_allocations() == 0, "all memory is freed");
  softib::fuzz::require(softib::sim::idle(), "no work outlives its owner");
  return 0;
}
