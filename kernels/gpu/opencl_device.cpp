#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "kernels/gpu/device.h"
#include "kernels/loader/shared_library.h"

namespace labbench::kernels::gpu {
namespace {

// OpenCL's own figure is often that of L1. No GPU has a larger cache than this.
constexpr std::uint64_t kLargestCacheBytes = 256 << 20;

const SharedLibrary& loader() {
  static const SharedLibrary loaded(
      {"libOpenCL.so.1"},
      "install the GPU's OpenCL driver, and the loader (Debian: ocl-icd-libopencl1)");
  return loaded;
}

void check(cl_int status, const char* function) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    throw std::bad_alloc();
  }
  if (status == CL_INVALID_WORK_GROUP_SIZE) {
    throw Unsupported("the device cannot run this kernel's groups of 256 threads");
  }
  if (status != CL_SUCCESS)
    throw std::runtime_error(function + (": error " + std::to_string(status)));
}

#define CL_FUNCTION(function) LABBENCH_FUNCTION(loader(), function)
#define CL_CALL(function, ...) check(CL_FUNCTION(function)(__VA_ARGS__), #function)
// For those that return an object, and their status through a last argument.
#define CL_MAKE(function, ...)                                \
  [&] {                                                       \
    cl_int status = CL_SUCCESS;                               \
    auto* made = CL_FUNCTION(function)(__VA_ARGS__, &status); \
    check(status, #function);                                 \
    return made;                                              \
  }()

template <class T>
std::optional<T> info(cl_device_id device, cl_device_info which) {
  T value{};
  if (CL_FUNCTION(clGetDeviceInfo)(device, which, sizeof value, &value, nullptr) != CL_SUCCESS)
    return {};
  return value;
}

std::string text_of(cl_device_id device, cl_device_info which) {
  return info<std::array<char, 1024>>(device, which).value().data();
}

std::vector<cl_device_id> devices_of_type(cl_device_type type) {
  constexpr cl_uint kMost = 64;
  std::array<cl_platform_id, kMost> platforms{};
  cl_uint platform_count = 0;
  CL_FUNCTION(clGetPlatformIDs)(kMost, platforms.data(), &platform_count);
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : std::span(platforms).first(std::min(platform_count, kMost))) {
    std::array<cl_device_id, kMost> devices{};
    cl_uint count = 0;
    CL_FUNCTION(clGetDeviceIDs)(platform, type, kMost, devices.data(), &count);
    all.insert(all.end(), devices.begin(), devices.begin() + std::min(count, kMost));
  }
  return all;
}

bool is_cpu(cl_device_id device) {
  return (info<cl_device_type>(device, CL_DEVICE_TYPE).value() & CL_DEVICE_TYPE_CPU) != 0;
}

cl_device_id find_device(GpuChoice choice) {
  const std::vector<cl_device_id> cpus = devices_of_type(CL_DEVICE_TYPE_CPU);
  if (choice.on_cpu) {
    if (!cpus.empty()) return cpus.front();
    throw Unsupported("OpenCL has no CPU device; install one (Debian: pocl-opencl-icd)");
  }
  // Not accelerators: some are emulators that run on the CPU.
  std::vector<cl_device_id> gpus = devices_of_type(CL_DEVICE_TYPE_GPU);
  std::erase_if(gpus, is_cpu);
  if (choice.index < gpus.size()) return gpus[choice.index];
  if (gpus.empty()) {
    throw Unsupported(std::string("OpenCL finds no GPU; install the GPU's OpenCL driver") +
                      (cpus.empty() ? "" : ", or ask for its CPU device with `gpu: cpu`"));
  }
  std::vector<std::string> names;
  for (cl_device_id device : gpus) names.push_back(text_of(device, CL_DEVICE_NAME));
  refuse_choice("OpenCL", choice, names);
}

std::optional<std::string> pci_address_of(cl_device_id device) {
  auto place = info<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
  // AMD's union: a type, of which 1 is PCIe, and in its last bytes the bus, device and function.
  if (const auto amd = info<std::array<cl_uchar, 24>>(device, 0x4037);
      !place && amd && (*amd)[0] == 1) {
    place = {0, (*amd)[21], (*amd)[22], (*amd)[23]};
  }
  if (!place) return std::nullopt;
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", place->pci_domain, place->pci_bus,
                place->pci_device, place->pci_function);
  return text.data();
}

GpuFacts describe(cl_device_id device) {
  const bool on_cpu = is_cpu(device);
  const cl_ulong memory_bytes = info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE).value();
  return {.name = text_of(device, CL_DEVICE_NAME),
          .type = on_cpu ? "cpu" : "gpu",
          .driver = "OpenCL driver " + text_of(device, CL_DRIVER_VERSION),
          .pci_address = pci_address_of(device),
          .compute_units = info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS).value(),
          .cache_bytes = on_cpu ? info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE).value()
                                : std::min<std::uint64_t>(kLargestCacheBytes, memory_bytes / 16),
          .knows_cache = on_cpu,
          .free_bytes = memory_bytes};
}

