#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/files/bad_file.h"
#include "kernels/tensor_core/encoding.h"

// A safetensors file is the length of a JSON header, the header, and the tensors' little-endian,
// row-major bytes.
namespace labbench::kernels {

struct TensorInfo {
  std::string dtype;  // as the file spells it
  std::vector<std::uint64_t> shape;
  std::uint64_t offset = 0;  // from the start of the file
  std::uint64_t bytes = 0;

  // Nothing for integers, and for floating-point formats that no kernel reads.
  [[nodiscard]] std::optional<tensor_core::Encoding> encoding() const;
};

// Opening reads and checks the header alone, so one tensor of a huge file is cheap.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& file);

  [[nodiscard]] const std::map<std::string, TensorInfo>& tensors() const { return tensors_; }
  // Throws if there is none of that name.
  [[nodiscard]] const TensorInfo& tensor(const std::string& name) const;

  std::vector<std::uint8_t> read(const std::string& name);

 private:
  [[noreturn]] void fail(const std::string& what) const;
  void read_at(std::uint64_t offset, std::span<std::uint8_t> into);
  void read_header(std::uint64_t file_bytes);
  void require_no_overlap() const;

  std::filesystem::path file_;
  std::ifstream stream_;
  std::map<std::string, TensorInfo> tensors_;
};

struct TensorToWrite {
  std::string name;
  tensor_core::Encoding encoding;
  std::vector<std::uint64_t> shape;
  std::span<const std::uint8_t> bytes;
};

// Afterwards the file is either whole or as it was before. Throws std::runtime_error.
void write_safetensors(const std::filesystem::path& file, std::span<const TensorToWrite> tensors,
                       const std::map<std::string, std::string>& metadata = {});

}  // namespace labbench::kernels
