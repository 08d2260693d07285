#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/audit/claim.h"
#include "analysis/tables/tables.h"

namespace labbench {

// What a campaign of the claim's problem found, where it came closest to the claim.
struct Replication {
  double speedup = 0;
  std::optional<double> speedup_lo;
  std::optional<double> speedup_hi;
  double time_s = 0;
  double baseline_time_s = 0;
  double batch = 1;
  std::optional<double> csr_time_s;
  std::optional<double> energy_ratio;
  std::optional<double> baseline_roof_fraction;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// The pair with the largest speed-up. Empty if none was measured.
std::optional<Replication> most_favourable(std::span<const Entry> entries);

// A row for each quantity that follows from the claim: claimed, ceiling and measured.
Table audit_table(const Claim& claim, const std::optional<Replication>& measured);

}  // namespace labbench
