// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Shapes, and pictures as Graphviz renders them.
#include "draw/draw.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include "commands/draw.hpp"
#include "draw/dragonfly.hpp"
#include "draw/tiers.hpp"
#include "draw/torus.hpp"
#include "fixtures.hpp"
#include "host/process.hpp"
#include "output.hpp"
#include "text.hpp"
#include "topology/generate.hpp"
#include "topology/lookup.hpp"

namespace softib::cli::picture {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::SizeIs;

Topology tree(unsigned radix, unsigned levels = 2) {
  return generate(FatTreeShape{.radix = radix, .levels = levels}, {});
}
Topology torus(std::vector<unsigned> sizes) { return generate(TorusShape{std::move(sizes)}, {}); }
Topology dragonfly(unsigned groups, unsigned size) {
  return generate(DragonflyShape{.groups = groups, .switches_per_group = size}, {});
}

Cable& cable_of(Topology& topology, std::string_view port) {
  return topology.cables.at(topology.port(find_port(topology, port)).cable.value());
}

void drain(Topology& topology, std::string_view name) {
  const NodeIndex node = find_node(topology, name);
  for (Cable& cable : topology.cables) {
    cable.drained = {cable.ends[0].node == node, cable.ends[1].node == node};
    cable.link_up = cable.link_up && cable.plugged();
  }
}

// As a dump of a worn fabric: some switches and cables are missing, and neither the order of nodes
// nor their names nor their port numbers tell anything. A node's revision is its old index.
Topology worn(const Topology& whole, unsigned seed, unsigned lost_switches, unsigned lost_cables) {
  std::mt19937 random(seed);
  Nodes kept(whole.counts().switches);
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::shuffle(kept, random);
  kept.resize(kept.size() - lost_switches);
  Topology topology;
  std::map<NodeIndex, NodeIndex> moved;
  for (const NodeIndex index : kept) {
    moved[index] = static_cast<NodeIndex>(topology.nodes.size());
    Node& node = topology.nodes.emplace_back(whole.nodes[index]);
    node.description = fmt::format("s{}", moved[index]);
    node.revision = index;
    node.ports.assign(node.ports.size(), {});
  }
  std::vector<Cable> cables = whole.cables;
  std::erase_if(cables, [&](const Cable& cable) {
    return !moved.contains(cable.ends[0].node) || !moved.contains(cable.ends[1].node);
  });
  std::ranges::shuffle(cables, random);
  cables.resize(cables.size() - lost_cables);
  std::vector<unsigned> used(kept.size());
  for (const Cable& cable : cables) {
    const NodeIndex a = moved[cable.ends[0].node];
    const NodeIndex b = moved[cable.ends[1].node];
    topology.connect({a, ++used[a]}, {b, ++used[b]}, {});
  }
  return topology;
}

struct Rectangle {
  std::string name;
  double x = 0;  // of its middle
  double y = 0;
  double width = 0;
  double height = 0;
};

std::vector<std::string> overlaps(const std::vector<Rectangle>& all) {
  std::vector<std::string> pairs;
  for (auto a = all.begin(); a != all.end(); ++a) {
    for (auto b = all.begin(); b != a; ++b) {
      if (2 * std::abs(a->x - b->x) < a->width + b->width &&
          2 * std::abs(a->y - b->y) < a->height + b->height) {
        pairs.push_back(a->name + " and " + b->name);
      }
    }
  }
  return pairs;
}

// What Graphviz makes of a picture. Nothing in it may overlap.
class Rendering {
 public:
  explicit Rendering(const Topology& topology, const Request& request = {})
      : dot(draw_dot(topology, request)) {
    const std::string stem = fmt::format("{}softib-draw-{}.", testing::TempDir(), getpid());
    Program("dot", "install graphviz")
        .run({"-Tplain", "-o" + stem + "plain", "-Tsvg", "-o" + stem + "svg"}, dot);
    read_boxes(read_whole(stem + "plain"));
    read_texts(read_whole(stem + "svg"));
    std::filesystem::remove(stem + "plain");
    std::filesystem::remove(stem + "svg");
  }

  [[nodiscard]] const Rectangle& box(const Topology& topology, std::string_view name) const {
    const std::string id = '"' + guid_text(topology.nodes[find_node(topology, name)].guid) + '"';
    return boxes.at(std::ranges::find(boxes, id, &Rectangle::name) - boxes.begin());
  }

