// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Dumps of real clusters, which are not part of the repository.
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fixtures.hpp"

namespace softib::cli {
namespace {

TEST(RealTopologies, HaveTheirCountsAndSaveUnchanged) {
  const char* shared = secure_getenv("SOFTIB_SHARED");
  const auto folder =
      std::filesystem::path(shared != nullptr ? shared : SOFTIB_SHARED) / "topologies";
  std::ifstream table(folder / "expected.tsv");
  std::string name;
  if (!std::getline(table, name)) {
    GTEST_SKIP() << "no " << folder;
  }
  unsigned files = 0;
  for (Counts counts;
       table >> name >> counts.switches >> counts.cas >> counts.routers >> counts.cables; ++files) {
    const Topology topology = read_topology(folder / name).topology;
    EXPECT_EQ(topology.counts(), counts) << name;
    const std::string saved = write_topology(topology, "lab");
    EXPECT_EQ(parse(saved).counts(), counts) << name;
    EXPECT_TRUE(rewritten(saved) == saved) << name;
  }
  EXPECT_GT(files, 0U);
}

}  // namespace
}  // namespace softib::cli
