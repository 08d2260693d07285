#pragma once

#include <span>
#include <string>

#include "analysis/tables/tables.h"

namespace labbench {

// As Google Benchmark's --benchmark_format=json, for the tools that read that. A run is a
// benchmark, and each round of its first measurement is a repetition.
std::string to_google_benchmark(std::span<const Entry> entries);

}  // namespace labbench
