#include "kernels/gpu/device.h"

#include <limits>
#include <map>
#include <tuple>

namespace labbench::kernels::gpu {

Device& Device::open(Api api, GpuChoice choice) {
  // Not destroyed: at exit, the driver may have gone first.
  static auto& devices = *new std::map<std::tuple<Api, std::size_t, bool>, std::unique_ptr<Device>>;
  std::unique_ptr<Device>& device = devices[{api, choice.index, choice.on_cpu}];
  if (!device) device = api == Api::cuda ? open_cuda(choice) : open_opencl(choice);
  return *device;
}

Backend Device::backend() const {
  return {.code_path = facts_.name + " (" + facts_.type + "), " + facts_.driver,
          .library = library_,
          .gpu = facts_};
}

std::uint32_t narrow(std::size_t value) {
  if (value <= std::numeric_limits<std::int32_t>::max()) return static_cast<std::uint32_t>(value);
  throw Unsupported("the problem is too large for the 32-bit indices of GPU kernels");
}

void refuse_choice(std::string_view api, GpuChoice choice, const std::vector<std::string>& names) {
  std::string text = std::string(api) + " has no GPU " + std::to_string(choice.index);
  for (std::size_t at = 0; at < names.size(); ++at) {
    text += (at == 0 ? "; set `gpu` to " : " or ") + std::to_string(at) + " (" + names[at] + ")";
  }
  throw Unsupported(text);
}

}  // namespace labbench::kernels::gpu
