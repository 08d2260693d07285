#pragma once

#include <map>
#include <set>
#include <string>

#include "analysis/record.h"
#include "src/sweep/yaml_tree.h"

namespace re2 {
class RE2;
}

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
  [[nodiscard]] RunRecord clean(const RunRecord& record);
  // The devices keep all but the ways to reach them.
  [[nodiscard]] yaml::Node clean(const yaml::Node& sweep);
  [[nodiscard]] std::string clean(std::string text, bool may_hold_versions = false);

  // Whether the text has anything that looks like a stand-in.
  static bool may_have_cleaned(const std::string& text);

 private:
  void add(const std::string& kind, const std::string& name);
  void learn_from_text(const std::string& text);
  // Replaces the second group of each match.
  void number_all(std::string& text, const re2::RE2& pattern, const std::string& kind);

  std::map<std::string, std::string> stand_ins_;  // by the name in lower case
  std::map<std::string, int> counts_;
  std::map<std::string, std::string> numbered_;
  std::string home_;
};

}  // namespace labbench
