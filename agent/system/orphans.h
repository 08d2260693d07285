#pragma once

#include <sys/types.h>

#include <set>

namespace labbench::agent {

// Adopts every descendant that loses its parent while this lives, daemons too, and at the end kills
// all children that the process did not have at the start.
class OrphanReaper {
 public:
  OrphanReaper();
  ~OrphanReaper();
  OrphanReaper(const OrphanReaper&) = delete;
  OrphanReaper& operator=(const OrphanReaper&) = delete;

 private:
  std::set<pid_t> earlier_children_;
};

}  // namespace labbench::agent
