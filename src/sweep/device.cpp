#include "src/sweep/device.h"

#include "src/sweep/names.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

Fields read_variables(const yaml::Node& section) {
  constexpr std::size_t kMost = 1000;
  if (section.map("env").size() > kMost) section.refuse("env can set 1000 variables at most");
  Fields variables;
  for (const auto& [key, value] : section.members) {
    if (key->text.empty() || key->text.find_first_of("= ") != std::string::npos) {
      key->refuse(in_quotes(key->text) + " is not a variable's name; write `NAME: value`");
    }
    variables.set(key->text, value->scalar(key->text));
  }
  return variables;
}

}  // namespace

std::vector<Device> read_devices(const yaml::Node* section, const std::filesystem::path& folder) {
  if (section == nullptr) return {{"local", folder}};
  std::vector<Device> devices;
  for (const auto& [name, settings] : read_named_entries(*section, "device", {})) {
    settings->allow_only({"env", "agent"}, "for a device");
    Device& device = devices.emplace_back(Device{name, folder});
    if (const yaml::Node* env = settings->find("env")) device.variables = read_variables(*env);
    if (const yaml::Node* agent = settings->find("agent")) {
      device.agent = agent->read_with("agent", [](std::string_view text) {
        return read_choice("agent", text, {"dynamic", "static"});
      });
    }
  }
  if (devices.empty()) section->refuse("devices is empty; name one, like `desk: {}`, or remove it");
  return devices;
}

}  // namespace labbench
