#pragma once

#include <string>
#include <string_view>

#include "src/transport/transport.h"

namespace labbench {

// As one word for sh, with no special meaning left in it.
std::string shell_word(std::string_view text);
// The same, except that a leading ~, $NAME and ${NAME} expand on the device. An empty variable
// ends the shell that meets it.
std::string shell_path(std::string_view text);

// Drives a POSIX shell that reads its commands from the stream. Each step is sent only when the
// last has answered, because a shell reads ahead and would swallow whatever came too early.
class RemoteShell {
 public:
  struct Answer {
    bool succeeded;
    std::string output;  // with standard error, and without the white space at its end
  };

  // Waits `start_s` for the shell, past any login banner. After that, a step may be silent for
  // `patience_s`, times its `slowness`.
  RemoteShell(ByteStream& stream, Tick tick, double start_s, double patience_s);

  Answer run(const std::string& script, double slowness = 1);
  // Appends to the file that the shell word `file` names. If that fails the shell ends, since it
  // would take the rest of the bytes for commands.
  void append(const std::string& file, std::string_view bytes);
  // The stream then belongs to that command.
  void hand_over(const std::string& command);

 private:
  void send(std::string_view bytes);
  [[nodiscard]] std::string print_mark() const;
  Answer await_mark(double timeout_s);

  ByteStream& stream_;
  Tick tick_;
  double patience_s_;
  std::string mark_;
};

// The shell did not answer in time.
struct Silence : LinkLost {
  using LinkLost::LinkLost;
};

}  // namespace labbench
