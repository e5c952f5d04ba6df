// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The library in libibumad's place, with the host's own program behind it.
#include "umad/umad.hpp"

#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "mads.hpp"
#include "peer.hpp"

namespace softib::native::test {
namespace {

using namespace umad;

constexpr int kLongWaitMs = 20'000;

class HostProcess {
 public:
  HostProcess() {
    std::array<int, 2> in{};
    std::array<int, 2> out{};
    if (pipe2(in.data(), O_CLOEXEC) != 0 || pipe2(out.data(), O_CLOEXEC) != 0) {
      throw std::runtime_error("no pipe");
    }
    if (pid = fork(); pid == 0) {
      dup2(in[0], STDIN_FILENO);
      dup2(out[1], STDOUT_FILENO);
      _exit(execl(SOFTIB_HOST, "softib-host", nullptr));
    }
    close(in[0]);
    close(out[1]);
    lifeline_ = in[1];
    for (char letter = 0; read(out[0], &letter, 1) == 1 && letter != '\n';) {
      directory += letter;
    }
    close(out[0]);
  }
  ~HostProcess() { end(); }

  int end() {
    int status = -1;
    if (lifeline_ >= 0) {
      close(std::exchange(lifeline_, -1));
      waitpid(pid, &status, 0);
    }
    return status;
  }

  pid_t pid = 0;
  std::string directory;

 private:
  int lifeline_ = -1;
};

// An envelope and its message.
class Buffer {
 public:
  explicit Buffer(const Message& message, const mad::Address& to = to_lid(kPermissiveLid, 0))
      : length(static_cast<int>(message.size())), bytes_(umad_size() + message.size()) {
    *umad_get_mad_addr(get()) = to;
    std::memcpy(umad_get_mad(get()), message.data(), message.size());
  }
  explicit Buffer(const Mad& mad = {}) : Buffer(message_of(mad)) {}

  void* get() { return bytes_.data(); }
  [[nodiscard]] Message message() const {
    const std::uint8_t* start = &bytes_[umad_size()];
    return {start, start + length};
  }
  int send(int port, int timeout_ms = kLongWaitMs) {
    return umad_send(port, 0, get(), length, timeout_ms, 0);
  }
  int receive(int port, int timeout_ms = kLongWaitMs) {
    return umad_recv(port, get(), &length, timeout_ms);
  }

  int length;

 private:
  Message bytes_;
};

class Library : public testing::Test {
 protected:
  void SetUp() override {
    setenv(kDirectoryVariable, host.directory.c_str(), 1);
    unsetenv(kDeviceVariable);
    ASSERT_EQ(control.receive(0), raw(Greeting{}));
    ASSERT_EQ(ask(load_pairs(4)), 0);
  }

  void TearDown() override {
    for (const int port : ports) {
      umad_close_port(port);
    }
  }

  int ask(const std::string& datagram) {
    control.send(datagram);
    return status_in(control.receive(0));
  }

  int open_port(const char* ca, const mad::Registration& agent = kDirectedClient) {
    const int port = ports.emplace_back(umad_open_port(ca, 0));
    RegistrationRequest wish{static_cast<std::uint8_t>(agent.mgmt_class),
                             agent.class_version,
                             0,
                             agent.methods,
                             0,
                             agent.rmpp_version};
    std::uint32_t number = 1;
    EXPECT_EQ(umad_register2(port, &wish, &number), 0);
    EXPECT_EQ(number, 0U);
    return port;
  }

  static Mad exchange(int port, const Mad& smp) {
    Buffer buffer(smp);
    EXPECT_EQ(buffer.send(port), 0);
    EXPECT_EQ(buffer.receive(port), 0);
    return start_of(buffer.message());
  }

