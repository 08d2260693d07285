#include "agent/system/machine_lock.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <thread>

namespace labbench::agent {

MachineLock::MachineLock(const std::function<void()>& on_waiting)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_un name{AF_UNIX, "\0labbench-measuring"};
  // A neighbour that is just closing its heat is not worth a word.
  constexpr int kQuietTries = 100;
  for (int tries = 1;
       bind(socket_.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0; ++tries) {
    if (errno != EADDRINUSE) throw_errno("cannot take the machine's lock");
    if (tries == kQuietTries) on_waiting();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace labbench::agent
