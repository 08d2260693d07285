#include "src/transport/subprocess.h"

#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "agent/protocol/text.h"

namespace labbench {

Subprocess::Subprocess(std::vector<std::string> command, const std::filesystem::path& folder) {
  auto input = make_pipe();
  auto output = make_pipe();
  auto errors = make_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.first.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.second.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.second.get(), STDERR_FILENO);
  // libssh's sockets would be inherited, and keep other devices' connections open.
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  const std::vector<char*> argv = argv_of(command);
  const int error = posix_spawnp(&pid_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Refused("cannot start " + command[0] + ": " + std::strerror(error) +
                  "; is it installed?");
  }
  input_ = std::move(input.second);
  output_ = std::move(output.first);
  errors_ = std::move(errors.first);
}

Subprocess::~Subprocess() {
  close_input();
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (exit_status(after_seconds(0.5))) return;
    kill(-pid_, signal);
  }
  exit_status(kNever);
}

std::optional<int> Subprocess::exit_status(Clock::time_point deadline) {
  while (!exit_status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return exit_status_;
}

void Subprocess::read_complaints() {
  std::array<char, 65536> chunk;
  if (errors_.get() < 0 || !await_events(errors_.get(), POLLIN, Clock::now())) return;
  const ssize_t count = ::read(errors_.get(), chunk.data(), chunk.size());
  if (count == 0) errors_ = Descriptor();
  if (count > 0) complaints_.add({chunk.data(), static_cast<std::size_t>(count)});
}

std::string Subprocess::take_complaints() {
  read_complaints();
  return complaints_.take();
}

std::size_t Subprocess::read(std::span<char> into, Clock::time_point deadline) {
  read_complaints();
  return DescriptorStream(output_.get(), -1).read(into, deadline);
}

std::size_t Subprocess::write(std::string_view bytes, Clock::time_point deadline) {
  const std::size_t count = DescriptorStream(-1, input_.get()).write(bytes, deadline);
  if (count == 0) read_complaints();
  return count;
}

Completed run_to_end(const std::vector<std::string>& command, std::string_view input,
                     double timeout_s, const Tick& tick) {
  constexpr std::size_t kMostOutputBytes = 16 << 20;
  Subprocess process(command, {});
  const auto deadline = after_seconds(timeout_s);
  const Tick wait = [&] {
    if (tick) tick();
    if (Clock::now() > deadline) throw LinkLost("late");
  };
  Completed completed;
  try {
    write_fully(process, input, wait);
    process.close_input();
    for (std::array<char, 4096> chunk;; wait()) {
      completed.output.append(chunk.data(), process.read(chunk, after_seconds(kTickS)));
      if (completed.output.size() > kMostOutputBytes)
        return {false, {}, command[0] + " printed too much"};
    }
  } catch (const LinkLost&) {
    const auto status = process.exit_status(deadline);
    completed.succeeded = status == 0;
    completed.complaints =
        status ? process.take_complaints() : command[0] + " did not finish in time";
  }
  return completed;
}

}  // namespace labbench
