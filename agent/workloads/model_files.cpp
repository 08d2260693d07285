#include "agent/workloads/model_files.h"

#include "agent/protocol/failure.h"
#include "agent/protocol/model_spec.h"
#include "agent/system/this_process.h"

namespace labbench::agent {

namespace fs = std::filesystem;

ModelFiles::ModelFiles(const RunSpec& spec, Bench& bench) {
  const ModelSpec& model = spec.model.value();
  if (model.on_device) {
    std::vector<std::string> names;
    try {
      path = fs::absolute(fs::path(bench.workdir.value_or(".")) / expand_folder(*model.on_device));
      names = companions_of(path, spec.workload);
    } catch (const std::runtime_error& error) {
      throw RunFailure(Reason::unsupported, error.what());
    }
    names.insert(names.begin(), fs::path(path).filename());
    for (const std::string& name : names) {
      const fs::path file = fs::path(path).parent_path() / name;
      all.push_back(own.emplace_back(bench.fingerprints.of_unchanging(file, file)).path);
    }
  } else {
    const std::string key = inputs_folder(model.files);
    const fs::path folder =
        bench.cache_folder ? *bench.cache_folder + "/" + key : bench.host_files.text(key);
    path = folder / model.files.front().name;
    for (const InputFile& input : model.files) {
      const DeviceFile file = bench.fingerprints.of(folder / input.name);
      if (file.sha256 != input.sha256) {
        throw RunFailure(Reason::unsupported,
                         file.path + " changed while the campaign ran; run it again");
      }
      all.push_back(file.path);
    }
  }
  for (const std::string& file : all) bytes += fs::file_size(file);
}

}  // namespace labbench::agent
