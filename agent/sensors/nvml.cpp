#include <array>

#include "agent/sensors/sensors.h"
#include "kernels/kernel.h"
#include "kernels/loader/shared_library.h"

namespace labbench::agent {
namespace {

using Device = void*;
constexpr int kSuccess = 0;

// The first of `names` that the library has. `Arguments` go between the device and the result.
template <class Result, class... Arguments>
std::function<double()> query(const kernels::SharedLibrary& nvml,
                              std::initializer_list<const char*> names, Device device,
                              Arguments... arguments) {
  for (const char* name : names) {
    if (!nvml.has(name)) continue;
    return [=, function = nvml.function<int(Device, Arguments..., Result*)>(name)] {
      Result result{};
      return function(device, arguments..., &result) == kSuccess ? static_cast<double>(result)
                                                                 : kNoReading;
    };
  }
  return [] { return kNoReading; };
}

// Each call is tried: on a Jetson the library starts, and then supports none for power.
void add_gpu(const kernels::SharedLibrary& nvml, Device device, Sensors& sensors) {
  constexpr int kGpuTemperature = 0;
  constexpr int kSmClock = 1;
  using Wide = unsigned long long;
  std::array<char, 97> model{};
  nvml.function<int(Device, char*, unsigned)>("nvmlDeviceGetName")(device, model.data(),
                                                                   model.size() - 1);
  const std::string gpu = sensors.name_next_gpu();
  const std::string covers = std::string("the board of the ") + model.data() + " (NVML)";

  // The two have been seen to disagree, so both are kept.
  const bool counts =
      sensors.add_if_readable({gpu + "_energy", Quantity::joules, Part::gpu, 1e-3, gpu},
                              query<Wide>(nvml, {"nvmlDeviceGetTotalEnergyConsumption"}, device));
  if (counts) sensors.add_meter({gpu, covers, Part::gpu, 0.1});
  const std::string sampled = counts ? gpu + "_sampled" : gpu;
  if (sensors.add_if_readable({gpu + "_power", Quantity::watts, Part::gpu, 1e-3, sampled},
                              query<unsigned>(nvml, {"nvmlDeviceGetPowerUsage"}, device))) {
    sensors.add_meter({sampled, covers, Part::gpu, 1});  // on most cards, an average over a second
  } else if (!counts) {
    sensors.add_gap(std::string("NVML gives neither power nor energy for the ") + model.data());
  }
  sensors.add_if_readable(
      {gpu + "_temperature", Quantity::celsius, Part::gpu},
      query<unsigned>(nvml, {"nvmlDeviceGetTemperature"}, device, kGpuTemperature));
  sensors.add_if_readable({gpu + "_clock", Quantity::hertz, Part::gpu, 1e6},
                          query<unsigned>(nvml, {"nvmlDeviceGetClockInfo"}, device, kSmClock));
  sensors.add_if_readable({gpu + "_reasons", Quantity::nvml_reasons, Part::gpu},
                          query<Wide>(nvml,
                                      {"nvmlDeviceGetCurrentClocksEventReasons",
                                       "nvmlDeviceGetCurrentClocksThrottleReasons"},
                                      device));
}

}  // namespace

void find_nvml(const Watched& watched, Sensors& sensors) {
  try {
    const kernels::SharedLibrary nvml({"libnvidia-ml.so.1"}, "");
    unsigned count = 0;
    if (nvml.function<int()>("nvmlInit_v2")() != kSuccess ||
        nvml.function<int(unsigned*)>("nvmlDeviceGetCount_v2")(&count) != kSuccess) {
      return sensors.add_gap("NVML does not start; check the driver with nvidia-smi");
    }
    // Its numbers need not be CUDA's or OpenCL's.
    if (Device device = nullptr; watched.gpu_address) {
      const auto by_address =
          nvml.function<int(const char*, Device*)>("nvmlDeviceGetHandleByPciBusId_v2");
      if (by_address(watched.gpu_address->c_str(), &device) == kSuccess)
        add_gpu(nvml, device, sensors);
      return;
    }
    for (unsigned index = 0; index < count; ++index) {
      Device device = nullptr;
      if (nvml.function<int(unsigned, Device*)>("nvmlDeviceGetHandleByIndex_v2")(index, &device) ==
          kSuccess) {
        add_gpu(nvml, device, sensors);
      }
    }
  } catch (const kernels::Unsupported& lack) {
    if (std::filesystem::exists("/dev/nvidiactl"))
      sensors.add_gap(std::string("NVML: ") + lack.what());
  }
}

}  // namespace labbench::agent
