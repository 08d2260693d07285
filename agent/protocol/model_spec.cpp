#include "agent/protocol/model_spec.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <set>

#include "agent/protocol/paths.h"
#include "agent/protocol/text.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

// Finds the locations of external data. It seeks past the weights, where a protobuf library would
// load them all.
class OnnxWalker {
 public:
  explicit OnnxWalker(const fs::path& file) : file_(file), input_(file, std::ios::binary) {}

  std::set<std::string> locations() {
    walk(Message::model, fs::file_size(file_), 0);
    if (!has_graph_) refuse();
    return locations_;
  }

 private:
  enum class Message : std::uint8_t { model, graph, node, attribute, sparse, tensor, entry };
  struct Edge {
    Message from;
    std::uint64_t field;
    Message to;
  };
  static constexpr std::array<Edge, 13> kEdges{{{Message::model, 7, Message::graph},
                                                {Message::graph, 1, Message::node},
                                                {Message::graph, 5, Message::tensor},
                                                {Message::graph, 15, Message::sparse},
                                                {Message::node, 5, Message::attribute},
                                                {Message::attribute, 5, Message::tensor},
                                                {Message::attribute, 6, Message::graph},
                                                {Message::attribute, 10, Message::tensor},
                                                {Message::attribute, 11, Message::graph},
                                                {Message::attribute, 22, Message::sparse},
                                                {Message::sparse, 1, Message::tensor},
                                                {Message::sparse, 2, Message::tensor},
                                                {Message::tensor, 13, Message::entry}}};

  [[noreturn]] void refuse() const {
    throw std::runtime_error(file_.string() + " is not an ONNX model, or is cut short");
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 70; shift += 7, ++at_) {
      const int byte = input_.get();
      if (byte < 0) break;
      value |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return ++at_, value;
    }
    refuse();
  }

  std::string text(std::uint64_t bytes) {
    constexpr std::uint64_t kLongest = 4096;
    std::string letters(static_cast<std::size_t>(std::min(bytes, kLongest)), '\0');
    input_.read(letters.data(), std::ssize(letters));
    at_ += letters.size();
    return letters;
  }

  void skip_to(std::uint64_t place) {
    constexpr std::uint64_t kWorthSeeking = 8192;
    if (place - at_ < kWorthSeeking) {
      input_.ignore(static_cast<std::streamsize>(place - at_));
    } else {
      input_.seekg(static_cast<std::streamoff>(place));
    }
    at_ = place;
  }

  // NOLINTNEXTLINE(misc-no-recursion): graphs nest, to a limit
  void walk(Message message, std::uint64_t end, int depth) {
    constexpr int kDeepest = 100;
    if (depth > kDeepest) refuse();
    has_graph_ |= message == Message::graph;
    std::array<std::string, 2> entry;
    while (at_ < end) {
      const std::uint64_t tag = varint();
      const std::uint64_t field = tag >> 3;
      const std::uint64_t type = tag & 7;
      if (field == 0 || (type > 2 && type != 5)) refuse();
      std::uint64_t bytes = type == 1 ? 8 : 4;
      if (type == 0 || type == 2) bytes = varint() * (type / 2);
      if (at_ > end || bytes > end - at_) refuse();
      const std::uint64_t next = at_ + bytes;
      if (message == Message::entry && type == 2 && field <= 2) entry.at(field - 1) = text(bytes);
      for (const Edge& edge : kEdges) {
        if (type == 2 && edge.from == message && edge.field == field)
          walk(edge.to, next, depth + 1);
      }
      skip_to(next);
    }
    if (entry[0] == "location") locations_.insert(fs::path(entry[1]).lexically_normal());
  }

  fs::path file_;
  std::ifstream input_;
  std::uint64_t at_ = 0;
  bool has_graph_ = false;
  std::set<std::string> locations_;
};

// As in name-00001-of-00003.gguf.
std::vector<std::string> later_parts(const fs::path& file) {
  std::string magic(4, '\0');
  std::ifstream(file, std::ios::binary).read(magic.data(), std::ssize(magic));
  if (magic != "GGUF") throw std::runtime_error(file.string() + " is not a GGUF model");
  constexpr std::string_view kFirst = "-00001-of-";
  const std::string name = file.filename();
  const std::size_t at = name.rfind(kFirst);
  std::vector<std::string> parts;
  if (at == std::string::npos) return parts;
  const auto count = leading_number<int>(name.substr(at + kFirst.size(), 5));
  for (int part = 2; part <= count; ++part)
    parts.push_back(std::string(name).replace(at + 1, 5, std::to_string(100'000 + part).substr(1)));
  return parts;
}

}  // namespace

std::vector<std::string> companions_of(const fs::path& model, std::string_view workload) {
  if (!fs::is_regular_file(model)) throw std::runtime_error("there is no file " + model.string());
  if (!std::ifstream(model)) throw std::runtime_error("cannot read " + model.string());
  std::vector<std::string> names;
  if (workload == kLlamaWorkload) {
    names = later_parts(model);
  } else if (model.extension() != ".ort") {
    std::ranges::copy(OnnxWalker(model).locations(), std::back_inserter(names));
  }
  for (const fs::path name : names) {
    if (!stays_inside(name))
      throw std::runtime_error(model.string() +
                               " refers to data outside its folder: " + name.string());
    if (!fs::is_regular_file(model.parent_path() / name))
      throw std::runtime_error(model.string() + " needs the file " + name.string() + " beside it");
  }
  return names;
}

std::string dimension_parameter(std::string_view dimension) {
  return std::string(kDimensionPrefix) + as_identifier(std::string(dimension));
}

}  // namespace labbench
