// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "commands/capture.hpp"

#include <unistd.h>

#include <optional>

#include "commands/address.hpp"
#include "commands/signals.hpp"
#include "error.hpp"
#include "output.hpp"
#include "text.hpp"
#include "view/pcap.hpp"

namespace softib::cli {
namespace {

class CaptureFile {
 public:
  explicit CaptureFile(const std::string& path) : output_(path) {
    output_.write(pcap_file_header());
  }

  void add(const CapturedPacket& packet) {
    constexpr std::size_t kMostPendingBytes = std::size_t{256} * 1024;
    const std::uint64_t lost = packet.lost_so_far - std::exchange(lost_, packet.lost_so_far);
    append_pcap_record(pending_, {packet.bytes, packet.time_ns, lost, packet.outbound ? 0U : 1U});
    if (pending_.size() > kMostPendingBytes) {
      flush();
    }
  }

  void flush() {
    output_.write(pending_);
    pending_.clear();
  }

 private:
  Output output_;
  std::string pending_;
  std::uint64_t lost_ = 0;
};

}  // namespace

void run(const CaptureOptions& options) {
  if (options.file == "-" && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("a capture is binary; name a file, or pipe it into `tshark -r -`");
  }
  Fabric fabric;
  const Address port = resolve_port(fabric, options.port);
  const StopSignals signals;
  // Opened late, so that a refusal leaves an existing file as it was.
  std::unique_ptr<CaptureFile> file;
  std::uint64_t captured = 0;
  const Fabric::CaptureEnd end = fabric.capture(
      port, signals.fd(),
      [&] {
        file = std::make_unique<CaptureFile>(options.file);
        signals.divert();
        tell(fmt::format("capturing on {}", printable(options.port)));
      },
      [&](const CapturedPacket& packet) {
        file->add(packet);
        return ++captured != options.count;
      },
      [&] { file->flush(); });
  file->flush();
  tell(fmt::format(
      "{} captured{}{}", count_of(captured, "packet"),
      end.lost == 0 ? "" : fmt::format(", {} missed for lack of buffer space", end.lost),
      end.fabric_gone ? "; the cable was removed, or the fabric was replaced or unloaded" : ""));
}

}  // namespace softib::cli
