#include "agent/heat/waves.h"

#include <cmath>
#include <set>
#include <string>

#include "agent/protocol/units.h"

namespace labbench::agent {
namespace {

// The rest is left to the system.
constexpr double kUsableShare = 0.9;
// Each worker holds some of the agent's 1024 descriptors.
constexpr std::size_t kMostWorkers = 64;

}  // namespace

void require_memory(const MemoryNeed& need, double available_bytes) {
  if (need.gpu_share > kUsableShare) {
    throw RunFailure(Reason::unsupported, "needs " +
                                              std::to_string(std::lround(100 * need.gpu_share)) +
                                              "% of the GPU's free memory; use a smaller size");
  }
  const double bytes = need.own_bytes + need.shared_bytes;
  if (bytes <= available_bytes * kUsableShare) return;
  throw RunFailure(Reason::unsupported,
                   "needs " + bytes_text(bytes) + " of memory, and the device can spare " +
                       bytes_text(available_bytes * kUsableShare) + " of the " +
                       bytes_text(available_bytes) + " available; use a smaller size");
}

std::vector<std::vector<std::size_t>> split_into_waves(const std::vector<MemoryNeed>& needs,
                                                       const std::vector<std::size_t>& order,
                                                       double available_bytes) {
  std::vector<std::vector<std::size_t>> waves;
  std::set<std::string> shared;
  double used = 0;
  double gpu_share = 0;
  for (const std::size_t run : order) {
    const MemoryNeed& need = needs[run];
    const auto cost = [&] {
      return need.own_bytes + (shared.contains(need.shared_key) ? 0 : need.shared_bytes);
    };
    if (waves.empty() || need.alone || needs[waves.back().back()].alone ||
        waves.back().size() == kMostWorkers || gpu_share + need.gpu_share > kUsableShare ||
        used + cost() > available_bytes * kUsableShare) {
      waves.emplace_back();
      shared.clear();
      used = gpu_share = 0;
    }
    gpu_share += need.gpu_share;
    used += cost();
    shared.insert(need.shared_key);
    waves.back().push_back(run);
  }
  return waves;
}

}  // namespace labbench::agent
