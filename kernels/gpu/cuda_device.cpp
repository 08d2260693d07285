#include <cuda.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <array>
#include <cmath>
#include <cstdlib>
#include <map>

#include "kernels/gpu/device.h"
#include "kernels/loader/shared_library.h"

namespace labbench::kernels::gpu {
namespace {

constexpr int kLeastCapability = 75;

const SharedLibrary& driver() {
  static const SharedLibrary loaded(
      {"libcuda.so.1"}, "this needs an NVIDIA GPU and its driver; in a pod, ask for a GPU");
  return loaded;
}

std::string name_of(CUresult result) {
  const char* name = nullptr;
  LABBENCH_FUNCTION(driver(), cuGetErrorName)(result, &name);
  return name == nullptr ? "error " + std::to_string(result) : name;
}

void check(CUresult result, const char* function) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (result != CUDA_SUCCESS) throw std::runtime_error(function + (": " + name_of(result)));
}

#define CUDA_CALL(function, ...) \
  check(LABBENCH_FUNCTION(driver(), function)(__VA_ARGS__), #function)

CUdeviceptr address_of(const Memory& memory) { return reinterpret_cast<CUdeviceptr>(memory.get()); }

std::string version_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string device_name(CUdevice device) {
  std::array<char, 256> name{};
  CUDA_CALL(cuDeviceGetName, name.data(), name.size() - 1, device);
  return name.data();
}

CUdevice find_device(GpuChoice choice) {
  if (choice.on_cpu) throw Unsupported("CUDA has no CPU device; `gpu: cpu` is for OpenCL");
  // The numbers are then those of nvidia-smi.
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
  if (const CUresult result = LABBENCH_FUNCTION(driver(), cuInit)(0); result != CUDA_SUCCESS) {
    throw Unsupported("CUDA finds no usable GPU (" + name_of(result) + "); check with nvidia-smi");
  }
  int count = 0;
  CUDA_CALL(cuDeviceGetCount, &count);
  std::vector<std::string> names;
  for (int index = 0; index < count; ++index) {
    CUdevice device = 0;
    CUDA_CALL(cuDeviceGet, &device, index);
    if (names.size() == choice.index) return device;
    names.push_back(device_name(device));
  }
  refuse_choice("CUDA", choice, names);
}

GpuFacts describe(CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    CUDA_CALL(cuDeviceGetAttribute, &value, which, device);
    return value;
  };
  int version = 0;
  CUDA_CALL(cuDriverGetVersion, &version);
  std::array<char, 32> address{};
  CUDA_CALL(cuDeviceGetPCIBusId, address.data(), address.size() - 1, device);
  GpuFacts facts{
      .name = device_name(device),
      .driver = "driver for " + version_text(version),
      .pci_address = boost::to_lower_copy(std::string(address.data())),
      .capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .compute_units =
          static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)),
      .cache_bytes = static_cast<std::uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      .exclusive = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != CU_COMPUTEMODE_DEFAULT};
  if (facts.capability < kLeastCapability) {
    throw Unsupported("the " + facts.name + " is older than sm_75; use the opencl kernels");
  }
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw Unsupported("the driver is for " + version_text(version) +
                      ", and the agent is built with " + version_text(CUDA_VERSION) +
                      "; update the driver, or build with an older toolkit");
  }
  return facts;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(CUdevice device) {
    api_ = Api::cuda;
    facts_ = describe(device);
    library_ = driver().path();
    // The primary context is the one that the runtime API, and so every library, uses.
    CUcontext context = nullptr;
    if (const CUresult result =
            LABBENCH_FUNCTION(driver(), cuDevicePrimaryCtxRetain)(&context, device);
        result != CUDA_SUCCESS) {
      throw Unsupported("the " + facts_.name + " cannot be used now (" + name_of(result) +
                        "); see with nvidia-smi what holds it");
    }
    CUDA_CALL(cuCtxSetCurrent, context);
    // A blocking stream, so that work on the legacy default stream also falls between the marks.
    CUDA_CALL(cuStreamCreate, &stream_, CU_STREAM_DEFAULT);
    handles_ = {context, stream_};
    for (CUevent& event : events_) CUDA_CALL(cuEventCreate, &event, CU_EVENT_DEFAULT);
    CUDA_CALL(cuModuleLoadData, &module_, cuda_module());
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    CUDA_CALL(cuMemGetInfo, &free_bytes, &total_bytes);
    facts_.free_bytes = free_bytes;
  }

  Memory allocate(std::size_t bytes) override {
    CUdeviceptr address = 0;
    CUDA_CALL(cuMemAlloc, &address, bytes);
    return {
        reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr)
        [address, release = LABBENCH_FUNCTION(driver(), cuMemFree)](void*) { release(address); }};
  }

  void upload(std::span<const std::byte> from, const Memory& to) override {
    CUDA_CALL(cuMemcpyHtoD, address_of(to), from.data(), from.size());
    finish();  // it may return once the bytes are staged
  }

  void download(const Memory& from, std::span<std::byte> to) override {
    CUDA_CALL(cuMemcpyDtoH, to.data(), address_of(from), to.size());
  }

  void finish() override {
    check(LABBENCH_FUNCTION(driver(), cuCtxSynchronize)(), "the GPU's work");
  }

  void copy(const Memory& from, const Memory& to, std::size_t bytes) override {
    CUDA_CALL(cuMemcpyDtoDAsync, address_of(to), address_of(from), bytes, stream_);
  }

  void fill(const Memory& to, std::uint8_t value, std::size_t bytes) override {
    CUDA_CALL(cuMemsetD8Async, address_of(to), value, bytes, stream_);
  }

  void launch(const std::string& kernel, std::size_t groups, std::size_t threads,
              std::initializer_list<Argument> arguments) override {
    CUfunction& function = functions_[kernel];
    if (function == nullptr) CUDA_CALL(cuModuleGetFunction, &function, module_, kernel.c_str());
    std::vector<void*> addresses;
    for (const Argument& argument : arguments) {
      addresses.push_back(const_cast<void*>(
          std::visit([](const auto& value) -> const void* { return &value; }, argument)));
    }
    CUDA_CALL(cuLaunchKernel, function, narrow(groups), 1, 1, narrow(threads), 1, 1, 0, stream_,
              addresses.data(), nullptr);
  }

  void mark(Mark mark) override {
    CUDA_CALL(cuEventRecord, events_.at(static_cast<std::size_t>(mark)), stream_);
  }

  bool has_started() override {
    return LABBENCH_FUNCTION(driver(), cuEventQuery)(events_[0]) != CUDA_ERROR_NOT_READY;
  }

  std::int64_t between_marks_ns() override {
    float milliseconds = 0;
    CUDA_CALL(cuEventElapsedTime, &milliseconds, events_[0], events_[1]);
    return std::llround(milliseconds * 1e6);
  }

 private:
  CUstream stream_ = nullptr;
  std::array<CUevent, 2> events_{};
  CUmodule module_ = nullptr;
  std::map<std::string, CUfunction> functions_;
};

}  // namespace

std::unique_ptr<Device> open_cuda(GpuChoice choice) {
  return std::make_unique<CudaDevice>(find_device(choice));
}

}  // namespace labbench::kernels::gpu
