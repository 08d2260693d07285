#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/audit/claim.h"

namespace labbench {

// Arithmetic on figures that a claim may leave out.
using Maybe = std::optional<double>;
inline Maybe ratio(Maybe over, Maybe under) {
  return over && under ? Maybe(*over / *under) : std::nullopt;
}
inline Maybe times(Maybe value, double factor) {
  return value ? Maybe(*value * factor) : std::nullopt;
}
inline Maybe either(Maybe first, Maybe second) { return first ? first : second; }

// What a claim's figures imply for one call.
struct ClaimedWork {
  explicit ClaimedWork(const Claim& claim);

  double batch;
  double weights;
  double kept;  // the share of them that is not zero
  double dense_flops;
  // A rate of tokens fixes the FLOP/s whatever the batch, and then says nothing of a call.
  bool per_token;

  double weight_size;  // in bytes
  double baseline_weight_size;
  double activation_bytes;
  // The least traffic, with no indices. At a batch without limit, the weights cost a token nothing.
  double kernel_bytes;
  double baseline_bytes;

  Maybe time_s;
  Maybe baseline_s;
  Maybe speedup;
  Maybe over_csr;
};

// Where the claim contradicts itself, and what has to be assumed about it.
std::vector<std::string> notes_on(const Claim& claim);

}  // namespace labbench
