// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The command line. This is the one file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "commands/capture.hpp"
#include "commands/change.hpp"
#include "commands/counter.hpp"
#include "commands/draw.hpp"
#include "commands/fail.hpp"
#include "commands/files.hpp"
#include "commands/inspect.hpp"
#include "commands/link.hpp"
#include "commands/load.hpp"
#include "commands/pci.hpp"
#include "commands/ping.hpp"
#include "commands/routes.hpp"
#include "commands/run.hpp"
#include "commands/subnet.hpp"
#include "commands/traffic.hpp"
#include "commands/update.hpp"
#include "commands/watch.hpp"
#include "error.hpp"
#include "hints.hpp"
#include "output.hpp"
#include "suggest.hpp"
#include "text.hpp"

namespace softib::cli {
namespace {

// A subcommand that fills an Options and then calls run() on it.
template <typename Options>
class Command {
 public:
  Command(CLI::App& parent, const char* name, const char* summary, const char* examples)
      : app_(parent.add_subcommand(name, summary)), options_(std::make_shared<Options>()) {
    app_->footer(fmt::format("Examples:\n{}", examples));
    app_->callback([options = options_] { run(*options); });
  }

  Options& operator*() { return *options_; }
  Options* operator->() { return options_.get(); }

  template <typename T>
  CLI::Option* argument(const char* name, T& value, const char* help) {
    return app_->add_option(name, value, help)->type_name("")->default_str("");
  }

  template <typename T>
  CLI::Option* option(const char* names, const char* placeholder, T& value, const char* help) {
    return app_->add_option(names, value, help)->type_name(placeholder);
  }

  // A whole number. CLI11 alone would read 010 as octal, and wrap -1 around.
  template <typename T>
  void number(const char* names, T& value, const char* help, std::uint64_t min = 1,
              std::uint64_t max = std::numeric_limits<T>::max()) {
    add_number(names, help, min, max, [&value](std::uint64_t n) {
      value = static_cast<T>(n);
    })->default_str(value == 0 ? "" : std::to_string(value));
  }

  template <typename T>
  void optional_number(const char* names, std::optional<T>& value, const char* help,
                       std::uint64_t min, std::uint64_t max = std::numeric_limits<T>::max()) {
    add_number(names, help, min, max, [&value](std::uint64_t n) { value = static_cast<T>(n); });
  }

  CLI::Option* flag(const char* names, bool& value, const char* help) {
    return app_->add_flag(names, value, help);
  }

  void timing_options(TimingOptions& timing) {
    flag("--timed", timing.enabled, "Links have real rates, credits and lanes, in virtual time");
    for (const TimingOption& each : kTimingOptions) {
      app_->add_option_function<std::string>(
              each.name, [&each, &timing](const std::string& word) { each.parse(word, timing); },
              each.help)
          ->type_name(each.is_time ? "T" : "N");
    }
  }

  // The default is 4xHDR, or else `otherwise`.
  void rate_options(RateOptions& rate, const char* cables, const char* otherwise = nullptr) {
    const auto help = [&](const char* what, const char* range, const char* usual) {
      return fmt::format("{} of {}: {} [{}]", what, cables, range,
                         otherwise != nullptr ? otherwise : usual);
    };
    option("--width", "WIDTH", rate.width, help("Width", "1x to 12x", "4x").c_str());
    option("--speed", "SPEED", rate.speed, help("Speed", "SDR to NDR", "HDR").c_str());
  }

 private:
  CLI::Option* add_number(const char* names, const char* help, std::uint64_t min, std::uint64_t max,
                          const std::function<void(std::uint64_t)>& store) {
    const auto parse = [store, min, max, name = std::string(names)](const std::string& word) {
      const auto parsed = parse_unsigned(word);
      if (!parsed || *parsed < min || *parsed > max) {
        throw UsageError("{} takes a number from {} to {}, not \"{}\"",
                         name.substr(name.find("--")), min, max, word);
      }
      store(*parsed);
    };
    return app_->add_option_function<std::string>(names, parse, help)->type_name("N");
  }

