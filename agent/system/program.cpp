#include "agent/system/program.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "agent/protocol/clock.h"
#include "agent/protocol/descriptor.h"
#include "agent/system/child_process.h"
#include "agent/system/files.h"
#include "agent/system/variables.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostOutputBytes = std::size_t{256} << 10;
constexpr std::size_t kMostComplaintBytes = std::size_t{16} << 10;

// Appends what is there to read, and keeps the last `most` bytes. Returns whether any were dropped.
bool read_some(pollfd& source, std::string& tail, std::size_t most,
               const std::function<void(std::string_view)>& listener = {}) {
  if (source.revents == 0) return false;
  std::array<char, 65536> chunk;
  const ssize_t count = read(source.fd, chunk.data(), chunk.size());
  if (count <= 0) source.fd = -1;
  const std::string_view piece(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  tail += piece;
  if (listener) listener(piece);
  if (tail.size() <= most) return false;
  tail.erase(0, tail.size() - most);
  return true;
}

// Until `ended` closes. The pipes themselves can be held open by something left in the background.
void collect(int output, int complaints, int ended, ProgramEnd& end, const Onlookers& onlookers) {
  std::array<pollfd, 3> sources{{{output, POLLIN}, {complaints, POLLIN}, {ended, POLLIN}}};
  bool complaints_cut = false;
  // Enough to empty a pipe of the largest size that a program can ask for.
  for (int reads_left = 17; reads_left > 0; reads_left -= sources[2].revents != 0 ? 1 : 0) {
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    end.invocation.output_cut |= read_some(sources[0], end.invocation.output, kMostOutputBytes);
    complaints_cut |=
        read_some(sources[1], end.complaints, kMostComplaintBytes, onlookers.on_complaint);
  }
  // Not at each cut, where it would hold up the program that is being timed.
  if (end.invocation.output_cut) hide_secrets_after_cut(end.invocation.output);
  if (complaints_cut) hide_secrets_after_cut(end.complaints);
}

std::int64_t nanoseconds_of(const timeval& time) {
  return (std::int64_t{time.tv_sec} * 1'000'000 + time.tv_usec) * 1000;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name, const fs::path& folder) {
  const char* path = std::getenv("PATH");
  std::vector<std::string_view> places{"."};
  if (name.find('/') == std::string::npos)
    places = split(path == nullptr ? "/usr/bin:/bin" : path, ':');
  for (const std::string_view place : places) {
    const fs::path file = fs::absolute(folder / place / name);
    std::error_code absent;
    if (fs::is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::string last_words(std::string complaints) {
  constexpr std::size_t kMostBytes = 400;
  hide_secrets(complaints);  // first, as a secret that was cut would not be found
  complaints.erase(0, complaints.size() - std::min(complaints.size(), kMostBytes));
  return std::string(trimmed(complaints));
}

bool ends_within(pid_t pid, double seconds) {
  for (const auto deadline = after_seconds(seconds); Clock::now() < deadline;) {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == pid) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

void kill_program(pid_t pid) { kill(pid, SIGKILL); }

ProgramEnd run_program(const fs::path& file, std::vector<std::string> argv,
                       const Onlookers& onlookers) {
  const std::vector<char*> arguments = argv_of(argv);
  auto output = make_pipe();
  auto complaints = make_pipe();
  auto ended = make_pipe();
  auto start_error = make_pipe();
  std::signal(SIGHUP, [](int) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGHUP);

  ProgramEnd end;
  std::thread collector(collect, output.first.get(), complaints.first.get(), ended.first.get(),
                        std::ref(end), std::cref(onlookers));
  end.start_ns = steady_ns();
  const pid_t pid = fork();
  if (pid == 0) {
    std::signal(SIGPIPE, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
    dup2(output.second.get(), STDOUT_FILENO);
    dup2(complaints.second.get(), STDERR_FILENO);
    close(ChildProcess::kFirstInherited);  // the worker's link to the agent
    execv(file.c_str(), arguments.data());
    write_all(start_error.second.get(), {reinterpret_cast<const char*>(&errno), sizeof errno});
    _exit(127);
  }
  end.start_error = pid < 0 ? errno : 0;
  if (pid > 0 && onlookers.meanwhile) onlookers.meanwhile(pid);
  int status = 0;
  rusage usage{};
  while (pid > 0 && wait4(pid, &status, 0, &usage) < 0 && errno == EINTR) {
  }
  end.wall_ns = steady_ns() - end.start_ns;
  ended.second = Descriptor();
  collector.join();
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // a stopped process handles no other

  start_error.second = Descriptor();
  if (read(start_error.first.get(), &end.start_error, sizeof end.start_error) < 0)
    throw_errno("cannot read a pipe");
  end.complaints = last_words(end.complaints);
  end.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  end.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  end.invocation.peak_memory_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  end.invocation.cpu_ns = nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
  return end;
}

}  // namespace labbench::agent
