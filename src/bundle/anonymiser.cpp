#include "src/bundle/anonymiser.h"

#include <fmt/format.h>
#include <pwd.h>
#include <re2/re2.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <cctype>

#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "analysis/metrics.h"
#include "src/sweep/stored_sweep.h"

namespace labbench {
namespace {

using json::Json;
using yaml::Node;

bool is_among(std::string_view names, std::string_view name) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

// Their values are labbench's own words and hashes, which a host or a user may happen to be named.
bool is_fixed(std::string_view key) {
  constexpr std::string_view kKeys =
      "id heat run_id baselines sha256 status reason check workload stopped_by api arch isa "
      "builtin quantity part "
      "roof level format cache pattern mode provider optimization start governor cores interleave "
      "shape threads "
      "channels meters agent_linkage weight_format activation_format accumulator_format "
      "output_format metrics absent warnings";
  static const std::vector<std::string_view> kSplit = split(kKeys, ' ');
  return std::ranges::find(kSplit, key) != kSplit.end();
}

// NOLINTNEXTLINE(misc-no-recursion): a record's depth is fixed
void visit_texts(Json& value, const std::string& key, bool is_of_command,
                 const std::function<void(const std::string&, std::string&)>& visit) {
  if (value.is_string()) visit(key, value.get_ref<std::string&>());
  if (value.is_array()) {
    for (Json& item : value) visit_texts(item, key, is_of_command, visit);
  }
  if (!value.is_object()) return;
  for (const auto& [name, member] : value.items()) {
    const bool is_users_own = (key == "parameters" && is_of_command) || key == "variables" ||
                              key == "labels" || (name == "workload" && member.is_object()) ||
                              (name == "metrics" && key == "command");
    if (is_users_own || !is_fixed(name)) visit_texts(member, name, is_of_command, visit);
  }
}

bool is_in_word(const std::string& text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// Also after a terminal's colour code, or an escape in JSON.
bool starts_word(const std::string& text, std::size_t at) {
  if (at == 0 || !is_in_word(text, at - 1)) return true;
  if (at == 1) return false;
  const std::size_t code = text.find_last_not_of("0123456789;", at - 2);
  return text[at - 2] == '\\' ||
         (text[at - 1] == 'm' && code != std::string::npos && text[code] == '[');
}

Fields numbers_of(const Fields& metrics) {
  Fields numbers;
  for (const auto& [name, value] : metrics) {
    if (!holds_alternative<std::string>(value)) numbers.set(name, value);
  }
  return numbers;
}

}  // namespace

Anonymiser::Anonymiser() {
  utsname system{};
  uname(&system);
  add("host", system.nodename);
  if (const passwd* user = getpwuid(getuid())) add("user", user->pw_name);
  for (const char* variable : {"USER", "LOGNAME", "SUDO_USER"}) {
    if (const char* name = std::getenv(variable)) add("user", name);
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && std::string_view(home).size() > 1)
    home_ = home;
}

void Anonymiser::add(const std::string& kind, const std::string& name) {
  const std::string key = lower_case(name);
  // An address is replaced as such, and these name nobody.
  if (key.find_first_not_of("0123456789.") == std::string::npos ||
      is_among("localhost local user host root", key) || stand_ins_.contains(key))
    return;
  const std::string stand_in = stand_ins_[key] = fmt::format("{}-{}", kind, ++counts_[kind]);
  if (kind == "host" && key.find('.') != std::string::npos && !key.starts_with('.'))
    stand_ins_.try_emplace(key.substr(0, key.find('.')), stand_in);
}

void Anonymiser::learn_from_text(const std::string& text) {
  static const RE2 kHome(R"([/\\](?:home|Users)[/\\]+([\w.-]+))");
  re2::StringPiece rest(text);
  for (std::string user; RE2::FindAndConsume(&rest, kHome, &user);) add("user", user);
}

void Anonymiser::learn(const RunRecord& record) {
  Json all = json::write(record);
  visit_texts(all, "", record.spec.workload == "command",
              [&](const std::string& key, const std::string& text) {
                if (key == "hostname" || key == "node") add("host", text);
                learn_from_text(text);
              });
}

void Anonymiser::learn(const Node& sweep) {
  edited(sweep, [&](std::span<const std::string> keys, const Node& node) {
    learn_from_text(node.text);
    if (keys.size() < 3 || keys[0] != "devices" || node.kind != Node::Kind::scalar) return true;
    if (keys.back() == "user") add("user", node.text);
    if (keys[2] == "kubernetes" && is_among("context namespace pod", keys.back()) &&
        node.text != "default")
      add("host", node.text);
    if (keys[2] != "ssh" || is_among("user port identity_file known_hosts config", keys.back()))
      return true;
    for (const std::string_view hop : split(node.text, ',')) {
      const std::size_t at = hop.rfind('@');
      if (at != std::string::npos) add("user", std::string(trimmed(hop.substr(0, at))));
      add("host", std::string(trimmed(hop.substr(at + 1, hop.find(':', at + 1) - at - 1))));
    }
    return true;
  });
}

void Anonymiser::number_all(std::string& text, const RE2& pattern, const std::string& kind) {
  std::array<re2::StringPiece, 3> match;
  for (std::size_t from = 0;
       pattern.Match(text, from, text.size(), RE2::UNANCHORED, match.data(), match.size());) {
    std::string& stand_in = numbered_[std::string(match[2])];
    if (stand_in.empty()) stand_in = fmt::format("{}-{}", kind, ++counts_[kind]);
    from = static_cast<std::size_t>(match[2].data() - text.data());
    text.replace(from, match[2].size(), stand_in);
    from += stand_in.size();
  }
}

std::string Anonymiser::clean(std::string text, bool may_hold_versions) {
  // The user's name that follows is replaced like any other.
  static const RE2 kHomes(
      R"((?:(?:/var|/export)?\\?/home\\?/|\\?/Users\\?/|[A-Za-z]:\\+Users\\+)(\w))");
  static const RE2 kRoot(R"((^|[^\w/]|\[[\d;]*m)\\?/root\b)");
  static const RE2 kSecret(
      R"((?i)(-[\w-]*(?:token|secret|password|key)[= ])[^\s"']{6,}|(://)[^\s/@"]+(@))");
  static const RE2 kMail(R"((\[[\d;]*m|\\n|\b)([\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}))");
  static const RE2 kAddress(
      R"((^|[^\d.])(\d{1,3}(?:\.\d{1,3}){3}|[[:xdigit:]]{2}(?:-[[:xdigit:]]{2}){5}|(?:[[:xdigit:]]{1,4}:){5,7}[[:xdigit:]]{1,4})"
      R"(|[[:xdigit:]]{4}(?::[[:xdigit:]]{1,4}){0,5}:(?::[[:xdigit:]]{1,4}){1,6})\b)");
  if (!home_.empty() && home_ != "/root") boost::replace_all(text, home_ + "/", "~/");
  RE2::GlobalReplace(&text, kHomes, "~\\1");
  RE2::GlobalReplace(&text, kRoot, "\\1~");
  RE2::GlobalReplace(&text, kSecret, "\\1\\2withheld\\3");
  if (!may_hold_versions) {
    number_all(text, kMail, "login");
    number_all(text, kAddress, "address");
  }
  const std::string lower = lower_case(text);
  std::string cleaned;
  for (std::size_t at = 0; at < text.size();) {
    // Backwards, a name comes before those that it starts with.
    const auto found =
        !starts_word(text, at)
            ? stand_ins_.rend()
            : std::find_if(stand_ins_.rbegin(), stand_ins_.rend(), [&](const auto& it) {
                return lower.compare(at, it.first.size(), it.first) == 0 &&
                       !is_in_word(text, at + it.first.size());
              });
    cleaned += found == stand_ins_.rend() ? text.substr(at, 1) : found->second;
    at += found == stand_ins_.rend() ? 1 : found->first.size();
  }
  return cleaned;
}

bool Anonymiser::may_have_cleaned(const std::string& text) {
  static const RE2 kStandIn(R"(~|withheld|(?:host|user|login|address)-\d)");
  return RE2::PartialMatch(text, kStandIn);
}

RunRecord Anonymiser::clean(const RunRecord& record) {
  Json all = json::write(record);
  visit_texts(
      all, "", record.spec.workload == "command", [&](const std::string& key, std::string& text) {
        if (key.ends_with("sha256") ||
            (key == "kernel" && record.spec.workload == "gemm" && !record.spec.kernel_definition))
          return;
        text = clean(text, is_among("os os_kernel compiler code_path runtime cpu_model", key));
      });
  RunRecord cleaned;
  json::read(all, cleaned);
  // Such a message is all about how the device is reached: ports, keys and their files.
  if (cleaned.reason == Reason::transport) cleaned.detail = "the device could not be reached";
  RunRecord original = record;
  derive_metrics(original);
  derive_metrics(cleaned);
  if (!std::ranges::equal(numbers_of(original.metrics), numbers_of(cleaned.metrics))) {
    throw std::runtime_error("replacing the names in the output of run " + record.spec.id +
                             " would change its metrics; change its rules, or use --keep-names");
  }
  return cleaned;
}

Node Anonymiser::clean(const Node& sweep) {
  return edited(sweep, [&](std::span<const std::string> keys, Node& node) {
    if (keys.size() == 3 && keys[0] == "devices" &&
        is_among("ssh kubernetes command replicas", keys[2]))
      return false;
    if (keys.empty() || !is_fixed(keys.back()) ||
        std::ranges::any_of(keys, [](const std::string& key) {
          return is_among("with labels metrics where env", key);
        }))
      node.text = clean(node.text);
    const bool keys_are_names =
        !keys.empty() && is_among("devices on_device models kernels", keys.back());
    for (yaml::Member& member :
         keys_are_names ? std::span(node.members) : std::span<yaml::Member>())
      member.key =
          std::make_shared<Node>(Node{.kind = Node::Kind::scalar, .text = clean(member.key->text)});
    return true;
  });
}

}  // namespace labbench
