// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: bench_udp ping|write|stream [SERVER]
// A cable's datagrams between two machines, with no adapter and no fabric. The client prints the
// median of half a round trip in microseconds, or for a stream its MiB/s.
#include <arpa/inet.h>
#include <netinet/udp.h>
#include <sched.h>
#include <softib/fabric.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "wire/crc.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Bytes = std::span<std::uint8_t>;

constexpr std::uint16_t kPort = 4798;
constexpr unsigned kTrips = 300;

constexpr int kDatagramBytes = SOFTIB_MAX_DATAGRAM_BYTES;
constexpr unsigned kBatch = SOFTIB_MAX_BATCH_BYTES / kDatagramBytes;
// About a cable's window, of which a third is given back at a time.
constexpr unsigned kWindow = 9 * kBatch;
constexpr unsigned kCredit = kWindow / 3;
constexpr unsigned kDatagrams = 300 * kCredit;

enum Signal : std::uint8_t { kHello, kData, kAck };

void check(bool succeeded, const char* what) {
  if (!succeeded) {
    std::perror(what);
    std::_Exit(1);
  }
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Socket {
 public:
  // Returns once it is connected. With no server's address, it is the server.
  explicit Socket(const char* server) {
    set(SOL_SOCKET, SO_RCVBUFFORCE, 4 << 20);
    set(SOL_SOCKET, SO_SNDBUFFORCE, 4 << 20);
    sockaddr_in peer{AF_INET, htons(kPort), {}, {}};
    auto* const address = reinterpret_cast<sockaddr*>(&peer);
    socklen_t size = sizeof(peer);
    Signal signal = kHello;
    if (server != nullptr) {
      check(inet_pton(AF_INET, server, &peer.sin_addr) == 1, server);
    } else {
      check(bind(fd_, address, size) == 0 && recvfrom(fd_, &signal, 1, 0, address, &size) == 1,
            "listening");
    }
    check(connect(fd_, address, size) == 0, "connecting");
    send(kHello);
    while (server != nullptr && recv(fd_, &signal, 1, 0) != 1) {
      check(errno == ECONNREFUSED, "receiving");
      sleep(1);
      send(kHello);
    }
  }

  void set(int level, int option, int value) const {
    check(setsockopt(fd_, level, option, &value, sizeof(value)) == 0, "setting an option");
  }

  void send(Bytes bytes) const { check(write(fd_, bytes.data(), bytes.size()) > 0, "sending"); }
  void send(std::uint8_t signal) const { send({&signal, 1}); }

  void receive(Bytes bytes) const { check(read(fd_, bytes.data(), bytes.size()) > 0, "receiving"); }
  std::uint8_t receive() const {
    std::uint8_t signal = 0;
    receive({&signal, 1});
    return signal;
  }

  void poll() const {
    for (std::uint8_t signal = 0; recv(fd_, &signal, 1, MSG_DONTWAIT) != 1;) {
    }
  }

 private:
  const int fd_ = socket(AF_INET, SOCK_DGRAM, 0);
};

// So that the worker never waits for a program that polls.
void take_high_priority() {
  const sched_param priority{1};
  check(sched_setscheduler(0, SCHED_FIFO, &priority) == 0, "raising the priority");
}

template <typename Send, typename Await>
double time_trips(bool client, Send send, Await await) {
  std::vector<double> times_us;
  for (unsigned trip = 1; trip <= kTrips; ++trip) {
    const Clock::time_point start = Clock::now();
    client ? send(trip) : await(trip);
    client ? await(trip) : send(trip);
    times_us.push_back(seconds_since(start) * 1e6 / 2);
  }
  std::ranges::sort(times_us);
  return times_us[kTrips / 2];
}

// One datagram each way, between two programs that poll their sockets.
double ping(const Socket& socket, bool client) {
  return time_trips(
      client, [&](unsigned) { socket.send(kData); }, [&](unsigned) { socket.poll(); });
}

// As ib_write_lat, the programs poll memory. So a worker takes the datagrams, and answers each
// write with an ACK.
double write_and_acknowledge(const Socket& socket, bool client) {
  std::atomic<unsigned> arrived = 0;
  std::atomic<unsigned> completed = 0;
  const std::jthread worker([&] {
    take_high_priority();
    while (arrived + completed < 2 * kTrips) {
      if (socket.receive() == kData) {
        ++arrived;
        socket.send(kAck);
      } else {
        ++completed;
      }
    }
  });
  const auto await = [](const std::atomic<unsigned>& count, unsigned trip) {
    while (count < trip) {
    }
  };
  const auto post = [&](unsigned trip) {
    socket.send(kData);
    await(completed, trip);
  };
  return time_trips(client, post, [&](unsigned trip) { await(arrived, trip); });
}

// The framing has both, and each end computes them.
void stamp_with_crcs(Bytes bytes) {
  bytes.back() = softib::invariant_crc(bytes, false) ^ softib::variant_crc(bytes);
}

void send_stream(const Socket& socket, Bytes batch) {
  for (unsigned sent = 0, taken = 0; taken < kDatagrams;) {
    if (sent < std::min(taken + kWindow, kDatagrams)) {
      stamp_with_crcs(batch);
      socket.send(batch);
      sent += kBatch;
    } else {
      socket.receive();
      taken += kCredit;
    }
  }
}

void receive_stream(const Socket& socket, Bytes batch) {
  for (unsigned taken = 1; taken <= kDatagrams; ++taken) {
    socket.receive(batch);
    stamp_with_crcs(batch.first(kDatagramBytes));
    if (taken % kCredit == 0) {
      socket.send(kAck);
    }
  }
}

// As ib_write_bw, the client polls memory while a worker sends.
double stream(const Socket& socket, bool client) {
  static std::array<std::uint8_t, std::size_t{kBatch} * kDatagramBytes> batch;
  const Clock::time_point start = Clock::now();
  std::atomic<bool> done = false;
  const std::jthread worker([&] {
    take_high_priority();
    socket.set(SOL_UDP, UDP_SEGMENT, kDatagramBytes);
    client ? send_stream(socket, batch) : receive_stream(socket, batch);
    done = true;
  });
  while (client && !done) {
  }
  return double{kDatagrams} * kDatagramBytes / (1 << 20) / seconds_since(start);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc == 2 || argc == 3 ? argv[1] : "";
  const auto measure = mode == "ping"     ? ping
                       : mode == "write"  ? write_and_acknowledge
                       : mode == "stream" ? stream
                                          : nullptr;
  if (measure == nullptr) {
    std::fputs("Usage: bench_udp ping|write|stream [SERVER]\n", stderr);
    return 2;
  }
  const bool client = argc == 3;
  const double result = measure(Socket(argv[2]), client);
  if (client) {
    std::printf("%.1f\n", result);
  }
}
