#include "src/sweep/stored_sweep.h"

#include <algorithm>
#include <array>

namespace labbench {
namespace {

using yaml::Node;

// NOLINTNEXTLINE(misc-no-recursion): the reader limits the depth
bool edit_in_place(Node& node, std::vector<std::string>& keys, const Editor& edit) {
  if (!edit(keys, node)) return false;
  for (yaml::NodePointer& item : node.items) {
    Node copy = *item;
    edit_in_place(copy, keys, edit);
    item = std::make_shared<Node>(std::move(copy));
  }
  for (yaml::Member& member : node.members) {
    Node copy = *member.value;
    keys.push_back(member.key->text);
    member.value =
        edit_in_place(copy, keys, edit) ? std::make_shared<Node>(std::move(copy)) : nullptr;
    keys.pop_back();
  }
  std::erase_if(node.members, [](const yaml::Member& member) { return member.value == nullptr; });
  return true;
}

bool is_harmless(std::string_view variable) {
  constexpr std::array kOwners{"LD_",   "OMP_",  "GOMP_",   "KMP_",  "MKL_", "OPENBLAS_",
                               "BLIS_", "DNNL_", "ONEDNN_", "GGML_", "CUDA_"};
  return variable == "PATH" || std::ranges::any_of(kOwners, [&](const char* owner) {
           return variable.starts_with(owner);
         });
}

}  // namespace

Node edited(const Node& root, const Editor& edit) {
  Node copy = root;
  std::vector<std::string> keys;
  edit_in_place(copy, keys, edit);
  return copy;
}

Node without_secrets(const Node& root) {
  return edited(root, [](std::span<const std::string> keys, Node& node) {
    if (keys.size() == 1) return !keys[0].starts_with("x-") && !keys[0].starts_with('.');
    if (keys.size() < 3 || keys[0] != "devices") return true;
    if (keys[2] == "command") node = {.kind = Node::Kind::scalar, .text = std::string(kWithheld)};
    if (keys[2] == "env" && keys.size() == 4 && !is_harmless(keys[3])) node.text = kWithheld;
    return true;
  });
}

bool measure_the_same(const Node& one, const Node& other) {
  const auto text_of = [](const Node& root) {
    return yaml::print(
        edited(without_secrets(root), [](std::span<const std::string> keys, Node& /*node*/) {
          return keys.empty() || keys.front() != "report";
        }));
  };
  return text_of(one) == text_of(other);
}

}  // namespace labbench
