#include "src/sweep/yaml_tree.h"

#include <fmt/format.h>

#include <algorithm>

namespace labbench::yaml {

void Node::refuse(std::string_view why) const {
  throw InputError(fmt::format("{}:{}:{}: {}", *file, line, column, why));
}

const std::string& Node::scalar(std::string_view what) const {
  if (kind == Kind::null) refuse(fmt::format("{} has no value", what));
  if (kind != Kind::scalar) {
    refuse(fmt::format("{} must be a single value, not a {}", what,
                       kind == Kind::list ? "list" : "mapping"));
  }
  return text;
}

const std::vector<Member>& Node::map(std::string_view what) const {
  if (kind != Kind::map && kind != Kind::null) {
    refuse(fmt::format("{} must be a mapping, with a space after the colon of each `key: value`",
                       what));
  }
  return members;
}

std::vector<const Node*> Node::one_or_many() const {
  if (kind != Kind::list) return {this};
  std::vector<const Node*> nodes(items.size());
  std::ranges::transform(items, nodes.begin(), &NodePointer::get);
  return nodes;
}

std::vector<std::string> Node::words(std::string_view what, std::string_view example) const {
  if (kind != Kind::list || items.empty())
    refuse(fmt::format("write `{}` as a list of words, like {}", what, example));
  std::vector<std::string> texts;
  for (const NodePointer& word : items) {
    if (word->kind == Kind::map) word->refuse(R"(a word with braces needs quotes, like "{size}")");
    texts.push_back(word->scalar(fmt::format("a word of {}", what)));
  }
  return texts;
}

const Node* Node::find(std::string_view key) const {
  const auto found =
      std::ranges::find_if(members, [&](const Member& member) { return member.key->text == key; });
  return found == members.end() ? nullptr : found->value.get();
}

void Node::allow_only(const std::vector<std::string>& keys, std::string_view where) const {
  for (const auto& [key, value] : members) {
    if (std::ranges::find(keys, key->text) != keys.end()) continue;
    std::string advice = suggestion(key->text, keys);
    // In {a: 1, 2} and {a:1}, YAML sees the keys "2" and "a:1", with no value.
    if (value->kind == Kind::null && key->text.find(':') != std::string::npos) {
      advice = "put a space after the colon";
    } else if (value->kind == Kind::null && key->text.find_first_of("0123456789") == 0) {
      advice = "several values go in [brackets], and a number has no comma in it";
    }
    key->refuse(fmt::format("unknown key {} {}; {}", in_quotes(key->text), where, advice));
  }
}

}  // namespace labbench::yaml
