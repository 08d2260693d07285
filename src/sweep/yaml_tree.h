#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/sweep/input_error.h"

namespace labbench::yaml {

inline constexpr std::size_t kMostFileBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMostNodes = 1'000'000;  // with every alias expanded

struct Node;
using NodePointer = std::shared_ptr<const Node>;

struct Member {
  NodePointer key;
  NodePointer value;
};

// YAML with its merge keys applied and no duplicate key, in which a scalar is only ever text: what
// "010" or "no" means is for the reader of that value to say. Whatever throws, throws InputError
// with the node's place.
struct Node {
  enum class Kind { null, scalar, list, map };

  [[noreturn]] void refuse(std::string_view why) const;

  // `what` names the node in the message if it is of another kind.
  [[nodiscard]] const std::string& scalar(std::string_view what) const;
  // A null counts as an empty map.
  [[nodiscard]] const std::vector<Member>& map(std::string_view what) const;
  // A list's items, or else the node itself.
  [[nodiscard]] std::vector<const Node*> one_or_many() const;
  // A command line.
  [[nodiscard]] std::vector<std::string> words(
      std::string_view what,
      std::string_view example = "[./bench, --fast], or [sh, -c, 'a | b']") const;

  [[nodiscard]] const Node* find(std::string_view key) const;
  // `where` goes on from `unknown key "x" `.
  void allow_only(const std::vector<std::string>& keys, std::string_view where) const;

  // Runs `read` on the scalar's text, and adds the place to any InputError from it.
  template <class Read>
  auto read_with(std::string_view what, const Read& read) const {
    const std::string& value = scalar(what);
    try {
      return read(value);
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  Kind kind = Kind::null;
  std::string text;
  std::vector<NodePointer> items;
  std::vector<Member> members;
  bool quoted = false;
  bool anchored = false;
  std::shared_ptr<const std::string> file;
  int line = 1;
  int column = 1;
};

NodePointer parse(const std::string& text, const std::string& file_name);
NodePointer load(const std::filesystem::path& file);
std::string print(const Node& node);

}  // namespace labbench::yaml
