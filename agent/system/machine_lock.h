#pragma once

#include <functional>

#include "agent/protocol/descriptor.h"

namespace labbench::agent {

// Keeps two agents, of any users, from measuring on one machine at once. It is a socket's name in
// the abstract namespace: that needs no writable folder and goes when its holder does.
class MachineLock {
 public:
  // Calls `on_waiting` once if the lock stays taken, and waits for it.
  explicit MachineLock(const std::function<void()>& on_waiting);

  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

}  // namespace labbench::agent