  HostProcess host;
  Peer control{host.directory, kControlSocket};
  std::vector<int> ports;
};

TEST_F(Library, SymbolsHaveTheVersionsOfRdmaCore) {
  for (const auto& [name, version] :
       {std::pair("umad_recv", "IBUMAD_1.0"), std::pair("umad_get_ca_device_list", "IBUMAD_1.1"),
        std::pair("umad_sort_ca_device_list", "IBUMAD_1.2"),
        std::pair("umad_open_smi_port", "IBUMAD_1.3"),
        std::pair("umad_get_smi_gsi_pairs", "IBUMAD_1.4")}) {
    EXPECT_NE(dlvsym(RTLD_DEFAULT, name, version), nullptr) << name;
  }
}

TEST_F(Library, AProgramSeesTheDevicesOrElseTheOneThatItIsGiven) {
  std::array<CaName, 8> names{};
  ASSERT_EQ(umad_get_cas_names(names.data(), names.size()), 2);
  EXPECT_STREQ(names[1].data(), "softib1");

  setenv(kDeviceVariable, "host3", 1);
  ASSERT_EQ(umad_get_cas_names(names.data(), names.size()), 1);
  EXPECT_STREQ(names[0].data(), "softib2");
  Ca ca{};
  ASSERT_EQ(umad_get_ca(nullptr, &ca), 0);
  EXPECT_EQ(be64toh(ca.node_guid), 0x400U);
  ASSERT_EQ(ca.port_count, 2);
  EXPECT_EQ(ca.ports[1]->base_lid, 4U);
  EXPECT_EQ(ca.ports[1]->rate_gbps, 200U);
  EXPECT_EQ(ca.ports[1]->p_keys[0], 0xffff);
  EXPECT_EQ(ca.ports[2]->state, 1U);
  umad_release_ca(&ca);
  EXPECT_EQ(node_guid_in(exchange(open_port(nullptr), directed(Attr::kNodeInfo, {1}))), 0x300U);
}

TEST_F(Library, CallsFailAsTheKernelsDo) {
  const int port = open_port(nullptr);
  Buffer buffer(directed(Attr::kNodeInfo, {2}));
  EXPECT_EQ(buffer.send(port), -EIO);
  EXPECT_EQ(errno, EINVAL);
  EXPECT_EQ(buffer.receive(port, 0), -EAGAIN);
  EXPECT_EQ(buffer.receive(port, 1), -ETIMEDOUT);
  EXPECT_EQ(umad_register(port, 0x04, 1, 1, nullptr), -EPERM);

  Buffer lost(directed(Attr::kNodeInfo, {1, 2}));
  ASSERT_EQ(lost.send(port, 1), 0);
  ASSERT_EQ(lost.receive(port), 0);
  EXPECT_EQ(umad_status(lost.get()), ETIMEDOUT);

  ASSERT_EQ(ask(command(SOFTIB_NL_CMD_DETACH,
                        attribute(SOFTIB_NL_A_NODE_GUID, raw(std::uint64_t{0x100})))),
            0);
  EXPECT_EQ(buffer.receive(port), -EIO);
}

TEST_F(Library, TheDescriptorIsReadableJustWhileThereIsAMessage) {
  for (const bool asked_for : {true, false}) {
    const int port = open_port(nullptr);
    pollfd fd{asked_for ? umad_get_fd(port) : port, POLLIN, 0};
    for (std::uint64_t id = 0; id < 3; ++id) {
      ASSERT_EQ(Buffer(directed(Attr::kNodeInfo, {1}, id)).send(port), 0);
    }
    for (int count = 0; count < 3; ++count) {
      ASSERT_EQ(poll(&fd, 1, kLongWaitMs), 1);
      EXPECT_EQ(Buffer().receive(port, 0), 0);
    }
    EXPECT_EQ(poll(&fd, 1, 10), 0);
  }
}

TEST_F(Library, AMessageLongerThanTheRingsCrossesWholeOnceThereIsRoomForIt) {
  activate_pair([port = open_port("softib0")](const Mad& smp) { return exchange(port, smp); });
  const int server = open_port("softib1", kSaServer);
  const int client = open_port("softib0", kSaClient);
  const Message sent =
      long_message(request(kSaClient, kGetTable, Attr::kNodeInfo), kGetTable, 1'000'003);
  ASSERT_EQ(Buffer(sent, to_lid(2)).send(client, 0), 0);

  Buffer small;
  ASSERT_EQ(small.receive(server), -ENOSPC);
  ASSERT_EQ(small.length, static_cast<int>(sent.size()));
  Buffer large(Message(small.length, 0));
  ASSERT_EQ(large.receive(server, 0), 0);
  EXPECT_EQ(data_of(large.message()), data_of(sent));
}

TEST_F(Library, ThreadsShareAPortAndOneThatWaitsCanBeCancelled) {
  constexpr unsigned kEach = 5000;
  struct Counting {
    int port;
    std::atomic<unsigned> answers = 0;
  } counting{open_port(nullptr)};
  const auto count_answers = [](void* context) -> void* {
    auto& shared = *static_cast<Counting*>(context);
    for (Buffer buffer; buffer.receive(shared.port, -1) == 0;) {
      ++shared.answers;
      shared.answers.notify_all();
    }
    return nullptr;
  };
  std::array<pthread_t, 2> receivers{};
  for (pthread_t& receiver : receivers) {
    ASSERT_EQ(pthread_create(&receiver, nullptr, count_answers, &counting), 0);
  }
  const auto send_from = [&](std::uint64_t first) {
    for (std::uint64_t id = first; id < first + kEach; ++id) {
      EXPECT_EQ(Buffer(directed(Attr::kNodeInfo, {1}, id)).send(counting.port), 0);
    }
  };
  std::thread other(send_from, kEach);
  send_from(0);
  other.join();
  for (unsigned seen = 0; (seen = counting.answers) < 2 * kEach;) {
    counting.answers.wait(seen);
  }

  for (const pthread_t receiver : receivers) {
    void* result = nullptr;
    pthread_cancel(receiver);
    pthread_join(receiver, &result);
    EXPECT_EQ(result, PTHREAD_CANCELED);
  }
  EXPECT_EQ(node_guid_in(exchange(counting.port, directed(Attr::kNodeInfo, {1}))), 0x200U);
}

TEST_F(Library, HundredsOfPortsAreOpenAtOnce) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  for (std::size_t count = 0; count < std::min<rlim_t>(500, files.rlim_max / 4); ++count) {
    open_port("softib0");
  }
  for (const int port : ports) {
    ASSERT_EQ(node_guid_in(exchange(port, directed(Attr::kNodeInfo, {1}))), 0x200U);
  }
}

TEST_F(Library, TheHostEndsWithItsLifelineAndTakesItsDirectory) {
  std::filesystem::create_directories(host.directory + "/left/behind");
  EXPECT_EQ(host.end(), 0);
  EXPECT_FALSE(std::filesystem::exists(host.directory));
}

TEST_F(Library, AKilledHostEndsItsProgramsAndTheNextRemovesItsDirectory) {
  const int port = open_port(nullptr);
  const pid_t program = fork();
  if (program == 0) {
    _exit(Buffer().receive(port) == -ETIMEDOUT ? 1 : 2);
  }
  const HostProcess bystander;
  kill(host.pid, SIGKILL);
  host.end();
  int status = 0;
  waitpid(program, &status, 0);
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM) << status;

  const HostProcess next;
  EXPECT_FALSE(std::filesystem::exists(host.directory));
  EXPECT_TRUE(std::filesystem::exists(bystander.directory));
}

}  // namespace
}  // namespace softib::native::test
