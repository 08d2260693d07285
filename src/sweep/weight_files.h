#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/protocol/run_spec.h"
#include "kernels/files/safetensors.h"

namespace labbench {

// The matrices that a sweep file names. Each is read once, so a bad one is refused before any run.
class WeightFiles {
 public:
  struct Matrix {
    WeightsFile file;
    std::size_t rows;
    std::size_t columns;
  };

  explicit WeightFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // The sorted names that a name or a glob stands for. Throws InputError.
  std::vector<std::string> read(std::string_view pattern);

  [[nodiscard]] const Matrix& at(const std::string& name) const { return matrices_.at(name); }
  // By hash.
  [[nodiscard]] const std::map<std::string, std::filesystem::path>& paths() const { return paths_; }

 private:
  std::vector<std::string> read_file(const std::string& file, const std::string& tensors);
  std::vector<std::string> tensors_matching(const std::string& file, const std::string& pattern);
  kernels::SafetensorsReader& reader_of(const std::string& file);
  void add(const std::string& name);

  std::filesystem::path folder_;
  std::map<std::string, Matrix> matrices_;
  std::map<std::string, std::string> hashes_;  // by file
  std::map<std::string, std::filesystem::path> paths_;
  // Only the latest is kept, as each holds its file open.
  std::optional<kernels::SafetensorsReader> reader_;
  std::string reader_file_;
};

}  // namespace labbench
