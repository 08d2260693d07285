#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/sweep/device.h"
#include "src/sweep/workload_rules.h"

namespace labbench {

// The models of a sweep file: those named in `models:`, and the files that its sweeps give.
class Models {
 public:
  Models(const yaml::Node& root, std::filesystem::path folder, std::span<const Device> devices);

  // All of these throw InputError.
  // The names that a name, a path or a glob stands for.
  [[nodiscard]] std::vector<std::string> names_for(std::string_view text) const;
  [[nodiscard]] Fields labels_of(const std::string& name) const;
  // For a run that has its device and parameters. A file is hashed only once a run needs it.
  ModelSpec locate(const RunSpec& spec);

  // By inputs_folder.
  [[nodiscard]] const std::map<std::string, std::filesystem::path>& folders() const {
    return folders_;
  }

 private:
  struct Named {
    std::optional<std::string> path;
    std::map<std::string, std::string> on_device;
    Fields labels;
  };

  std::filesystem::path folder_;
  std::map<std::string, Named> named_;
  std::map<std::pair<std::string, std::string>, ModelSpec> located_;  // by path and workload
  std::map<std::string, std::filesystem::path> folders_;
};

}  // namespace labbench
