#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/kernel.h"

namespace labbench::kernels::gpu {

// Some of a device's memory: the pointer is a CUDA address, or a cl_mem.
using Memory = std::shared_ptr<void>;
using Argument = std::variant<const void*, std::uint32_t>;

enum class Mark : std::uint8_t { start, stop };

// What a library or a candidate needs to work on the device: a CUcontext and a CUstream, or a
// cl_context and a cl_command_queue.
struct Handles {
  void* context = nullptr;
  void* queue = nullptr;
};

// A GPU, with one queue that works in order, and the kernels of code/. Running out of its memory
// is std::bad_alloc, and any other error std::runtime_error.
class Device {
 public:
  virtual ~Device() = default;

  // The process's one such device, which is never closed. Throws Unsupported.
  static Device& open(Api api, GpuChoice choice);

  [[nodiscard]] Api api() const { return api_; }
  [[nodiscard]] const GpuFacts& facts() const { return facts_; }
  [[nodiscard]] Handles handles() const { return handles_; }
  [[nodiscard]] Backend backend() const;

  virtual Memory allocate(std::size_t bytes) = 0;
  template <class T>
  Memory copy_of(std::span<T> values) {
    // No API allocates nothing.
    Memory memory = allocate(values.size_bytes() + 1);
    if (!values.empty()) upload(std::as_bytes(values), memory);
    return memory;
  }

  // These have finished when they return.
  virtual void upload(std::span<const std::byte> from, const Memory& to) = 0;
  virtual void download(const Memory& from, std::span<std::byte> to) = 0;
  // Waits for the whole device, or in OpenCL for the queue.
  virtual void finish() = 0;

  // These join the queue.
  virtual void copy(const Memory& from, const Memory& to, std::size_t bytes) = 0;
  virtual void fill(const Memory& to, std::uint8_t value, std::size_t bytes) = 0;
  virtual void launch(const std::string& kernel, std::size_t groups, std::size_t threads,
                      std::initializer_list<Argument> arguments) = 0;
  virtual void mark(Mark mark) = 0;

  // Whether the device has come to the start mark. It does not wait.
  virtual bool has_started() = 0;
  // By the device's clock, after `finish`.
  virtual std::int64_t between_marks_ns() = 0;

 protected:
  Api api_ = Api::none;
  GpuFacts facts_;
  Handles handles_;
  std::string library_;
};

std::unique_ptr<Device> open_cuda(GpuChoice choice);
std::unique_ptr<Device> open_opencl(GpuChoice choice);

// The code of code/: source text for OpenCL, and a fat binary for CUDA.
std::string_view opencl_source();
const void* cuda_module();

// For a kernel's argument or a 32-bit index. Throws Unsupported if it does not fit.
std::uint32_t narrow(std::size_t value);

// Throws the Unsupported for a `choice` beyond the `names` of the GPUs that there are.
[[noreturn]] void refuse_choice(std::string_view api, GpuChoice choice,
                                const std::vector<std::string>& names);

}  // namespace labbench::kernels::gpu
