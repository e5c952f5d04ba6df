// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "topology/reader.hpp"

#include <deque>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "error.hpp"
#include "text.hpp"
#include "topology/assembler.hpp"
#include "topology/input.hpp"
#include "topology/line.hpp"
#include "topology/link_info.hpp"
#include "topology/lists.hpp"
#include "topology/records.hpp"
#include "topology/scenario_reader.hpp"
#include "topology/stray.hpp"

namespace softib::cli {
namespace {

constexpr std::size_t kMostIncludes = 4096;
constexpr std::size_t kDeepestInclude = 16;

// With its "\n", unless the text ends without one.
std::string_view take_line(std::string_view& text) {
  const std::size_t end = text.find('\n');
  const std::string_view line = text.substr(0, end == kNone ? end : end + 1);
  text.remove_prefix(line.size());
  return line;
}

// Takes the "host: " that pdsh and clush put before each line, and returns the host.
std::string_view take_host_prefix(std::string_view& line) {
  const std::size_t colon = line.find(':');
  if (colon == kNone || (colon + 1 < line.size() && !trim(line.substr(colon + 1, 1)).empty())) {
    return {};
  }
  const std::string_view host = trim(line.substr(0, colon));
  if (host.empty() || host.find_first_of(" \t#\"[{") != kNone || host == "Switch" || host == "CA" ||
      host == "Router") {
    return {};
  }
  line.remove_prefix(colon + 1);
  return host;
}

bool has_host_prefixes(std::string_view text) {
  constexpr unsigned kLinesSampled = 1000;
  int balance = 0;
  for (unsigned i = 0; i < kLinesSampled && !text.empty(); ++i) {
    if (std::string_view line = take_line(text); !trim(line).empty()) {
      balance += take_host_prefix(line).empty() ? -1 : 1;
    }
  }
  return balance > 0;
}

// Splits files into lines, and gives each to the reader of its form.
class FileReader {
 public:
  // Without `path`, nothing can be included.
  static TopologyFile read(std::string bytes, const std::string& name,
                           const std::optional<std::filesystem::path>& path, Rate default_rate) {
    FileReader reader(name, default_rate);
    if (path) {
      reader.open_files_.push_back(*path);
    }
    reader.read_text(std::move(bytes), name);
    return reader.finish();
  }

 private:
  FileReader(std::string name, Rate default_rate)
      : name_(std::move(name)), default_rate_(default_rate), assembler_(report_, default_rate) {}

  [[nodiscard]] bool empty() const {
    return assembler_.topology().nodes.empty() && link_info_.empty();
  }

  void read_text(std::string bytes, const std::string& name) {
    std::string_view text = texts_.emplace_back(normalize_text(std::move(bytes)));
    total_bytes_ += text.size();
    Place place = report_.add_file(name, text.size());
    if (has_host_prefixes(text)) {
      read_by_host(text, place);
      return;
    }
    while (!text.empty()) {
      read_line(take_line(text), place++);
    }
    end_node();
  }

  // The lines of several hosts are interleaved.
  void read_by_host(std::string_view text, Place place) {
    std::unordered_map<std::string_view, std::size_t> hosts;
    std::vector<std::vector<std::pair<std::string_view, Place>>> outputs;
    for (; !text.empty(); ++place) {
      std::string_view line = take_line(text);
      if (!trim(line).empty()) {
        const std::size_t host =
            hosts.try_emplace(take_host_prefix(line), hosts.size()).first->second;
        outputs.resize(hosts.size());
        outputs[host].emplace_back(line, place);
      }
    }
    for (const auto& output : outputs) {
      for (const auto& [line, at] : output) {
        read_line(line, at);
      }
      end_node();
    }
  }

  void end_node() {
    records_.end_record();
    link_info_.end_node();
  }

  void read_line(std::string_view text, Place place) {
    report_.go_to(place);
    std::visit([this](const auto& line) { dispatch(line); }, parse(text));
  }

  Line parse(std::string_view text) {
    const bool finished = text.ends_with('\n');
    text.remove_suffix(finished ? 1 : 0);
    // An editor may leave out the last "\n", but a program only if it was cut short.
    const bool cut = !finished && !empty() && !records_.hand_written();
    try {
      Line line = parse_line(text);
      const auto* link = std::get_if<LinkLine>(&line);
      if (!cut || link == nullptr || link->peer_port_given || !link->peer.node.guid) {
        return line;
      }
    } catch (const Error& error) {
      if (empty() && texts_.size() == 1) {
        refuse_unread_form({texts_[0].data(), text.data() + text.size()});
      }
      if (!cut) {
        report_.fail(error.what());
      }
    }
    report_.warn("the file ends in the middle of this line, which is left out");
    return CommentLine{};
  }

