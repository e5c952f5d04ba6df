// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command line. This is the one file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "commands/files.hpp"
#include "commands/inspect.hpp"
#include "error.hpp"
#include "output.hpp"
#include "suggest.hpp"

namespace softib::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

// A subcommand that fills an Options and then calls run() on it.
template <typename Options>
class Command {
 public:
  Command(CLI::App& parent, const char* name, const char* summary, const char* examples)
      : app_(parent.add_subcommand(name, summary)), options_(std::make_shared<Options>()) {
    app_->footer(fmt::format("Examples:\n{}", examples));
    app_->callback([options = options_] { run(*options); });
  }

  Options* operator->() { return options_.get(); }

  CLI::Option* argument(const char* name, std::string& value, const char* help) {
    return app_->add_option(name, value, help)->type_name("");
  }

  template <typename T>
  CLI::Option* option(const char* names, const char* placeholder, T& value, const char* help) {
    return app_->add_option(names, value, help)->type_name(placeholder);
  }

  CLI::Option* flag(const char* names, bool& value, const char* help) {
    return app_->add_flag(names, value, help);
  }

  void rate_options(RateOptions& rate, const char* cables) {
    option("--width", "WIDTH", rate.width, fmt::format("Width of {}: 1x to 12x", cables).c_str());
    option("--speed", "SPEED", rate.speed, fmt::format("Speed of {}: SDR to NDR", cables).c_str());
  }

 private:
  CLI::App* app_;
  std::shared_ptr<Options> options_;
};

constexpr const char* kFileHelp =
    "ibnetdiscover output or an ibsim net file, gzipped or not; - for standard input";

void add_check(CLI::App& app) {
  Command<CheckOptions> check(app, "check", "Read a topology file and count its nodes and cables",
                              "  softib check cluster.topo\n"
                              "  ibnetdiscover | softib check - --json");
  check.argument("FILE", check->file, kFileHelp)->required();
  check.flag("--json", check->json, "Print the counts and warnings as JSON");
}

void add_generate(CLI::App& app) {
  CLI::App& generate = *app.add_subcommand("generate", "Write a regular topology");
  generate.require_subcommand(1)->footer(
      "Examples:\n"
      "  softib generate fat-tree --radix 8 | softib load -\n"
      "  softib generate torus --help");

  Command<FatTreeOptions> tree(generate, "fat-tree", "A non-blocking fat tree",
                               "  softib generate fat-tree --radix 4 > small.topo\n"
                               "  softib generate fat-tree --radix 40 --levels 3 --hosts 4000");
  tree.option("--radix", "N", tree->shape.radix, "Ports of a switch");
  tree.option("--levels", "N", tree->shape.levels, "Levels of switches: 2 or 3");
  tree.option("--hosts", "N", tree->shape.hosts, "Hosts; 0 for as many as fit");
  tree.rate_options(tree->rate, "the cables");

  Command<TorusOptions> torus(
      generate, "torus", "A torus of one to three dimensions",
      "  softib generate torus --dims 5x4x3 --conf torus-2QoS.conf | softib load -\n"
      "  opensm --qos -R torus-2QoS,no_fallback --torus_config torus-2QoS.conf");
  torus.option("--dims", "XxYxZ", torus->dimensions, "Switches along each dimension");
  torus.option("--hosts-per-switch", "N", torus->hosts_per_switch, "Hosts on each switch");
  torus.option("--conf", "FILE", torus->conf_file, "Also write OpenSM's torus-2QoS.conf for it");
  torus.rate_options(torus->rate, "the cables");

  Command<DragonflyOptions> fly(generate, "dragonfly", "Fully meshed groups, all joined in pairs",
                                "  softib generate dragonfly --groups 9 --switches-per-group 4");
  fly.option("--groups", "N", fly->shape.groups, "Groups");
  fly.option("--switches-per-group", "N", fly->shape.switches_per_group, "Switches in a group");
  fly.option("--hosts-per-switch", "N", fly->shape.hosts_per_switch, "Hosts on each switch");
  fly.option("--global-cables", "N", fly->shape.global_cables, "Cables between two groups");
  fly.rate_options(fly->rate, "the cables");
}

void add_draw(CLI::App& app) {
  Command<DrawOptions> draw(app, "draw", "Draw the fabric, or a topology file, with Graphviz",
                            "  softib draw -o fabric.svg\n"
                            "  softib draw cluster.topo | dot -Tpng > cluster.png");
  draw.argument("FILE", draw->file, "A topology file to draw instead of the live fabric");
  draw.option("-o,--output", "FILE", draw->output, "Write a .svg, .png, .pdf or .dot file");
  draw.option("--hosts", "STYLE", draw->hosts,
              "show each host, fold hosts into their switch, or auto: fold more than 32");
}

// CLI11 would only say that a subcommand is required.
void check_subcommands(const CLI::App& root, std::span<char*> words) {
  const CLI::App* app = &root;
  for (const std::string word : words) {
    const std::vector<const CLI::App*> children = app->get_subcommands({});
    if (children.empty() || word.starts_with('-')) {
      return;
    }
    std::vector<std::string> names;
    names.reserve(children.size());
    for (const CLI::App* child : children) {
      names.push_back(child->get_name());
    }
    if (std::ranges::find(names, word) == names.end()) {
      throw UsageError("\"{}\" is not a {} command{}", word, app->get_name(),
                       did_you_mean(word, names));
    }
    app = app->get_subcommand(word);
  }
}

int dispatch(std::span<char*> words) {
  CLI::App app("Control softib, an InfiniBand fabric in software.", "softib");
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  add_check(app);
  add_generate(app);
  add_draw(app);
  app.footer(
      "NODE is a device name, a node description or a GUID. PORT is NODE/NUMBER.\n\n"
      "Examples:\n"
      "  softib load cluster.topo\n"
      "  softib link leaf1/5 down\n"
      "  softib fault --help");

  if (words.size() <= 1) {
    Output().write(app.help());
    return kExitUsage;
  }
  check_subcommands(app, words.subspan(1));
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see --help", error.what());
  }
  return 0;
}

}  // namespace
}  // namespace softib::cli

int main(int argc, char** argv) {
  namespace cli = softib::cli;
  try {
    return cli::dispatch({argv, static_cast<std::size_t>(argc)});
  } catch (const cli::UsageError& error) {
    cli::tell(error.what());
    return cli::kExitUsage;
  } catch (const std::exception& error) {
    cli::tell(error.what());
    return cli::kExitFailure;
  }
}
