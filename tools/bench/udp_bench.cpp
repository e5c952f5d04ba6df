// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: bench_udp [SERVER]
// The floor for latency between two machines: one datagram each way, between two programs that
// poll. The client prints the median of half a round trip, in microseconds.
#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::uint16_t kPort = 4798;
constexpr char kLast = 1;
constexpr std::size_t kTrips = 300;

class Socket {
 public:
  [[nodiscard]] bool listen() const {
    return bind(fd_, reinterpret_cast<const sockaddr*>(&peer_), sizeof(peer_)) == 0;
  }
  [[nodiscard]] bool aim_at(const char* address) {
    return inet_pton(AF_INET, address, &peer_.sin_addr) == 1;
  }

  void send(char byte) const {
    sendto(fd_, &byte, 1, 0, reinterpret_cast<const sockaddr*>(&peer_), sizeof(peer_));
  }

  // Answers then go to its sender. False if none comes within a second.
  bool receive(char& byte) {
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
    socklen_t size = sizeof(peer_);
    while (recvfrom(fd_, &byte, 1, MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&peer_), &size) != 1) {
      if (Clock::now() > deadline) {
        return false;
      }
    }
    return true;
  }

 private:
  const int fd_ = socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in peer_{AF_INET, htons(kPort), {}, {}};
};

void serve(Socket& socket) {
  for (char byte = 0; byte != kLast;) {
    if (socket.receive(byte)) {
      socket.send(byte);
    }
  }
}

void measure(Socket& socket) {
  std::vector<double> times_us;
  for (char byte = 0; times_us.size() < kTrips;) {
    const Clock::time_point start = Clock::now();
    socket.send(0);
    if (socket.receive(byte)) {
      times_us.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
  }
  socket.send(kLast);
  std::ranges::sort(times_us);
  std::printf("%.1f\n", times_us[kTrips / 2] / 2);
}

}  // namespace

int main(int argc, char** argv) {
  Socket socket;
  if (argc > 1 ? !socket.aim_at(argv[1]) : !socket.listen()) {
    std::fputs("bench_udp: the address is wrong, or the port is in use\n", stderr);
    return 1;
  }
  argc > 1 ? measure(socket) : serve(socket);
}
