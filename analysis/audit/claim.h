#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace labbench {

struct Peaks {
  std::optional<double> flops_per_s;
  std::optional<double> bytes_per_s;
  std::string origin;
};

// What a published result states about Y[M x N] = W[M x K] X[K x N], and no more.
struct Claim {
  std::string name;
  std::optional<std::string> source;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  double sparsity = 0;
  std::optional<std::string> pattern;
  std::optional<std::int64_t> batch;
  std::optional<std::string> threads;
  std::optional<std::string> format;  // of the weights
  std::optional<std::string> baseline_format;
  std::optional<std::string> activation_format;
  std::optional<double> time_s;  // of one call
  std::optional<double> baseline_time_s;
  std::optional<double> csr_time_s;
  std::optional<double> speedup;
  std::optional<double> tokens_per_s;
  std::optional<double> baseline_tokens_per_s;
  std::optional<double> energy_j;
  std::optional<double> baseline_energy_j;
  std::optional<double> energy_saved;
  double energy_saved_rounding = 0;  // half a unit of its last digit
  Peaks peaks;
};

// Of the formats that a claim can name.
std::vector<std::string> claim_formats();

// The stated one, or the one that its time and token rate imply.
std::optional<std::int64_t> batch_of(const Claim& claim);

}  // namespace labbench
