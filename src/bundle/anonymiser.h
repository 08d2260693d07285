#pragma once

#include <map>
#include <set>
#include <string>

#include "analysis/record.h"
#include "src/sweep/yaml_tree.h"

namespace labbench {

// Replaces the names of hosts and users, addresses and home paths, each always by the same
// stand-in.
class Anonymiser {
 public:
  // It knows this machine and its user. It must learn of all others before it replaces any.
  Anonymiser();
  void learn(const RunRecord& record);
  void learn(const yaml::Node& sweep);

  // Its id stays. Throws std::runtime_error if its figures would change.
  [[nodiscard]] RunRecord clean(const RunRecord& record) const;
  // The devices keep all but the ways to reach them.
  [[nodiscard]] yaml::Node clean(const yaml::Node& sweep) const;
  [[nodiscard]] std::string clean(std::string text, bool may_hold_versions = false) const;

 private:
  void add(const std::string& kind, const std::string& name);
  void learn_from_text(const std::string& text);

  std::map<std::string, std::string> stand_ins_;  // by the name in lower case
  std::map<std::string, int> counts_;
  std::string home_;
};

}  // namespace labbench
