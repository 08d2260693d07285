#include "kernels/files/matrix_file.h"

#include <boost/algorithm/string/case_conv.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "kernels/files/readers.h"
#include "kernels/files/safetensors.h"

namespace labbench::kernels {

MatrixName::MatrixName(std::string_view name) : file(name) {
  constexpr std::string_view kMark = ".safetensors:";
  const std::size_t at = boost::to_lower_copy(file).find(kMark);
  if (at == std::string::npos) return;
  file = name.substr(0, at + kMark.size() - 1);
  tensor = name.substr(at + kMark.size());
}

std::string MatrixName::extension() const {
  return boost::to_lower_copy(std::filesystem::path(file).extension().string());
}

Csr read_matrix(const std::filesystem::path& path, const MatrixName& name, std::uint64_t seed) {
  const auto failure = [&](const std::string& why) { return BadFile(name.file + ": " + why); };
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    throw failure(error ? error.message() : "it is not a regular file");
  const std::string extension = name.extension();
  if (extension == ".safetensors") {
    SafetensorsReader reader(path);
    return read_tensor(reader, name);
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw failure(std::strerror(errno));
  if (extension == ".mtx" || extension == ".mm") return read_matrix_market(stream, name.file);
  if (extension == ".smtx") return read_smtx(stream, name.file, seed);
  if (extension == ".npy") return read_npy(stream, std::filesystem::file_size(path), name.file);
  throw failure(
      "weights must be a .mtx, .smtx, .npy or .safetensors file; unpack it first if it is an "
      "archive");
}

}  // namespace labbench::kernels
