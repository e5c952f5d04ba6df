// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/inspect.hpp"

#include <filesystem>

#include "commands/files.hpp"
#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "view/draw.hpp"

namespace softib::cli {
namespace {

HostStyle host_style(const std::string& word) {
  if (word == "auto") {
    return HostStyle::kAuto;
  }
  if (word != "show" && word != "fold") {
    throw UsageError("--hosts takes auto, show or fold, not \"{}\"", word);
  }
  return word == "show" ? HostStyle::kShow : HostStyle::kFold;
}

std::string picture_format(const std::string& path) {
  const std::string extension = lower(std::filesystem::path(path).extension().string());
  if (extension.empty() || extension == ".dot" || extension == ".gv") {
    return "dot";
  }
  if (extension != ".svg" && extension != ".png" && extension != ".pdf") {
    throw UsageError("can't tell the format of \"{}\"; end it in .svg, .png, .pdf or .dot", path);
  }
  return extension.substr(1);
}

}  // namespace

void run(const DrawOptions& options) {
  const HostStyle style = host_style(options.hosts);
  const std::string format = picture_format(options.output);
  const std::string dot = draw_dot(read_and_warn(options.file).topology, style);
  if (format == "dot") {
    Output(options.output).write(dot);
    return;
  }
  Progress progress;
  progress.show("Rendering " + options.output);
  render_with_graphviz(dot, options.output, format);
}

}  // namespace softib::cli
