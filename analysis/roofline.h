#pragma once

#include <optional>
#include <string>

#include "analysis/record.h"

namespace labbench {

// The best sample of each roof in a successful measurement of the roof workload.
Roof roof_of(const std::string& run_id, const Measurement& measurement);

std::optional<double> peak_gflops_in(const Roof& roof, std::string_view format);

// What one call requires.
struct Demand {
  double flops = 0;
  double bytes = 0;
  double cold_bytes = 0;        // those of them that start outside every cache
  std::string format = "fp32";  // of the arithmetic; the roof must have its peak
};

struct Bound {
  std::string roof;  // "compute", or a memory level
  double time_s = 0;
};

// The least time that the call could take, and the roof that sets it. Every byte comes through the
// nearest level. A farther level must deliver the cold bytes, and those that the nearer ones are
// too small to hold. Empty if that cannot be known: warm data, and a device that does not describe
// its caches.
std::optional<Bound> binding_roof(const Roof& roof, const Demand& demand);

}  // namespace labbench
