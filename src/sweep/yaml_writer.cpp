#include <yaml-cpp/emitter.h>

#include "src/sweep/yaml_tree.h"

namespace labbench::yaml {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): the reader limits the depth
void emit(YAML::Emitter& out, const Node& node) {
  if (node.kind == Node::Kind::null) {
    out << YAML::Null;
  } else if (node.kind == Node::Kind::scalar) {
    out << (node.quoted ? YAML::DoubleQuoted : YAML::Auto) << node.text;
  } else if (node.kind == Node::Kind::list) {
    out << (node.items.empty() || node.items.front()->kind == Node::Kind::scalar ? YAML::Flow
                                                                                 : YAML::Block)
        << YAML::BeginSeq;
    for (const NodePointer& item : node.items) emit(out, *item);
    out << YAML::EndSeq;
  } else {
    out << (node.members.empty() ? YAML::Flow : YAML::Block) << YAML::BeginMap;
    for (const auto& [key, value] : node.members) {
      emit(out, *key);
      emit(out, *value);
    }
    out << YAML::EndMap;
  }
}

}  // namespace

std::string print(const Node& node) {
  YAML::Emitter out;
  emit(out, node);
  return out.c_str() + std::string("\n");
}

}  // namespace labbench::yaml
