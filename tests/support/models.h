#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The bytes of tiny models that the real runtimes load.
namespace labbench::test {

// A Llama of random fp32 weights, whose tokens are printable.
std::string tiny_gguf(int layers, std::uint64_t seed = 1);

struct TinyOnnx {
  static constexpr int kWidth = 64;

  // y = x W, with x of this shape and then kWidth: each is a number, or the name of an open
  // dimension.
  std::vector<std::string> shape{"batch"};
  int input_type = 1;    // ONNX's number; x is cast to fp32
  std::string external;  // a file for W, which is then not in the model
  std::string last_operator = "Identity";
  float weight = 0.5F;

  [[nodiscard]] std::string model() const;
  [[nodiscard]] std::string weights() const;
};

}  // namespace labbench::test
