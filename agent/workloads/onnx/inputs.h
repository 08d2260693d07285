#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "agent/protocol/fields.h"

// What a network is fed.
namespace labbench::agent::onnx {

struct Input {
  std::string name;
  int type = 0;                         // ONNX's number for it
  std::vector<std::int64_t> shape;      // negative where the model leaves it open
  std::vector<std::string> dimensions;  // their names, where they have one
};

// Fills in what is open from `batch` and the dimensions' parameters. Throws an `unsupported`
// RunFailure if one stays open, or if a parameter would have no effect.
void settle_shapes(std::span<Input> inputs, const Fields& parameters);

// 0 for a type that has no fixed size in bytes.
std::size_t element_bytes(int type);
// "float32[1x3x224x224]"
std::string describe(const Input& input);

void fill(const Input& input, std::span<std::byte> data, std::uint64_t seed, std::uint64_t stream);
bool has_nan(int type, std::span<const std::byte> data);

}  // namespace labbench::agent::onnx
