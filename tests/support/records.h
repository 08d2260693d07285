#pragma once

#include <string>
#include <vector>

#include "analysis/record.h"

namespace labbench::test {

// A round for each call time, and the facts of a dense 1000x500 matrix on one thread.
Measurement measurement_of(const std::string& heat, const std::vector<double>& call_times_s,
                           double prepare_s = 0.001);

// An `ok` record of that matrix at batch 10, cold, with its metrics. Its id is `kernel`.
RunRecord record_of(const std::string& kernel, const std::vector<Measurement>& measurements);

// 100 GFLOP/s; 200, 100 and 10 GB/s; 100 kB of L1 and 1 MB of L2.
Roof example_roof();

}  // namespace labbench::test
