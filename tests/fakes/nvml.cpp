// A libnvidia-ml.so.1 with one GPU that draws 200 W. Its counter steps every 100 ms. FAKE_NVML can
// be "jetson", which supports no query, or "hot".

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

constexpr int kNotSupported = 3;

bool is(const std::string& kind) {
  const char* chosen = std::getenv("FAKE_NVML");
  return chosen != nullptr && kind == chosen;
}

template <class T>
int answer(T* result, T value) {
  *result = value;
  return is("jetson") ? kNotSupported : 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { return *count = 1, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** device) { return *device = device, 0; }
// It is the fake CUDA driver's second.
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** device) {
  *device = device;
  return std::string(address) == "0000:3b:00.0" ? 0 : kNotSupported;
}
int nvmlDeviceGetName(void* /*device*/, char* name, unsigned room) {
  return std::strncpy(name, "Fake GPU", room), 0;
}
int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  return answer(milliwatts, 200'000U);
}
int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* celsius) {
  return answer(celsius, 61U);
}
int nvmlDeviceGetClockInfo(void* /*device*/, int /*clock*/, unsigned* mhz) {
  return answer(mhz, 1980U);
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*device*/, unsigned long long* millijoules) {
  const auto steps =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(100);
  return answer(millijoules, 20'000ULL * steps);
}

// Under its old name. Being idle and having application clocks are no throttling.
int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  return answer(reasons, is("hot") ? 0x40ULL : 0x3ULL);
}

}  // extern "C"
