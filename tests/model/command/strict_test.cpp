// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The option --strict and the command "fail", from the command's code to the model.
#include "command/loopback.hpp"
#include "commands/fail.hpp"
#include "support/driver.hpp"
#include "topology/generate.hpp"
#include "topology/writer.hpp"
#include "view/json.hpp"

namespace softib::cli {
namespace {

class StrictCommands : public testing::Test, public Loopback {
 protected:
  static LoadOptions strict(std::optional<std::uint64_t> seed = {}) {
    return {.defaults = {.strict = {true, seed}}};
  }

  std::optional<std::uint64_t> seed() { return fabric.info().defaults.strict.chosen_seed(); }

  const std::string plain = write_topology(generate(FatTreeShape{.radix = 4}, {}), "tree");
};

TEST_F(StrictCommands, AScenarioKeepsTheOptionAndItsSeed) {
  load(plain);
  EXPECT_EQ(seed(), std::nullopt);
  EXPECT_THAT(scenario(), testing::Not(testing::HasSubstr("--strict")));
  load(plain, strict());
  EXPECT_EQ(seed(), 1U);

  load(plain, strict(0));
  const std::string saved = scenario();
  EXPECT_THAT(saved, testing::HasSubstr(" --strict --seed 0\n"));
  load(saved, strict(UINT64_MAX));
  EXPECT_EQ(seed(), UINT64_MAX);
  load(saved, strict());
  EXPECT_EQ(seed(), 0U);
  load(saved);
  EXPECT_THAT(
      fabric_json(fabric.snapshot(), fabric.info().defaults),
      testing::AllOf(testing::HasSubstr("\"strict\": true"), testing::HasSubstr("\"seed\": 0")));
}

TEST_F(StrictCommands, ABadSeedIsRefusedWithItsLine) {
  for (const auto& [options, cause] : {std::pair("--strict --seed x", ":2: --seed takes a whole"),
                                       std::pair("--seed 3", ":2: --seed needs --strict")}) {
    const std::string text = std::string("# softib scenario 1\n# softib options ") + options + "\n";
    EXPECT_THAT(failure_of([&] { load(text + plain); }), testing::HasSubstr(cause));
  }
  EXPECT_EQ(failure_of([&] { load(plain, {.defaults = {.strict = {.seed = 3}}}); }),
            "--seed needs --strict");
}

TEST_F(StrictCommands, AnUpdateKeepsTheOptionAndCannotChangeIt) {
  load(plain);
  EXPECT_THAT(failure_of([&] { update(plain, strict()); }),
              testing::HasSubstr("it has no strict adapters"));
  load(plain, strict(7));
  EXPECT_THAT(update(plain), testing::IsEmpty());
  EXPECT_THAT(update(plain, strict()), testing::IsEmpty());
  EXPECT_THAT(failure_of([&] { update(plain, strict(8)); }),
              testing::HasSubstr("it has --strict --seed 7"));
  EXPECT_EQ(seed(), 7U);
}

TEST_F(StrictCommands, FailSetsListsAndClears) {
  load(plain);
  const driver::Adapter first(host.device("softib0")->ca, true);
  const driver::Adapter second(host.device("softib1")->ca, true);
  EXPECT_EQ(fail(fabric, {.node = "softib*", .faults = {.registration = 3}}), "");
  EXPECT_EQ(fail(fabric, {.node = "softib1", .faults = {.qp_creation = 2}}), "");
  EXPECT_EQ(fail(fabric, {}),
            "DEVICE   REG-MR  CREATE-QP\nsoftib0  3       -\nsoftib1  3       2\n");
  EXPECT_THAT(fail(fabric, {.node = "softib0", .clear = true, .json = true}),
              testing::HasSubstr("\"reg_mr\": null"));
  EXPECT_THAT(fail(fabric, {.node = "softib1", .json = true}), testing::HasSubstr("\"reg_mr\": 3"));

  const auto refusal = [&](const char* node) {
    return failure_of([&] { fail(fabric, {.node = node, .qpn = 0x99}); });
  };
  EXPECT_THAT(refusal("softib0"), testing::HasSubstr("has no QP 0x99"));
  EXPECT_THAT(refusal("softib*"), testing::HasSubstr("is 2 adapters, and --qp is for one"));
  EXPECT_THAT(refusal("leaf1"), testing::HasSubstr("is no attached CA"));
}

}  // namespace
}  // namespace softib::cli
