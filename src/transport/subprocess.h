#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/protocol/descriptor.h"
#include "src/transport/tail.h"
#include "src/transport/transport.h"

namespace labbench {

// A program on the host, started with no shell. It has a session of its own, so it gets no Ctrl-C,
// which would look like a lost link, and cannot prompt on the terminal.
class Subprocess final : public DeviceStream {
 public:
  // Throws Refused if the program cannot be started.
  Subprocess(std::vector<std::string> command, const std::filesystem::path& folder);
  // Closes its input, gives it a moment to end, and then makes it.
  ~Subprocess() override;

  std::size_t read(std::span<char> into, Clock::time_point deadline) override;
  std::size_t write(std::string_view bytes, Clock::time_point deadline) override;
  std::string take_complaints() override;

  void close_input() { input_ = Descriptor(); }
  // Empty if it is still running then. -1 if a signal ended it.
  std::optional<int> exit_status(Clock::time_point deadline);

 private:
  void read_complaints();

  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  Tail complaints_;
  pid_t pid_ = 0;
  std::optional<int> exit_status_;
};

struct Completed {
  bool succeeded = false;
  std::string output;
  std::string complaints;
};

// Runs a short program to its end, or for `timeout_s`.
Completed run_to_end(const std::vector<std::string>& command, std::string_view input,
                     double timeout_s, const Tick& tick);

}  // namespace labbench
