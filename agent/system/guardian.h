#pragma once

#include <string>
#include <utility>
#include <vector>

#include "agent/protocol/descriptor.h"
#include "agent/system/child_process.h"

namespace labbench::agent {

// A child that outlives a killed agent, to clean up after it. It is killed with this object.
class Guardian {
 public:
  // Returns once the child is waiting, or throws a RunFailure. The child keeps `held` open.
  Guardian(const std::vector<std::string>& command, int held);

  // What the child calls first.
  static void await_end_of_parent();

 private:
  std::pair<Descriptor, Descriptor> lifeline_;
  ChildProcess process_;
};

}  // namespace labbench::agent
