// Builds the tree from yaml-cpp's events. Its own tree takes duplicate keys, ignores merge keys and
// allows cycles.

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/parser.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <unordered_map>

#include "src/sweep/yaml_tree.h"

namespace labbench::yaml {
namespace {

std::vector<Member> merged_members(const std::vector<NodePointer>& keys_and_values) {
  std::vector<Member> members;
  std::unordered_map<std::string_view, const Node*> seen;
  const Node* inherited = nullptr;
  for (std::size_t at = 0; at + 1 < keys_and_values.size(); at += 2) {
    const NodePointer& key = keys_and_values[at];
    const auto [first, is_new] = seen.emplace(key->scalar("a key"), key.get());
    if (!is_new) {
      key->refuse(
          fmt::format("duplicate key {}, first given on line {}; for several values use a list",
                      in_quotes(key->text), first->second->line));
    }
    if (key->text == "<<") {
      inherited = keys_and_values[at + 1].get();
    } else {
      members.push_back({key, keys_and_values[at + 1]});
    }
  }
  if (inherited == nullptr) return members;
  for (const Node* source : inherited->one_or_many()) {
    for (const Member& member : source->map("what << merges")) {
      if (seen.emplace(member.key->text, member.key.get()).second) members.push_back(member);
    }
  }
  return members;
}

class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(const std::string& file) : file_(std::make_shared<const std::string>(file)) {}

  [[nodiscard]] NodePointer root() const { return root_ ? root_ : make(Node::Kind::null, {}); }

  [[nodiscard]] std::shared_ptr<Node> make(Node::Kind kind, const YAML::Mark& mark) const {
    return std::make_shared<Node>(Node{.kind = kind,
                                       .file = file_,
                                       .line = std::max(mark.line, 0) + 1,
                                       .column = std::max(mark.column, 0) + 1});
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    anchors_.clear();
    count(1, mark);
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Node::Kind::null, mark, anchor);
    // yaml-cpp marks a missing value with the place of whatever comes next.
    if (open_.size() > 1) {
      const Node& parent = *open_[open_.size() - 2].node;
      if (parent.kind == Node::Kind::map && parent.items.size() % 2 == 1) {
        open_.back().node->line = parent.items.back()->line;
        open_.back().node->column = parent.items.back()->column;
      }
    }
    close();
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    open(Node::Kind::scalar, mark, anchor);
    open_.back().node->text = value;
    open_.back().node->quoted = tag == "!";
    count(value.size() / kBytesANode, mark);
    close();
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) make({}, mark)->refuse("an alias cannot be inside its own anchor");
    count(found->second.nodes, mark);
    attach(found->second.node);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::list, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Node::Kind::map, mark, anchor);
  }
  void OnMapEnd() override {
    Node& map = *open_.back().node;
    map.members = merged_members(std::exchange(map.items, {}));
    close();
  }

 private:
  // A long text counts as several nodes, or aliases could multiply it without limit.
  static constexpr std::size_t kBytesANode = 64;

  struct Open {
    std::shared_ptr<Node> node;
    YAML::anchor_t anchor;
    std::size_t nodes_before;
  };

  struct Anchored {
    NodePointer node;
    std::size_t nodes;
  };

  void count(std::size_t nodes, const YAML::Mark& mark) {
    nodes_ += nodes;
    if (nodes_ <= kMostNodes) return;
    make({}, mark)->refuse(fmt::format(
        "with its aliases expanded, the file passes the limit of {} values", kMostNodes));
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.push_back({make(kind, mark), anchor, nodes_});
    open_.back().node->anchored = anchor != YAML::NullAnchor;
    count(1, mark);
  }

  void close() {
    const Open done = open_.back();
    open_.pop_back();
    if (done.node->anchored) anchors_[done.anchor] = {done.node, nodes_ - done.nodes_before};
    attach(done.node);
  }

  void attach(const NodePointer& node) {
    if (!open_.empty()) {
      open_.back().node->items.push_back(node);
    } else if (node->kind != Node::Kind::null) {
      if (root_) node->refuse("a second document starts here; a file holds one, so remove the ---");
      root_ = node;
    }
  }

  std::shared_ptr<const std::string> file_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  std::size_t nodes_ = 0;
  NodePointer root_;
};

// yaml-cpp misreads these, or reports something else in another place.
void refuse_false_spacing(const std::string& text, const std::string& file_name) {
  std::istringstream lines(text);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    const auto refuse = [&](std::size_t column, std::string_view why) {
      throw InputError(fmt::format("{}:{}:{}: {}", file_name, number, column + 1, why));
    };
    const std::size_t carriage_return = line.find('\r');
    if (carriage_return != std::string::npos && carriage_return + 3 < line.size()) {
      refuse(carriage_return, "a line ends with CR alone; save the file with LF or CRLF line ends");
    }
    if (line.starts_with("```")) refuse(0, "this is a Markdown fence; remove its line");
    line.erase(std::min(line.find('#'), line.size()));
    const std::size_t content = line.find_first_not_of(" \t\r");
    if (content != std::string::npos && line.find('\t') < content) {
      refuse(line.find('\t'), "this line is indented with a tab; YAML needs spaces");
    }
    if (const std::size_t at = line.find("\u00A0"); at != std::string::npos) {
      refuse(at, "this is a no-break space, as pasted from a web page; type a plain space");
    }
  }
}

}  // namespace

NodePointer parse(const std::string& text, const std::string& file_name) {
  refuse_false_spacing(text, file_name);
  Builder builder(file_name);
  std::istringstream input(text);
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::DeepRecursion& error) {
    builder.make({}, error.mark)->refuse("this is nested too deeply");
  } catch (const YAML::Exception& error) {
    builder.make({}, error.mark)
        ->refuse("not valid YAML: " + error.msg + "; check the indentation, brackets and quotes");
  }
  return builder.root();
}

NodePointer load(const std::filesystem::path& file) {
  std::ifstream input(file, std::ios::binary);
  std::string text(kMostFileBytes + 1, '\0');
  text.resize(static_cast<std::size_t>(input.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > kMostFileBytes) {
    throw InputError(fmt::format("{}: the file is larger than the limit of 1 MiB", file.string()));
  }
  if (!input.eof()) {
    throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  }
  return parse(text, file.string());
}

}  // namespace labbench::yaml
