#pragma once

#include <string>
#include <vector>

#include "agent/protocol/fields.h"
#include "agent/workloads/onnx/api.h"

namespace labbench::agent::onnx {

// Throws an `unsupported` RunFailure if the library was built without it.
void require_provider(const Api& api, const std::string& provider);

// A model, loaded as a run's parameters say.
class Network {
 public:
  Network(const Api& api, const std::string& file, const Fields& parameters, int threads);

  // Seeded. Returns each one's type and shape, by its name.
  Fields make_inputs(const Fields& parameters);

  // Returns how long it took, in nanoseconds.
  std::int64_t call();

  struct Digest {
    std::string sha256;  // empty if an output is text
    bool has_nan = false;
  };
  // Of the last call's outputs.
  [[nodiscard]] Digest digest() const;

 private:
  const Api& api_;
  Handle allocator_;
  Handle session_;
  std::vector<const char*> input_names_;
  std::vector<const char*> output_names_;
  std::vector<Handle> inputs_;
  std::vector<Handle> outputs_;
};

}  // namespace labbench::agent::onnx
