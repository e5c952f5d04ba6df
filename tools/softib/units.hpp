// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace softib::cli {

// Probabilities are whole numbers of parts per billion.
inline constexpr std::uint32_t kCertainPpb = 1'000'000'000;

// "0.01" or "1%". Throws UsageError.
std::uint32_t parse_probability_ppb(std::string_view text);
std::string format_probability(std::uint32_t ppb);
// With all the digits that it takes to read it back.
std::string exact_probability(std::uint32_t ppb);

// "25", "0.5G" or "25Gb/s". Throws UsageError.
std::uint32_t parse_gbps_as_mbps(std::string_view text);

// A number and one of ns, us, ms, s, m and h. Throws UsageError.
std::uint64_t parse_duration_ns(std::string_view text);
// Likewise, or a number of seconds, as for softib-vm and timeout(1).
std::uint64_t parse_timeout_ns(std::string_view text);
std::string format_duration(std::uint64_t ns);
std::string exact_duration(std::uint64_t ns);

}  // namespace softib::cli
