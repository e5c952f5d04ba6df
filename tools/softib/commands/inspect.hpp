// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The commands that look at a fabric and change nothing.
#pragma once

#include <string>

namespace softib::cli {

struct ShowOptions {
  std::string node;  // empty for the whole fabric
  bool json = false;
};
void run(const ShowOptions& options);

struct WhyOptions {
  std::string place;  // a node or a port; empty for the whole fabric
  bool counts = false;
  bool mistakes = false;
  bool json = false;
};
void run(const WhyOptions& options);

struct SaveOptions {
  std::string file = "-";
  bool all = false;
};
void run(const SaveOptions& options);

}  // namespace softib::cli
