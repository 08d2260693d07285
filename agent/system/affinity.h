#pragma once

#include <vector>

namespace labbench::agent {

// The CPUs that this thread may run on, in rising order.
std::vector<int> allowed_cpus();

// Keeps this thread, and those that it starts, on `cpus`.
void confine_to(const std::vector<int>& cpus);

// Pins the calling thread to cpus[0], and the process's other threads, whichever library started
// them, to the following ones in turn. With fewer threads than that it does nothing, as those that
// are started later would inherit the one CPU.
void pin_threads(const std::vector<int>& cpus);

}  // namespace labbench::agent
