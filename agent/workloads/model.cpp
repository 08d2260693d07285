#include "agent/workloads/model.h"

#include <filesystem>
#include <stdexcept>

#include "agent/protocol/failure.h"
#include "agent/protocol/model_spec.h"
#include "agent/system/variables.h"

namespace labbench::agent {

namespace fs = std::filesystem;

ModelFiles Model::files() const {
  ModelFiles files = spec_.on_device ? files_of_device() : files_of_host();
  for (const std::string& file : files.all) files.bytes += fs::file_size(file);
  return files;
}

ModelFiles Model::files_of_device() const {
  fs::path path;
  try {
    path = fs::absolute(fs::path(bench_.workdir.value_or(".")) /
                        expand_folder(spec_.on_device.value()));
    if (!companions_) companions_ = companions_of(path, workload_);
  } catch (const std::runtime_error& error) {
    throw RunFailure(Reason::unsupported, error.what());
  }
  ModelFiles files{path};
  const auto add = [&](const fs::path& file) {
    files.own.push_back(bench_.fingerprints.of_unchanging(file, file));
    files.all.push_back(files.own.back().path);
  };
  add(path);
  for (const std::string& name : *companions_) add(path.parent_path() / name);
  return files;
}

ModelFiles Model::files_of_host() const {
  const std::string key = inputs_folder(spec_.files);
  const fs::path folder =
      bench_.cache_folder ? *bench_.cache_folder + "/" + key : bench_.host_files.text(key);
  ModelFiles files{folder / spec_.files.front().name};
  for (const InputFile& input : spec_.files)
    files.all.push_back(bench_.fingerprints.of_known(folder / input.name, input.sha256).path);
  return files;
}

}  // namespace labbench::agent