  std::string dot;
  std::vector<Rectangle> boxes;
  std::vector<std::string> texts;
  std::size_t lines = 0;

 private:
  void read_boxes(const std::string& plain) {
    for (const std::string_view line : split(plain, '\n')) {
      std::istringstream words{std::string(line)};
      std::string kind;
      if (Rectangle box; words >> kind && kind == "node") {
        words >> box.name >> box.x >> box.y >> box.width >> box.height;
        boxes.push_back(box);
      }
      lines += line.starts_with("edge ") ? 1 : 0;
    }
    EXPECT_THAT(overlaps(boxes), IsEmpty());
    std::erase_if(boxes, [](const Rectangle& box) { return box.name.starts_with("label"); });
  }

  void read_texts(const std::string& svg) {
    std::vector<Rectangle> areas;
    for (const std::string_view line : split(svg, '\n')) {
      if (!line.starts_with("<text ")) {
        continue;
      }
      const auto number = [&](std::string_view key) {
        return std::stod(std::string(line.substr(line.find(key) + key.size())));
      };
      std::string text(line.substr(line.find('>') + 1));
      text.resize(text.rfind('<'));
      for (const auto& [entity, character] : Lines{{"&#45;", "-"},
                                                   {"&#39;", "'"},
                                                   {"&#160;", " "},
                                                   {"&quot;", "\""},
                                                   {"&lt;", "<"},
                                                   {"&gt;", ">"},
                                                   {"&amp;", "&"}}) {
        text = text.find(entity) == kNone ? text : replaced(text, entity, character);
      }
      // A little less than any monospaced font takes.
      const double size = number("font-size=\"");
      const double width = 0.55 * size * static_cast<double>(display_width(text));
      areas.push_back({text, number(" x=\"") + width / 2, number(" y=\""), width, 0.8 * size});
      texts.emplace_back(trim(text));
    }
    EXPECT_THAT(overlaps(areas), IsEmpty());
  }
};

TEST(Shapes, TiersGoFromHostsToCores) {
  const Topology fabric = tree(4, 3);
  const Switches switches(fabric);
  const Tiers tiers(fabric, switches);
  EXPECT_TRUE(tiers.is_tree);
  EXPECT_THAT(tiers.between(1, 1), SizeIs(8));
  EXPECT_THAT(tiers.between(2, 2), SizeIs(8));
  EXPECT_THAT(tiers.between(3, 3), SizeIs(4));
  EXPECT_THAT(tiers.groups(), SizeIs(4 + 4 + 1));

  const Rendering picture(fabric);
  EXPECT_LT(picture.box(fabric, "host9").x, picture.box(fabric, "host10").x);
  EXPECT_LT(picture.box(fabric, "host10").y, picture.box(fabric, "leaf5").y);
  EXPECT_LT(picture.box(fabric, "spine8").y, picture.box(fabric, "core1").y);
}

TEST(Shapes, ALeafWithNoHostsYetIsALeaf) {
  Topology fabric = tree(4);
  fabric.nodes[find_node(fabric, "host7")].type = NodeType::kRouter;
  fabric.nodes[find_node(fabric, "host8")].type = NodeType::kRouter;
  const Switches switches(fabric);
  EXPECT_EQ(Tiers(fabric, switches).of[find_node(fabric, "leaf4")], 1U);
}

TEST(Shapes, AWornTorusIsFoundFromItsCablesAlone) {
  for (const Torus::Place sizes : {Torus::Place{4, 4, 1},
                                   {5, 3, 1},
                                   {9, 2, 1},
                                   {8, 6, 1},
                                   {3, 3, 3},
                                   {4, 4, 4},
                                   {5, 4, 3},
                                   {6, 5, 2},
                                   {8, 8, 8}}) {
    const Topology whole = torus({sizes.begin(), sizes.end() - (sizes[2] == 1 ? 1 : 0)});
    const unsigned wear = whole.counts().switches < 40 ? 1 : 3;
    for (unsigned seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(fmt::format("{}, seed {}", fmt::join(sizes, "x"), seed));
      const Topology fabric = worn(whole, seed, seed % 2 * wear, seed % 3 * wear);
      const std::optional<Torus> found = find_torus(Switches(fabric));
      ASSERT_TRUE(found);
      EXPECT_EQ(found->sizes, sizes);
      EXPECT_THAT(std::set(found->places.begin(), found->places.end()),
                  SizeIs(fabric.nodes.size()));
      for (const Cable& cable : fabric.cables) {
        unsigned steps = 0;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
          const auto [low, high] = std::minmax(found->places[cable.ends[0].node][axis],
                                               found->places[cable.ends[1].node][axis]);
          steps += std::min(high - low, sizes[axis] + low - high);
        }
        ASSERT_EQ(steps, 1U);
      }
    }
  }
}

