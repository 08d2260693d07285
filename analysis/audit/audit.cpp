#include "analysis/audit/audit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analysis/audit/claimed_work.h"
#include "analysis/tables/cells.h"

namespace labbench {
namespace {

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
      : claim_(claim), work_(claim), here_(measured) {}

  Table table() {
    table_.caption =
        fmt::format("Audit of \"{}\"{}: {}x{}, batch {}, {:.12g}% sparse", claim_.name,
                    claim_.source ? ", " + *claim_.source : "", claim_.rows, claim_.columns,
                    claim_.batch ? to_text(*claim_.batch) : "not stated", claim_.sparsity * 100);
    add_speedup();
    add_kernel();
    add_baseline();
    add_energy();
    table_.notes = notes_on(claim_);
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
  // What was measured, as if for a call at the batch of the other columns.
  [[nodiscard]] Maybe measured_s(double Replication::*time) const {
    return here_ ? Maybe((*here_).*time * work_.batch / here_->batch) : std::nullopt;
  }
  [[nodiscard]] Maybe measured_traffic(double weight_bytes, double Replication::*time) const {
    if (!here_) return std::nullopt;
    return (weight_bytes + work_.activation_bytes / work_.batch * here_->batch) / (*here_).*time;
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
    const double zeros = 1 / work_.kept;
    const double narrower = std::max(work_.baseline_weight_size / work_.weight_size, 1.0);
    std::string finding;
    if (work_.speedup) {
      finding = fmt::format("skipping zeros explains at most {}x of the {}x", significant(zeros),
                            significant(*work_.speedup));
      if (narrower > 1) finding += fmt::format(", and narrower weights {}x", significant(narrower));
      const double rest = *work_.speedup / zeros / narrower;
      finding += rest > 1 ? fmt::format(
                                "; the other {}x must come from the baseline, or from something "
                                "that is not stated",
                                significant(rest))
                          : ", so nothing else is needed";
    }
    if (Row* row = add({"speedup", "speed-up", "", 1, work_.speedup, zeros * narrower,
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
    add({"speedup_over_csr", "speed-up over CSR", "", 1, work_.over_csr, std::nullopt,
         ratio(measured(&Replication::csr_time_s), measured(&Replication::time_s)),
         "CSR skips the same zeros, so they explain none of this"});
  }

  void add_kernel() {
    const Maybe here_s = measured_s(&Replication::time_s);
    const Peaks& peaks = claim_.peaks;
    const double flops = work_.dense_flops * work_.kept;
    if (!work_.per_token)
      add({"time_ms", "time; its ceiling is the least", "ms", 1e3, work_.time_s,
           least_time_s(flops, work_.kernel_bytes), measured(&Replication::time_s)});
    add({"tokens_per_s", "tokens a second", "", 1, ratio(work_.batch, work_.time_s),
         ratio(work_.batch, least_time_s(flops, work_.kernel_bytes)), ratio(work_.batch, here_s)});
    add({"useful_gflops", "work on the non-zeros", "GFLOP/s", 1e-9, ratio(flops, work_.time_s),
         peaks.flops_per_s, ratio(flops, here_s),
         against_peak(ratio(flops, work_.time_s), peaks.flops_per_s, "arithmetic rate")});
    add({"dense_gflops", "counted as if dense", "GFLOP/s", 1e-9,
         ratio(work_.dense_flops, work_.time_s), times(peaks.flops_per_s, 1 / work_.kept),
         ratio(work_.dense_flops, here_s)});
    add({"gbps", "least traffic", "GB/s", 1e-9, ratio(work_.kernel_bytes, work_.time_s),
         peaks.bytes_per_s,
         measured_traffic(work_.weights * work_.kept * work_.weight_size, &Replication::time_s),
         against_peak(ratio(work_.kernel_bytes, work_.time_s), peaks.bytes_per_s,
                      "bandwidth, which only data that stays in a cache could explain")});
  }

  void add_baseline() {
    const Maybe here_s = measured_s(&Replication::baseline_time_s);
    const Peaks& peaks = claim_.peaks;
    if (!work_.per_token)
      add({"baseline_time_ms", "baseline's time", "ms", 1e3, work_.baseline_s,
           least_time_s(work_.dense_flops, work_.baseline_bytes),
           measured(&Replication::baseline_time_s)});
    // The claimed kernel is itself proof of what the machine can do.
    std::string finding;
    if (work_.speedup && *work_.speedup * work_.kept > 1 && work_.time_s && work_.baseline_s) {
      finding = fmt::format(
          "the claim needs {} GFLOP/s on the non-zeros where its baseline made {}, or {}% of that",
          significant(work_.dense_flops * work_.kept / *work_.time_s / 1e9),
          significant(work_.dense_flops / *work_.baseline_s / 1e9),
          significant(100 * *work_.time_s / *work_.baseline_s / work_.kept));
    }
    add({"baseline_gflops", "baseline's work", "GFLOP/s", 1e-9,
         ratio(work_.dense_flops, work_.baseline_s), peaks.flops_per_s,
         ratio(work_.dense_flops, here_s), finding});
    add({"baseline_gbps", "baseline's least traffic", "GB/s", 1e-9,
         ratio(work_.baseline_bytes, work_.baseline_s), peaks.bytes_per_s,
         measured_traffic(work_.weights * work_.baseline_weight_size,
                          &Replication::baseline_time_s)});
    add({"baseline_roof_percent", "baseline's share of its roof", "%", 100,
         ratio(least_time_s(work_.dense_flops, work_.baseline_bytes), work_.baseline_s), 1.0,
         measured(&Replication::baseline_roof_fraction)});
    if (!claim_.csr_time_s) return;
    add({"csr_gflops", "CSR's work on the non-zeros", "GFLOP/s", 1e-9,
         ratio(work_.dense_flops * work_.kept, claim_.csr_time_s), peaks.flops_per_s,
         ratio(here_ ? work_.dense_flops * work_.kept / work_.batch * here_->batch : 0,
               measured(&Replication::csr_time_s))});
  }

  void add_energy() {
    const auto saved_by = [](Maybe gain) { return gain ? Maybe(1 - 1 / *gain) : std::nullopt; };
    const Maybe by_joules = saved_by(ratio(claim_.baseline_energy_j, claim_.energy_j));
    const Maybe saved = either(by_joules, claim_.energy_saved);
    std::string finding;
    if (saved && work_.speedup) {
      const double by_time = 1 - 1 / *work_.speedup;
      const double power = (1 - *saved) * *work_.speedup;
      // In the ratio of the powers, from the digits that were published.
      const double doubt = by_joules ? 0 : claim_.energy_saved_rounding * *work_.speedup;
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
    add_power("power_w", "power, if the joules are one call's",
              ratio(claim_.energy_j, work_.time_s));
    add_power("baseline_power_w", "baseline's power, likewise",
              ratio(claim_.baseline_energy_j, work_.baseline_s));
  }

  const Claim& claim_;
  ClaimedWork work_;
  const std::optional<Replication>& here_;
  Table table_{.of_records = false};
};

}  // namespace

Table audit_table(const Claim& claim, const std::optional<Replication>& measured) {
  return Auditor(claim, measured).table();
}

}  // namespace labbench