  CLI::App* app_;
  std::shared_ptr<Options> options_;
};

constexpr const char* kFileHelp =
    "ibnetdiscover or iblinkinfo output, a .lst file or an ibsim net file, gzipped or not; - for "
    "standard input";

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
  tree.number("--radix", tree->shape.radix, "Ports of a switch");
  tree.number("--levels", tree->shape.levels, "Levels of switches: 2 or 3");
  tree.number("--hosts", tree->shape.hosts, "Hosts [as many as fit]");
  tree.rate_options(tree->rate, "the cables");

  Command<TorusOptions> torus(
      generate, "torus", "A torus of one to three dimensions",
      "  softib generate torus --dims 5x4x3 --conf torus-2QoS.conf | softib load -\n"
      "  opensm --qos -R torus-2QoS,no_fallback --torus_config torus-2QoS.conf");
  torus.option("--dims", "XxYxZ", torus->dimensions, "Switches along each dimension");
  torus.number("--hosts-per-switch", torus->hosts_per_switch, "Hosts on each switch");
  torus.option("--conf", "FILE", torus->conf_file, "Also write OpenSM's torus-2QoS.conf for it");
  torus.rate_options(torus->rate, "the cables");

  Command<DragonflyOptions> fly(generate, "dragonfly", "Fully meshed groups, all joined in pairs",
                                "  softib generate dragonfly --groups 9 --switches-per-group 4");
  fly.number("--groups", fly->shape.groups, "Groups");
  fly.number("--switches-per-group", fly->shape.switches_per_group, "Switches in a group");
  fly.number("--hosts-per-switch", fly->shape.hosts_per_switch, "Hosts on each switch");
  fly.number("--global-cables", fly->shape.global_cables, "Cables between two groups");
  fly.rate_options(fly->rate, "the cables");
}

constexpr const char* kNodeHelp =
    "A device name, a node description, a GUID or lid:N; or a pattern";
constexpr const char* kPortHelp = "NODE/NUMBER, or just NODE for a CA with one cable";
constexpr const char* kPortsHelp = "NODE/NUMBER, NODE for a CA with one cable, or a pattern";
constexpr const char* kJsonHelp = "Print JSON";

template <typename Options>
void add_load_options(Command<Options>& command, LoadOptions& load) {
  command.option("--attach", "N|NODE[=NAME],...", load.attach,
                 "Hosts that become devices, by default softib0, softib1, ... [the first 2]");
  command.option("--host", "NAME", load.host,
                 "Attach all the CAs of this host instead, named as their descriptions say");
  command.flag("--pci", load.defaults.pci.enabled,
               "Make attached CAs PCI functions; needs the module");
  command.flag("--pci-ids", load.defaults.pci.own_ids,
               "Likewise, with the file's vendor and device ids");
  command.number("--vfs", load.defaults.pci.vfs, "Likewise, with up to N virtual functions each", 0,
                 kMaxVfs);
  command.flag("--strict", load.defaults.strict.enabled,
               "Adapters forgive nothing that hardware may punish, and name mistakes");
  command.optional_number("--seed", load.defaults.strict.seed,
                          "With --strict: the same seed gives the same choices [1]", 0);
  command.timing_options(load.defaults.timing);
  command.number("--mtu", load.defaults.mtu_bytes, "MTU of each port, in bytes [4096]", 256, 4096);
  command.number("--vls", load.defaults.data_vls, "Data lanes: 1, 2, 4, 8 or 15 [8]", 1, 15);
  command.number("--lft-size", load.defaults.lft_size, "Unicast LIDs in a switch's table [49152]");
  command.number("--mft-size", load.defaults.mft_size,
                 "Multicast LIDs in a switch's table [16383]");
  command.number("--switch-pkeys", load.defaults.switch_p_keys, "P_Keys of a switch's port [32]", 1,
                 65535);
  command.rate_options(load.rate, "cables that have none in the file");
  command.flag("--json", load.json, kJsonHelp);
}

void add_load(CLI::App& app) {
  Command<LoadOptions> load(app, "load", "Replace the fabric with a topology file, all or nothing",
                            "  softib load cluster.topo\n"
                            "  softib load cluster.topo.gz --attach login1,node042 --mtu 2048\n"
                            "  softib load cluster.topo --attach 'node[01-04]=mlx5_[0-3]'\n"
                            "  softib load cluster.topo --host gpu042 --pci --vfs 8\n"
                            "  softib generate fat-tree | softib load - --attach 4\n"
                            "  softib load cluster.topo --update --dry-run");
  load.argument("FILE", load->file, kFileHelp)->required();
  load.flag("--update", load->update, "Change only what differs, while the fabric runs");
  load.flag("--dry-run", load->dry_run, "With --update: say what differs, and change nothing");
  add_load_options(load, *load);
}

void add_connect_and_disconnect(CLI::App& app) {
  Command<ConnectOptions> connect(app, "connect", "Join two free ports with a new cable",
                                  "  softib connect leaf1/7 spine2/3\n"
                                  "  softib connect leaf5/1-4 'host[17-20]' --speed EDR");
  connect.argument("FROM", connect->from, "NODE/NUMBER, NODE with one free port, or a pattern")
      ->required();
  connect.argument("TO", connect->to, "Likewise; two patterns are joined in pairs")->required();
  connect.rate_options(connect->rate, "the cable", "the fabric's");

  Command<DisconnectOptions> disconnect(app, "disconnect",
                                        "Remove a cable, and free both its ports",
                                        "  softib disconnect leaf1/7\n"
                                        "  softib disconnect 'spine2/*'");
  disconnect.argument("PORT", disconnect->port, kPortsHelp)->required();
}

void add_watch(CLI::App& app) {
  Command<WatchOptions> watch(app, "watch", "Print what happens in the fabric, as it happens",
                              "  softib watch\n"
                              "  softib watch leaf1/5 -c 1\n"
                              "  softib watch --json | jq 'select(.event == \"trap\")'");
  watch.argument("PLACE", watch->place, "A NODE, PORT or pattern; the default is the whole fabric");
  watch.number("-c,--count", watch->count, "Stop after N events [at Ctrl-C]");
  watch.flag("--json", watch->json, "Print each as a line of JSON");
}

constexpr const char* kTimeoutHelp = "How long to wait, as 500ms, 60s or 5m";

template <typename Options>
void add_up_options(Command<Options>& command, UpOptions& up) {
  command.option("--sm-config", "FILE", up.sm_config,
                 "An opensm.conf, which holds until another or `softib down`");
  command.option("--sm-node", "NODE", up.sm_node, "The CA or port for OpenSM [the first attached]");
  command.flag("--no-sm", up.no_sm, "Start no subnet manager, and wait for none");
  command.option("--timeout", "T", up.timeout, kTimeoutHelp);
  add_load_options(command, up.load);
}

// Takes what follows "--" out of the words of "run", as CLI11 would read it as more arguments.
void add_run(CLI::App& app, std::vector<std::string>& words) {
  Command<RunOptions> run(app, "run",
                          "Run a command or a shell on a fabric of its own, without root",
                          "  softib run\n"
                          "  softib run cluster.topo -- ibnetdiscover\n"
                          "  softib run cluster.topo --no-sm -- opensm --once -R ftree\n"
                          "  SOFTIB_DEVICE=node042 softib run cluster.topo -- ./my-tests\n\n"
                          "The command follows --. OpenSM, the diagnostics and softib work there;\n"
                          "verbs programs need softib-vm.");
  run.argument("FILE", run->up.load.file, "A topology file [two adapters on a switch]");
  run.flag("--ipoib", run->up.ipoib, "")->group("");
  add_up_options(run, run->up);

  const auto dashes = std::ranges::find(words, "--");
  if (dashes != words.end() && words.front() == "run") {
    run->command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
}

void add_subnet(CLI::App& app) {
  Command<UpOptions> up(app, "up", "Load the module and a topology, and bring the subnet up",
                        "  softib up --ipoib\n"
                        "  softib up cluster.topo --attach 4 --sm-config opensm.conf");
  up.argument("FILE", up->load.file, "A topology file; without one the fabric stays as it is");
  up.flag("--ipoib", up->ipoib, "Give each attached port an IPoIB interface with an address");
  add_up_options(up, *up);

  Command<WaitOptions> wait(app, "wait", "Wait until all that ports reach is Active and routed",
                            "  opensm --daemon && softib wait\n"
                            "  softib link spine1 down && softib wait\n"
                            "  softib wait softib1/1 --timeout 30s");
  wait.argument("PORT", wait->ports, "The default is each attached port that has a link");
  wait.option("--timeout", "T", wait->timeout, kTimeoutHelp);

  const Command<DownOptions> down(app, "down", "Undo what up did", "  softib down");
}

void add_save_and_show(CLI::App& app) {
  Command<SaveOptions> save(app, "save", "Write the fabric as ibnetdiscover text",
                            "  softib save > now.topo\n"
                            "  softib save --all outage.topo");
  save.argument("FILE", save->file, "Where to write it, instead of standard output");
  save.flag("--all", save->all, "A scenario: also pulled cables, faults, growth, options, devices");

  Command<ShowOptions> show(app, "show", "List the nodes and any trouble, or the ports of a node",
                            "  softib show\n"
                            "  softib show leaf1\n"
                            "  softib show --json | jq '.nodes[] | select(.device)'");
  show.argument("NODE", show->node, kNodeHelp);
  show.flag("--json", show->json, kJsonHelp);
}

void add_attach_and_detach(CLI::App& app) {
  Command<AttachOptions> attach(app, "attach", "Make a CA a Linux device, and print its name",
                                "  softib attach 'node[040-042]'\n"
                                "  softib attach 0x0002c90300a1b2c0 --name mlx5_0");
  attach.argument("NODE", attach->node, kNodeHelp)->required();
  attach.option("--name", "NAME", attach->name, "The device's name [the first free softibN]");
  attach.flag("--json", attach->json, kJsonHelp);

  Command<DetachOptions> detach(app, "detach", "Remove a CA's Linux device; the CA stays",
                                "  softib detach softib1");
  detach.argument("NODE", detach->node, kNodeHelp)->required();
}

void add_cable(CLI::App& app) {
  Command<CableOptions> cable(
      app, "cable", "Join a free port to a port on another machine, over UDP",
      "  softib cable 'one switch/9' --listen 192.0.2.1:4800 --peer 192.0.2.2:4800\n"
      "  softib cable 'two switch/9' --listen 192.0.2.2:4800 --peer 192.0.2.1:4800\n"
      "  softib cable 'one switch/9' --clear\n\n"
      "The cable is neither authenticated nor encrypted: keep it on a private network.");
  cable.argument("PORT", cable->port, "NODE/NUMBER, of a port that has no cable")->required();
  cable.option("--listen", "ADDR:PORT", cable->listen, "This end; an IPv6 address is in brackets");
  cable.option("--peer", "ADDR:PORT", cable->peer, "The other end, and the only one that is heard");
  cable.flag("--clear", cable->clear, "Remove the cable");
}

void add_why(CLI::App& app) {
  Command<WhyOptions> why(app, "why", "Say why packets were dropped and QPs failed",
                          "  softib why\n"
                          "  softib why leaf3/7 --counts\n"
                          "  softib why --json | jq '.recent[] | select(.failed_qpn)'");
  why.argument("PLACE", why->place, "A NODE, PORT or pattern; the default is the whole fabric");
  why.flag("--counts", why->counts, "Count all since the fabric was loaded, by port and reason");
  why.flag("--mistakes", why->mistakes, "Only what --strict has caught; fail if there is any");
  why.flag("--json", why->json, "Print both the recent ones and the counts, as JSON");
}

void add_routes(CLI::App& app) {
  Command<RoutesOptions> routes(
      app, "routes", "Say who is cut off, which cables are hot, and whether it can deadlock",
      "  softib routes\n"
      "  softib routes node001 node042\n"
      "  softib routes --json > before.json; softib link spine1 down; softib wait\n"
      "  softib routes --against before.json\n\n"
      "The status is 1 if a pair is unreachable, there is a credit loop, or anything got worse.");
  routes.argument("FROM", routes->from, "A NODE or PORT, for its path alone");
  routes.argument("TO", routes->to, "Likewise");
  routes.option("--against", "FILE", routes->against, "Compare with an earlier --json");
  routes.optional_number("--sl", routes->sl, "Assume this service level, and don't ask the SA", 0,
                         15);
  routes.number("--top", routes->top, "Lines of each list");
  routes.flag("--json", routes->json, kJsonHelp);
}

void add_faults(CLI::App& app) {
  Command<LinkOptions> link(app, "link", "Plug or pull a cable, or all the cables of a node",
                            "  softib link leaf1/5 down\n"
                            "  softib link spine2 down    # drain the switch\n"
                            "  softib link 'leaf[1-4]/33-36' up");
  link.argument("PORT", link->target, "NODE/NUMBER, NODE for all its cables, or a pattern")
      ->required();
  link.argument("STATE", link->state, "up or down")->required();

  Command<FaultOptions> fault(app, "fault", "Make a cable harm packets, flap or run slower",
                              "  softib fault leaf1/5 --loss 1% --seed 7\n"
                              "  softib fault softib0/1 --corrupt 1e-4 --delay 2ms\n"
                              "  softib fault leaf1/5 --flap 30s --down-for 2s\n"
                              "  softib fault leaf1/5 --width 1x\n"
                              "  softib fault leaf1/5 --clear\n"
                              "  softib fault --clear");
  fault.argument("PORT", fault->port, kPortsHelp);
  fault.option("--loss", "P", fault->fault.loss, "Chance that a packet vanishes, as 0.01 or 1%");
  fault.option("--corrupt", "P", fault->fault.corrupt, "Chance that one bit of a packet flips");
  fault.option("--delay", "T", fault->fault.delay,
               "Time added each way, as 50us or 2ms; up to 10s");
  fault.option("--flap", "T", fault->fault.flap, "The link goes down once in each such period");
  fault.option("--down-for", "T", fault->fault.down_for, "For so long [half the period]");
  fault.option("--seed", "N", fault->fault.seed,
               "The same seed gives the same damage [1]; one that is given varies a flap's times");
  fault.rate_options(fault->fault.limit, "the link, at most", "the cable's");
  fault.flag("--clear", fault->clear, "Make the cable sound again; without PORT, every cable");

  Command<CounterOptions> counter(
      app, "counter", "Set a port's counters, or list them",
      "  softib counter leaf1/5 SymbolErrorCounter=200\n"
      "  softib counter leaf1/5 LinkDownedCounter+=1 PortXmitWait+=5000/s\n"
      "  softib counter leaf1/5");
  counter.argument("PORT", counter->port, kPortsHelp)->required();
  counter.argument("CHANGE", counter->changes,
                   "NAME=N sets, NAME+=N adds, NAME+=N/s keeps adding; names are perfquery's");
  counter.flag("--json", counter->json, "List them as JSON, after any changes");
}

void add_pci(CLI::App& app) {
  Command<PciCommandOptions> pci(app, "pci",
                                 "List the PCI functions, or give an adapter a PCI fault",
                                 "  softib pci\n"
                                 "  softib pci mlx5_3 --width x4 --gen 3\n"
                                 "  softib pci mlx5_3 --fall-off\n"
                                 "  softib pci --clear");
  pci.argument("NODE", pci->node, "A NODE, a PCI address or a pattern; the default is all");
  pci.option("--width", "LANES", pci->fault.width, "The most that its link trains to: x1 to x16");
  pci.option("--gen", "N", pci->fault.generation, "Likewise, the generation: 1 to 6");
  pci.flag("--fall-off", pci->fault.fall_off, "A fatal event, flushed work, and then removal");
  pci.flag("--clear", pci->clear, "Make it sound again, and bring it back to the bus");
  pci.flag("--json", pci->json, "List them as JSON, after any change");
}

void add_fail(CLI::App& app) {
  constexpr std::uint32_t kMaxQpn = 0xffffff;
  Command<FailOptions> fail(app, "fail", "Make a program's verbs fail, to test its error paths",
                            "  softib fail softib0 --reg-mr 3\n"
                            "  softib fail softib0 --qp 0x4a    # see `rdma resource show qp`\n"
                            "  softib fail\n"
                            "  softib fail --clear");
  fail.argument("NODE", fail->node, "An attached CA, or a pattern; the default is all");
  fail.optional_number("--reg-mr", fail->faults.registration,
                       "The Nth registration from now fails with ENOMEM", 1);
  fail.optional_number("--create-qp", fail->faults.qp_creation, "Likewise, the Nth new QP", 1);
  fail.optional_number("--qp", fail->qpn, "Put this QP in Error now, with a fatal event", 0,
                       kMaxQpn);
  fail.flag("--clear", fail->clear, "Cancel the failures that are still to come");
  fail.flag("--json", fail->json, "List those as JSON, after any change");
}

void add_capture_and_ping(CLI::App& app) {
  Command<CaptureOptions> capture(app, "capture", "Record a cable's packets for Wireshark",
                                  "  softib capture softib0/1 -w bring-up.pcap -c 1000\n"
                                  "  softib capture leaf1/5 -w - | tshark -r -");
  capture.argument("PORT", capture->port, kPortHelp)->required();
  capture.option("-w,--write", "FILE", capture->file, "The pcap file; - for standard output")
      ->required();
  capture.number("-c,--count", capture->count, "Stop after N packets [at Ctrl-C]");

  Command<PingOptions> ping(app, "ping", "Have one node ask the SA for a path and ping another",
                            "  softib ping node001 node042\n"
                            "  softib ping softib0/1 spine2 -c 5 --timeout 100ms");
  ping.argument("FROM", ping->from, "A NODE or PORT, attached or not")->required();
  ping.argument("TO", ping->to, "Likewise")->required();
  ping.number("-c,--count", ping->count, "Pings to send");
  ping.option("--timeout", "T", ping->timeout, "How long to wait for each answer");
  ping.number("--attempts", ping->attempts, "Tries for the path and for each ping", 1, 10);
  ping.optional_number("--sl", ping->sl, "The service level to ask the SA for: 0 to 15", 0, 15);
  ping.number("--pkey", ping->p_key, "The partition to ask it for, as 0x8001");
  ping.flag("--json", ping->json, kJsonHelp);
}

void add_traffic(CLI::App& app) {
  Command<TrafficOptions> traffic(app, "traffic", "Send synthetic flows across a timed fabric",
                                  "  softib traffic node1:node5 node2:node5 node3:node4:1\n"
                                  "  softib traffic --pattern permutation --for 1ms --json\n"
                                  "  softib traffic --pattern incast --hosts 'node[1-8]'\n"
                                  "  softib traffic node3:softib1 --rate 50 --for 1h &");
  traffic.argument("FLOW", traffic->flows, "FROM:TO or FROM:TO:SL, between CAs, attached or not");
  traffic.option("--pattern", "NAME", traffic->pattern,
                 "permutation, incast (to the first host), all-to-all or ring-all-reduce");
  traffic.option("--hosts", "NODES", traffic->hosts, "Those of the pattern [all that are Active]");
  traffic.option("--for", "T", traffic->duration, "Virtual time, from 1us to 1h; Ctrl-C ends it");
  traffic.optional_number("--sl", traffic->sl, "Of flows that have none [the SA's]", 0, 15);
  traffic.number("--size", traffic->size_bytes, "Payload of each packet [the MTU]", 1, 4096);
  traffic.option("--rate", "GBPS", traffic->gbps, "The most that each flow sends [no limit]");
  traffic.number("--seed", traffic->seed, "The same seed gives the same result", 0);
  traffic.number("--top", traffic->top, "Lines of each list");
  traffic.flag("--json", traffic->json, kJsonHelp);
}

void add_draw(CLI::App& app) {
  Command<DrawOptions> draw(app, "draw", "Draw the fabric, or a topology file, with Graphviz",
                            "  softib draw -o fabric.svg\n"
                            "  softib draw --load -o load.png\n"
                            "  softib draw --path host1 host9 -o path.png\n"
                            "  softib draw cluster.topo | dot -Tpng > cluster.png");
  draw.argument("FILE", draw->file, "A topology file to draw instead of the live fabric");
  draw.option("-o,--output", "FILE", draw->output, "Write a .svg, .png, .pdf or .dot file");
  draw.option("--hosts", "STYLE", draw->hosts,
              "show each host, fold hosts into their switch, or auto: fold more than 32");
  draw.option("--layout", "LAYOUT", draw->layout,
              "tiers, groups, matrix, or auto: by the fabric's shape and size");
  draw.option("--around", "NODE", draw->around,
              "Draw only this node and its neighbours, with ports");
  draw.option("--path", "FROM TO", draw->path, "Draw the route between two nodes or ports")
      ->type_size(2)
      ->expected(1)
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw)
      ->default_str("");
  draw.flag("--load", draw->load, "Colour each cable by the paths that cross it");
  draw.flag("--loop", draw->loop, "Draw a credit loop; fail if there is none");
  draw.flag("--congestion", draw->congestion,
            "Draw the ports that have waited since the last traffic began, and the roots");
}

// Setting all of them up would take a quarter of a second on an emulated CPU. A word that names
// none gets them all, for the help and the suggestions.
void add_commands(CLI::App& app, std::vector<std::string>& words) {
  struct Group {
    std::array<const char*, 3> names;
    void (*add)(CLI::App&);
  };
  static constexpr auto kGroups = std::to_array<Group>({
      {{"up", "wait", "down"}, add_subnet},
      {{"check"}, add_check},
      {{"generate"}, add_generate},
      {{"load"}, add_load},
      {{"save", "show"}, add_save_and_show},
      {{"draw"}, add_draw},
      {{"attach", "detach"}, add_attach_and_detach},
      {{"connect", "disconnect"}, add_connect_and_disconnect},
      {{"cable"}, add_cable},
      {{"link", "fault", "counter"}, add_faults},
      {{"pci"}, add_pci},
      {{"fail"}, add_fail},
      {{"watch"}, add_watch},
      {{"why"}, add_why},
      {{"routes"}, add_routes},
      {{"traffic"}, add_traffic},
      {{"capture", "ping"}, add_capture_and_ping},
  });
  const std::string first_word = words.empty() ? "" : words.front();
  const auto is_named = [&](const Group& group) {
    return std::ranges::any_of(
        group.names, [&](const char* name) { return name != nullptr && name == first_word; });
  };
  const bool wants_all = first_word != "run" && std::ranges::none_of(kGroups, is_named);
  if (wants_all || first_word == "run") {
    add_run(app, words);
  }
  for (const Group& group : kGroups) {
    if (wants_all || is_named(group)) {
      group.add(app);
    }
  }
}

// CLI11 would only say that a subcommand is required.
void check_subcommands(const CLI::App& root, const std::vector<std::string>& words) {
  const CLI::App* app = &root;
  for (const std::string& word : words) {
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

// "help COMMAND" is "COMMAND --help".
void rewrite_help(std::vector<std::string>& words) {
  if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("Control softib, an InfiniBand fabric in software.", "softib");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", "softib " SOFTIB_VERSION, "Print the version and exit");
  app.require_subcommand(1);
  const std::string hint = command_meant(words);
  add_commands(app, words);
  app.add_subcommand("help", "Describe a command, as in: softib help link");
  app.footer(
      "NODE is a device name, a node description, a GUID or lid:N. PORT is NODE/NUMBER.\n"
      "A pattern names several, as in 'leaf*', 'node[01-16]' or leaf1/1-4,7.\n\n"
      "Examples:\n"
      "  softib run cluster.topo -- ibnetdiscover\n"
      "  softib load cluster.topo\n"
      "  softib link leaf1/5 down\n"
      "  softib fault --help");

  if (words.empty()) {
    Output().write(app.help());
    return kExitUsage;
  }
  rewrite_help(words);
  try {
    check_subcommands(app, words);
    // CLI11 takes them from the back.
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}{}", error.what(), hint.empty() ? "; see --help" : hint);
  } catch (const UsageError& error) {
    throw UsageError("{}{}", error.what(), hint);
  }
  return 0;
}

}  // namespace
}  // namespace softib::cli

int main(int argc, char** argv) {
  namespace cli = softib::cli;
  return cli::status_of([&] { return cli::dispatch({argv + std::min(argc, 1), argv + argc}); });
}
