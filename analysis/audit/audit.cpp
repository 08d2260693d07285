#include "analysis/audit/audit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/tables/cells.h"

namespace labbench {
namespace {

using Maybe = std::optional<double>;

const std::map<std::string, double>& format_bytes() {
  static const std::map<std::string, double> kBytes{{"fp64", 8}, {"fp32", 4},  {"tf32", 4},
                                                    {"bf16", 2}, {"fp16", 2},  {"fp8", 1},
                                                    {"int8", 1}, {"fp4", 0.5}, {"int4", 0.5}};
  return kBytes;
}

Maybe ratio(Maybe over, Maybe under) {
  return over && under ? Maybe(*over / *under) : std::nullopt;
}
Maybe times(Maybe value, double factor) { return value ? Maybe(*value * factor) : std::nullopt; }
Maybe either(Maybe first, Maybe second) { return first ? first : second; }

struct Line {
  const char* key;
  const char* quantity;
  const char* unit;
  double scale;  // from seconds, FLOP/s, bytes/s or a ratio
  Maybe claimed;
  Maybe ceiling;
  Maybe measured;
  std::string finding;
};

class Auditor {
 public:
  Auditor(const Claim& claim, const std::optional<Replication>& measured)
      : claim_(claim),
        here_(measured),
        batch_(static_cast<double>(batch_of(claim).value_or(1))),
        kept_(1 - claim.sparsity),
        dense_flops_(2 * weights() * batch_),
        time_s_(either(claim.time_s, ratio(batch_, claim.tokens_per_s))),
        baseline_s_(either(claim.baseline_time_s, ratio(batch_, claim.baseline_tokens_per_s))) {
    if (!time_s_) time_s_ = ratio(baseline_s_, claim.speedup);
    if (!baseline_s_ && claim.speedup) baseline_s_ = times(time_s_, *claim.speedup);
    // Without the batch, a time and a rate of tokens have no ratio.
    const bool is_rate = !batch_of(claim) && (claim.tokens_per_s || claim.baseline_tokens_per_s);
    const bool mixes = is_rate && (claim.time_s || claim.baseline_time_s);
    speedup_ = either(claim.speedup, mixes ? std::nullopt : ratio(baseline_s_, time_s_));
    over_csr_ = is_rate && !claim.time_s ? std::nullopt : ratio(claim.csr_time_s, time_s_);
    // A rate of tokens fixes the FLOP/s whatever the batch, and then says nothing of a call.
    per_token_ = !claim.batch && !claim.time_s && !claim.baseline_time_s;
  }

  Table table() {
    table_.caption =
        fmt::format("Audit of \"{}\"{}: {}x{}, batch {}, {:.12g}% sparse", claim_.name,
                    claim_.source ? ", " + *claim_.source : "", claim_.rows, claim_.columns,
                    claim_.batch ? to_text(*claim_.batch) : "not stated", claim_.sparsity * 100);
    add_speedup();
    add_kernel();
    add_baseline();
    add_energy();
    note_contradictions();
    note_assumptions();
    table_.columns = {text_column("quantity", "title"), number_column("claimed", "claimed"),
                      number_column("ceiling", "ceiling")};
    if (here_) {
      table_.columns.push_back(number_column("measured", "measured"));
      table_.notes.insert(table_.notes.end(), here_->notes.begin(), here_->notes.end());
    }
    // Programs get no notes, so every row carries them.
    for (Row& row : table_.rows)
      row.fields.set("notes", fmt::format("{}", fmt::join(table_.notes, " | ")));
    return std::move(table_);
  }

 private:
  [[nodiscard]] double weights() const {
    return static_cast<double>(claim_.rows) * static_cast<double>(claim_.columns);
  }
  static double bytes_in(const std::optional<std::string>& format) {
    return format_bytes().at(format.value_or("fp32"));
  }
  [[nodiscard]] double weight_size() const {
    return bytes_in(claim_.format ? claim_.format : claim_.baseline_format);
  }
  [[nodiscard]] double baseline_weight_size() const {
    return bytes_in(claim_.baseline_format ? claim_.baseline_format : claim_.format);
  }

