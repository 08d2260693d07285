#include "tests/end_to_end/workspace.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "agent/protocol/byte_stream.h"
#include "agent/protocol/json.h"

namespace labbench::test {

void Workspace::write_sweep(const std::string& settings, const std::string& top_level) const {
  folder.write("labbench.yaml",
               "output: out\ndefaults: {workload: gemm, shape: 37x50, rounds: 2}\n"
               "sweeps: [{" +
                   settings + "}]\n" + top_level + "\n");
}

pid_t Workspace::start(const std::string& command) const {
  const std::string script =
      "exec </dev/null >$$.out 2>$$.err; PATH=\"$0:$PATH\"\n"
      // Only the tests' own keys and cluster are ever used.
      "unset SSH_AUTH_SOCK; export KUBECONFIG=/dev/null\n"
      // Some fakes are preloaded; and nobody sees the last words of an agent that goes on.
      "export ASAN_OPTIONS=verify_asan_link_order=0 "
      "TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1\n" +
      command;
  const pid_t pid = fork();
  if (pid != 0) return pid;
  if (chdir(folder.path().c_str()) == 0) {
    execl("/bin/sh", "sh", "-c", script.c_str(), LABBENCH_BUILD "/bin", nullptr);
  }
  _exit(127);
}

Finished Workspace::wait_for(pid_t pid) const {
  int status = 0;
  waitpid(pid, &status, 0);
  const std::string stem = folder.path() / std::to_string(pid);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(stem + ".out"), read_file(stem + ".err")};
}

std::string Workspace::output_of(const std::string& command) const {
  const Finished finished = sh(command);
  EXPECT_EQ(finished.status, 0) << command << "\n" << finished.err << finished.out;
  return finished.out;
}

std::vector<Fields> Workspace::rows_of(const std::string& command) const {
  std::vector<Fields> rows;
  for (json::Json object : json::Json::parse(output_of(command + " --format json"))) {
    for (auto member = object.begin(); member != object.end();) {
      if (member->is_array()) *member = member->dump();
      member = member->is_null() ? object.erase(member) : std::next(member);
    }
    json::read(object, rows.emplace_back());
  }
  return rows;
}

std::map<std::string, Fields> Workspace::exported() const {
  std::map<std::string, Fields> rows;
  for (const Fields& row : rows_of("labbench export out")) {
    rows[row.text(row.has("kernel") ? "kernel" : "workload")] = row;
  }
  return rows;
}

std::map<std::string, std::string> Workspace::record_files() const {
  std::map<std::string, std::string> files;
  std::error_code absent;
  for (const auto& file :
       std::filesystem::directory_iterator(folder.path() / "out/local", absent)) {
    files[file.path().stem()] = read_file(file);
  }
  return files;
}

RunRecord Workspace::record_of(const Fields& row) const {
  return parse_record(
      read_file(folder.path() / "out" / row.text("device") / (row.text("id") + ".json")));
}

bool eventually(const std::function<bool()>& condition, double timeout_s) {
  for (const auto deadline = after_seconds(timeout_s); Clock::now() < deadline;) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace labbench::test
