#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/files/bad_file.h"
#include "kernels/matrix/csr.h"

namespace labbench::kernels {

class SafetensorsReader;

inline constexpr std::uint64_t kMostExtent = 1 << 24;

// "a.mtx", "a.smtx", "a.npy" or "a.safetensors:TENSOR".
struct MatrixName {
  explicit MatrixName(std::string_view name);

  [[nodiscard]] std::string extension() const;  // in lower case

  std::string file;
  std::string tensor;
};

// `name` tells the format, and `path` is where its file is. A format that holds no values gets them
// from `seed`. Throws BadFile.
Csr read_matrix(const std::filesystem::path& path, const MatrixName& name, std::uint64_t seed);

// The same, for many tensors of one file.
Csr read_tensor(SafetensorsReader& reader, const MatrixName& name);

}  // namespace labbench::kernels
