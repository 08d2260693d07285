#include "analysis/audit/claimed_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/tables/cells.h"

namespace labbench {
namespace {

const std::map<std::string, double>& format_bytes() {
  static const std::map<std::string, double> kBytes{{"fp64", 8}, {"fp32", 4},  {"tf32", 4},
                                                    {"bf16", 2}, {"fp16", 2},  {"fp8", 1},
                                                    {"int8", 1}, {"fp4", 0.5}, {"int4", 0.5}};
  return kBytes;
}

double bytes_in(const std::optional<std::string>& format) {
  return format_bytes().at(format.value_or("fp32"));
}

void note_contradictions(const Claim& claim, const ClaimedWork& work,
                         std::vector<std::string>& notes) {
  const auto check = [&](const char* what, Maybe stated, Maybe implied) {
    if (!stated || !implied || std::abs(*stated / *implied - 1) < 0.02) return;
    notes.push_back(fmt::format("the claim states {} as {}, and its other figures give {}", what,
                                significant(*stated), significant(*implied)));
  };
  check("its speed-up", claim.speedup, ratio(work.baseline_s, work.time_s));
  check("its tokens a second", claim.tokens_per_s, ratio(work.batch, work.time_s));
  check("its baseline's tokens a second", claim.baseline_tokens_per_s,
        ratio(work.batch, work.baseline_s));
  if (claim.energy_saved && claim.energy_j && claim.baseline_energy_j) {
    check("the percentage of energy saved", *claim.energy_saved * 100,
          100 * (1 - *claim.energy_j / *claim.baseline_energy_j));
  }
}

void note_assumptions(const Claim& claim, const ClaimedWork& work,
                      std::vector<std::string>& notes) {
  const auto assume = [&](bool needed, const std::string& what) {
    if (needed) notes.push_back("assumed: " + what);
  };
  assume(work.per_token && work.time_s,
         "a batch without limit, which needs the least traffic; the FLOP/s do not depend on it");
  assume(!claim.batch && !work.per_token,
         batch_of(claim)
             ? fmt::format("batch {}, from the time and the tokens a second", work.batch)
             : "batch 1, the least work; a larger batch multiplies every FLOP/s");
  assume(claim.tokens_per_s || claim.baseline_tokens_per_s,
         "a token is one column of X through this one layer");
  assume(!claim.format || !claim.baseline_format,
         claim.format || claim.baseline_format
             ? "both kernels have weights of one format"
             : "fp32 throughout; narrower formats lower only the GB/s");
  assume((claim.format || claim.baseline_format) && !claim.activation_format,
         "X and Y are in the weights' format");
  assume(
      true,
      "the baseline is dense, a non-zero weight costs 2 FLOP a column, and indices cost nothing");
  notes.push_back(claim.peaks.origin.empty()
                      ? "the machine's peaks are not given, so its rates have no ceiling; "
                        "add peak_gflops and peak_gbps, or roofs"
                      : "ceilings: " + claim.peaks.origin);
}

}  // namespace

std::vector<std::string> claim_formats() {
  std::vector<std::string> names;
  for (const auto& [name, bytes] : format_bytes()) names.push_back(name);
  return names;
}

std::optional<std::int64_t> batch_of(const Claim& claim) {
  if (claim.batch) return *claim.batch;
  const Maybe time_s = either(claim.time_s, ratio(claim.baseline_time_s, claim.speedup));
  const Maybe baseline_s = either(
      claim.baseline_time_s, claim.speedup ? times(claim.time_s, *claim.speedup) : std::nullopt);
  const double implied = std::max(time_s.value_or(0) * claim.tokens_per_s.value_or(0),
                                  baseline_s.value_or(0) * claim.baseline_tokens_per_s.value_or(0));
  return implied == 0 ? std::nullopt
                      : std::optional<std::int64_t>(std::llround(std::clamp(implied, 1.0, 1e15)));
}

ClaimedWork::ClaimedWork(const Claim& claim)
    : batch(static_cast<double>(batch_of(claim).value_or(1))),
      weights(static_cast<double>(claim.rows) * static_cast<double>(claim.columns)),
      kept(1 - claim.sparsity),
      dense_flops(2 * weights * batch),
      per_token(!claim.batch && !claim.time_s && !claim.baseline_time_s),
      weight_size(bytes_in(claim.format ? claim.format : claim.baseline_format)),
      baseline_weight_size(bytes_in(claim.baseline_format ? claim.baseline_format : claim.format)),
      activation_bytes(static_cast<double>(claim.rows + claim.columns) * batch *
                       (claim.activation_format ? bytes_in(claim.activation_format) : weight_size)),
      kernel_bytes((per_token ? 0 : weights * kept * weight_size) + activation_bytes),
      baseline_bytes((per_token ? 0 : weights * baseline_weight_size) + activation_bytes),
      time_s(either(claim.time_s, ratio(batch, claim.tokens_per_s))),
      baseline_s(either(claim.baseline_time_s, ratio(batch, claim.baseline_tokens_per_s))) {
  if (!time_s) time_s = ratio(baseline_s, claim.speedup);
  if (!baseline_s && claim.speedup) baseline_s = times(time_s, *claim.speedup);
  // Without the batch, a time and a rate of tokens have no ratio.
  const bool is_rate = !batch_of(claim) && (claim.tokens_per_s || claim.baseline_tokens_per_s);
  const bool mixes = is_rate && (claim.time_s || claim.baseline_time_s);
  speedup = either(claim.speedup, mixes ? std::nullopt : ratio(baseline_s, time_s));
  over_csr = is_rate && !claim.time_s ? std::nullopt : ratio(claim.csr_time_s, time_s);
}

std::vector<std::string> notes_on(const Claim& claim) {
  const ClaimedWork work(claim);
  std::vector<std::string> notes;
  note_contradictions(claim, work, notes);
  note_assumptions(claim, work, notes);
  return notes;
}

}  // namespace labbench