TEST(Shapes, AWornDragonflyIsFoundFromItsCablesAlone) {
  for (const auto& [count, size] : {std::pair{5U, 4U}, {7, 3}, {9, 4}, {33, 4}, {17, 8}}) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(fmt::format("{} groups of {}, seed {}", count, size, seed));
      // Two losses can leave nothing that ties a group of three together.
      const unsigned lost_cables = size == 3 ? 1 - seed % 2 : seed % 3;
      const Topology fabric = worn(dragonfly(count, size), seed, seed % 2, lost_cables);
      const Switches switches(fabric);
      EXPECT_FALSE(find_torus(switches));
      const std::vector<Nodes> groups = find_dragonfly(switches);
      ASSERT_THAT(groups, SizeIs(count));
      for (const Nodes& group : groups) {
        for (const NodeIndex index : group) {
          EXPECT_EQ(fabric.nodes[index].revision / size, fabric.nodes[group[0]].revision / size);
        }
      }
    }
  }
}

TEST(Shapes, ATreeIsNoTorusAndNoDragonfly) {
  for (const Topology& fabric : {tree(4), tree(6), tree(4, 3), tree(6, 3)}) {
    EXPECT_FALSE(find_torus(Switches(fabric)));
    EXPECT_THAT(find_dragonfly(Switches(fabric)), IsEmpty());
  }
  EXPECT_THAT(draw_dot(generate(FatTreeShape{.radix = 4, .hosts = 4}, {}), {}),
              Not(HasSubstr("Ring")));
}

TEST(Pictures, TheLayoutFollowsShapeAndSize) {
  EXPECT_THAT(Rendering(torus({7})).texts, Contains("Ring"));
  EXPECT_THAT(Rendering(torus({3, 5, 2})).texts, Contains("5x3x2 torus"));
  EXPECT_THAT(Rendering(dragonfly(5, 4)).texts, Contains("Dragonfly of 5 groups"));
  EXPECT_THAT(Rendering(dragonfly(17, 8)).boxes, SizeIs(17));
  EXPECT_THAT(Rendering(tree(16)).boxes, SizeIs(1));
  EXPECT_THAT(Rendering(tree(16), {.layout = Layout::kTiers}).boxes, SizeIs(16 + 8));
  EXPECT_THAT(Rendering(tree(8, 3)).texts,
              IsSupersetOf({"4 switches, leaf9 … leaf12", "16 switches, core1 … core16", "×16"}));
  EXPECT_THAT(Rendering(tree(8, 3), {.layout = Layout::kMatrix}).boxes, SizeIs(8 + 4));
  // Of no known shape.
  EXPECT_THAT(Rendering(dragonfly(6, 1)).boxes, SizeIs(6));
  EXPECT_THAT(Rendering(dragonfly(13, 2)).boxes, SizeIs(26));
  EXPECT_THAT(Rendering(Topology{}).boxes, IsEmpty());
}

TEST(Pictures, ATorusIsAGrid) {
  const Topology fabric = torus({5, 4});
  const Rendering picture(fabric);
  const Rectangle& corner = picture.box(fabric, "switch-0-0");
  EXPECT_EQ(picture.box(fabric, "switch-4-0").y, corner.y);
  EXPECT_EQ(picture.box(fabric, "switch-0-3").x, corner.x);
  EXPECT_EQ(picture.box(fabric, "switch-4-3").x, picture.box(fabric, "switch-4-0").x);
  EXPECT_THAT(picture.texts, Contains("host20"));
}

