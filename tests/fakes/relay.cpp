// A command prefix that damages the stream, once for each file `struck` that does not exist yet.
//
//   relay cut|stall|corrupt up|down BYTES COMMAND...
//   relay idle both MILLISECONDS COMMAND...
//
// It strikes after BYTES have gone that way, counted from the start of the agent; or, if BYTES has
// a + in front, from the start of the connection. `idle` ends it after so long a silence, once the
// agent has started.

#include <poll.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>

#include "agent/protocol/descriptor.h"

int main(int /*argc*/, char** argv) {
  const std::string fault = argv[1];
  const int struck_way = std::string(argv[2]) == "up" ? 0 : 1;
  bool counting = argv[3][0] == '+';
  long left = std::filesystem::exists("struck") ? -1 : std::stol(argv[3]);
  auto [ours, theirs] = labbench::make_socket_pair();
  if (fork() == 0) {
    dup2(theirs.get(), STDIN_FILENO);
    dup2(theirs.get(), STDOUT_FILENO);
    return execvp(argv[4], argv + 4);
  }
  theirs = {};
  std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN}, {ours.get(), POLLIN}}};
  const int patience_ms = fault == "idle" ? static_cast<int>(std::exchange(left, -1)) : -1;
  while (true) {
    if (poll(sources.data(), sources.size(), counting ? patience_ms : -1) <= 0) {
      const std::ofstream struck("struck");
      break;
    }
    const int way = sources[0].revents != 0 ? 0 : 1;
    const int sink = way == 0 ? ours.get() : STDOUT_FILENO;
    std::string bytes(4096, '\0');
    const ssize_t count = read(sources[way].fd, bytes.data(), bytes.size());
    if (count <= 0) break;
    bytes.resize(count);
    counting = counting || bytes.starts_with("LBF1");
    if (counting && way == struck_way && left >= 0 && (left -= count) < 0) {
      const std::ofstream struck("struck");
      bytes[left + count] ^= 0x10;
      if (fault != "corrupt") labbench::write_all(sink, bytes.substr(0, left + count));
      if (fault == "stall") std::this_thread::sleep_for(std::chrono::seconds(60));
      if (fault != "corrupt") break;  // with status 0, as kubectl does
    }
    labbench::write_all(sink, bytes);
  }
}
