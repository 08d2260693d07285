#include "kernels/tensor_core/gpus.h"

#include <algorithm>
#include <array>

namespace labbench::kernels::tensor_core {
namespace {

constexpr std::array kGpus{
    Gpu{"ada", Generation::ada},
    kRtx4060,
    Gpu{"l40s", Generation::ada},
    Gpu{"hopper", Generation::hopper},
    kH100Pcie,
    Gpu{"h100-sxm", Generation::hopper},
    Gpu{"h200", Generation::hopper},
    Gpu{"blackwell", Generation::blackwell},
    kB200,
    Gpu{"rtx-50", Generation::blackwell},
};

}  // namespace

std::vector<std::string> gpu_names() {
  std::vector<std::string> names;
  for (const Gpu& gpu : kGpus) names.emplace_back(gpu.name);
  return names;
}

const Gpu* find_gpu(std::string_view name) {
  const auto* found = std::ranges::find(kGpus, name, &Gpu::name);
  return found == kGpus.end() ? nullptr : found;
}

const Gpu* gpu_with_capability(int major, int minor, std::string_view device_name) {
  if (major == 8 && minor == 9)
    return device_name.ends_with("RTX 4060") ? &kRtx4060 : find_gpu("ada");
  if (minor != 0) return nullptr;
  if (major == 9) return device_name.ends_with("H100 PCIe") ? &kH100Pcie : find_gpu("hopper");
  return major == 10 || major == 12 ? find_gpu("blackwell") : nullptr;
}

std::string caveat_of(const Gpu& gpu) {
  if (gpu.evidence == Evidence::recorded) return {};
  std::string text =
      "the whole-GEMM rules for " + std::string(gpu.name) + " are not backed by recordings: ";
  if (gpu.evidence == Evidence::stated) return text + "they follow a published account";
  text += "they are assumed to be those of ";
  text += (gpu.generation == Generation::ada ? kRtx4060 : kH100Pcie).name;
  if (gpu.generation == Generation::blackwell) text += ", and its FP8 block is not recorded either";
  return text;
}

}  // namespace labbench::kernels::tensor_core