TEST(Pictures, ManyHostsAreFoldedExceptTheAttachedAndTheTroubled) {
  Topology fabric = tree(10);
  fabric.nodes.back().device = "softib0";
  cable_of(fabric, "host1").link_up = false;
  cable_of(fabric, "host2").fault.loss_ppb = 10'000'000;
  EXPECT_THAT(Rendering(fabric).texts,
              AllOf(IsSupersetOf({"+ 3 hosts", "host50", "softib0", "host1", "down", "loss 1%",
                                  "leaf1/1 to host1/1: down"}),
                    Not(Contains("host3"))));
  EXPECT_THAT(Rendering(fabric, {.hosts = HostStyle::kShow}).texts, Contains("host3"));
  EXPECT_THAT(Rendering(fabric, {.layout = Layout::kMatrix}).texts,
              IsSupersetOf({"+ 3 hosts", "host50: softib0", "host1: down", "host2: loss 1%"}));
}

TEST(Pictures, ParallelCablesAreOneLineWithACount) {
  Topology lab = parse(kLab);
  for (unsigned port = 3; port <= 5; ++port) {
    lab.connect({0, port}, {1, port}, cable_of(lab, "leaf1/32").rate);
  }
  cable_of(lab, "leaf1/3").link_up = false;
  const Rendering picture(lab);
  EXPECT_EQ(picture.lines, 3U);
  EXPECT_THAT(picture.texts, IsSupersetOf({"×4,", "1 down"}));
}

TEST(Pictures, TroublesShowInEachLayoutAndADrainIsOneMark) {
  Topology fabric = tree(6, 3);
  drain(fabric, "spine1");
  cable_of(fabric, "leaf4/4").link_up = false;
  cable_of(fabric, "leaf7/4").fault.limit.width = 1;
  Cable& flapping = cable_of(fabric, "leaf10/4");
  flapping.fault = {.flap_period_ns = 2'000'000'000, .flap_down_ns = 1'000'000'000};
  flapping.link_up = false;
  const auto texts = [&](Layout layout) {
    const Rendering picture(fabric, {.layout = layout});
    EXPECT_THAT(picture.texts, IsSupersetOf({"spine1: drained", "leaf4/4 to spine4/1: down",
                                             "leaf7/4 to spine7/1: at most 1x",
                                             "leaf10/4 to spine10/1: flaps every 2s for 1s"}));
    EXPECT_THAT(picture.texts, Each(Not(HasSubstr("spine1/"))));
    return picture.texts;
  };
  const std::vector<std::string> tiers = texts(Layout::kTiers);
  EXPECT_THAT(tiers, IsSupersetOf({"drained", "at most 1x", "flaps"}));
  EXPECT_EQ(std::ranges::count(tiers, "down"), 1);
  EXPECT_THAT(texts(Layout::kGroups), IsSupersetOf({"×6", "1 down", "1 faulty", "1 faulty"}));
  EXPECT_THAT(texts(Layout::kMatrix), IsSupersetOf({"drained", "-", "0↓", "1!", "1!"}));
}

TEST(Pictures, TheCaptionStaysShort) {
  Topology fabric = tree(8);
  for (unsigned host = 1; host <= 32; host += 2) {
    cable_of(fabric, fmt::format("host{}", host)).link_up = false;
  }
  EXPECT_THAT(Rendering(fabric).texts, AllOf(Contains("leaf3/1 to host9/1: down"),
                                             Not(Contains("leaf3/3 to host11/1: down")),
                                             Contains(HasSubstr("and 11 more"))));
}

TEST(Pictures, ANeighbourhoodHasPeersAndPorts) {
  const Topology fabric = tree(8, 3);
  const Rendering spine(fabric, {.around = find_node(fabric, "spine2")});
  EXPECT_THAT(spine.boxes, SizeIs(1 + 8));
  EXPECT_LT(spine.box(fabric, "leaf3").x, spine.box(fabric, "spine2").x);
  EXPECT_GT(spine.box(fabric, "core5").x, spine.box(fabric, "spine2").x);
  EXPECT_THAT(spine.texts, IsSupersetOf({"[6]—[3]", "[5]—[1]"}));
  EXPECT_THAT(Rendering(fabric, {.around = find_node(fabric, "host1")}).boxes, SizeIs(1 + 1 + 4));
}

TEST(Pictures, LoadHasNumbersAndALegend) {
  Topology fabric = tree(4);
  std::vector<std::uint64_t> load(fabric.cables.size(), 7);
  load[*fabric.port(find_port(fabric, "leaf2/3")).cable] = 100;
  load[*fabric.port(find_port(fabric, "host1")).cable] = 999;
  for (const Layout layout : {Layout::kTiers, Layout::kMatrix}) {
    EXPECT_THAT(Rendering(fabric, {.layout = layout, .load = load}).texts,
                IsSupersetOf({"0", "1-20", "81-100", "100", "7"}));
  }
  EXPECT_THAT(Rendering(fabric, {.layout = Layout::kGroups, .load = load}).texts,
              Contains("100, ×8"));
}