  void refuse_unread_form(std::string_view text) const {
    if (const auto form = unread_form(text)) {
      throw Error("{}: no nodes found; {}", name_, *form);
    }
  }

  template <typename Parsed>
  void dispatch(const Parsed& line) {
    if constexpr (requires { records_.read(line); }) {
      records_.read(line);
    } else if constexpr (requires { lists_.read(line); }) {
      end_node();
      lists_.read(line);
    } else {
      records_.end_record();
      link_info_.read(line);
    }
  }

  void dispatch(const CommentLine& line) {
    records_.read(line);
    scenario_.read(line.text);
  }

  void dispatch(const IncludeLine& line) {
    end_node();
    const std::filesystem::path path = find_included(line.path);
    std::string bytes;
    try {
      bytes = read_input(path);
    } catch (const Error& error) {
      report_.fail(printable(error.what()));
    }
    if (texts_.size() > kMostIncludes || total_bytes_ + bytes.size() > kMaxFileBytes) {
      report_.fail(fmt::format("more than {} included files or {} MiB, the limit for a topology",
                               kMostIncludes, kMaxFileBytes >> 20U));
    }
    bytes.shrink_to_fit();
    open_files_.push_back(path);
    read_text(std::move(bytes), printable(path.native()));
    open_files_.pop_back();
  }

  // ibsim looks in the current directory. Failing that, it may lie beside the file that names it.
  [[nodiscard]] std::filesystem::path find_included(std::string_view name) const {
    if (open_files_.empty()) {
      report_.fail("only a file can include another");
    }
    if (open_files_.size() > kDeepestInclude) {
      report_.fail(fmt::format("includes are nested more than {} deep", kDeepestInclude));
    }
    std::error_code ignored;
    // To read_input(), "-" is standard input.
    std::filesystem::path path = name == "-" ? "./-" : name;
    if (!std::filesystem::exists(path, ignored)) {
      path = open_files_.back().parent_path() / path;
    }
    if (!std::filesystem::is_regular_file(path, ignored)) {
      report_.fail(fmt::format("there is no file \"{}\" to include", printable(name)));
    }
    for (const std::filesystem::path& open : open_files_) {
      if (std::filesystem::equivalent(path, open, ignored)) {
        report_.fail(fmt::format("\"{}\" includes itself", printable(name)));
      }
    }
    return path;
  }

  TopologyFile finish() {
    if (empty()) {
      refuse_unread_form(texts_[0]);
      throw Error(
          "{}: no nodes found; expected the output of ibnetdiscover or iblinkinfo, a .lst file "
          "or an ibsim net file",
          name_);
    }
    lists_.finish();
    link_info_.finish();
    records_.finish();
    TopologyFile file;
    file.topology = std::move(assembler_).finish(file.origins);
    file.scenario = scenario_.finish(file.topology);
    if (file.scenario) {
      file.set_default_rate(file.scenario->rate.over(default_rate_));
    }
    file.warnings = report_.take_warnings();
    file.origins.report = std::move(report_);
    return file;
  }

  std::string name_;
  Rate default_rate_;
  std::deque<std::string> texts_;  // the readers point into these
  std::size_t total_bytes_ = 0;
  std::vector<std::filesystem::path> open_files_;
  Report report_;
  Assembler assembler_;
  RecordReader records_{assembler_, report_};
  ListReader lists_{assembler_, report_};
  LinkInfoReader link_info_{assembler_, report_};
  ScenarioReader scenario_{report_};
};

}  // namespace

void TopologyFile::set_default_rate(Rate rate) {
  for (std::size_t i = 0; i < topology.cables.size(); ++i) {
    topology.cables[i].rate = origins.cables[i].rate.over(rate);
  }
}

TopologyFile parse_topology(std::string bytes, const std::string& name, Rate default_rate) {
  return FileReader::read(std::move(bytes), name, std::nullopt, default_rate);
}

TopologyFile read_topology(const std::string& path, Rate default_rate) {
  return FileReader::read(read_input(path), input_name(path), path, default_rate);
}

}  // namespace softib::cli
