#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "agent/protocol/descriptor.h"
#include "src/transport/transport.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

fs::path find_agent(const Device& device) {
  if (const char* chosen = std::getenv("LABBENCH_AGENT")) return fs::absolute(chosen);
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "libexec/labbench" /
         ("labbench-agent-" LABBENCH_ARCH "-" + device.agent);
}

pid_t spawn(std::string program, const fs::path& folder, int socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  // In its own session it gets no Ctrl-C, which would look like a lost link.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::string verb = "serve";
  const std::array<char*, 3> argv{program.data(), verb.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw LinkLost("cannot start the agent " + program + ": " + std::strerror(error) +
                   "; build it with `cmake --build --preset release`");
  }
  return pid;
}

class LocalStream final : public ByteStream {
 public:
  explicit LocalStream(const Device& device)
      : ends_(make_socket_pair()),
        pid_(spawn(find_agent(device), device.folder, ends_.second.get())),
        stream_(ends_.first.get(), ends_.first.get()) {
    ends_.second = Descriptor();
  }

  // The agent has nothing to save, and its workers die with it.
  ~LocalStream() override {
    kill(pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  std::size_t read(std::span<char> into, Clock::time_point deadline) override {
    return stream_.read(into, deadline);
  }
  void write(std::string_view bytes) override { stream_.write(bytes); }

 private:
  std::pair<Descriptor, Descriptor> ends_;
  pid_t pid_;
  DescriptorStream stream_;
};

}  // namespace

std::unique_ptr<ByteStream> connect_to(const Device& device) {
  return std::make_unique<LocalStream>(device);
}

}  // namespace labbench