  // With no indices. At a batch without limit, the weights cost a token nothing.
  [[nodiscard]] double least_bytes(double weight_bytes) const {
    const double activation_size =
        claim_.activation_format ? bytes_in(claim_.activation_format) : weight_size();
    return (per_token_ ? 0 : weight_bytes) +
           static_cast<double>(claim_.rows + claim_.columns) * batch_ * activation_size;
  }

  // What was measured, as if for a call at the batch of the other columns.
  [[nodiscard]] Maybe measured_s(double Replication::*time) const {
    return here_ ? Maybe((*here_).*time * batch_ / here_->batch) : std::nullopt;
  }
  [[nodiscard]] Maybe measured_traffic(double weight_bytes, double Replication::*time) const {
    if (!here_) return std::nullopt;
    return (weight_bytes + least_bytes(0) / batch_ * here_->batch) / (*here_).*time;
  }
  [[nodiscard]] double kernel_bytes() const {
    return least_bytes(weights() * kept_ * weight_size());
  }
  [[nodiscard]] double baseline_bytes() const {
    return least_bytes(weights() * baseline_weight_size());
  }

  [[nodiscard]] Maybe least_time_s(double flops, double bytes) const {
    return std::max(ratio(flops, claim_.peaks.flops_per_s), ratio(bytes, claim_.peaks.bytes_per_s));
  }

  template <class Member>
  [[nodiscard]] Maybe measured(Member Replication::*member) const {
    return here_ ? Maybe((*here_).*member) : std::nullopt;
  }

  Row* add(const Line& line) {
    if (!line.claimed && !line.measured) return nullptr;
    Row& row = table_.rows.emplace_back();
    row.fields.set("quantity", line.key);
    row.fields.set("title", *line.unit == 0 ? line.quantity
                                            : fmt::format("{} ({})", line.quantity, line.unit));
    for (const auto& [name, value] : {std::pair{"claimed", line.claimed},
                                      {"ceiling", line.ceiling},
                                      {"measured", line.measured}}) {
      if (value) row.fields.set(name, *value * line.scale);
    }
    if (line.finding.empty()) return &row;
    row.fields.set("finding", line.finding);
    row.warnings = {line.finding};
    return &row;
  }

  static std::string against_peak(Maybe rate, Maybe peak, const char* what) {
    if (!rate || !peak || *rate <= *peak) return {};
    return fmt::format("this is {} times the machine's peak {}", significant(*rate / *peak), what);
  }

  void add_speedup() {
    const double zeros = 1 / kept_;
    const double narrower = std::max(baseline_weight_size() / weight_size(), 1.0);
    std::string finding;
    if (speedup_) {
      finding = fmt::format("skipping zeros explains at most {}x of the {}x", significant(zeros),
                            significant(*speedup_));
      if (narrower > 1) finding += fmt::format(", and narrower weights {}x", significant(narrower));
      const double rest = *speedup_ / zeros / narrower;
      finding += rest > 1 ? fmt::format(
                                "; the other {}x must come from the baseline, or from something "
                                "that is not stated",
                                significant(rest))
                          : ", so nothing else is needed";
    }
    if (Row* row = add({"speedup", "speed-up", "", 1, speedup_, zeros * narrower,
                        measured(&Replication::speedup), finding});
        here_) {
      if (here_->speedup_lo && here_->speedup_hi) {
        row->fields.set("measured_lo", *here_->speedup_lo);
        row->fields.set("measured_hi", *here_->speedup_hi);
        row->warnings.push_back(fmt::format("measured: the 95% interval is [{}, {}]",
                                            significant(*here_->speedup_lo),
                                            significant(*here_->speedup_hi)));
      }
      row->warnings.insert(row->warnings.end(), here_->warnings.begin(), here_->warnings.end());
    }
    if (!claim_.csr_time_s) return;
    add({"speedup_over_csr", "speed-up over CSR", "", 1, over_csr_, std::nullopt,
         ratio(measured(&Replication::csr_time_s), measured(&Replication::time_s)),
         "CSR skips the same zeros, so they explain none of this"});
  }

