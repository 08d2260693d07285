#pragma once

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace labbench::agent {

// A temperature is steady once its means over two windows in a row are nearly the same.
class SteadyState {
 public:
  static constexpr double kWindowS = 30;
  static constexpr double kCelsius = 0.5;

  // Times count from the start of the load.
  void add(double at_s, double celsius) { readings_.emplace_back(at_s, celsius); }

  [[nodiscard]] std::optional<double> celsius() const {
    if (readings_.empty() || readings_.back().first < 2 * kWindowS) return std::nullopt;
    const double last = mean_until(readings_.back().first);
    const double before = mean_until(readings_.back().first - kWindowS);
    return std::abs(last - before) < kCelsius ? std::optional(last) : std::nullopt;
  }

 private:
  // NaN, and so not steady, if the window holds no reading.
  [[nodiscard]] double mean_until(double end_s) const {
    double sum = 0;
    double count = 0;
    for (const auto& [at_s, value] : readings_) {
      if (at_s <= end_s - kWindowS || at_s > end_s) continue;
      sum += value;
      ++count;
    }
    return sum / count;
  }

  std::vector<std::pair<double, double>> readings_;
};

}  // namespace labbench::agent
