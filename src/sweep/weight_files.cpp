#include "src/sweep/weight_files.h"

#include <fnmatch.h>

#include "agent/protocol/file_hashes.h"
#include "agent/protocol/text.h"
#include "kernels/files/matrix_file.h"
#include "kernels/files/safetensors.h"
#include "src/sweep/globs.h"
#include "src/sweep/input_error.h"
#include "src/sweep/values.h"

namespace labbench {

std::vector<std::string> WeightFiles::read(std::string_view pattern) {
  const kernels::MatrixName asked(trimmed(pattern));
  std::vector<std::string> names;
  try {
    for (const std::string& file : files_matching(folder_, asked.file)) {
      if (kernels::MatrixName(file).extension() != ".safetensors") {
        names.push_back(file);
        continue;
      }
      for (const std::string& tensor : tensors_matching(file, std::string(trimmed(asked.tensor))))
        names.push_back(file + ":" + tensor);
    }
    if (names.empty()) throw InputError("no tensor of 2 dimensions matches " + in_quotes(pattern));
    for (const std::string& name : names) add(name);
  } catch (const kernels::BadFile& error) {
    throw InputError(error.what());
  }
  return names;
}

std::vector<std::string> WeightFiles::tensors_matching(const std::string& file,
                                                       const std::string& pattern) const {
  const kernels::SafetensorsReader reader(folder_ / read_path(file));
  if (reader.tensors().contains(pattern) ||
      (!pattern.empty() && pattern.find_first_of("*?[") == std::string::npos))
    return {pattern};
  std::vector<std::string> names;
  for (const auto& [name, tensor] : reader.tensors()) {
    if (tensor.shape.size() == 2 &&
        (pattern.empty() || fnmatch(pattern.c_str(), name.c_str(), 0) == 0))
      names.push_back(name);
  }
  if (pattern.empty() && names.size() > 1) {
    throw InputError("name a tensor, as in " + in_quotes(file + ":" + names.front()) +
                     ", or all with " + in_quotes(file + ":*"));
  }
  return names;
}

void WeightFiles::add(const std::string& name) {
  if (matrices_.contains(name)) return;
  const kernels::MatrixName parts(name);
  const std::filesystem::path path = folder_ / read_path(parts.file);
  const kernels::Csr matrix = read_matrix(path, parts, 0);
  std::string& hash = hashes_[parts.file];
  if (hash.empty()) hash = remembered_sha256(path);
  paths_[hash] = path;
  matrices_[name] = {{hash, matrix.nonzeros()}, matrix.rows(), matrix.depth};
}

}  // namespace labbench