  void add_kernel() {
    const Maybe here_s = measured_s(&Replication::time_s);
    const Peaks& peaks = claim_.peaks;
    const double flops = dense_flops_ * kept_;
    if (!per_token_)
      add({"time_ms", "time; its ceiling is the least", "ms", 1e3, time_s_,
           least_time_s(flops, kernel_bytes()), measured(&Replication::time_s)});
    add({"tokens_per_s", "tokens a second", "", 1, ratio(batch_, time_s_),
         ratio(batch_, least_time_s(flops, kernel_bytes())), ratio(batch_, here_s)});
    add({"useful_gflops", "work on the non-zeros", "GFLOP/s", 1e-9, ratio(flops, time_s_),
         peaks.flops_per_s, ratio(flops, here_s),
         against_peak(ratio(flops, time_s_), peaks.flops_per_s, "arithmetic rate")});
    add({"dense_gflops", "counted as if dense", "GFLOP/s", 1e-9, ratio(dense_flops_, time_s_),
         times(peaks.flops_per_s, 1 / kept_), ratio(dense_flops_, here_s)});
    add({"gbps", "least traffic", "GB/s", 1e-9, ratio(kernel_bytes(), time_s_), peaks.bytes_per_s,
         measured_traffic(weights() * kept_ * weight_size(), &Replication::time_s),
         against_peak(ratio(kernel_bytes(), time_s_), peaks.bytes_per_s,
                      "bandwidth, which only data that stays in a cache could explain")});
  }

  void add_baseline() {
    const Maybe here_s = measured_s(&Replication::baseline_time_s);
    const Peaks& peaks = claim_.peaks;
    if (!per_token_)
      add({"baseline_time_ms", "baseline's time", "ms", 1e3, baseline_s_,
           least_time_s(dense_flops_, baseline_bytes()), measured(&Replication::baseline_time_s)});
    // The claimed kernel is itself proof of what the machine can do.
    std::string finding;
    if (speedup_ && *speedup_ * kept_ > 1 && time_s_ && baseline_s_) {
      finding = fmt::format(
          "the claim needs {} GFLOP/s on the non-zeros where its baseline made {}, or {}% of that",
          significant(dense_flops_ * kept_ / *time_s_ / 1e9),
          significant(dense_flops_ / *baseline_s_ / 1e9),
          significant(100 * *time_s_ / *baseline_s_ / kept_));
    }
    add({"baseline_gflops", "baseline's work", "GFLOP/s", 1e-9, ratio(dense_flops_, baseline_s_),
         peaks.flops_per_s, ratio(dense_flops_, here_s), finding});
    add({"baseline_gbps", "baseline's least traffic", "GB/s", 1e-9,
         ratio(baseline_bytes(), baseline_s_), peaks.bytes_per_s,
         measured_traffic(weights() * baseline_weight_size(), &Replication::baseline_time_s)});
    add({"baseline_roof_percent", "baseline's share of its roof", "%", 100,
         ratio(least_time_s(dense_flops_, baseline_bytes()), baseline_s_), 1.0,
         measured(&Replication::baseline_roof_fraction)});
    if (!claim_.csr_time_s) return;
    add({"csr_gflops", "CSR's work on the non-zeros", "GFLOP/s", 1e-9,
         ratio(dense_flops_ * kept_, claim_.csr_time_s), peaks.flops_per_s,
         ratio(here_ ? dense_flops_ * kept_ / batch_ * here_->batch : 0,
               measured(&Replication::csr_time_s))});
  }

