// A libcuda.so.1 with two small GPUs. Work waits in its stream until the host synchronises, the
// first stream's going first, and then runs on the CPU. FAKE_CUDA can be "none", "old-card",
// "old-driver", "ampere", "exclusive", "small" or "slow-launch".

#include <cuda.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <map>
#include <span>
#include <thread>
#include <vector>

#include "tests/fakes/cuda/fake.h"
#include "tests/fakes/cuda/kernels.h"

using Clock = std::chrono::steady_clock;

struct CUstream_st {
  std::vector<std::function<void()>> work;
};

struct CUevent_st {
  bool is_pending = false;
  Clock::time_point time;
};

namespace {

std::deque<CUstream_st> streams;
std::map<CUdeviceptr, std::span<char>> mappings;

char* bytes_at(CUdeviceptr address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char*>(address);
}  // NOLINT(performance-no-int-to-ptr)

CUresult queue(CUstream stream, std::function<void()> work) {
  stream->work.push_back(std::move(work));
  return CUDA_SUCCESS;
}

template <class T, class Value>
CUresult answer(T* result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  return fake_is("none") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  return answer(name,
                error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN");
}
CUresult cuDriverGetVersion(int* version) {
  return answer(version, fake_is("old-driver") ? 11080 : CUDA_VERSION);
}
CUresult cuDeviceGetCount(int* count) { return answer(count, 2); }
CUresult cuDeviceGet(CUdevice* device, int index) { return answer(device, index); }

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  std::snprintf(name, room, device == 0 ? "Fake H100 PCIe" : "Fake RTX 4060");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* address, int room, CUdevice device) {
  std::snprintf(address, room, "0000:%X:00.0", 0x3A + device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const int capability = fake_is("old-card") ? 61 : fake_is("ampere") ? 86 : device == 0 ? 90 : 89;
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, capability / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, capability % 10);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 1);
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return answer(value, 64 << 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      return answer(
          value, fake_is("exclusive") ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice /*device*/) {
  return answer(context, reinterpret_cast<CUcontext>(&streams));
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }

CUresult cuCtxSynchronize() {
  for (CUstream_st& stream : streams) {
    for (const auto& work : stream.work) work();
    stream.work.clear();
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return answer(stream, &streams.emplace_back());
}
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return answer(event, new CUevent_st); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  event->is_pending = true;
  return queue(stream, [=] { *event = {false, Clock::now()}; });
}

CUresult cuEventQuery(CUevent event) {
  return event->is_pending ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  if (start->is_pending || stop->is_pending) return CUDA_ERROR_NOT_READY;
  return answer(milliseconds,
                std::chrono::duration<float, std::milli>(stop->time - start->time).count());
}

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return answer(free_bytes, *total_bytes = fake_is("small") ? 64 << 20 : size_t{8} << 30);
}

// Full of NaNs, and ending at an unmapped page as nearly as 16-byte alignment allows.
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  constexpr size_t kPage = 64 << 10;
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  const size_t room = (bytes / kPage + 1) * kPage;
  auto* start = static_cast<char*>(
      mmap(nullptr, room + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(start + room, kPage, PROT_NONE);
  if (bytes < (16 << 20)) std::memset(start, 0xFF, room);
  *address = reinterpret_cast<CUdeviceptr>(start + (room - bytes) / 16 * 16);
  mappings[*address] = {start, room + kPage};
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  cuCtxSynchronize();
  munmap(mappings.at(address).data(), mappings.at(address).size());
  mappings.erase(address);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  cuCtxSynchronize();
  std::memcpy(bytes_at(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  cuCtxSynchronize();
  std::memcpy(to, bytes_at(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return queue(stream, [=] { std::memcpy(bytes_at(to), bytes_at(from), bytes); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return queue(stream, [=] { std::memset(bytes_at(to), value, bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  constexpr unsigned kFatBinaryMagic = 0xBA55ED50;
  *module = nullptr;
  return *static_cast<const unsigned*>(image) == kFatBinaryMagic ? CUDA_SUCCESS
                                                                 : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule /*module*/, const char* name) {
  *function = reinterpret_cast<CUfunction>(const_cast<Launcher*>(find_launcher(name)));
  return *function == nullptr ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned /*y*/, unsigned /*z*/,
                        unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                        CUstream stream, void** arguments, void** /*extra*/) {
  if (groups == 0) return CUDA_ERROR_INVALID_VALUE;
  if (fake_is("slow-launch")) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return queue(stream, (*reinterpret_cast<Launcher*>(function))(arguments, groups, threads));
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return queue(stream, [=] { function(data); });
}