cl_mem buffer_of(const Memory& memory) { return static_cast<cl_mem>(memory.get()); }

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(cl_device_id device)
      : context_(CL_MAKE(clCreateContext, nullptr, 1, &device, nullptr, nullptr)),
        queue_(CL_MAKE(clCreateCommandQueue, context_, device, CL_QUEUE_PROFILING_ENABLE)) {
    api_ = Api::opencl;
    facts_ = describe(device);
    library_ = loader().path();
    handles_ = {context_, queue_};
    const char* source = opencl_source().data();
    program_ = CL_MAKE(clCreateProgramWithSource, context_, 1, &source, nullptr);
    if (CL_FUNCTION(clBuildProgram)(program_, 1, &device, is_cpu(device) ? "-w -DON_CPU" : "-w",
                                    nullptr, nullptr) != CL_SUCCESS) {
      std::vector<char> log(1 << 20);
      CL_FUNCTION(clGetProgramBuildInfo)
      (program_, device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
      throw Unsupported("the driver of the " + facts_.name +
                        " does not compile the kernels: " + std::string(log.data()).substr(0, 600));
    }
  }

  Memory allocate(std::size_t bytes) override {
    return std::shared_ptr<_cl_mem>(
        CL_MAKE(clCreateBuffer, context_, CL_MEM_READ_WRITE, bytes, nullptr),
        CL_FUNCTION(clReleaseMemObject));
  }

  void upload(std::span<const std::byte> from, const Memory& to) override {
    CL_CALL(clEnqueueWriteBuffer, queue_, buffer_of(to), CL_TRUE, 0, from.size(), from.data(), 0,
            nullptr, nullptr);
    finish();
  }

  void download(const Memory& from, std::span<std::byte> to) override {
    CL_CALL(clEnqueueReadBuffer, queue_, buffer_of(from), CL_TRUE, 0, to.size(), to.data(), 0,
            nullptr, nullptr);
  }

  void finish() override { CL_CALL(clFinish, queue_); }

  void copy(const Memory& from, const Memory& to, std::size_t bytes) override {
    CL_CALL(clEnqueueCopyBuffer, queue_, buffer_of(from), buffer_of(to), 0, 0, bytes, 0, nullptr,
            nullptr);
  }

  void fill(const Memory& to, std::uint8_t value, std::size_t bytes) override {
    CL_CALL(clEnqueueFillBuffer, queue_, buffer_of(to), &value, 1, 0, bytes, 0, nullptr, nullptr);
  }

  void launch(const std::string& kernel, std::size_t groups, std::size_t threads,
              std::initializer_list<Argument> arguments) override {
    enqueue(kernel, groups, threads, arguments, nullptr);
  }

  // A kernel, because drivers differ in what times they give a marker.
  void mark(Mark mark) override {
    cl_event& event = events_.at(static_cast<std::size_t>(mark));
    if (event != nullptr) CL_CALL(clReleaseEvent, event);
    enqueue("nothing", 1, 1, {0U}, &event);
  }

  bool has_started() override {
    CL_CALL(clFlush, queue_);
    cl_int status = 0;
    CL_CALL(clGetEventInfo, events_[0], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
            nullptr);
    return status == CL_COMPLETE;
  }

  std::int64_t between_marks_ns() override {
    const auto time_of = [](cl_event event, cl_profiling_info which) {
      cl_ulong nanoseconds = 0;
      CL_CALL(clGetEventProfilingInfo, event, which, sizeof nanoseconds, &nanoseconds, nullptr);
      return nanoseconds;
    };
    return static_cast<std::int64_t>(time_of(events_[1], CL_PROFILING_COMMAND_START) -
                                     time_of(events_[0], CL_PROFILING_COMMAND_END));
  }

 private:
  void enqueue(const std::string& name, std::size_t groups, std::size_t threads,
               std::initializer_list<Argument> arguments, cl_event* event) {
    cl_kernel& kernel = kernels_[name];
    if (kernel == nullptr) kernel = CL_MAKE(clCreateKernel, program_, name.c_str());
    cl_uint index = 0;
    for (const Argument& argument : arguments) {
      std::visit(
          [&]<class T>(const T& value) {
            CL_CALL(clSetKernelArg, kernel, index++, sizeof(T), &value);
          },
          argument);
    }
    const std::size_t all_threads = narrow(groups) * threads;
    CL_CALL(clEnqueueNDRangeKernel, queue_, kernel, 1, nullptr, &all_threads, &threads, 0, nullptr,
            event);
  }

  cl_context context_;
  cl_command_queue queue_;
  cl_program program_ = nullptr;
  std::map<std::string, cl_kernel> kernels_;
  std::array<cl_event, 2> events_{};
};

}  // namespace

std::unique_ptr<Device> open_opencl(GpuChoice choice) {
  return std::make_unique<OpenClDevice>(find_device(choice));
}

}  // namespace labbench::kernels::gpu