  void add_energy() {
    const auto saved_by = [](Maybe gain) { return gain ? Maybe(1 - 1 / *gain) : std::nullopt; };
    const Maybe by_joules = saved_by(ratio(claim_.baseline_energy_j, claim_.energy_j));
    const Maybe saved = either(by_joules, claim_.energy_saved);
    std::string finding;
    if (saved && speedup_) {
      const double by_time = 1 - 1 / *speedup_;
      const double power = (1 - *saved) * *speedup_;
      // In the ratio of the powers, from the digits that were published.
      const double doubt = by_joules ? 0 : claim_.energy_saved_rounding * *speedup_;
      if (std::abs(power - 1) > std::max(doubt, 0.01)) {
        finding = fmt::format(
            "this is not only the time, which at equal power saves {:.2f}%: it has the kernel draw "
            "{} times the baseline's power",
            by_time * 100, significant(power));
      } else if (doubt > 0.05) {
        finding = fmt::format(
            "too few digits to tell whether this restates the time: it allows {} to {} times the "
            "baseline's power",
            significant(std::max(power - doubt, 0.0)), significant(power + doubt));
      } else {
        finding = fmt::format(
            "this restates the time: at one and the same power, the speed-up alone saves {:.2f}%",
            by_time * 100);
      }
    }
    if (Row* row = add({"energy_saved_percent", "energy saved", "%", 100, saved, std::nullopt,
                        saved_by(measured(&Replication::energy_ratio)), finding});
        !finding.empty()) {
      row->fields.set("restates_time", finding.starts_with("this restates") ? "yes"
                                       : finding.starts_with("too few")     ? "unknown"
                                                                            : "no");
    }
    const auto add_power = [&](const char* key, const char* title, Maybe watts) {
      constexpr double kAnyOneChipW = 2000;
      add({key, title, "W", 1, watts, std::nullopt, std::nullopt,
           watts > kAnyOneChipW ? "no one chip draws that, so the joules would be those of many "
                                  "calls, and the power lower by their number"
                                : ""});
    };
    add_power("power_w", "power, if the joules are one call's", ratio(claim_.energy_j, time_s_));
    add_power("baseline_power_w", "baseline's power, likewise",
              ratio(claim_.baseline_energy_j, baseline_s_));
  }

  void note_contradictions() {
    const auto check = [&](const char* what, Maybe stated, Maybe implied) {
      if (!stated || !implied || std::abs(*stated / *implied - 1) < 0.02) return;
      table_.notes.push_back(fmt::format("the claim states {} as {}, and its other figures give {}",
                                         what, significant(*stated), significant(*implied)));
    };
    check("its speed-up", claim_.speedup, ratio(baseline_s_, time_s_));
    check("its tokens a second", claim_.tokens_per_s, ratio(batch_, time_s_));
    check("its baseline's tokens a second", claim_.baseline_tokens_per_s,
          ratio(batch_, baseline_s_));
    if (claim_.energy_saved && claim_.energy_j && claim_.baseline_energy_j) {
      check("the percentage of energy saved", *claim_.energy_saved * 100,
            100 * (1 - *claim_.energy_j / *claim_.baseline_energy_j));
    }
  }

  void note_assumptions() {
    const auto assume = [&](bool needed, const std::string& what) {
      if (needed) table_.notes.push_back("assumed: " + what);
    };
    assume(per_token_ && time_s_,
           "a batch without limit, which needs the least traffic; the FLOP/s do not depend on it");
    assume(!claim_.batch && !per_token_,
           batch_of(claim_) ? fmt::format("batch {}, from the time and the tokens a second", batch_)
                            : "batch 1, the least work; a larger batch multiplies every FLOP/s");
    assume(claim_.tokens_per_s || claim_.baseline_tokens_per_s,
           "a token is one column of X through this one layer");
    assume(!claim_.format || !claim_.baseline_format,
           claim_.format || claim_.baseline_format
               ? "both kernels have weights of one format"
               : "fp32 throughout; narrower formats lower only the GB/s");
    assume((claim_.format || claim_.baseline_format) && !claim_.activation_format,
           "X and Y are in the weights' format");
    assume(
        true,
        "the baseline is dense, a non-zero weight costs 2 FLOP a column, and indices cost nothing");
    table_.notes.push_back(claim_.peaks.origin.empty()
                               ? "the machine's peaks are not given, so its rates have no ceiling; "
                                 "add peak_gflops and peak_gbps, or roofs"
                               : "ceilings: " + claim_.peaks.origin);
  }

  const Claim& claim_;
  const std::optional<Replication>& here_;
  double batch_;
  double kept_;
  double dense_flops_;
  Maybe time_s_;
  Maybe baseline_s_;
  Maybe speedup_;
  Maybe over_csr_;
  bool per_token_;
  Table table_{.of_records = false};
};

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

Table audit_table(const Claim& claim, const std::optional<Replication>& measured) {
  return Auditor(claim, measured).table();
}

}  // namespace labbench
