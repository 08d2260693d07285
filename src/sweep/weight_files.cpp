#include "src/sweep/weight_files.h"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <new>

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
  for (const std::string& file : files_matching(folder_, asked.file)) {
    try {
      std::ranges::move(read_file(file, std::string(trimmed(asked.tensor))),
                        std::back_inserter(names));
    } catch (const kernels::BadFile& error) {
      throw InputError(error.what());
    } catch (const std::bad_alloc&) {
      throw InputError(
          file +
          ": this host has not enough memory to read it; use smaller weights, or a host with more");
    }
  }
  if (names.empty()) throw InputError("no tensor of 2 dimensions matches " + in_quotes(pattern));
  return names;
}

std::vector<std::string> WeightFiles::read_file(const std::string& file,
                                                const std::string& tensors) {
  std::vector<std::string> names{file};
  if (kernels::MatrixName(file).extension() == ".safetensors") {
    names = tensors_matching(file, tensors);
    for (std::string& name : names) name.insert(0, file + ":");
  }
  for (const std::string& name : names) add(name);
  return names;
}

kernels::SafetensorsReader& WeightFiles::reader_of(const std::string& file) {
  if (!reader_ || reader_file_ != file) {
    reader_.emplace(folder_ / read_path(file));
    reader_file_ = file;
  }
  return *reader_;
}

std::vector<std::string> WeightFiles::tensors_matching(const std::string& file,
                                                       const std::string& pattern) {
  const kernels::SafetensorsReader& reader = reader_of(file);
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
  const kernels::Csr matrix = parts.extension() == ".safetensors"
                                  ? read_tensor(reader_of(parts.file), parts)
                                  : read_matrix(path, parts, 0);
  std::string& hash = hashes_[parts.file];
  if (hash.empty()) hash = remembered_sha256(path);
  paths_[hash] = path;
  matrices_[name] = {{hash, matrix.nonzeros()}, matrix.rows(), matrix.depth};
}

}  // namespace labbench
