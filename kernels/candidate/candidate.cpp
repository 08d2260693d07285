#include "kernels/candidate/candidate.h"

#include <boost/algorithm/string/case_conv.hpp>

#include <stdexcept>
#include <string>

#include "kernels/candidate/labbench_candidate.h"
#include "kernels/gpu/gpu_gemm.h"
#include "kernels/loader/shared_library.h"
#include "kernels/vendor/cpu_vendors.h"

namespace labbench::kernels {
namespace {

labbench_prepare_function* entry_point(const Outside& outside) {
  const SharedLibrary library({outside.library},
                              "build it for this device, and name the folders of what it links in "
                              "the device's env: {LD_LIBRARY_PATH: ...}");
  if (library.has(outside.symbol))
    return library.function<labbench_prepare_function>(outside.symbol);
  throw Unsupported("the library exports no function " + outside.symbol +
                    "; check `symbol`, and in C++ declare it extern \"C\"");
}

std::string format_name(const char* declared) {
  return boost::to_lower_copy(std::string(declared == nullptr ? "fp32" : declared).substr(0, 40));
}

void require(bool rule, const std::string& otherwise) {
  if (!rule) throw std::runtime_error("the candidate's plan " + otherwise);
}

class Candidate final : public Gemm {
 public:
  Candidate(MatrixView weights, const Setup& setup, gpu::Handles handles = {})
      : options_(setup.outside.options), problem_{weights.rows,          weights.columns,
                                                  setup.batch,           weights.data,
                                                  setup.threads,         options_.c_str(),
                                                  setup.caches.l1_bytes, setup.caches.l2_bytes,
                                                  handles.context,       handles.queue} {
    if (const char* refusal = entry_point(setup.outside)(&problem_, &plan())) {
      throw Unsupported(std::string("the candidate declines: ") + refusal);
    }
    require(plan().version == LABBENCH_CANDIDATE_VERSION,
            "has version " + std::to_string(plan().version) + ", and this labbench takes " +
                std::to_string(LABBENCH_CANDIDATE_VERSION) +
                "; set plan->version = LABBENCH_CANDIDATE_VERSION from its header");
    require(plan().run != nullptr, "has no `run`");
    formats_ = {format_name(plan().weight_format), format_name(plan().activation_format),
                format_name(plan().accumulator_format), format_name(plan().output_format)};
    for (const std::string& name : {formats_.activations, formats_.accumulator, formats_.output}) {
      require(unit_roundoff(name).has_value(), "names the unknown format \"" + name + "\"");
    }
    require(formats_.weights == "fp32" || (plan().dequantize != nullptr && plan().stored_bytes > 0),
            "has " + formats_.weights + " weights, and so needs `stored_bytes` and `dequantize`");
  }

  void run(const float* x, float* y) override { plan().run(plan().state, x, y); }

  [[nodiscard]] Footprint footprint() const override {
    const labbench_plan& it = room_.plan;
    const std::uint64_t stored =
        it.stored_weights > 0 ? it.stored_weights : std::uint64_t{problem_.m} * problem_.k;
    return {stored, it.stored_bytes > 0 ? it.stored_bytes : stored * sizeof(float)};
  }

  [[nodiscard]] Formats formats() const override { return formats_; }

  void dequantize(std::span<float> weights) override {
    plan().dequantize(plan().state, weights.data());
  }

 private:
  labbench_plan& plan() { return room_.plan; }

  std::string options_;
  labbench_problem problem_;
  // A library that was built with a later header writes a longer plan, before it can be refused.
  struct {
    labbench_plan plan;
    char later_members[1024];
  } room_{};
  Formats formats_;
};

class GpuCandidate final : public gpu::GpuGemm {
 public:
  GpuCandidate(gpu::Device& device, MatrixView weights, const Setup& setup)
      : GpuGemm(device, weights, setup.batch), candidate_(weights, setup, device.handles()) {
    device.finish();
  }

  void launch(const gpu::Memory& x, const gpu::Memory& y) override {
    candidate_.run(static_cast<const float*>(x.get()), static_cast<float*>(y.get()));
  }

  [[nodiscard]] Footprint footprint() const override { return candidate_.footprint(); }
  [[nodiscard]] Formats formats() const override { return candidate_.formats(); }
  void dequantize(std::span<float> weights) override { candidate_.dequantize(weights); }

 private:
  Candidate candidate_;
};

}  // namespace

Backend load_candidate(Api api, const Setup& setup) {
  // Libraries that it links read these as they load, and would start a thread for every core.
  for (const char* name : {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"}) {
    set_thread_variable(name, setup);
  }
  Backend backend = api == Api::none ? Backend{setup.outside.symbol}
                                     : gpu::Device::open(api, setup.gpu).backend();
  entry_point(setup.outside);
  return backend;
}

std::unique_ptr<Gemm> prepare_candidate(Api api, MatrixView weights, const Setup& setup) {
  if (api == Api::none) return std::make_unique<Candidate>(weights, setup);
  return std::make_unique<GpuCandidate>(gpu::Device::open(api, setup.gpu), weights, setup);
}

}  // namespace labbench::kernels
