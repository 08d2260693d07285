#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/entry.h"
#include "analysis/statistics.h"

namespace labbench {

// Decoding reads every weight for each token, so its rate is a bandwidth over the model's bytes.
struct DecodeFit {
  struct Point {
    const RunRecord* record;
    double bytes;
    double tokens_per_s;
  };

  [[nodiscard]] double fitted(const Point& point) const { return bytes_per_s.value / point.bytes; }
  // Why the bandwidth is not to be quoted, if the points do not bear it out.
  [[nodiscard]] std::optional<std::string> doubt() const;

  std::string device;
  std::string runtime;  // empty if it is not known
  bool on_gpu = false;
  std::string bytes_counted;  // "tensor" or "file"; never some of each
  std::vector<Point> points;  // from the smallest model
  std::size_t left_out = 0;   // runs that have no rate, or no such bytes
  Mean bytes_per_s;           // by least squares, through the origin
  std::optional<double> r2;   // about the mean rate
  std::optional<double> roof_gbps;
};

// One for each machine and build of llama.cpp, over each model's fastest run or over all. A
// server's runs count only on a device that has no others.
std::vector<DecodeFit> decode_fits(std::span<const Entry> entries, bool over_all_runs);

}  // namespace labbench