TEST(Pictures, ARouteIsArrowsOverASmallFabricAndAloneInALargeOne) {
  for (const unsigned radix : {8, 16}) {
    const Topology fabric = tree(radix);
    const std::string up = fmt::format("leaf1/{}", radix);
    const std::string down = fmt::format("spine{}/2", radix / 2);
    Route route;
    route.title = "a path";
    route.hops = {
        {find_port(fabric, "host1")}, {find_port(fabric, up), 3}, {find_port(fabric, down)}};
    route.marks = {{find_node(fabric, "host1"), {"from", Tone::kRoute}}};
    const Rendering picture(fabric, {.route = route});
    EXPECT_THAT(picture.boxes, SizeIs(radix == 8 ? 8 + 4 + 1 : 4));
    EXPECT_THAT(picture.texts, IsSupersetOf(std::vector<std::string>{
                                   "a path", "from", "1 to 1", fmt::format("{} to 1 VL3", radix),
                                   fmt::format("2 to {}", radix)}));
    const auto guid = [&](const std::string& port) {
      return guid_text(fabric.nodes[find_port(fabric, port).node].guid);
    };
    EXPECT_THAT(picture.dot,
                testing::ContainsRegex(fmt::format("\"{}\" -- \"{}\" [^\n]*dir=forward", guid(down),
                                                   guid("leaf2/1"))));
  }
}

TEST(Pictures, ANameStaysTextInEachLayout) {
  for (const std::string name :
       {R"("];\N\G\\\)", "<b>&lt;&</td>", "--><![CDATA[{}", "\xef\xbf\xbf"}) {
    Topology fabric = tree(4);
    fabric.nodes[0].description = name;
    fabric.nodes.back().description = " ";
    fabric.nodes.back().device = name;
    fabric.cables[0].link_up = false;
    const std::string seen = name.size() == 3 ? "\xef\xbf\xbd" : name;
    for (const Request& request : {Request{}, {.layout = Layout::kMatrix}, {.around = 0}}) {
      EXPECT_THAT(Rendering(fabric, request).texts,
                  IsSupersetOf({seen, seen + "/1 to host1/1: down"}));
    }
    EXPECT_THAT(Rendering(fabric, {.layout = Layout::kGroups}).texts, Contains(HasSubstr(seen)));
  }
}

TEST(Pictures, RealClustersHaveNothingOverprinted) {
  const char* shared = secure_getenv("SOFTIB_SHARED");
  const auto folder =
      std::filesystem::path(shared != nullptr ? shared : SOFTIB_SHARED) / "topologies";
  if (!std::filesystem::exists(folder)) {
    GTEST_SKIP() << "no " << folder;
  }
  for (const auto& file : entries_of(folder)) {
    if (file.extension() != ".md" && file.extension() != ".tsv") {
      SCOPED_TRACE(file);
      EXPECT_THAT(Rendering(read_topology(file).topology).boxes,
                  SizeIs(AllOf(testing::Gt(0U), testing::Lt(80U))));
    }
  }
}

TEST(Pictures, OptionsThatClashAreRefused) {
  const auto refused = [](auto change) {
    DrawOptions options;
    change(options);
    return error_of([&] { run(options); });
  };
  EXPECT_EQ(refused([](auto& o) { o.layout = "ring"; }),
            "--layout takes auto, tiers, groups or matrix, not \"ring\"");
  EXPECT_THAT(refused([](auto& o) { o.loop = true, o.around = "a"; }), HasSubstr("choose one of"));
  EXPECT_THAT(refused([](auto& o) { o.loop = true, o.layout = "matrix"; }), HasSubstr("each hop"));
  EXPECT_THAT(refused([](auto& o) { o.load = true, o.file = "f"; }), HasSubstr("has no routes"));
  EXPECT_THAT(error_of([] {
                draw_dot(torus({16, 16}), {.layout = Layout::kMatrix});
              }),
              HasSubstr("would have 65536 cells"));
}

}  // namespace
}  // namespace softib::cli::picture
